"""Applies metrics to records: result rows, averages with intervals, and paired differences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from harness.base.errors import HarnessError, describe, unknown
from harness.plugin.registry import Registry
from harness.scoring.correction import audited_clusters, corrected_replicates
from harness.scoring.metric import AnyMetric, Metric, Remark, applies, get_metric
from harness.scoring.records import Array, Records
from harness.scoring.statistics import (
    MIN_CLUSTERS,
    Difference,
    Estimate,
    effective_clusters,
    paired_test,
    resample_weights,
)

_weights = lru_cache(maxsize=4)(resample_weights)
Measured = tuple[Array, float]
"""A statistic's replicates, and the number of clusters that it rests on."""


class Scorer:
    """A metric's name may carry a part, a slice, or both: `mse/pleasantness`, `accuracy/topic=work`."""

    def __init__(self, registry: Registry, resamples: int = 2000) -> None:
        self.registry, self.resamples = registry, resamples
        self._kept: dict[tuple[Records, str, str | None], tuple[Records, dict[str, Array]]] = {}
        self._slices: dict[tuple[str, int], dict[str, Array]] = {}
        self.metric = cache(lambda name: get_metric(registry, name))

    def rows(self, records: Records, name: str) -> Iterator[dict[str, Any]]:
        """One row per pairing, part and slice; none if the records lack what the metric needs."""
        metric, base = self.metric(name), name.partition("/")[0]
        if not len(records) and (
            name in records.task.metrics[:1] or not {"ratings", "scores", "texts"} & {*metric.needs}
        ):
            yield score_row(records, name, None, Estimate(), 0)
        for pairing in metric.pairings or [None]:
            for piece in ("", *self.slices(records)):
                for row in self._rows(records, base, piece, pairing):
                    if name in (base, row["metric"]):
                        yield row

    def slices(self, records: Records) -> dict[str, Array]:
        """The indices of the samples in each, by its name."""
        if (key := (records.task.id, id(records.samples))) not in self._slices:
            members = defaultdict(list)
            for column in records.task.slices if records.series.role != "check" else ():
                for index, sample in enumerate(records.samples):
                    for value in sample.groups(column):
                        members[column, value].append(index)
            order = sorted(members, key=lambda each: (records.task.slices.index(each[0]), each[1]))
            self._slices[key] = {"=".join(each): np.array(members[each]) for each in order}
        return self._slices[key]

    def parts(self, among: Sequence[Records], name: str, piece: str = "") -> list[str]:
        """Of a metric, with "" for its overall value."""
        return list(dict.fromkeys(part for each in among for part in self._replicates(each, name, piece, None)[1]))

    def columns(self, among: Sequence[Records], name: str) -> list[str]:
        """The name or, for a metric that has parts but no overall value, the names of those."""
        base, wanted, piece = self._split(among[0], name)
        parts = self.parts(among, base, piece)
        if not wanted and parts and "" not in parts:
            return [_joined(base, part, piece) for part in parts]
        if wanted and parts and wanted not in parts:
            known = [_joined(base, each) for each in (*parts, *self.slices(among[0]))]
            raise HarnessError(unknown("metric", name, known))
        return [name]

    def higher_is_better(self, name: str) -> bool | None:
        return self.metric(name).higher_is_better

    def weights(self, among: Sequence[Records], name: str) -> dict[str, float]:
        """What each task counts for in an average, by its id."""
        return {each.task.id: 1 for each in among}

    def measure(self, records: Records, name: str, pairing: str | None = None) -> Measured | None:
        base, part, piece = self._split(records, name)
        seen, parts = self._replicates(records, base, piece, pairing, keep=True)
        return (parts[part], effective_clusters(seen.cluster)) if part in parts else None

    def average(self, among: Sequence[Records], name: str, pairing: str | None = None) -> Estimate:
        """The mean within each task, then over the tasks."""
        combined = self._combine(
            [[each] for each in among], [self.measure(each, name, pairing) for each in among], name
        )
        return Estimate.of(*combined, _caution(among)) if combined else Estimate()

    def difference(
        self, pairs: Sequence[tuple[Records, Records]], name: str, pairing: str | None = None
    ) -> Difference | None:
        """First minus second, on the samples that count for both, averaged as `average` does."""
        found: list[Measured | None] = []
        for pair in pairs:
            one, other = (self.measure(each, name, pairing) for each in in_common(*pair))
            found.append((one[0] - other[0], min(one[1], other[1])) if one and other else None)
        combined, among = self._combine(pairs, found, name), [one for one, _ in pairs]
        return paired_test(*combined, _caution(among)) if combined and np.isfinite(combined[0][0]) else None

    def remark(self, among: Sequence[Records], name: str) -> Remark | None:
        """What the metric has to say of these records' mean, if it is one that makes remarks."""
        remark = self.metric(name).remark
        if not remark or not among or any(each.marked("hindsight") for each in among):
            return None
        parts = {part: self.average(among, _joined(name, part)) for part in self.parts(among, name)}
        return remark(parts) if parts and all(each.value is not None for each in parts.values()) else None

    def agreement(self, one: Records, other: Records, name: str) -> Estimate:
        """A metric with one judge's labels in the place of gold."""
        one, other = (each.where(~each.failed) for each in (one, other))
        one, other = one.where(np.isin(one.row, other.row)), other.where(np.isin(other.row, one.row))
        return self.average([replace(one, gold=other.predicted)], name)

    def _combine(
        self, terms: Sequence[Sequence[Records]], found: Sequence[Measured | None], name: str
    ) -> Measured | None:
        """A term is a series, or a pair of them."""
        among = [each[0] for each in terms]
        by_task, weights = defaultdict(list), self.weights(among, name)
        for each, measured in zip(among, found, strict=True):
            if weights[each.task.id]:
                if measured is None:
                    return None
                by_task[each.task.id].append(measured)
        if not by_task:
            return None
        # One part with too few clusters has no resamples, and then neither has the whole.
        length = min(len(replicates) for group in by_task.values() for replicates, _ in group)
        means = [np.mean([replicates[:length] for replicates, _ in group], axis=0) for group in by_task.values()]
        mean = np.average(means, axis=0, weights=[weights[task] for task in by_task])
        return mean, _worth(min(clusters for group in by_task.values() for _, clusters in group), terms)

    def _rows(self, records: Records, name: str, piece: str, pairing: str | None) -> Iterator[dict[str, Any]]:
        metric, (seen, parts) = self.metric(name), self._replicates(records, name, piece, pairing)
        clusters, caution = _worth(effective_clusters(seen.cluster), [[seen]]), records.task.caution
        if not parts:
            return
        sizes = metric.sizes(metric.counts(seen).sum(0, keepdims=True), seen) if metric.sizes else {}
        for part in [""] if piece and "" in parts else parts:
            n = int(sizes[part][0]) if part in sizes else len(seen)
            row = score_row(
                records, _joined(name, part, piece), pairing, Estimate.of(parts[part], clusters, caution), n
            )
            if row["value"] is not None and isinstance(metric, Metric) and metric.chance and not part:
                chance = self._compute(replace(metric, value=metric.chance), seen, name)[""]
                with np.errstate(invalid="ignore"):  # a resample may leave both without a value
                    row |= {
                        "chance": float(chance[0]),
                        "p": paired_test(parts[part] - chance, clusters, caution).p_above,
                    }
            if metric.remark and not part and not piece:
                row["flagged"] = bool((found := self.remark([records], name)) and found.warns)
            if n:
                yield row

    def _split(self, records: Records, name: str) -> tuple[str, str, str]:
        """The metric, the part and the slice."""
        starts = [at for column in records.task.slices if (at := name.find(f"/{column}=")) >= 0]
        whole, piece = (name[: min(starts)], name[min(starts) + 1 :]) if starts else (name, "")
        if piece and piece not in self.slices(records):
            raise HarnessError(unknown("slice", piece, self.slices(records)))
        base, _, part = whole.partition("/")
        return base, part, piece

    def _replicates(
        self, records: Records, name: str, piece: str, pairing: str | None, keep: bool = False
    ) -> tuple[Records, dict[str, Array]]:
        """The records that the metric saw, and its parts."""
        metric = self.metric(name)
        pairing = (pairing or next(iter(metric.pairings))) if metric.pairings else None
        if known := self._kept.get(key := (records, _joined(name, piece), pairing)):
            return known
        seen = records.within(self.slices(records)[piece]) if piece else records
        if pairing and applies(metric, seen):
            seen = metric.pairings[pairing](seen)
        found = seen, self._compute(metric, seen, name) if applies(metric, seen) else {}
        # Keeping every metric's replicates would take gigabytes. These are the ones that tables ask for again.
        if keep or metric.remark or name in (records.task.metrics[0], records.task.rank_metric, records.task.breakdown):
            self._kept[key] = found
        return found

    def _compute(self, metric: AnyMetric, records: Records, name: str) -> dict[str, Array]:
        resamples = self.resamples if effective_clusters(records.cluster) else 0
        try:
            weights = _weights(records.cluster_count, resamples, records.seed)
            is_plain = records.audited is None
            parts = metric.replicates(records, weights) if is_plain else corrected_replicates(metric, records, weights)
        except Exception as error:
            hint = " Some records have `failed` set: the model gave no answer there." * bool(records.failed.any())
            raise HarnessError(
                f"the metric '{name}' failed on {records.task.title}: {describe(error)}.{hint}"
            ) from error
        return {"" if part == name else part: values for part, values in parts.items()}


def in_common(one: Records, other: Records) -> tuple[Records, Records]:
    """Each one's records for the samples, and where both have them the repeats, that count for both."""
    first, second = (each.row if one.series.repeats == other.series.repeats else each.sample for each in (one, other))
    return one.where(np.isin(first, second)), other.where(np.isin(second, first))


def _worth(clusters: float, terms: Sequence[Sequence[Records]]) -> float:
    """A corrected score rests on the clusters audited in all its terms together."""
    counts = [
        [audited_clusters(each) for each in term if each.audited is not None and not each.failed.all()]
        for term in terms
    ]
    if not (fewest := [min(each) for each in counts if each]):
        return clusters
    return min(clusters, sum(fewest) - len(fewest) + 1) if sum(fewest) >= MIN_CLUSTERS else 0


def _caution(among: Sequence[Records]) -> float:
    return max(each.task.caution for each in among)


def _joined(*names: str) -> str:
    return "/".join(filter(None, names))


def score_row(records: Records, metric: str, pairing: str | None, estimate: Estimate, n: int) -> dict[str, Any]:
    series = records.series
    return {
        "task": records.task.title,
        "model": series.model,
        "judge": series.judge,
        "condition": records.condition,
        "metric": metric,
        **({"pairing": pairing} if pairing else {}),
        "value": estimate.value,
        "ci_low": estimate.low,
        "ci_high": estimate.high,
        "n": n,
        "coverage": records.coverage,
        "failure_rate": records.failure_rate,
        **({} if records.scores is None else {"choice_probability": records.choice_probability}),
        **({} if records.audited is None else {"audited": int((records.audited >= 0).sum())}),
        "hindsight": records.marked("hindsight"),
        "control": records.marked("control"),
        "gold_history": series.gold_history,
        "self_judged": series.self_judged,
    }
