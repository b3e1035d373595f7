"""Turns, dialogues, rows, corpora and samples."""

import json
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
        content: list[Any] = [
            (each.id, [(turn.speaker, turn.text, turn.label, turn.ratings) for turn in each.turns])
            for each in self.dialogues
        ]
        content += [dict(turn.fields) for each in self.dialogues for turn in each.turns if turn.fields]
        return digest([self.labels, content or [dict(row.fields) for row in self.rows]])


_NO_DIALOGUE = Dialogue("", ())
_NOTHING: Mapping[str, Any] = {}


@dataclass(frozen=True, slots=True)
class Sample:
    """One thing to answer: a turn of a dialogue, or a row of a table.

    A selector gives `Sample(dialogue, index)`, and the task fills in the rest.
    """

    dialogue: Dialogue = _NO_DIALOGUE
    index: int = 0
    id: str = ""
    cluster: str = ""
    """Samples of one cluster are not independent. They are resampled together, and never serve as each other's aids."""
    fields: Mapping[str, Any] = field(default_factory=lambda: _NOTHING)
    """What templates may read."""
    choices: Sequence[str] = ()
    gold: Any = None
    ratings: Sequence[float] | None = None
    """Gold ratings beside a gold label, in the order of the task's dimensions."""
    meta: Mapping[str, Any] = field(default_factory=lambda: _NOTHING)
    """What only metrics and slices may read, including the fields that reveal gold."""
    previous: str | None = None
    """The speaker's previous gold label."""
    preceding: str | None = None
    """The gold label of the turn before, where that turn is a sample too."""

    def __post_init__(self) -> None:
        if not self.id and self.is_turn:
            object.__setattr__(self, "id", f"{self.dialogue.id}:{self.dialogue.turn_id(self.index)}")

    @property
    def is_turn(self) -> bool:
        return bool(self.dialogue.turns)

    @property
    def turn(self) -> Turn:
        """For a row, a turn with no speaker and no text."""
        return self.dialogue.turns[self.index] if self.dialogue.turns else Turn("", "")

    @property
    def history(self) -> Sequence[Turn]:
        return self.dialogue.turns[: self.index]

    @property
    def previous_label(self) -> str | None:
        """The label of the same speaker's latest labelled turn, as the corpus spells it."""
        speaker = self.turn.speaker
        return next((turn.label for turn in reversed(self.history) if turn.speaker == speaker and turn.label), None)

    def groups(self, name: str) -> list[str]:
        """Its value in a column, as text; several where the cell is a list."""
        own = {"speaker": self.turn.speaker, "split": self.dialogue.split, "gold": self.gold}
        value = next((each[name] for each in (self.fields, self.meta, own) if name in each), None)
        values = value if isinstance(value, list) else [value]
        return [
            "(none)" if each in (None, "") else json.dumps(each) if isinstance(each, bool) else str(each)
            for each in values
        ]
