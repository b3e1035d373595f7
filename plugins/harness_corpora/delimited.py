"""Reads comma-, semicolon-, tab- and bar-separated text."""

import csv
import io
import re
from pathlib import Path

from harness import HarnessError, unshield
from harness_corpora.tables import HEADER_WITHIN, Grid, Recognise, Table, best_header, under_header

_SEPARATORS = ",;\t|"
_NO_QUOTING = "If the file does not quote its cells, set `quoting: false` under `corpus_kwargs`, or -a quoting=false"


class _Unreadable(HarnessError):
    pass


def read_delimited(text: str, path: Path, recognise: Recognise, quoting: bool | None) -> Table:
    # The first wins a tie, as in a file of one column.
    separators = ("\t" if path.suffix.lower() == ".tsv" else "") + _SEPARATORS
    separator = max(separators, key=lambda each: best_header(_leading(text, each), recognise))
    if quoting is None:
        grid = _either_way(text, separator, path)
    else:
        grid = (_quoted(text, separator, path) if quoting else _read(text, separator, path, quoting=False))[0]
    return under_header(grid, recognise, path, missing="")


def _leading(text: str, separator: str) -> list[list[str]]:
    lines = text[:200_000].split("\n")[:HEADER_WITHIN]
    return [next(csv.reader([line[:5000]], delimiter=separator), []) for line in lines]


def _either_way(text: str, separator: str, path: Path) -> Grid:
    """Tab-separated files are often written with no quoting. There, two stray marks swallow the rows between them."""
    try:
        grid, wrapped = _quoted(text, separator, path)
    except _Unreadable:
        if separator != "\t":
            raise
        return _read(text, separator, path, quoting=False)[0]
    # Prose is full of commas, so one separator on each line is no sign of a row unless it is a tab.
    least = 2 if separator == "\t" else 3
    suspects = (
        (line, len(cells))
        for line, cells in wrapped
        if len(cells) >= least and any("\n" in cell and cell.count(separator) >= len(cells) - 1 for cell in cells)
    )
    line, width = next(suspects, (0, 0))
    if not line:
        return grid
    unquoted = _read(text, separator, path, quoting=False)[0]
    even = all(len(cells) == width for _, cells in unquoted[line - 1 :] if any(cells))
    if even != (separator == "\t"):
        raise HarnessError(
            f"{path}, line {line}: a quotation mark opens a cell that runs over what look like whole rows. "
            f"{_NO_QUOTING}. If it is one cell, -a quoting=true"
        )
    return unquoted if even else grid


def _quoted(text: str, separator: str, path: Path) -> tuple[Grid, list[tuple[int, list[str]]]]:
    try:
        return _read(text, separator, path, quoting=True)
    except _Unreadable:
        # Spaces between a closing quote and the separator are harmless, but the strict reader refuses them.
        tight = re.sub(rf'(?<=[^"]") +(?={re.escape(separator)}|$)', "", text, flags=re.MULTILINE)
        return _read(tight, separator, path, quoting=True)


def _read(text: str, separator: str, path: Path, *, quoting: bool) -> tuple[Grid, list[tuple[int, list[str]]]]:
    """All rows, and again, by line number, those that take several lines."""
    quote = '"' if quoting else None
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True, quotechar=quote)
    grid: Grid = []
    line, wrapped = 1, []
    try:
        for cells in reader:
            grid.append((f"line {line}", list(map(unshield, cells))))
            if reader.line_num > line:
                wrapped.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        long = "field limit" in str(error)
        cause = "a cell is far over the limit for a turn" if long else "a quotation mark is unmatched"
        raise _Unreadable(f'{path}, line {line}: {cause}. Inside a quoted cell, write " as "". {_NO_QUOTING}') from None
    return grid, wrapped
