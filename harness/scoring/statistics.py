"""Intervals and paired tests by resampling dialogues, and Holm's correction.

A statistic's *replicates* are its value on the data, followed by its value on each resample.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from harness.scoring.records import Array

MIN_DIALOGUES = 10
ALPHA = 0.05
_POWER = 0.8
_FEWEST_RESAMPLES = 100


def resample_weights(dialogues: int, resamples: int, seed: int) -> Array:
    """How often each resample draws each dialogue. The first row is the data itself."""
    generator, weights = np.random.default_rng(seed), np.ones((1 + resamples, dialogues))
    for row in weights[1:]:
        row[:] = np.bincount(generator.integers(dialogues, size=dialogues), minlength=dialogues)
    return weights


def effective_dialogues(clusters: Array) -> float:
    """The number of equal dialogues that these unequal ones are worth (Kish), or 0 if there are too few."""
    sizes = np.bincount(clusters)
    return float(sizes.sum() ** 2 / (sizes**2).sum()) if np.count_nonzero(sizes) >= MIN_DIALOGUES else 0.0


def _usable(replicates: Array, dialogues: float) -> bool:
    # A statistic that some resample leaves undefined rests on a handful of dialogues, however many there are in all.
    return dialogues >= 2 and len(replicates) > _FEWEST_RESAMPLES and bool(np.isfinite(replicates).all())


def interval(replicates: Array, dialogues: float) -> tuple[float | None, float | None]:
    """A 95% percentile interval, with its tails moved out as Student's t would for this few dialogues."""
    if not _usable(replicates, dialogues):
        return None, None
    tail = special.ndtr(math.sqrt(dialogues / (dialogues - 1)) * special.stdtrit(dialogues - 1, ALPHA / 2))
    ordered = np.sort(replicates[1:])
    step = int(tail * len(ordered))
    return float(min(ordered[step], replicates[0])), float(max(ordered[-1 - step], replicates[0]))


@dataclass(frozen=True)
class Difference:
    value: float
    low: float | None = None
    high: float | None = None
    p: float | None = None
    detectable: float | None = None
    """The smallest true difference that a test of this size finds four times in five."""


def paired_test(replicates: Array, dialogues: float) -> Difference:
    """A two-sided t test on the replicates of a difference whose two sides shared their resamples."""
    value = float(replicates[0])
    if not _usable(replicates, dialogues):
        return Difference(value)
    error = float(replicates[1:].std()) * math.sqrt(dialogues / (dialogues - 1))
    if error < 1e-12:
        return Difference(value, value, value, p=float(abs(value) < 1e-12))
    critical, power = (float(special.stdtrit(dialogues - 1, level)) for level in (1 - ALPHA / 2, _POWER))
    p = float(2 * special.stdtr(dialogues - 1, -abs(value) / error))
    return Difference(value, value - critical * error, value + critical * error, p, (critical + power) * error)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjusted p-values, in the order given. A test that could not be made stays None and does not count."""
    made = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(made):
        adjusted[index] = highest = max(highest, min(1.0, p * (len(made) - rank)))
    return adjusted
