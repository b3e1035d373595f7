"""Applies metrics to series: result rows, averages with intervals, and paired differences."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from harness.base.errors import HarnessError, describe, unknown
from harness.plugin.registry import Registry
from harness.scoring.metric import AnyMetric, get_metric
from harness.scoring.records import PAIRINGS, Array, Records
from harness.scoring.series import Series
from harness.scoring.statistics import Difference, effective_dialogues, interval, paired_test, resample_weights

_weights = lru_cache(maxsize=8)(resample_weights)
_Key = tuple[str, str | None]
"""A metric and a pairing."""


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        if self.value is None:
            return "-"
        return f"{self.value:.3f}" + ("" if self.low is None else f" [{self.low:.3f}, {self.high:.3f}]")

    @classmethod
    def of(cls, replicates: Array, dialogues: float) -> "Estimate":
        return cls(float(replicates[0]), *interval(replicates, dialogues)) if np.isfinite(replicates[0]) else cls()


class Scorer:
    def __init__(self, registry: Registry, resamples: int = 2000) -> None:
        self.registry, self.resamples = registry, resamples
        self._kept: dict[tuple[Series, _Key | None], dict[str, Array]] = {}

    def metric(self, name: str) -> AnyMetric:
        return get_metric(self.registry, name)

    def rows(self, series: Series, name: str) -> Iterator[dict[str, Any]]:
        """One row per pairing and part; none if the series lacks what the metric needs."""
        metric = self.metric(name)
        if not len(series.records):
            if name in series.task.metrics[:1] or "ratings" not in metric.needs:
                yield self._row(series, name, None, Estimate(), 0)
            return
        for pairing in (PAIRINGS if metric.paired else (None,)) if _applies(metric, series.records) else ():
            records = series.records.paired(pairing) if pairing else series.records
            if not len(records):
                continue
            dialogues = effective_dialogues(records.cluster)
            sizes = metric.sizes(metric.counts(records).sum(0, keepdims=True), records) if metric.sizes else {}
            # Keeping every metric's replicates would take gigabytes. These are the ones that tables ask for again.
            shown = name in (series.task.metrics[0], series.task.rank_metric)
            key = (name, pairing) if shown else None
            for part, replicates in self._replicates(series, records, name, key).items():
                n = int(sizes[part][0]) if part in sizes else len(records)
                row = self._row(
                    series, f"{name}/{part}" if part else name, pairing, Estimate.of(replicates, dialogues), n
                )
                if row["value"] is not None and metric.extras and not part:
                    row |= metric.extras(records)
                if n:
                    yield row

    def average(self, series: Sequence[Series], name: str, pairing: str | None = None) -> Estimate:
        """The mean within each task, then equally over the tasks."""
        found = [self._measure(each, each.records, name, pairing) for each in series]
        combined = _combine(series, found)
        return Estimate.of(*combined) if combined else Estimate()

    def difference(
        self, pairs: Sequence[tuple[Series, Series]], name: str, pairing: str | None = None
    ) -> Difference | None:
        """First minus second, on the samples that both scored, averaged as `average` does."""
        found: list[tuple[Array, float] | None] = []
        for pair in pairs:
            one, other = (
                self._measure(each, records, name, pairing)
                for each, records in zip(pair, in_common(*pair), strict=True)
            )
            found.append((one[0] - other[0], min(one[1], other[1])) if one and other else None)
        combined = _combine([one for one, _ in pairs], found)
        return paired_test(*combined) if combined and np.isfinite(combined[0][0]) else None

    def agreement(self, one: Series, other: Series, name: str) -> Estimate:
        """A metric with one judge's labels in the place of gold."""
        theirs = {(each.sample, each.repeat): each.label for each in other.outcomes if each.status == "ok"}
        codes: Mapping[str | None, int] = {label: code for code, label in enumerate(one.records.labels)}
        gold = np.array(
            [codes.get(theirs.get(each[:2]), -1) for each in one.outcomes if each.status == "ok"], dtype=int
        )
        if len(gold) != len(one.records):
            return Estimate()
        found = self._measure(one, replace(one.records, gold=gold).where(gold >= 0), name, None)
        return Estimate.of(*found) if found else Estimate()

    def _measure(self, series: Series, records: Records, name: str, pairing: str | None) -> tuple[Array, float] | None:
        base, _, part = name.partition("/")
        metric = self.metric(base)
        pairing = (pairing or PAIRINGS[0]) if metric.paired else None
        key = (base, pairing) if records is series.records else None
        if not len(records) or not _applies(metric, records):
            return None
        if pairing and not len(records := records.paired(pairing)):
            return None
        parts = self._replicates(series, records, base, key)
        if part not in parts:
            raise HarnessError(unknown("metric", name, [f"{base}/{each}" if each else base for each in parts]))
        return parts[part], effective_dialogues(records.cluster)

    def _replicates(self, series: Series, records: Records, name: str, key: _Key | None) -> dict[str, Array]:
        """With a key, they are computed once per series."""
        if known := self._kept.get((series, key)):
            return known
        resamples = self.resamples if effective_dialogues(records.cluster) else 0
        weights = _weights(records.cluster_count, resamples, series.seed)
        try:
            parts = self.metric(name).replicates(records, weights)
        except Exception as error:
            raise HarnessError(f"the metric '{name}' failed on {series.task.name}: {describe(error)}") from error
        parts = {"" if part == name else part: values for part, values in parts.items()}
        if key:
            self._kept[series, key] = parts
        return parts

    def _row(self, series: Series, metric: str, pairing: str | None, estimate: Estimate, n: int) -> dict[str, Any]:
        sheet = series.sheet
        return {
            "task": series.task.name,
            "model": sheet.model,
            "judge": sheet.judge,
            "condition": series.condition,
            "metric": metric,
            **({"pairing": pairing} if pairing else {}),
            "value": estimate.value,
            "ci_low": estimate.low,
            "ci_high": estimate.high,
            "n": n,
            "coverage": series.coverage,
            "hindsight": series.marked("hindsight"),
            "control": series.marked("control"),
            "gold_history": sheet.gold_history,
            "self_judged": sheet.self_judged,
        }


def in_common(one: Series, other: Series) -> tuple[Records, Records]:
    """Each one's records for the samples that both scored."""
    first, second = one.records, other.records
    return first.where(np.isin(first.sample, second.sample)), second.where(np.isin(second.sample, first.sample))


def _applies(metric: AnyMetric, records: Records) -> bool:
    has = {
        "labels": bool((records.gold >= 0).all() and (records.predicted >= 0).all()),
        "valence": all(label in records.task.valence for label in records.labels),
        "ratings": records.ratings is not None and records.gold_ratings is not None,
        "context": records.context_ratings is not None,
    }
    return all(has[need] for need in metric.needs)


def _combine(series: Sequence[Series], found: Sequence[tuple[Array, float] | None]) -> tuple[Array, float] | None:
    by_task = defaultdict(list)
    for each, measured in zip(series, found, strict=True):
        if measured is None:
            return None
        by_task[each.task.id].append(measured)
    if not by_task:
        return None
    # One part with too few dialogues has no resamples, and then neither has the whole.
    length = min(len(replicates) for group in by_task.values() for replicates, _ in group)
    means = [np.mean([replicates[:length] for replicates, _ in group], axis=0) for group in by_task.values()]
    return np.mean(means, axis=0), min(dialogues for group in by_task.values() for _, dialogues in group)
