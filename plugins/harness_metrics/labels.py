"""Metrics of predicted labels against gold. They equal scikit-learn's, with zero where a ratio is undefined."""

from typing import Literal

import numpy as np

from harness import Array, Metric, Records


def kappa_of(hits: Array, gold: Array, predicted: Array) -> Array:
    """Cohen's kappa from counts per class, along the last axis."""
    total = gold.sum(-1)
    expected = (gold * predicted).sum(-1) / total
    return np.asarray((hits.sum(-1) - expected) / (total - expected))


def _margins(records: Records) -> Array:
    size = len(records.labels)
    right = records.where(records.gold == records.predicted)
    return np.hstack(
        [right.tally(right.gold, size), records.tally(records.gold, size), records.tally(records.predicted, size)]
    )


def _averaged(score: Literal["precision", "recall", "f1"], average: Literal["macro", "weighted"]) -> Metric:
    def value(sums: Array, records: Records) -> Array:
        hits, gold, predicted = np.split(sums, 3, axis=-1)
        divisor = {"precision": predicted, "recall": gold, "f1": (gold + predicted) / 2}[score]
        weights = gold if average == "weighted" else (gold + predicted) > 0
        return np.asarray((np.nan_to_num(hits / divisor) * weights).sum(-1) / weights.sum(-1))

    return Metric(_margins, value)


def shares(sums: Array, records: Records, prefix: str = "") -> dict[str, Array]:
    """A flattened label-by-label table as parts named `row>column`."""
    names = [f"{prefix}{one}>{other}" for one in records.labels for other in records.labels]
    return dict(zip(names, sums.T / sums.sum(-1), strict=True))


def pair_counts(records: Records, rows: Array, columns: Array) -> Array:
    size = len(records.labels)
    return records.tally(rows * size + columns, size * size)


accuracy = Metric(
    lambda records: records.tally(records.gold == records.predicted, 2), lambda sums, _: sums[:, 1] / sums.sum(-1)
)
macro_f1 = _averaged("f1", "macro")
macro_precision = _averaged("precision", "macro")
macro_recall = _averaged("recall", "macro")
weighted_f1 = _averaged("f1", "weighted")
weighted_precision = _averaged("precision", "weighted")
weighted_recall = _averaged("recall", "weighted")
kappa = Metric(_margins, lambda sums, _: kappa_of(*np.split(sums, 3, axis=-1)))
confusion = Metric(lambda records: pair_counts(records, records.gold, records.predicted), shares, higher_is_better=None)
