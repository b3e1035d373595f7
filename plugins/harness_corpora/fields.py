"""Settles the further columns that turns carry as fields, and keeps gold labels and later turns out of them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from harness import Turn
from harness_corpora.columns import Columns
from harness_corpora.printed import parsed


def settle_fields(dialogues: Sequence[Sequence[Turn]], names: Columns) -> None:
    """Give every turn the same keys. A column is withheld whole, or its absence from a turn would tell."""
    everything = [turn.fields for turns in dialogues for turn in turns if isinstance(turn.fields, dict)]
    keys = {key: None for fields in everything for key in fields}
    if not keys:
        return
    # Numbered labels would match any number.
    labels = {turn.label for turns in dialogues for turn in turns if turn.label and not turn.label.isdecimal()}
    withheld = {key for turns in dialogues for key in _revealing(turns, names, labels)}
    for fields in everything:
        if withheld or len(fields) < len(keys):
            fields.update(keys | fields)
            for key in withheld:
                del fields[key]


def _revealing(turns: Sequence[Turn], names: Columns, labels: set[str]) -> Iterator[str]:
    last = {turn.text: index for index, turn in enumerate(turns) if turn.text}
    checked = set()  # a value that the turns share is checked for the first of them
    for index, turn in enumerate(turns):
        for key, value in (turn.fields or {}).items():
            nested = value[:1] in ("[", "{") if isinstance(value, str) else isinstance(value, list | dict)
            if nested and (key, id(value)) not in checked:
                checked.add((key, id(value)))
                parts = list(_parts(parsed(value)))
                texts = [part.strip() for part in parts[1:] if isinstance(part, str)]
                if any(last.get(text, 0) > index for text in texts) or _holds_label(parts, texts, names, labels):
                    yield key


def _holds_label(parts: list[Any], texts: list[str], names: Columns, labels: set[str]) -> bool:
    """A flat list of labels may be a turn's options, so labels count only in an object or a list of lists."""
    if not isinstance(parts[0], dict) and not any(isinstance(part, list | dict) for part in parts[1:]):
        return False
    if any(names.is_label(key) for part in parts if isinstance(part, dict) for key in part):
        return True
    # A label may be part of a tag, such as `3_joy`; in a sentence it is only a word.
    return any(
        text in labels or (" " not in text and not labels.isdisjoint(re.split(r"[\W_]", text)))
        for text in map(str.lower, texts)
    )


def _parts(value: Any) -> Iterator[Any]:
    """The value, and all the keys and values inside it."""
    yield value
    for inner in [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _parts(inner)
