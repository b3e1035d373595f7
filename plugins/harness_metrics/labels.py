"""Metrics of predicted labels against gold. They equal scikit-learn's, with zero where a ratio is undefined.

A failure to answer is a miss, and also counts as whichever wrong labels lower the score most. As a miss alone it
would spare the model a false alarm, and so beat a wrong answer.
"""

from typing import Literal

import numpy as np

from harness import Array, Metric, Records

_MOST_CELLS = 2500  # of a label-by-label table; a larger one keeps only the cells that occur


def kappa_of(hits: Array, gold: Array, predicted: Array, failures: Array) -> Array:
    """Cohen's kappa from counts per class, along the last axis."""
    total = gold.sum(-1)
    expected = ((gold * predicted).sum(-1) + failures * gold.max(-1)) / total
    return np.asarray((hits.sum(-1) - expected) / (total - expected))


def _margins(records: Records) -> Array:
    """Per label the hits, the gold count and the predicted count; then the failures."""
    if isinstance(records.gold_value[0], list):
        labels = records.task.labels
        gold, given = (
            np.array([[label in each for label in labels] for each in side])
            for side in (records.gold_value, records.value)
        )
        return records.total(gold & given, gold, given, np.zeros(len(records)))
    size, right = len(records.labels), records.where(records.gold == records.predicted)
    counts = [right.tally(right.gold, size), records.tally(records.gold, size), records.tally(records.predicted, size)]
    failures = np.zeros((records.cluster_count, 1)) if records.no_answer is None else counts[2][:, -1:]
    return np.hstack([*(each[:, : records.no_answer] for each in counts), failures])


def _split(sums: Array) -> tuple[Array, Array, Array, Array]:
    hits, gold, predicted = np.split(sums[:, :-1], 3, axis=-1)
    return hits, gold, predicted, sums[:, -1]


def _most_harmful(worth: Array, divisor: Array, extra: Array) -> Array:
    """The divisors with `extra` shared among them so that the sum of `worth / divisor` is least."""
    roots, takes = np.sqrt(worth), worth > 0
    while True:
        level = (extra + (divisor * takes).sum(-1)) / (roots * takes).sum(-1)
        raised = np.nan_to_num(roots * level[:, None])
        if not (dropped := takes & (raised < divisor - 1e-9)).any():
            return np.where(takes, raised, divisor)
        takes &= ~dropped


def _averaged(score: Literal["precision", "recall", "f1"], average: Literal["macro", "weighted"]) -> Metric:
    def value(sums: Array, records: Records) -> Array:
        hits, gold, predicted, failures = _split(sums)
        divisor = {"precision": predicted, "recall": gold, "f1": (gold + predicted) / 2}[score]
        weights = gold if average == "weighted" else (gold + predicted) > 0
        total = weights.sum(-1)
        if failures.any() and score != "recall":
            divisor = _most_harmful(hits * weights, divisor, failures / (2 if score == "f1" else 1))
        if failures.any() and average == "macro":  # a wrong answer may bring in a label that nothing else has
            size = len(records.task.labels) or max(len(each.choices) for each in records.samples)
            known = weights[:, : len(records.task.labels) or None].sum(-1)
            total = total + np.clip(size - known, 0, failures)
        return np.asarray((np.nan_to_num(hits / divisor) * weights).sum(-1) / total)

    return Metric(_margins, value)


def _balanced_accuracy(sums: Array, _: Records) -> Array:
    hits, gold, *_rest = _split(sums)
    return np.asarray(np.nan_to_num(hits / gold).sum(-1) / (gold > 0).sum(-1))


def _class_f1(sums: Array, records: Records) -> dict[str, Array]:
    """Each label is given all the failures that it could have had as false alarms."""
    hits, gold, predicted, failures = _split(sums)
    alarms = np.minimum(predicted + failures[:, None], gold.sum(-1, keepdims=True) - gold + hits)
    values = np.nan_to_num(2 * hits / (gold + np.maximum(alarms, predicted)))
    return dict(zip(records.task.labels or records.labels, values.T, strict=False))


def _micro_f1_without_neutral(sums: Array, records: Records) -> Array:
    *counts, failures = _split(sums)
    emotional = [label.lower() != "neutral" for label in records.labels[: counts[0].shape[1]]]
    hits, gold, predicted = (each[:, emotional].sum(-1) for each in counts)
    return np.asarray(np.nan_to_num(2 * hits / (gold + predicted + failures)))


def _by_slice(records: Records) -> Array:
    column = next(iter(records.task.slices), "")
    names, codes = np.unique([each.groups(column)[0] for each in records.samples], return_inverse=True)
    return records.tally(2 * codes[records.sample] + (records.gold == records.predicted), 2 * len(names))


def _mean_slice_accuracy(sums: Array, _: Records) -> Array:
    wrong, right = sums[:, ::2], sums[:, 1::2]
    return np.asarray(np.nan_to_num(right / (wrong + right)).sum(-1) / (wrong + right > 0).sum(-1))


def _cells(records: Records, rows: Array, columns: Array) -> Array:
    size = len(records.labels)
    return np.arange(size * size) if size * size <= _MOST_CELLS else np.unique(rows * size + columns)


def pair_counts(records: Records, rows: Array, columns: Array) -> Array:
    cells = _cells(records, rows, columns)
    return records.tally(np.searchsorted(cells, rows * len(records.labels) + columns), len(cells))


def shares(sums: Array, records: Records, rows: Array, columns: Array, prefix: str = "") -> dict[str, Array]:
    """The sums of `pair_counts`, which begin `sums`, as parts named `row>column`."""
    labels = records.labels
    names = [
        f"{prefix}{labels[cell // len(labels)]}>{labels[cell % len(labels)]}" for cell in _cells(records, rows, columns)
    ]
    return dict(zip(names, sums.T[: len(names)] / sums[:, : len(names)].sum(-1), strict=True))


accuracy = Metric(
    lambda records: records.tally(records.gold == records.predicted, 2),
    lambda sums, _: sums[:, 1] / sums.sum(-1),
    needs=("gold",),
)
balanced_accuracy = Metric(_margins, _balanced_accuracy)
macro_f1 = _averaged("f1", "macro")
macro_precision = _averaged("precision", "macro")
macro_recall = _averaged("recall", "macro")
weighted_f1 = _averaged("f1", "weighted")
weighted_precision = _averaged("precision", "weighted")
weighted_recall = _averaged("recall", "weighted")
class_f1 = Metric(_margins, _class_f1)
micro_f1_without_neutral = Metric(_margins, _micro_f1_without_neutral)
mean_slice_accuracy = Metric(_by_slice, _mean_slice_accuracy, needs=("gold",))
kappa = Metric(_margins, lambda sums, _: kappa_of(*_split(sums)), needs=("labels", "one_label"))
confusion = Metric(
    lambda records: pair_counts(records, records.gold, records.predicted),
    lambda sums, records: shares(sums, records, records.gold, records.predicted),
    needs=("labels", "one_label"),
    higher_is_better=None,
)
