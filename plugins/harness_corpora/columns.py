"""Says which column of a user's table holds the text, the speaker, the label and the ids."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from harness import HarnessError, unknown

# Each role, and the column names that need no map. The first is the paper's.
_ROLES = {
    "text": ("Utterance", "text", "utterances", "turns", "dialog"),
    "speaker": ("Speaker", "speakers"),
    "label": ("Emotion", "label", "emotions", "labels"),
    "dialogue": ("Dialogue_ID", "conversation_id", "dialog_id"),
    "turn": ("Utterance_ID", "turn_id", "turn"),
    "split": ("Split", "Set"),
    "source": ("dataset",),
}


class Columns:
    """Finds the column for each role, whatever its letter case, spaces or underscores."""

    def __init__(self, given: Mapping[str, str], source: str) -> None:
        if wrong := [role for role in given if role not in _ROLES]:
            raise HarnessError(f"{source}: columns: {unknown('role', wrong[0], _ROLES)}")
        self.given, self.source = given, source
        taken = set(map(squeezed, given.values()))
        self._wanted = {
            role: [squeezed(given[role])]
            if role in given
            else [each for each in map(squeezed, names) if each not in taken]
            for role, names in _ROLES.items()
        }

    def find(self, header: Sequence[Any]) -> dict[str, str]:
        present = {squeezed(str(cell)): cell for cell in header}
        found = {
            role: next((present[each] for each in names if each in present), None)
            for role, names in self._wanted.items()
        }
        return {role: column for role, column in found.items() if column is not None}

    def recognise(self, header: Sequence[Any]) -> int:
        return len(self.find(header))

    def is_label(self, column: str) -> bool:
        return squeezed(column) in self._wanted["label"]

    def others(self, header: Sequence[str]) -> dict[str, str]:
        """The columns that have no role, and the name of each as a field."""
        used = self.find(header).values()
        spare = [column for column in header if column and column not in used and not self.is_label(column)]
        return {each: name if (name := field_name(each)) and name not in header else each for each in spare}

    def require(self, header: Sequence[str]) -> dict[str, str]:
        found = self.find(header)
        for role in ("text", *self.given):
            if role not in found:
                problem = unknown("column", self.given.get(role, _ROLES[role][0]), {*header} - {"", *found.values()})
                raise HarnessError(f"{self.source}: {problem} {how_to_name(role)}")
        return found


def how_to_name(role: str) -> str:
    return (
        f"Say which column holds the {role}: `columns: {{{role}: NAME}}` under a task's `corpus_kwargs`, "
        f"or -a columns.{role}=NAME"
    )


def field_name(column: str) -> str:
    """A spelling that a template can use: `Story ID` is `story_id`."""
    return column if column.isidentifier() else re.sub(r"\W+", "_", column.lower()).strip("_")


def squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())
