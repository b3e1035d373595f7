"""The mean of answers that are numbers already, such as a judge's grades."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from harness import Array, HarnessError, Metric, Records


def _numbers(value: Any) -> dict[str, float]:
    fields = value if isinstance(value, Mapping) else {"": value}
    return {name: each for name, each in fields.items() if isinstance(each, int | float)}


def _names(records: Records) -> list[str]:
    """The numbers that every answer has."""
    if records.ratings is not None:
        return list(records.task.dimensions)
    answers = [_numbers(each) for each in records.value[~records.failed]]
    names = [name for name in answers[0] if all(name in each for each in answers)] if answers else [""]
    if not names:
        raise HarnessError("it needs answers that are numbers, or objects with numbers")
    return names


def _counts(records: Records) -> Array:
    """A failure gets the lowest of the task's scale, or the lowest number that was given if that is lower.

    Numbers that never pass 1 are shares, or yes and no, so their lowest is 0 whatever the scale says.
    """
    names, low = _names(records), min(records.task.scale)
    rows = [[_numbers(value).get(name, low) for name in names] for value in records.value]
    values = np.array(rows, dtype=float) if records.ratings is None else records.ratings.copy()
    values[records.failed] = low
    is_share = (values.max(0) <= 1) & (records.ratings is None)
    values[records.failed] = np.minimum(values.min(0), np.where(is_share, 0, low))
    return records.total(np.ones(len(records)), values)


def _means(sums: Array, records: Records) -> dict[str, Array]:
    means = sums[:, 1:] / sums[:, :1]
    return {"": means.mean(-1), **dict(zip(_names(records), means.T, strict=True))}


mean = Metric(_counts, _means, needs=())
