"""Reads one sheet of a workbook."""

import io
import re
from itertools import islice
from pathlib import Path
from typing import Any

from harness import HarnessError
from harness_corpora.tables import HEADER_WITHIN, Grid, Recognise, Table, best_header, under_header

_REFERENCE_OR_CALL = re.compile(r"\b[A-Z]{1,3}\$?\d+\b|[A-Z]{2}\(")
_NOT_COMPUTED = object()


def read_sheet(path: Path, recognise: Recognise, name: str | None) -> Table:
    book = _book(path, results=False)
    fits = {each.title: best_header(islice(each.values, HEADER_WITHIN), recognise)[0] for each in book.worksheets}
    best = [name] if name else [title for title, fit in fits.items() if fit == max(fits.values())]
    if best[0] not in fits or (len(best) > 1 and fits[best[0]]):
        raise HarnessError(f"{path}: choose a sheet with the `sheet` option: {', '.join(fits)}")
    rows = list(book[best[0]].values)
    # An array formula comes as an object, and any other as its text.
    formulas = any(cell[:1] == "=" if isinstance(cell, str) else hasattr(cell, "ref") for row in rows for cell in row)
    if formulas:
        results = _book(path, results=True)[best[0]].rows
        rows = [list(map(_shown, typed, saved)) for typed, saved in zip(rows, results, strict=True)]
    grid: Grid = [(f"row {number}", cells) for number, cells in enumerate(rows, 1)]
    table = under_header(grid, recognise, path, missing=None)
    for place, cells in table.lines if formulas else ():
        for column in [column for column, cell in cells.items() if cell is _NOT_COMPUTED]:
            if recognise([column]):
                raise HarnessError(
                    f"{path}, {place}: {column} is a formula with no saved result. "
                    "Open the workbook in a spreadsheet program and save it, or format the cell as text"
                )
            cells[column] = None
    return table


def _book(path: Path, *, results: bool) -> Any:
    import openpyxl

    return openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=results)


def _shown(typed: Any, saved: Any) -> Any:
    """A formula's result. Text such as `=)` is saved as a formula too, with no result, an error or a stand-in 0."""
    if not isinstance(typed, str) or not typed.startswith("="):
        return saved.value
    absent = saved.value is None and saved.data_type == "n"
    if _REFERENCE_OR_CALL.search(typed):
        return _NOT_COMPUTED if absent else saved.value
    stand_in = saved.value == 0 and not re.fullmatch(r"=([-+*/ ().]*\d[-+*/ ().\d]*|FALSE)", typed)
    return typed if absent or stand_in or saved.data_type == "e" else saved.value
