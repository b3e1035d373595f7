"""Reads JSON and JSON Lines as rows: an array, objects one after another, or one object that holds the rows."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import HarnessError
from harness_corpora.tables import Line, Recognise, Table, numbered

_SPLITS = {"train", "dev", "val", "valid", "validation", "test"}
_WRAPPERS = {"data", "rows", "records", "items", "examples", "dialogues", "dialogs"}


def read_records(text: str, path: Path, recognise: Recognise, *, plain: bool) -> Table:
    """Unless the table is `plain`, a list where a row should be is a dialogue's turns."""
    lines: list[Line] = []
    gaps = set()
    decoder, start, line, counted = json.JSONDecoder(), re.compile(r"[^\s]"), 1, 0
    position, value = 0, None
    by_line = not plain and path.suffix.lower() == ".jsonl"
    while found := start.search(text, position):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        if lines and text.count("\n", position, found.start()) > 1:
            gaps.add(len(lines))
        value, position = decoder.raw_decode(text, found.start())
        # An array holds the rows, unless it is one of several lines, each a dialogue.
        if isinstance(value, list) and not (by_line and (lines or start.search(text, position))):
            lines += numbered(value)
        else:
            lines.append((f"line {line}", value))
    keys: list[str] = []
    if len(lines) == 1 and isinstance(value, dict) and (inside := list(_inside(value, recognise, plain))):
        lines = [(place, cells) for place, cells, _ in inside]
        keys = [name for _, _, name in inside if name is not None]
    for index, (place, cells) in enumerate(lines):
        if not isinstance(cells, dict):
            if plain or not isinstance(cells, list):
                raise HarnessError(f"{path}, {place}: expected an object with a key for each column")
            lines[index] = (place, {"turns": cells})
    return Table(lines, gaps=gaps, keys=keys if len(keys) == len(lines) else ())


def _inside(whole: dict[str, Any], recognise: Recognise, plain: bool) -> Iterator[tuple[str, Any, str | None]]:
    """The rows that a file's only object holds, with the key of each that has one. Nothing, if it is a row itself."""
    values = list(whole.values())
    if recognise(list(whole)):
        # pandas' default: each column is an object keyed by row number.
        if all(
            isinstance(each, dict) and each.keys() == values[0].keys() and "".join(each).isdecimal() for each in values
        ):
            yield from ((f"row {row}", {name: whole[name][row] for name in whole}, None) for row in values[0])
        return
    lists = [name for name, each in whole.items() if isinstance(each, list) and each and isinstance(each[0], dict)]
    nested = all(isinstance(each, dict | list) for each in values)
    if nested and _SPLITS.issuperset(map(str.lower, whole)):
        for split, part in whole.items():
            rows = _inside(part, recognise, plain) if isinstance(part, dict) else _listed(part)
            yield from ((f"{split} {place}", {"split": split} | _row(cells), key) for place, cells, key in rows)
    elif len(lists) == 1 and (plain or lists[0].lower() in _WRAPPERS):
        yield from _listed(whole[lists[0]])
    elif len(whole) == 1 and isinstance(values[0], dict) and _WRAPPERS.issuperset(map(str.lower, whole)):
        yield from _inside(values[0], recognise, plain)
    elif nested:
        yield from ((f"key {name}", {"id": name} | _row(each), name) for name, each in whole.items())


def _listed(rows: list[Any]) -> Iterator[tuple[str, Any, str | None]]:
    return ((place, cells, None) for place, cells in numbered(rows))


def _row(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {"turns": value}
