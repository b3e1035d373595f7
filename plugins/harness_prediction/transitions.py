"""Metrics of the move from an earlier gold label to the target's. Direction is the sign of the change in valence.

A failure to answer has no direction: it is never a hit, and the biases leave it out.
"""

from dataclasses import replace

import numpy as np

from harness import Array, Metric, Need, Records
from harness_metrics.labels import kappa_of, pair_counts, shares

_DIRECTIONS = ("down", "stable", "up")
_VALENCES = ("negative", "neutral", "positive")
_KINDS = (*(f"{one}_to_{other}" for one in _VALENCES for other in _VALENCES), "no_shift", "shift")
_NONE = 3
_NEEDS: tuple[Need, ...] = ("labels", "valence")
_MOVES = np.array([[1, 2, 2, _NONE], [0, 1, 2, _NONE], [0, 0, 1, _NONE]])
"""The direction from each valence to each other, all counted from 0."""


def _own_previous(records: Records) -> Records:
    return records.where(records.previous >= 0)


def _preceding_turn(records: Records) -> Records:
    codes: dict[str | None, int] = {label: code for code, label in enumerate(records.task.labels)}
    starts = np.array([codes.get(each.preceding, -1) for each in records.samples])
    return _own_previous(replace(records, previous=starts[records.sample]))


PAIRINGS = {"speaker": _own_previous, "adjacent": _preceding_turn}
"""Each keeps the records that have an earlier label, and puts that in `previous`."""


def _valence(records: Records, labels: Array) -> Array:
    return np.array([records.task.valence.get(label, _NONE - 1) + 1 for label in records.labels])[labels]


def _moves(records: Records) -> Array:
    """How often each starting valence and true direction go with each predicted valence."""
    start = _valence(records, records.previous)
    true = _MOVES[start, _valence(records, records.gold)]
    return records.tally((start * 3 + true) * 4 + _valence(records, records.predicted), 36)


def _margins(sums: Array) -> tuple[Array, Array, Array]:
    """Per direction: the hits, the true count and the predicted count, which has one more column for failures."""
    start, true, valence = np.unravel_index(np.arange(36), (3, 3, 4))
    predicted, directions = _MOVES[start, valence], np.eye(4)
    return (
        sums @ (directions[true, :3] * (true == predicted)[:, None]),
        sums @ directions[true, :3],
        sums @ directions[predicted],
    )


def _kappa(sums: Array, _: Records) -> Array:
    hits, true, predicted = _margins(sums)
    return kappa_of(hits, true, predicted[:, :_NONE], predicted[:, _NONE])


def _kappa_if_shuffled(sums: Array, records: Records) -> Array:
    """Of the table expected if predicted labels were shuffled. Both moves share their start, so it is well above 0."""
    table = sums.reshape(len(sums), 9, 4)
    expected = table.sum(2, keepdims=True) * table.sum(1, keepdims=True) / table.sum((1, 2), keepdims=True)
    return _kappa(expected.reshape(sums.shape), records)


def _recalls(sums: Array, _: Records) -> dict[str, Array]:
    hits, true, _predicted = _margins(sums)
    return dict(zip(_DIRECTIONS, (hits / true).T, strict=True))


def _bias(direction: str) -> Metric:
    def value(sums: Array, _: Records) -> Array:
        _hits, true, predicted = _margins(sums)
        return np.asarray((predicted[:, :_NONE] - true)[:, _DIRECTIONS.index(direction)] / sums.sum(-1))

    return Metric(lambda records: _moves(records.where(~records.failed)), value, _NEEDS, None, PAIRINGS)


def _kind_counts(records: Records) -> Array:
    """Hits and then totals, by the two valences and by whether the label changed."""
    right = records.gold == records.predicted
    kinds = _valence(records, records.previous) * 3 + _valence(records, records.gold)
    changed = records.gold != records.previous
    counts = np.hstack([records.tally(kinds * 2 + right, 18), records.tally(changed * 2 + right, 4)])
    return np.hstack([counts[:, 1::2], counts[:, ::2] + counts[:, 1::2]])


def _matrices(sums: Array, records: Records) -> dict[str, Array]:
    true = shares(sums, records, records.previous, records.gold, "true/")
    return true | shares(sums[:, len(true) :], records, records.previous, records.predicted, "predicted/")


direction_kappa = Metric(_moves, _kappa, _NEEDS, pairings=PAIRINGS, chance=_kappa_if_shuffled)
direction_recall = Metric(
    _moves,
    _recalls,
    _NEEDS,
    pairings=PAIRINGS,
    sizes=lambda sums, _: dict(zip(_DIRECTIONS, _margins(sums)[1].T, strict=True)),
)
inertia_bias = _bias("stable")
positivity_bias = _bias("up")
negativity_bias = _bias("down")
accuracy_by_transition = Metric(
    _kind_counts,
    lambda sums, _: dict(zip(_KINDS, np.divide(*np.split(sums.T, 2)), strict=True)),
    _NEEDS,
    pairings=PAIRINGS,
    sizes=lambda sums, _: dict(zip(_KINDS, sums.T[len(_KINDS) :], strict=True)),
)
transition_matrix = Metric(
    lambda records: np.hstack(
        [pair_counts(records, records.previous, end) for end in (records.gold, records.predicted)]
    ),
    _matrices,
    higher_is_better=None,
    pairings=PAIRINGS,
)
