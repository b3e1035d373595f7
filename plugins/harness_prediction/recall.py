"""How often a reply is the real next turn, word for word: a sign that the model knows the script."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from harness import Array, Estimate, Group, Metric, Records, Remark, Sample, Scorer, Table

_NAME, _CONTROL, _EXCESS = "verbatim_recall", "other_dialogues", "excess"
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_FEWEST_PAIRS, _ENOUGH_PAIRS, _ENOUGH_SHARE = 4, 10, 0.75
_OTHERS = 3
_LEAST_EXCESS, _LEAST_UNTESTED = 0.01, 0.2
Pairs = frozenset[tuple[str, str]]


def _pairs(text: str) -> Pairs:
    return frozenset(pairwise(_WORD.findall(text.lower().replace("'", "").replace("’", ""))))


def _reproduces(reply: Pairs, target: Pairs) -> bool:
    return len(reply & target) >= min(_ENOUGH_SHARE * len(target), _ENOUGH_PAIRS)


class _Script:
    """Equal only to one made of the same list, so that it can stand for that list in a cache."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples = samples

    def __hash__(self) -> int:
        return id(self.samples)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Script) and other.samples is self.samples


@lru_cache(maxsize=8)
def _targets(script: _Script) -> dict[int, tuple[Pairs, list[Pairs]]]:
    """By sample: what its turn has that its history lacks, and the same of a few turns of other dialogues."""
    samples, known = script.samples, lru_cache(maxsize=1024)(_pairs)
    new = [known(each.turn.text).difference(*(known(turn.text) for turn in each.history)) for each in samples]
    long = [at for at, each in enumerate(new) if len(each) >= _FEWEST_PAIRS]
    found = {}
    for place, at in enumerate(long):
        others = (long[(place + step * len(long) // (_OTHERS + 1)) % len(long)] for step in range(1, _OTHERS + 1))
        found[at] = new[at], [new[each] for each in others if samples[each].cluster != samples[at].cluster]
    return found


def _counts(records: Records) -> Array:
    """The replies that count and those that reproduce their own turn; then the same for the other turns."""
    targets, rows = _targets(_Script(records.samples)), np.zeros((len(records), 4))
    for row, (at, text) in enumerate(zip(records.sample.tolist(), records.text, strict=True)):
        if at in targets:
            (own, others), reply = targets[at], _pairs(text if isinstance(text, str) else "")
            rows[row] = 1, _reproduces(reply, own), len(others), sum(_reproduces(reply, each) for each in others)
    return records.total(rows)


def _shares(sums: Array, _: Records) -> dict[str, Array]:
    own, other = sums[:, 1] / sums[:, 0], sums[:, 3] / np.maximum(sums[:, 2], 1)
    return {"": own, _CONTROL: other, _EXCESS: own - other}


def _remark(parts: Mapping[str, Estimate]) -> Remark:
    """An apt stock phrase now and then is no recall, so the excess must be clearly over a point."""
    excess = parts[_EXCESS]
    is_flagged = (excess.value or 0) >= _LEAST_UNTESTED if excess.low is None else excess.low > _LEAST_EXCESS
    shares = f"{_NAME} {parts['']}, against {Estimate(parts[_CONTROL].value)} for other dialogues' turns"
    if is_flagged:
        return Remark(f"seems to have memorised the script: it has {shares}", True)
    return Remark(f"has {shares}", False)


verbatim_recall = Metric(
    _counts,
    _shares,
    needs=("texts",),
    higher_is_better=None,
    sizes=lambda sums, _: dict.fromkeys(("", _CONTROL, _EXCESS), sums[:, 0]),
    remark=_remark,
)


def recall(scorer: Scorer, group: Group, names: Mapping[str, str]) -> Iterator[Table]:
    rows = []
    for task in (task for task in group.tasks if _NAME in task.metrics):
        for model, name in names.items():
            records = [each for each in group.deciding(model) if each.task is task]
            if found := scorer.remark(records, _NAME):
                shares = (str(scorer.average(records, each)) for each in (_NAME, f"{_NAME}/{_CONTROL}"))
                rows.append([task.title, name, *shares, "yes" if found.warns else "no"])
    note = "The share of replies that reproduce a turn of five words or more, in the conditions that decide the rank."
    yield Table(
        "Recall of the script", ["task", "model", "the real turn", "other dialogues' turns", "flagged"], rows, [note], 2
    )
