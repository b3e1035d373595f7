"""Reads a cell as text, an id, a label or a list, whichever type a spreadsheet or a script gave it."""

import ast
import json
import re
import unicodedata
from typing import Any

_WHOLE_NUMBER = re.compile(r"(-?\d+)(?:[.,]0+)?")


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


def as_list(cell: Any) -> list[Any] | None:
    """A list, or the text of one as JSON or Python writes it."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        for parse in (json.loads, ast.literal_eval):
            try:
                cell = parse(cell.strip())
                break
            except (ValueError, SyntaxError):
                continue
    return cell if isinstance(cell, list) else None
