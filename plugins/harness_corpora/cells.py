"""Reads a cell as text, an id, a label or a list, whichever type a spreadsheet or a script gave it."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from typing import Any

from harness_corpora.printed import parsed

_WHOLE_NUMBER = re.compile(r"(-?\d+)(?:[.,]0+)?")
_FRACTION = re.compile(r"-?\d*[.,](\d+)")


def as_text(cell: Any) -> str:
    if cell is None or cell != cell:  # an empty cell is NaN in a file written from pandas
        return ""
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n")).strip()


def as_id(cell: Any) -> str:
    return str(int(found[1])) if (found := _WHOLE_NUMBER.fullmatch(text := as_text(cell))) else text


def as_label(cell: Any) -> str:
    return unicodedata.normalize("NFKC", as_id(cell)).lower().removesuffix(".")


def natural_order(name: str) -> list[tuple[float, str]]:
    """Sorts d2 before d10."""
    return [(float(part), "") if part[0].isdecimal() else (-1, part) for part in re.findall(r"\d+|\D+", name)]


def turn_order(ids: Iterable[str]) -> Callable[[str], Any]:
    """The key to sort these turn ids by: 1.25 comes before 1.5, unless 1.9 beside 1.10 shows that the parts count."""
    fractions = {found[1] for each in ids if (found := _FRACTION.fullmatch(each))}
    counted = "10" in fractions and any(len(each) == 1 for each in fractions)

    @cache
    def key(name: str) -> Any:
        is_number = _WHOLE_NUMBER.fullmatch(name) or (not counted and _FRACTION.fullmatch(name))
        return [(float(name.replace(",", ".")), "")] if is_number else natural_order(name)

    return key


def as_json(value: Any) -> Any:
    """The nearest value that JSON can hold."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [as_json(each) for each in value]
    if isinstance(value, dict):
        return {str(key): as_json(each) for key, each in value.items()}
    if isinstance(value, date | time):
        return value.isoformat()
    return value.total_seconds() if isinstance(value, timedelta) else None  # such as the bytes of a recording


def as_written(cell: Any) -> Any:
    """The value of a cell of a CSV file or a spreadsheet, which have no lists and no whole numbers of their own."""
    if isinstance(cell, str):
        text = as_text(cell)
        return as_json(parsed(text)) if text.startswith(("[", "{")) else text
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return int(cell) if isinstance(cell, float) and cell.is_integer() else as_json(cell)
