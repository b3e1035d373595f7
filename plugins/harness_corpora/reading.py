"""What the readers of publishers' files have in common."""

import csv
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from harness import HarnessError, listed, unknown


def valences(positive: str, negative: str, neutral: str = "neutral") -> dict[str, int]:
    """Every label with its valence, from space-separated lists."""
    return {neutral: 0} | dict.fromkeys(positive.split(), 1) | dict.fromkeys(negative.split(), -1)


def csv_rows(path: Path, columns: Sequence[str], **dialect: Any) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row with its `file:line`. A row that is cut short, or a missing column, is an error."""
    with path.open(encoding="utf-8-sig", newline="") as stream:
        reader = csv.DictReader(stream, **dialect)
        if missing := [name for name in columns if name not in (reader.fieldnames or ())]:
            raise HarnessError(f"{path}:1: the header lacks {listed(missing)}; is this the publisher's file?")
        for row in reader:
            where = f"{path}:{reader.line_num}"
            if None in row.values():
                raise HarnessError(f"{where}: the row has fewer fields than the header; the file is damaged")
            yield where, row


def known_label(label: str, labels: Collection[str], where: str) -> str:
    if (name := label.strip().lower()) not in labels:
        raise HarnessError(f"{where}: {unknown('label', label, labels)}")
    return name


def whole_number(text: str, where: str) -> int:
    if not text.strip().isdecimal():
        raise HarnessError(f"{where}: expected a whole number, found '{text[:40]}'")
    return int(text)
