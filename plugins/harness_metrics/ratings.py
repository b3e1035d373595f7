"""Metrics of ratings, each per dimension and as the mean over the dimensions."""

from collections.abc import Callable

import numpy as np

from harness import Array, Metric, Records

_CONSTANT = 1e-9  # variance per record under which ratings count as constant


def _both(records: Records) -> tuple[Array, Array]:
    assert records.ratings is not None and records.gold_ratings is not None
    return records.ratings, records.gold_ratings


def _parts(values: Array, records: Records) -> dict[str, Array]:
    return {"": values.mean(-1), **dict(zip(records.task.dimensions, values.T, strict=True))}


def _error(loss: Callable[[Array], Array], power: float = 1) -> Metric:
    return Metric(
        lambda records: records.total(np.ones(len(records)), loss(np.subtract(*_both(records)))),
        lambda sums, records: _parts((sums[:, 1:] / sums[:, :1]) ** power, records),
        needs=("ratings",),
        higher_is_better=False,
    )


def _moments(records: Records) -> Array:
    ours, theirs = _both(records)
    return records.total(np.ones(len(records)), ours, theirs, ours * ours, theirs * theirs, ours * theirs)


def _correlations(sums: Array, records: Records) -> dict[str, Array]:
    """A constant answer tracks nothing, so it scores zero."""
    ours, theirs, ours_squared, theirs_squared, product = np.split(sums[:, 1:] / sums[:, :1], 5, axis=-1)
    our_spread, their_spread = ours_squared - ours**2, theirs_squared - theirs**2
    varies = (our_spread > _CONSTANT) & (their_spread > _CONSTANT)
    return _parts(np.where(varies, (product - ours * theirs) / np.sqrt(our_spread * their_spread), 0.0), records)


mse = _error(np.square)
mae = _error(np.abs)
rmse = _error(np.square, power=0.5)
correlation = Metric(_moments, _correlations, needs=("ratings",))
alignment = correlation
appraisal_shift = Metric(
    lambda records: records.total(np.ones(len(records)), _both(records)[0] - records.context_ratings),
    lambda sums, records: dict(zip(records.task.dimensions, (sums[:, 1:] / sums[:, :1]).T, strict=True)),
    needs=("ratings", "context"),
    higher_is_better=None,
)
