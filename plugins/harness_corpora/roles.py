"""Reads a turn's text, speaker, label and ids from their cells, and refuses a value of the wrong kind."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, time, timedelta
from typing import Any

from harness import MAX_TURN_CHARS, HarnessError, listed
from harness_corpora.cells import as_id, as_label, as_text
from harness_corpora.columns import Columns, how_to_name
from harness_corpora.layouts import Entry
from harness_corpora.printed import parsed

LabelNames = Mapping[str, str | None] | Sequence[str] | None

_NO_LABEL = {"", "na", "n/a", "#n/a", "nan", "null", "-"}
_PRINTED_OBJECT = re.compile(r"""[\[\s]*\{\s*['"]""")
_PRINTED_KEY = re.compile(r"""['"]([\w ]+)['"]\s*:""")


@dataclass(slots=True)
class Said:
    """One turn, before it has found its dialogue. None is a role that the file does not have."""

    place: str
    text: str
    label: str
    speaker: str | None
    turn: str | None
    part: tuple[str, str]
    """The source and the split."""
    dialogue: tuple[str, ...] | None
    fields: dict[str, Any]


class Roles:
    """Gathers faults as it reads, so that one message can name all the places of one."""

    def __init__(self, names: Columns, label_names: LabelNames, *, written: bool) -> None:
        pairs = label_names.items() if isinstance(label_names, Mapping) else enumerate(label_names or ())
        self._renamed = {as_label(old): as_label(new) for old, new in pairs}
        self._names, self._written = names, written
        self._id_roles = ["dialogue", *names.id_roles]
        self._seen: dict[str, dict[str | int, str]] = defaultdict(dict)
        self.faults: dict[str, list[str]] = defaultdict(list)

    def read(self, entry: Entry) -> Said:
        place, roles, fields = entry
        cell = self._cell
        dialogue: tuple[str, ...] | None = None
        if "dialogue" in roles:
            dialogue = tuple([cell("dialogue", roles.get(role), place) for role in self._id_roles])
        elif "number" in roles:
            dialogue = (str(roles["number"]),)
        return Said(
            place,
            self._text(roles["text"], place),
            cell("label", roles.get("label"), place),
            cell("speaker", roles["speaker"], place) if "speaker" in roles else None,
            cell("turn", roles["turn"], place) if "turn" in roles else None,
            (cell("source", roles.get("source"), place), cell("split", roles.get("split"), place)),
            dialogue,
            fields,
        )

    def check(self) -> None:
        for fault, places in self.faults.items():
            raise HarnessError(f"{self._names.source}, {listed(dict.fromkeys(places))}: {fault}")

    def _text(self, cell: Any, place: str) -> str:
        if isinstance(cell, list) and len(cell) == 1:
            cell = cell[0]
        if isinstance(cell, str):
            # Matched, not parsed, since a record that was cut short still shows its label.
            if _PRINTED_OBJECT.match(cell) and any(map(self._names.is_label, _PRINTED_KEY.findall(cell))):
                self.faults[f"the text is a record that holds a label. {how_to_name('text')}"].append(place)
        elif self._written and isinstance(cell, date | time | timedelta):
            self.faults["the spreadsheet has made the text a date. Format the cell as text, and retype it"].append(
                place
            )
        elif cell is not None and cell == cell and not (self._written and isinstance(cell, int | float)):
            self.faults[f"the text is {_kind(cell)}, not text. {how_to_name('text')}"].append(place)
            return ""
        if len(text := as_text(cell)) > MAX_TURN_CHARS:
            self.faults[f"the text is over the limit of {MAX_TURN_CHARS:,} characters for a turn"].append(place)
        return text

    def _cell(self, role: str, cell: Any, place: str) -> str:
        """Ids, names and labels repeat, so each good one is read once."""
        if cell is None and role in ("label", "source", "split"):
            return ""
        hashable = type(cell) in (str, int)
        if hashable and (known := self._seen[role].get(cell)) is not None:
            return known
        try:
            value = self._value(role, parsed(cell))
        except ValueError as fault:
            self.faults[str(fault)].append(place)
            return ""
        if hashable:
            self._seen[role][cell] = value
        return value

    def _value(self, role: str, cell: Any) -> str:
        if isinstance(cell, list) and len(cell) < 2:
            return self._value(role, cell[0] if cell else None)
        if role == "speaker" and isinstance(cell, list):
            return ", ".join(self._value(role, each) for each in cell)
        if isinstance(cell, list | dict):
            hint = ". Leave NAME empty to read no labels; for several to a text, use `samples: rows`" * (
                role == "label"
            )
            raise ValueError(f"the {role} is {_kind(cell)}, not one value. {how_to_name(role)}{hint}")
        if role == "label":
            return self._renamed.get(label := as_label(cell), "" if label in _NO_LABEL else label)
        if role in ("source", "split"):
            return as_text(cell).lower() if role == "split" else as_text(cell)
        if not (value := as_id(cell)):
            raise ValueError(f"the {role} is empty")
        return value


def _kind(cell: Any) -> str:
    kinds = {list: "a list", dict: "an object", bool: "true or false", int: "a number", float: "a number"}
    return kinds.get(type(cell), f"a value of type {type(cell).__name__}")
