"""The two forms of a metric, and how each is computed on many resamples at once."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from harness.base.errors import HarnessError
from harness.plugin.registry import Registry
from harness.scoring.records import Array, Record, Records
from harness.scoring.statistics import Estimate, weighted_sums

Need = Literal["gold", "labels", "one_label", "valence", "ratings", "context", "scores", "texts"]


class Remark(NamedTuple):
    """What a score says of a model, in words that follow its name."""

    text: str
    warns: bool


@dataclass(frozen=True)
class Metric:
    """The fast form: additive counts per cluster, and a function of their sums.

    The plain form is any function from a list of `Record` to a number, or to a dict of numbers by part.
    """

    counts: Callable[[Records], Array]
    """Shape (clusters, k). `Records.tally` and `Records.total` make such arrays."""
    value: Callable[[Array, Records], Array | Mapping[str, Array]]
    """From sums of shape (resamples, k) to one value per resample. In a dict of parts, "" is the overall value."""
    needs: tuple[Need, ...] = ("labels",)
    higher_is_better: bool | None = True
    """None for a metric that describes, and cannot rank."""
    pairings: Mapping[str, Callable[[Records], Records]] = field(default_factory=dict)
    """Named views of the records, to compute it on each of. The first is used where none is named."""
    sizes: Callable[[Array, Records], Mapping[str, Array]] | None = None
    """How many records each part rests on, where that is not all of them."""
    chance: Callable[[Array, Records], Array] | None = None
    """As `value`, for answers that know nothing. Rows then carry `chance`, and a one-sided `p` against it."""
    reads: str | None = None
    """The one output type whose values it understands, if it is made for one."""
    remark: Callable[[Mapping[str, Estimate]], Remark] | None = None
    """From its parts, for the conditions without hindsight. It is printed with the scores, and rows get `flagged`."""

    def replicates(self, records: Records, weights: Array) -> dict[str, Array]:
        """Each part's value under each row of cluster weights."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.parts(weighted_sums(weights, self.counts(records)), records)

    def parts(self, sums: Array, records: Records) -> dict[str, Array]:
        values = self.value(sums, records)
        return dict(values) if isinstance(values, Mapping) else {"": values}


@dataclass(frozen=True)
class PlainMetric:
    function: Callable[[list[Record]], Any]
    needs: Collection[Need] = ()
    higher_is_better: bool | None = True
    pairings: Mapping[str, Callable[[Records], Records]] = field(default_factory=dict)
    sizes = None
    chance = None
    reads = None
    remark = None

    def replicates(self, records: Records, weights: Array) -> dict[str, Array]:
        rows = np.fromiter(records, object, len(records))
        results = [self._parts(rows.tolist())]
        for each in weights[1:]:
            try:
                results.append(self._parts(rows.repeat(each.astype(int)[records.cluster]).tolist()))
            except (ArithmeticError, ValueError):
                results.append({})  # undefined on this resample, which withholds the interval
        return {str(part): np.array([each.get(part) for each in results], dtype=float) for part in results[0]}

    def _parts(self, rows: list[Record]) -> Mapping[str, Any]:
        value = self.function(rows)
        return value if isinstance(value, Mapping) else {"": value}


AnyMetric = Metric | PlainMetric


def get_metric(registry: Registry, name: str) -> AnyMetric:
    """`name` may carry a part, as in `mse/pleasantness`."""
    plugin = registry.get("metric", name := name.partition("/")[0])
    if isinstance(plugin, Metric):
        return replace(plugin, counts=partial(_counts_of_texts, plugin, name)) if "texts" in plugin.needs else plugin
    if not callable(plugin):
        raise HarnessError(f"the metric '{name}' must be a function or a harness.Metric")
    return PlainMetric(plugin, getattr(plugin, "needs", ()), getattr(plugin, "higher_is_better", True))


def _counts_of_texts(metric: Metric, name: str, records: Records) -> Array:
    if not records.counted:
        return metric.counts(records)
    found = [records.counted.get(each, {}).get(name) for each in records.names]
    none = [0] * (max(len(each or ()) for each in found) or metric.counts(records).shape[1])
    return records.total(np.array([each or none for each in found]))


def applies(metric: AnyMetric, records: Records) -> bool:
    def has(need: Need) -> bool:
        match need:
            case "gold" | "labels":
                paired = bool((records.gold >= 0).all() and (records.predicted >= 0).all())
                return paired and (need == "gold" or records.has_labels)
            case "one_label":
                return not isinstance(records.gold_value[0], list)
            case "valence":
                return records.task.valence.keys() >= set(records.labels[: records.no_answer])
            case "texts":
                return bool(records.counted) or any(isinstance(each, str) for each in records.texts().values())
            case "ratings":
                return records.ratings is not None and records.gold_ratings is not None
        return (records.context_ratings if need == "context" else records.scores) is not None

    output = records.task.outputs.get(records.series.stage, {}).get("name")
    return len(records) > 0 and metric.reads in (None, output) and all(map(has, metric.needs))
