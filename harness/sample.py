"""Turns, dialogues, corpora and samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from harness.base.clusters import find_clusters
from harness.base.hashing import digest


@dataclass(frozen=True, slots=True)
class Turn:
    speaker: str
    text: str
    label: str | None = None
    id: str = ""
    """The corpus's own id, unique in the dialogue. The turn's position stands in when it is empty."""
    invalid_label: str | None = None
    """A label that the corpus gave but that is not one of its emotions, such as "no agreement"."""
    ratings: Sequence[float] | None = None
    """Gold values in the order of `Corpus.dimensions`."""
    meta: Mapping[str, object] | None = None
    """Further gold information. Templates never see it."""
    fields: Mapping[str, Any] | None = None
    """Further columns, for templates, metrics and slices."""


@dataclass(frozen=True, slots=True)
class Dialogue:
    """A conversation, or a single text as a dialogue of one turn."""

    id: str
    turns: Sequence[Turn]
    split: str = ""
    label: str | None = None
    """The emotion of the whole conversation, where the corpus gives one."""

    def turn_id(self, index: int) -> str:
        return self.turns[index].id or str(index)


@dataclass(frozen=True, slots=True)
class Row:
    fields: Mapping[str, Any]
    place: str = ""
    """Where it stands in its file, such as `line 7`, for messages."""


@dataclass(frozen=True)
class Corpus:
    dialogues: Sequence[Dialogue] = ()
    labels: Sequence[str] = ()
    valence: Mapping[str, int] = field(default_factory=dict)
    """-1, 0 or +1 for each label."""
    dimensions: Sequence[str] = ()
    """Names of the gold ratings, if turns have any."""
    rows: Sequence[Row] = ()
    """In place of dialogues, a plain table, for a task with `samples: rows`."""

    @cached_property
    def clusters(self) -> dict[str, str]:
        """Dialogue id to cluster id. Near-duplicates share a cluster, the unit of resampling and cross-fitting."""
        return find_clusters({each.id: [turn.text for turn in each.turns] for each in self.dialogues})

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the content, whatever format it was read from."""
        content = [
            (each.id, [(turn.speaker, turn.text, turn.label, turn.ratings) for turn in each.turns])
            for each in self.dialogues
        ]
        return digest([self.labels, content])


@dataclass(frozen=True, slots=True)
class Sample:
    """One turn to predict or classify."""

    dialogue: Dialogue
    index: int

    @property
    def id(self) -> str:
        return f"{self.dialogue.id}:{self.dialogue.turn_id(self.index)}"

    @property
    def turn(self) -> Turn:
        return self.dialogue.turns[self.index]

    @property
    def history(self) -> Sequence[Turn]:
        return self.dialogue.turns[: self.index]

    @property
    def previous_label(self) -> str | None:
        """The label of the same speaker's latest labelled turn."""
        speaker = self.turn.speaker
        return next((turn.label for turn in reversed(self.history) if turn.speaker == speaker and turn.label), None)
