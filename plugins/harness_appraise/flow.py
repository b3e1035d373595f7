"""The affect-flow analyses. Each is a mean per group, with an interval from resampling dialogues."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness import Array, Dialogue, Estimate, cluster_means
from harness_appraise.annotate import Annotations

ALL = "all"
_NEUTRAL = ("neutral", "no-emotion")
_LAST_TURN = 12
Key = tuple[Any, ...]
Observation = tuple[Key, str, Any]
"""A group, the cluster that it came from, and its values."""


@dataclass(frozen=True)
class Means:
    keys: Sequence[str]
    groups: Mapping[Key, Mapping[str, Estimate]]
    sizes: Mapping[Key, int]

    def rows(self) -> list[dict[str, Any]]:
        return [
            dict(zip(self.keys, key, strict=True))
            | {"measure": name, "value": found.value, "ci_low": found.low, "ci_high": found.high, "n": self.sizes[key]}
            for key, group in self.groups.items()
            for name, found in group.items()
        ]


@dataclass(frozen=True)
class _Exchange:
    """One turn and the other party's next."""

    dialogue: Dialogue
    index: int
    cluster: str
    emotions: Sequence[str]
    before: Array
    after: Array

    @property
    def distance(self) -> float:
        return float(np.sqrt(np.mean((self.after - self.before) ** 2)))

    @property
    def shifts(self) -> Array:
        return np.concatenate([self.after - self.before, self.after**3 - self.before**3])


def conversation_emotion(dialogue: Dialogue) -> str | None:
    """The corpus's own, or else the commonest non-neutral label, the latest on a tie."""
    labels = [turn.label for turn in reversed(dialogue.turns) if turn.label and turn.label not in _NEUTRAL]
    return dialogue.label or max(labels, key=Counter(labels).__getitem__, default=None)


def analyse(annotations: Annotations) -> dict[str, Means]:
    """Every analysis that this corpus has the labels and turns for."""
    dimensions = annotations.dimensions
    shifts = [*dimensions, *(f"cubed/{name}" for name in dimensions)]
    labelled, exchanges = list(_labelled(annotations)), list(_exchanges(annotations))
    emotions = sorted({outcome.label for *_, outcome in labelled if outcome.label})
    named = len({turn.speaker for each in annotations.corpus.dialogues for turn in each.turns}) <= 2

    def role(exchange: _Exchange) -> str:
        speaker, opener = (exchange.dialogue.turns[at].speaker for at in (exchange.index, 0))
        return speaker if named else "opener" if speaker == opener else "others"

    early = [(each, emotion) for each in exchanges if each.index < _LAST_TURN for emotion in each.emotions]
    found = {
        "profiles": _means(["emotion"], dimensions, ((key, cluster, each.ratings) for key, cluster, each in labelled)),
        "cooccurrence": _means(
            ["gold"],
            emotions,
            ((key, cluster, [each.label == name for name in emotions]) for key, cluster, each in labelled if emotions),
        ),
        "gradients": _means(
            ["emotion", "role", "turn"],
            shifts,
            (((emotion, role(each), each.index + 1), each.cluster, each.shifts) for each, emotion in early),
        ),
        "distances": _means(
            ["emotion", "turn"],
            ["distance"],
            (((emotion, each.index + 1), each.cluster, [each.distance]) for each, emotion in early),
        ),
        "convergence": _means(["emotion"], ["first", "last", "change"], _first_and_last(exchanges)),
        "levels": _means(["mechanism", "level"], [*shifts, "distance"], _by_level(exchanges)),
    }
    return {name: means for name, means in found.items() if means.groups}


def _labelled(annotations: Annotations) -> Iterator[Observation]:
    """A conversation's own label describes whoever opened it."""
    for dialogue in annotations.corpus.dialogues:
        for index, turn in enumerate(dialogue.turns):
            gold = turn.label or (dialogue.label if turn.speaker == dialogue.turns[0].speaker else None)
            if gold and annotations.ratings(dialogue, index):
                yield (gold,), annotations.corpus.clusters[dialogue.id], annotations.of(dialogue, index)


def _exchanges(annotations: Annotations) -> Iterator[_Exchange]:
    for dialogue in annotations.corpus.dialogues:
        emotions = [ALL, *filter(None, [conversation_emotion(dialogue)])]
        for index in range(1, len(dialogue.turns)):
            before, after = (annotations.ratings(dialogue, at) for at in (index - 1, index))
            if before and after and dialogue.turns[index].speaker != dialogue.turns[index - 1].speaker:
                cluster = annotations.corpus.clusters[dialogue.id]
                yield _Exchange(dialogue, index, cluster, emotions, np.array(before), np.array(after))


def _first_and_last(exchanges: Sequence[_Exchange]) -> Iterator[Observation]:
    """Within each dialogue, since the means by turn also reflect which dialogues last that long."""
    by_dialogue = defaultdict(list)
    for each in exchanges:
        by_dialogue[each.dialogue.id].append(each)
    for first, *_, last in (found for found in by_dialogue.values() if len(found) > 1):
        for emotion in first.emotions:
            yield (emotion,), first.cluster, [first.distance, last.distance, last.distance - first.distance]


def _by_level(exchanges: Sequence[_Exchange]) -> Iterator[Observation]:
    for each in exchanges:
        levels = (each.dialogue.turns[each.index].meta or {}).get("levels")
        for key in levels.items() if isinstance(levels, dict) else ():
            yield key, each.cluster, [*each.shifts, each.distance]


def _means(keys: Sequence[str], measures: Sequence[str], observations: Iterable[Observation]) -> Means:
    grouped = defaultdict(list)
    for key, cluster, values in observations:
        grouped[key].append((cluster, values))
    groups = {}
    for key in sorted(grouped):
        names, values = zip(*grouped[key], strict=True)
        groups[key] = dict(zip(measures, cluster_means(names, values), strict=True))
    return Means(keys, groups, {key: len(found) for key, found in grouped.items()})
