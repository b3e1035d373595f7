"""Intervals and paired tests by resampling clusters, and Holm's correction.

A statistic's *replicates* are its value on the data, followed by its value on each resample.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.scoring.records import Array

MIN_CLUSTERS = 10
ALPHA = 0.05
_POWER = 0.8
_ZERO = 1e-12
_WALKS = 400_000
_SPENT = 0.85  # of ALPHA; the rest allows for scores that are not quite normal
_FEWEST_RESAMPLES = 100
_BLOCK = 8_000_000  # weights that are held as floats at once


def resample_weights(clusters: int, resamples: int, seed: int) -> Array:
    """How often each resample draws each cluster. The first row is the data itself."""
    generator = np.random.default_rng(seed)
    weights = np.ones((1 + resamples, clusters), np.uint8 if (1 + resamples) * clusters > _BLOCK else float)
    for row in weights[1:]:
        row[:] = np.bincount(generator.integers(clusters, size=clusters), minlength=clusters)
    return weights


def weighted_sums(weights: Array, counts: Array) -> Array:
    if weights.dtype == float:
        return np.asarray(weights @ counts)
    rows, counts = max(1, _BLOCK // weights.shape[1]), np.asarray(counts, dtype=float)
    return np.concatenate([weights[at : at + rows] @ counts for at in range(0, len(weights), rows)])


def effective_clusters(clusters: Array) -> float:
    """The number of equal clusters that these unequal ones are worth (Kish), or 0 if there are too few."""
    sizes = np.bincount(clusters)
    return float(sizes.sum() ** 2 / (sizes**2).sum()) if np.count_nonzero(sizes) >= MIN_CLUSTERS else 0.0


def _usable(replicates: Array, clusters: float) -> bool:
    # A statistic that some resample leaves undefined rests on a handful of clusters, however many there are in all.
    return clusters >= 2 and len(replicates) > _FEWEST_RESAMPLES and bool(np.isfinite(replicates).all())


def interval(replicates: Array, clusters: float, caution: float = 1) -> tuple[float | None, float | None]:
    """A 95% percentile interval, with its tails moved out as Student's t would for this few clusters."""
    if not _usable(replicates, clusters):
        return None, None
    from scipy import special

    tail = special.ndtr(math.sqrt(clusters / (clusters - 1)) * special.stdtrit(clusters - 1, ALPHA / 2 / caution))
    ordered = np.sort(replicates[1:])
    step = int(tail * len(ordered))
    return float(min(ordered[step], replicates[0])), float(max(ordered[-1 - step], replicates[0]))


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        return self.shown(3)

    def shown(self, digits: int) -> str:
        if self.value is None:
            return "-"
        ends = "" if self.low is None else f" [{self.low:.{digits}f}, {self.high:.{digits}f}]"
        return f"{self.value:.{digits}f}{ends}"

    @classmethod
    def of(cls, replicates: Array, clusters: float, caution: float = 1) -> "Estimate":
        return (
            cls(float(replicates[0]), *interval(replicates, clusters, caution)) if np.isfinite(replicates[0]) else cls()
        )


def cluster_means(clusters: Sequence[str], values: Sequence[Sequence[float]], resamples: int = 2000) -> list[Estimate]:
    """The mean of each column of values, with an interval from resampling the rows' clusters."""
    distinct, numbers = np.unique(clusters, return_inverse=True)
    columns = np.column_stack([np.ones(len(numbers)), values])
    sums = np.zeros((len(distinct), columns.shape[1]))
    np.add.at(sums, numbers, columns)
    worth = effective_clusters(numbers)
    totals = weighted_sums(resample_weights(len(distinct), resamples if worth else 0, 0), sums)
    return [Estimate.of(each, worth) for each in (totals[:, 1:] / totals[:, :1]).T]


@dataclass(frozen=True)
class Difference:
    value: float
    low: float | None = None
    high: float | None = None
    p: float | None = None
    detectable: float | None = None
    """The smallest true difference that a test of this size finds four times in five."""

    @property
    def p_above(self) -> float | None:
        """One-sided, for a true difference above zero."""
        return None if self.p is None else self.p / 2 if self.value > _ZERO else 1.0 if self.p == 1 else 1 - self.p / 2


def paired_test(replicates: Array, clusters: float, caution: float = 1) -> Difference:
    """A two-sided t test on the replicates of a difference whose two sides shared their resamples."""
    value = float(replicates[0])
    if not _usable(replicates, clusters):
        return Difference(value)
    from scipy import special

    error = float(replicates[1:].std()) * math.sqrt(clusters / (clusters - 1))
    if error < _ZERO:
        return Difference(value, value, value, p=float(abs(value) < _ZERO))
    critical, power = (float(special.stdtrit(clusters - 1, level)) for level in (1 - ALPHA / 2 / caution, _POWER))
    p = min(1.0, caution * float(2 * special.stdtr(clusters - 1, -abs(value) / error)))
    return Difference(value, value - critical * error, value + critical * error, p, (critical + power) * error)


def caution_for(sizes: Sequence[int], tests: int) -> float:
    """The factor on p-values that keeps the chance of any false finding at `ALPHA`, over looks at these sizes.

    It is Pocock's boundary, the same at every look, from a seeded simulation of a mean that wanders as samples come in.
    """
    if len(sizes) < 2:
        return 1.0
    from scipy import special

    steps = np.random.default_rng(0).standard_normal((_WALKS, len(sizes))) * np.sqrt(np.diff([0, *sizes]))
    extremes = np.abs(steps.cumsum(1) / np.sqrt(sizes)).max(1)
    level = ALPHA * _SPENT / tests
    return min(len(sizes) / _SPENT, ALPHA / tests / float(2 * special.ndtr(-np.quantile(extremes, 1 - level))))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjusted p-values, in the order given. A test that could not be made stays None and does not count."""
    made = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(made):
        adjusted[index] = highest = max(highest, min(1.0, p * (len(made) - rank)))
    return adjusted
