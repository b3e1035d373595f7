"""Chooses the further columns that turns carry as fields, and keeps gold labels and later turns out of them."""

from collections.abc import Iterator, Sequence
from typing import Any

from harness import Turn
from harness_corpora.cells import as_label
from harness_corpora.columns import Columns


def settle_fields(dialogues: Sequence[Sequence[Turn]], names: Columns) -> None:
    """Give every turn the same keys. A column is withheld whole, or its absence from a turn would tell."""
    labels = {turn.label for turns in dialogues for turn in turns if turn.label and not turn.label.isdecimal()}
    keys: dict[str, None] = {}
    withheld = set()
    for turns in dialogues:
        later: set[str] = set()
        for turn in reversed(turns):
            for key, value in (turn.fields or {}).items():
                keys[key] = None
                if isinstance(value, list | dict) and key not in withheld and _reveals(value, names, labels, later):
                    withheld.add(key)
            if turn.text:
                later.add(turn.text)
    for fields in (turn.fields for turns in dialogues for turn in turns):
        if isinstance(fields, dict) and (withheld or len(fields) < len(keys)):
            fields.update(keys | fields)
            for key in withheld:
                del fields[key]


def _reveals(value: Any, names: Columns, labels: set[str], later: set[str]) -> bool:
    """A flat list of labels may be a turn's options, so labels count only inside a record."""
    for part in _parts(value):
        if isinstance(part, str) and part.strip() in later:
            return True
        if isinstance(part, dict) and (
            any(names.is_label(key) for key in part)
            or any(as_label(each) in labels for each in _parts(part) if isinstance(each, str))
        ):
            return True
    return False


def _parts(value: Any) -> Iterator[Any]:
    yield value
    for inner in [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _parts(inner)
