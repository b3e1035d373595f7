"""Reads a filled sheet back, as a spreadsheet saves it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness import Files, HarnessError, JudgedReply, Records, unknown
from harness_corpora.cells import as_label, as_text
from harness_corpora.delimited import read_delimited
from harness_corpora.plain import Wanted
from harness_corpora.sheets import read_sheet
from harness_corpora.tables import Table

_LABEL_COLUMN = re.compile(r"label(?:$|[\W_]+|(?=\d))(.*?)\W*", re.IGNORECASE)


@dataclass
class Sheet:
    rows: int
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    """By rater and then by reply's id. A rater whom the sheet does not name is ""."""
    skipped: int = 0
    """Rows with no label that stand above one with a label."""


def read_labels(path: Path, replies: Mapping[str, tuple[Records, JudgedReply]]) -> Sheet:
    wanted = Wanted(["id", "label", "rater", "history", "text"], str(path))
    table = _table(path, wanted)
    found = wanted.find(header := table.header())
    columns = {name: match[1] for name in header if (match := _LABEL_COLUMN.fullmatch(name))}
    if table.lines and ("id" not in found or not columns):
        raise HarnessError(f"{path}: needs the columns id and label, as `audit export` writes them")
    sheet, blank = Sheet(len(table.lines)), 0
    for place, cells in table.lines:
        given = {rater: label for column, rater in columns.items() if (label := as_label(cells[column]))}
        if not given:
            blank += 1
            continue
        sheet.skipped, name = blank, as_text(cells[found["id"]]).lower()
        if name not in replies:
            raise HarnessError(
                f"{path}, {place}: no stored reply has the id '{name}'. Give the folder that the sheet was exported "
                "from. If that reply has been made anew since, delete its row"
            )
        known = {as_label(each): each for each in replies[name][0].task.labels}
        for rater, label in given.items():
            if label not in known:
                raise HarnessError(f"{path}, {place}: {unknown('label', label, known)} An empty cell skips the row.")
            own = sheet.labels.setdefault(rater or as_text(cells.get(found.get("rater", ""))), {})
            if own.setdefault(name, known[label]) != known[label]:
                raise HarnessError(
                    f"{path}, {place}: {name} already has the label {own[name]}. For two raters, add a column `rater`"
                )
    if not sheet.labels:
        raise HarnessError(f"{path}: no row has a label yet")
    return sheet


def _table(path: Path, wanted: Wanted) -> Table:
    with Files().reading(path):
        if path.suffix.lower() == ".xlsx":
            return read_sheet(path, wanted.recognise, None)
        # Only ids and labels are read, so it does not matter what became of the other cells' characters.
        return read_delimited(path.read_text("utf-8-sig", errors="replace"), path, wanted.recognise, quoting=True)
