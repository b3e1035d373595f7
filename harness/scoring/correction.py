"""Prediction-powered inference: the score that raters would give, from a judge's labels and a few of theirs.

The estimate is the judge's mean over all replies, plus the mean gap to the raters over the audited ones (Angelopoulos
et al. 2023). It is taken of a metric's additive counts, so one rule serves every metric.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harness.base.hashing import seeded
from harness.scoring.metric import AnyMetric, Metric
from harness.scoring.records import Array, Records
from harness.scoring.statistics import MIN_CLUSTERS, weighted_sums

_STEP = 1e-5
_UNSEEN_RATE = 0.04
_POOLED_WORTH = 30  # labels of a series' own


def to_correct(among: Sequence[tuple[Records, Array]]) -> list[Records]:
    """One judge's records on one task, each with the raters' labels, or -1, made ready for correction."""
    size, own = len(among[0][0].task.labels), []
    for records, rated in among:
        own.append(np.bincount((records.predicted * size + rated)[rated >= 0], minlength=size**2).reshape(size, size))
    pooled = np.sum(own, axis=0)
    prior = _POOLED_WORTH * (pooled + np.eye(size)) / (pooled.sum(1, keepdims=True) + 1)
    return [
        replace(records, audited=rated, imputed=_imputed(records, rated, counts + prior), trust=_slope(pooled))
        for (records, rated), counts in zip(among, own, strict=True)
    ]


def _imputed(records: Records, rated: Array, confusion: Array) -> Array:
    """The replies with each of the judge's labels get the raters' labels in the shares that its row gives."""
    imputed, chance = np.where(rated >= 0, rated, records.predicted), np.random.default_rng(0)
    for code, row in enumerate(confusion.cumsum(1)):
        rows = chance.permutation(np.flatnonzero((records.predicted == code) & (rated < 0)))
        imputed[rows] = np.searchsorted(row / row[-1], (np.arange(len(rows)) + 0.5) / max(len(rows), 1))
    return imputed


def _slope(confusion: Array) -> float:
    """Of the raters' labels on the judge's. Weighing the judge by it (PPI++) keeps a poor one from adding noise."""
    shares = confusion / max(confusion.sum(), 1)
    judged, rated = shares.sum(1), shares.sum(0)
    variance = 1 - judged @ judged
    return float(np.clip((np.trace(shares) - judged @ rated) / variance, 0, 1)) if variance > 1e-9 else 0.0


def audited_clusters(records: Records) -> int:
    return 0 if records.audited is None else len(np.unique(records.cluster[records.audited >= 0]))


def corrected_replicates(metric: AnyMetric, records: Records, weights: Array) -> dict[str, Array]:
    """No parts for a metric that reads no label, or where none was given."""
    assert records.audited is not None
    reads_labels = {"gold", "labels"} & {*metric.needs} or not isinstance(metric, Metric)
    if not reads_labels or "scores" in metric.needs:
        return {}
    if not (clusters := audited_clusters(records)):
        return metric.replicates(records, weights) if records.failed.all() else {}
    weights = weights if clusters > 1 else weights[:1]  # one cluster tells nothing of the spread
    with np.errstate(divide="ignore", invalid="ignore"):
        if isinstance(metric, Metric):
            return _of_counts(metric, records, weights)
        audited, share = records.where(records.audited >= 0), 1 - records.failed.mean()
        whole, judged, rated = (
            metric.replicates(each, weights)
            for each in (records, audited, audited.labelled(records.audited[records.audited >= 0]))
        )
        return {
            part: whole[part] + share * (rated[part] - judged[part]) for part in whole if part in {*rated} & {*judged}
        }


def _of_counts(metric: Metric, records: Records, weights: Array) -> dict[str, Array]:
    assert records.audited is not None and records.imputed is not None
    answered, audited = ~records.failed, records.audited >= 0
    wrong = answered & (records.predicted != records.gold)
    views = [
        (records.predicted, records.failed),
        (records.predicted, answered),
        (records.predicted, audited),
        (records.audited, audited),
        (records.imputed, answered),
        (np.where(wrong, records.gold, records.predicted), answered),
    ]
    together = _side_by_side(records, views)
    failed, judged, judged_part, rated_part, imputed, perfect = np.split(metric.counts(together), len(views))
    replies, labels = (records.total(each) for each in (answered, audited))

    # Clusters' gaps are resampled about their mean, so that a resample with few audited replies is no wilder.
    gaps, clusters = rated_part - records.trust * judged_part, audited_clusters(records)
    mean = gaps.sum(0) / labels.sum()
    spread = weighted_sums(weights, gaps - labels * mean) * np.sqrt(clusters / max(clusters - 1, 1)) / labels.sum()
    # A few labels with no surprise among them do not show that there is none: allow for up to one unseen.
    error = (perfect - judged).sum(0) / max(wrong.sum(), 1) / labels.sum()
    right = (records.audited == records.gold)[audited]
    is_spotless = (right != wrong[audited]).all() or right.all() or not right.any()
    unseen = is_spotless * min(1, _UNSEEN_RATE * labels.sum()) * (1 - labels.sum() / replies.sum())
    draws = np.random.default_rng(seeded(records.series.id)).normal(0, np.sqrt(unseen), (len(weights), 1))
    draws[0] = 0
    estimate = records.trust * weighted_sums(weights, judged)
    estimate += weighted_sums(weights, replies) * (mean + spread + draws * error)

    # Estimated counts can be negative, where a ratio such as F1 runs wild. So it is followed along its tangent instead.
    start, move = weighted_sums(weights, imputed + failed), estimate - weighted_sums(weights, imputed)
    at, near, far = (metric.parts(start + steps * _STEP * move, together) for steps in range(3))
    sizes = metric.sizes(rated_part.sum(0, keepdims=True), together) if metric.sizes else {}
    thin = {part for part, size in sizes.items() if size[0] < min(MIN_CLUSTERS, labels.sum())}
    return {part: np.round(at[part] + (far[part] - near[part]) / _STEP, 9) + 0.0 for part in at if part not in thin}


def _side_by_side(records: Records, views: list[tuple[Array, Array]]) -> Records:
    """Each view, of labels and the rows to keep, in clusters of its own. Counted at once, they get the same columns."""
    rows = [np.flatnonzero(keep) for _, keep in views]
    found = records.take(np.concatenate(rows))
    found = found.labelled(np.concatenate([labels[keep] for labels, keep in views]))
    offsets = np.repeat(np.arange(len(views)), [len(each) for each in rows]) * records.cluster_count
    return replace(found, cluster=found.cluster + offsets, cluster_count=len(views) * records.cluster_count)
