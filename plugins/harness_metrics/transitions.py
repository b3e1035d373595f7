"""Metrics of the move from an earlier gold label to the target's. Direction is the sign of the change in valence."""

import numpy as np

from harness import Array, Metric, Need, Records
from harness_metrics.labels import kappa_of, pair_counts, shares

_DIRECTIONS = ("down", "stable", "up")
_VALENCES = ("negative", "neutral", "positive")
_PERMUTATIONS = 2000
_NEEDS: tuple[Need, ...] = ("labels", "valence")


def _start(records: Records) -> Array:
    assert records.start is not None
    return records.start


def _direction(records: Records, labels: Array) -> Array:
    return np.asarray(np.sign(records.valence(labels) - records.valence(_start(records))) + 1)


def _direction_counts(records: Records) -> Array:
    return records.tally(_direction(records, records.gold) * 3 + _direction(records, records.predicted), 9)


def _split(sums: Array) -> tuple[Array, Array, Array]:
    """Per direction: the hits, the true count and the predicted count."""
    return sums[:, ::4], sums @ np.repeat(np.eye(3), 3, axis=0), sums @ np.tile(np.eye(3), (3, 1))


def _against_shuffled(records: Records) -> dict[str, float]:
    """Shuffle the predicted labels, keep the starting ones, and recompute.

    True and predicted directions share their start, so chance is well above zero. A shuffle matters only through how
    many of each predicted valence fall to each kind of start and true direction, so those tables are drawn directly.
    """
    kinds = np.bincount((records.valence(_start(records)) + 1) * 3 + _direction(records, records.gold), minlength=9)
    predicted = np.bincount(records.valence(records.predicted) + 1, minlength=3)
    left = np.tile(predicted, (_PERMUTATIONS, 1))
    sums = np.zeros((_PERMUTATIONS, 9))
    generator = np.random.default_rng(0)
    for kind in np.flatnonzero(kinds):
        (start, true), wanted = divmod(kind, 3), np.full(_PERMUTATIONS, kinds[kind])
        for valence in range(3):
            later = left[:, valence + 1 :].sum(1)
            drawn = generator.hypergeometric(left[:, valence], later, wanted) if valence < 2 else wanted
            sums[:, true * 3 + np.sign(valence - start) + 1] += drawn
            left[:, valence] -= drawn
            wanted = wanted - drawn
    with np.errstate(divide="ignore", invalid="ignore"):
        shuffled = np.nan_to_num(kappa_of(*_split(sums)))
        observed = kappa_of(*_split(_direction_counts(records).sum(0, keepdims=True)))[0]
    return {
        "chance": float(shuffled.mean()),
        "p": float((1 + (shuffled >= observed - 1e-12).sum()) / (1 + _PERMUTATIONS)),
    }


def _recalls(sums: Array, _: Records) -> dict[str, Array]:
    hits, true, _predicted = _split(sums)
    return dict(zip(_DIRECTIONS, (hits / true).T, strict=True))


def _bias(direction: str) -> Metric:
    def value(sums: Array, _: Records) -> Array:
        _hits, true, predicted = _split(sums)
        return np.asarray((predicted - true)[:, _DIRECTIONS.index(direction)] / sums.sum(-1))

    return Metric(_direction_counts, value, _NEEDS, higher_is_better=None, paired=True)


def _kind_counts(records: Records) -> Array:
    """Hits and then totals, by the two valences and by whether the label changed."""
    right = records.gold == records.predicted
    kinds = (records.valence(_start(records)) + 1) * 3 + records.valence(records.gold) + 1
    changed = records.gold != _start(records)
    counts = np.hstack([records.tally(kinds * 2 + right, 18), records.tally(changed * 2 + right, 4)])
    return np.hstack([counts[:, 1::2], counts[:, ::2] + counts[:, 1::2]])


_KINDS = (*(f"{one}_to_{other}" for one in _VALENCES for other in _VALENCES), "no_shift", "shift")


def _matrices(sums: Array, records: Records) -> dict[str, Array]:
    true, predicted = np.split(sums, 2, axis=-1)
    return shares(true, records, "true/") | shares(predicted, records, "predicted/")


direction_kappa = Metric(
    _direction_counts, lambda sums, _: kappa_of(*_split(sums)), _NEEDS, paired=True, extras=_against_shuffled
)
direction_recall = Metric(
    _direction_counts,
    _recalls,
    _NEEDS,
    paired=True,
    sizes=lambda sums, _: dict(zip(_DIRECTIONS, _split(sums)[1].T, strict=True)),
)
inertia_bias = _bias("stable")
positivity_bias = _bias("up")
negativity_bias = _bias("down")
accuracy_by_transition = Metric(
    _kind_counts,
    lambda sums, _: dict(zip(_KINDS, np.divide(*np.split(sums.T, 2)), strict=True)),
    _NEEDS,
    paired=True,
    sizes=lambda sums, _: dict(zip(_KINDS, sums.T[len(_KINDS) :], strict=True)),
)
transition_matrix = Metric(
    lambda records: np.hstack(
        [pair_counts(records, _start(records), end) for end in (records.gold, records.predicted)]
    ),
    _matrices,
    higher_is_better=None,
    paired=True,
)
