"""Writes rows as CSV, JSON Lines or Parquet."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from harness.base.console import printable
from harness.base.errors import HarnessError, unknown

FORMATS = ("csv", "jsonl", "parquet")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
Rows = Sequence[Mapping[str, Any]]


def shield(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unshield(cell: str) -> str:
    """The inverse of `shield`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_csv(rows: Rows, stream: TextIO) -> None:
    columns = list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.writer(stream, lineterminator="\n")
    safe = _printed if stream is sys.stdout else shield
    writer.writerow(map(safe, columns))
    writer.writerows([safe(row.get(column)) for column in columns] for row in rows)


def _printed(cell: Any) -> Any:
    return printable(shield(cell)) if isinstance(cell, str) else cell


def write_jsonl(rows: Iterable[Mapping[str, Any]], stream: TextIO) -> None:
    stream.writelines(json.dumps(row) + "\n" for row in rows)


def format_for(path: Path | None, given: str | None = None) -> str:
    """The format given, or else the one that the file's ending names."""
    name = given or (path.suffix.lower().removeprefix(".") if path else FORMATS[0])
    if name not in FORMATS:
        raise HarnessError(f"{path}: {unknown('file ending', name, FORMATS)}")
    if name == "parquet" and path is None:
        raise HarnessError("Parquet cannot go to the terminal; name a file with -o")
    return name


def refuse_overwrite(output: Path | None, source: Path) -> None:
    if output and output.exists() and source.exists() and output.samefile(source):
        raise HarnessError(f"{output} is the file being read; name another with -o")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft that becomes `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_rows(rows: Rows, path: Path | None, file_format: str | None = None) -> None:
    """Write to `path`, or to stdout."""
    name = format_for(path, file_format)
    write = write_csv if name == "csv" else write_jsonl
    if path is None:
        write(rows, sys.stdout)
        return
    with replacing(path) as draft:
        if name == "parquet":
            import pyarrow.parquet

            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), draft)
        else:
            with draft.open("w", encoding="utf-8", newline="") as stream:
                write(rows, stream)
