"""Says which column of a user's table holds the text, the speaker, the label and the ids."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from harness import HarnessError, unknown

Given = Mapping[str, str | list[str] | None]

# Each role, and the column names that need no map. The first is the paper's.
_ROLES = {
    "text": ("Utterance", "text", "utterances", "turns", "dialog", "content", "message", "transcript"),
    "speaker": ("Speaker", "speakers", "speaker_name", "speaker_id", "role", "roles", "from", "author", "sender"),
    "label": ("Emotion", "label", "emotions", "labels"),
    "dialogue": ("Dialogue_ID", "conversation_id", "dialog_id"),
    "turn": ("Utterance_ID", "turn_id", "turn"),
    "split": ("Split", "Set"),
    "source": ("dataset",),
    "turns": (),
}
_SURE = {"speaker", "speakers", "utterance", "text"}
_TURN_LISTS = {"turns", "utterances", "dialog", "dialogue", "conversation", "conversations", "messages"}


class Columns:
    """Finds the column for each role, whatever its letter case, spaces or underscores.

    Where several columns make up the dialogue's id, those after the first have the roles in `id_roles`.
    """

    def __init__(self, given: Given, source: str) -> None:
        if wrong := [role for role in given if role not in _ROLES]:
            raise HarnessError(f"{source}: columns: {unknown('role', wrong[0], _ROLES)}")
        self.source, self._options = source, given
        self.given: dict[str, str] = {}
        for role, value in given.items():
            parts = value if isinstance(value, list) else (value or "").split("+") if role == "dialogue" else [value]
            if len(parts) > 1 and role != "dialogue":
                raise HarnessError(f"{source}: columns: only `dialogue` may be several columns, not `{role}`")
            self.given |= {f"{role} {at}" if at else role: part for at, part in enumerate(parts) if part}
        self.id_roles = [role for role in self.given if role.startswith("dialogue ")]
        taken = set(map(squeezed, self.given.values()))
        usual = {role: [each for each in map(squeezed, names) if each not in taken] for role, names in _ROLES.items()}
        self._wanted = {role: [] if role in given else names for role, names in usual.items()}
        self._wanted |= {role: [squeezed(name)] for role, name in self.given.items()}
        # `text` may have named the list, in which case the objects inside it go by the usual names.
        self._inner = self._wanted | {"text": self._wanted["text"] + usual["text"] + ["value"]}
        self._labels = set(self._wanted["label"] or usual["label"])

    def without(self, role: str) -> "Columns":
        return Columns({**self._options, role: None}, self.source)

    def find(self, header: Iterable[Any], *, inner: bool = False) -> dict[str, str]:
        present = {squeezed(str(cell)): cell for cell in header}
        found = {
            role: next((present[each] for each in names if each in present), None)
            for role, names in (self._inner if inner else self._wanted).items()
        }
        return {role: column for role, column in found.items() if column is not None}

    def recognise(self, header: Sequence[Any]) -> int:
        return len(self.find(header)) or any(is_turn_list(str(cell)) for cell in header)

    def is_label(self, column: str) -> bool:
        return squeezed(column) in self._labels

    def is_guess(self, column: str) -> bool:
        """Whether a column taken for the speaker or text may be something else, as `author` and `content` may."""
        return squeezed(column) not in {*_SURE, *map(squeezed, self.given.values())}

    def others(self, header: Sequence[str], found: Mapping[str, str]) -> dict[str, str]:
        """The columns that have no role, and the name of each as a field. The parts of an id are worth slicing by."""
        used = {column for role, column in found.items() if not (self.id_roles and role.startswith("dialogue"))}
        spare = [column for column in header if column and column not in used and not self.is_label(column)]
        return {each: name if (name := field_name(each)) and name not in header else each for each in spare}

    def require(self, header: Iterable[str], *roles: str) -> None:
        """Refuse a header that lacks one of `roles`, or a column that the user named."""
        header = set(header)
        found = self.find(header)
        for role in (*self.given, *roles):
            if role not in found:
                problem = unknown("column", self.given.get(role) or _ROLES[role][0], header - {"", *found.values()})
                raise HarnessError(f"{self.source}: {problem} {how_to_name(role.split()[0])}")


def how_to_name(role: str, name: str = "NAME") -> str:
    return (
        f"Say which column holds the {role}: `columns: {{{role}: {name}}}` under a task's `corpus_kwargs`, "
        f"or -a columns.{role}={name}"
    )


def is_turn_list(column: str) -> bool:
    return squeezed(column) in _TURN_LISTS


def field_name(column: str) -> str:
    """A spelling that a template can use: `Story ID` is `story_id`."""
    return column if column.isidentifier() else re.sub(r"\W+", "_", column.lower()).strip("_")


@lru_cache(maxsize=4096)
def squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())
