"""Reads a user's file as numbered rows of cells under a header, however a spreadsheet or a script has saved it."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from harness import HarnessError, unshield
from harness_corpora.cells import as_json, as_written

Line = tuple[str, dict[str, Any]]
"""A place such as `line 7`, and the cells by column name."""
Recognise = Callable[[Sequence[Any]], int]
"""How many of the needed columns these cells name."""

_HEADER_WITHIN = 50  # rows
_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Table:
    lines: list[Line]
    value: Callable[[Any], Any] = as_json
    """Gives a cell's value, by the rules of the file's format."""

    def header(self) -> list[str]:
        return list(dict.fromkeys(key for _, cells in self.lines for key in cells))


def read_table(path: Path, recognise: Recognise, encoding: str, sheet: str | None) -> Table:
    ending = path.suffix.lower()
    if ending == ".parquet":
        import pyarrow.parquet

        return Table(numbered(pyarrow.parquet.read_table(path).to_pylist()))
    if ending == ".xlsx":
        return Table(_under_header(_sheet(path, recognise, sheet), recognise, path), as_written)
    try:
        text = path.read_text(encoding=encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise HarnessError(
            f"{path}: not {encoding} text. Save it as UTF-8, or set the `encoding` option, such as cp1252 or utf-16 "
            "(under `corpus_kwargs` in a task, or with -a encoding=...)"
        ) from None
    except LookupError:
        raise HarnessError(f"{path}: there is no encoding called '{encoding}'") from None
    if ending in (".json", ".jsonl"):
        return Table(_json_rows(text, path))
    separator = max(_SEPARATORS, key=lambda each: _best(_leading(text, each), recognise))
    return Table(_under_header(_delimited(text, separator, path), recognise, path), as_written)


def numbered(records: Iterable[dict[str, Any]]) -> list[Line]:
    return [(f"row {number}", record) for number, record in enumerate(records, 1)]


def _json_rows(text: str, path: Path) -> list[Line]:
    """An array of objects, or objects one after another."""
    rows: list[Line] = []
    decoder, start, line, counted = json.JSONDecoder(), re.compile(r"[^\s]"), 1, 0
    position = 0
    while found := start.search(text, position):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        value, position = decoder.raw_decode(text, found.start())
        rows += numbered(value) if isinstance(value, list) else [(f"line {line}", value)]
    if wrong := next((place for place, value in rows if not isinstance(value, dict)), None):
        raise HarnessError(f"{path}, {wrong}: expected an object with a key for each column")
    return rows


def _leading(text: str, separator: str) -> list[list[str]]:
    return [
        next(csv.reader([line[:5000]], delimiter=separator), []) for line in text[:200_000].split("\n")[:_HEADER_WITHIN]
    ]


def _best(rows: Iterable[Sequence[Any]], recognise: Recognise) -> tuple[int, int]:
    return max(((recognise(row), len(row) * (index == 0)) for index, row in enumerate(rows)), default=(0, 0))


def _delimited(text: str, separator: str, path: Path) -> list[tuple[str, Sequence[Any]]]:
    line = 1

    def read(**dialect: Any) -> Iterator[tuple[str, Sequence[Any]]]:
        nonlocal line
        line, reader = 1, csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, **dialect)
        for cells in reader:
            yield f"line {line}", [unshield(cell) for cell in cells]
            line = reader.line_num + 1

    try:
        # Spaces between a closing quote and the separator are harmless, but the strict reader refuses them.
        padded = re.compile(rf'(?<=[^"]") +(?={re.escape(separator)}|$)', re.MULTILINE)
        try:
            return list(read(strict=True))
        except csv.Error:
            original, text = text, padded.sub("", text)
            if separator == "\t" and text == original:
                return list(read(quoting=csv.QUOTE_NONE))  # tab-separated files are often written with no quoting
            return list(read(strict=True))
    except csv.Error as error:
        cause = (
            "a cell is far over the limit for a turn"
            if "field limit" in str(error)
            else "a quotation mark is unmatched"
        )
        raise HarnessError(f'{path}, line {line}: {cause}. Inside a quoted cell, write " as ""') from None


def _sheet(path: Path, recognise: Recognise, name: str | None) -> list[tuple[str, Sequence[Any]]]:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    fits = {each.title: _best(islice(each.values, _HEADER_WITHIN), recognise)[0] for each in book.worksheets}
    best = [name] if name else [title for title, fit in fits.items() if fit == max(fits.values())]
    if best[0] not in fits or (len(best) > 1 and fits[best[0]]):
        raise HarnessError(f"{path}: choose a sheet with the `sheet` option: {', '.join(fits)}")
    return [(f"row {number}", cells) for number, cells in enumerate(book[best[0]].values, 1)]


def _under_header(lines: Sequence[tuple[str, Sequence[Any]]], recognise: Recognise, path: Path) -> list[Line]:
    lines = [(place, cells) for place, cells in lines if any(map(_filled, cells))]
    if not lines:
        return []
    start = max(range(min(len(lines), _HEADER_WITHIN)), key=lambda index: (recognise(lines[index][1]), -index))
    header = ["" if cell is None else str(cell).strip() for cell in lines[start][1]]
    if twice := next((name for name in header if name and header.count(name) > 1 and recognise([name])), None):
        raise HarnessError(f"{path}, {lines[start][0]}: two columns are called {twice}")
    width = max(index for index, name in enumerate(header) if name) + 1
    rows = []
    for place, cells in lines[start + 1 :]:
        if any(map(_filled, cells[width:])):
            raise HarnessError(
                f"{path}, {place}: more cells than the header has. Put text that holds the separator in quotes"
            )
        # Files that were joined end to end repeat their header.
        if [str(cell).strip() for cell in cells[:width]] != header[:width]:
            rows.append((place, dict(zip(header[:width], [*cells, *[None] * width], strict=False))))
    return rows


def _filled(cell: Any) -> bool:
    return cell is not None and bool(str(cell).strip())
