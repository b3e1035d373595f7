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
    """In a failure's place stands the end of the scale that lowers the covariance most."""
    (ours, theirs), low, high = _both(records), min(records.task.scale), max(records.task.scale)
    failed = records.failed[:, None] & (np.abs(ours - theirs) >= np.maximum(theirs - low, high - theirs))
    given, against = np.where(failed, 0, ours), np.where(theirs > theirs.mean(0), low, high) * failed
    blocks = (failed, given, given * given, against, theirs, theirs * theirs, (given + against) * theirs)
    return records.total(np.ones(len(records)), *blocks)


def _correlations(sums: Array, records: Records) -> dict[str, Array]:
    """A constant answer tracks nothing, so it scores zero.

    The rating farthest from gold can raise a correlation. So with failures this is a floor under what any ratings in
    their place would give: the lowest covariance, over the widest spread if it is positive and else the narrowest.
    """
    failed, given, squared, against, theirs, theirs_squared, product = np.split(sums[:, 1:] / sums[:, :1], 7, axis=-1)
    low, high = min(records.task.scale), max(records.task.scale)
    covariance, centre = product - (given + against) * theirs, np.nan_to_num(given / (1 - failed))
    widened = failed * np.maximum(centre - low, high - centre) ** 2 * (covariance > 0)
    our_spread, their_spread = squared - given * centre + widened, theirs_squared - theirs**2
    varies = ((our_spread > _CONSTANT) | (covariance < -_CONSTANT)) & (their_spread > _CONSTANT)
    value = covariance / np.sqrt(np.maximum(our_spread, 0) * their_spread)
    return _parts(np.where(varies, value.clip(-1, 1), 0.0), records)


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
