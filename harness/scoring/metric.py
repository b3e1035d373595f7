"""The two forms of a metric, and how each is computed on many resamples at once."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from harness.base.errors import HarnessError
from harness.plugin.registry import Registry
from harness.scoring.records import Array, Record, Records

Need = Literal["labels", "valence", "ratings", "context"]


@dataclass(frozen=True)
class Metric:
    """The fast form: additive counts per dialogue, and a function of their sums.

    The plain form is any function from a list of `Record` to a number, or to a dict of numbers by part.
    """

    counts: Callable[[Records], Array]
    """Shape (dialogues, k). `Records.tally` and `Records.total` make such arrays."""
    value: Callable[[Array, Records], Array | Mapping[str, Array]]
    """From sums of shape (resamples, k) to one value per resample. In a dict of parts, "" is the overall value."""
    needs: tuple[Need, ...] = ("labels",)
    higher_is_better: bool | None = True
    """None for a metric that describes, and cannot rank."""
    paired: bool = False
    """Compute it once per pairing, with `Records.start` set."""
    sizes: Callable[[Array, Records], Mapping[str, Array]] | None = None
    """How many records each part rests on, where that is not all of them."""
    extras: Callable[[Records], Mapping[str, float]] | None = None
    """Further fields for the overall row, such as `chance` and `p`."""

    def replicates(self, records: Records, weights: Array) -> dict[str, Array]:
        """Each part's value under each row of dialogue weights."""
        with np.errstate(divide="ignore", invalid="ignore"):
            values = self.value(weights @ self.counts(records), records)
        return dict(values) if isinstance(values, Mapping) else {"": values}


@dataclass(frozen=True)
class PlainMetric:
    function: Callable[[list[Record]], Any]
    needs: Collection[Need] = ()
    higher_is_better: bool | None = True
    paired = False
    sizes = None
    extras = None

    def replicates(self, records: Records, weights: Array) -> dict[str, Array]:
        rows = np.empty(len(records), dtype=object)
        rows[:] = list(records)
        results = [self._parts(rows.tolist())]
        for each in weights[1:].astype(int):
            try:
                results.append(self._parts(rows.repeat(each[records.cluster]).tolist()))
            except (ArithmeticError, ValueError):
                results.append({})  # undefined on this resample, which withholds the interval
        return {part: np.array([each.get(part) for each in results], dtype=float) for part in results[0]}

    def _parts(self, rows: list[Record]) -> Mapping[str, Any]:
        value = self.function(rows)
        return value if isinstance(value, Mapping) else {"": value}


AnyMetric = Metric | PlainMetric


def get_metric(registry: Registry, name: str) -> AnyMetric:
    """`name` may carry a part, as in `mse/pleasantness`."""
    plugin = registry.get("metric", name.partition("/")[0])
    if isinstance(plugin, Metric):
        return plugin
    if not callable(plugin):
        raise HarnessError(f"the metric '{name}' must be a function or a harness.Metric")
    return PlainMetric(plugin, getattr(plugin, "needs", ()), getattr(plugin, "higher_is_better", True))
