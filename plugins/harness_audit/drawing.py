"""Draws the replies for a sheet, and writes it."""

from collections.abc import Sequence
from itertools import islice, zip_longest
from math import ceil
from pathlib import Path

from harness import HarnessError, JudgedReply, Records, replacing, seeded, write_rows

ENDINGS = (".csv", ".xlsx")
_MIXED = 50  # rows
_LONGEST_CELL = 32_000  # characters; a spreadsheet's limit is 32,767
_WIDTHS = {"id": 15, "history": 80, "speaker": 12, "text": 50, "choices": 30, "label": 14}
Source = tuple[Records, Sequence[JudgedReply]]


def draw(sources: Sequence[Source], count: int, seed: int) -> list[tuple[Records, JudgedReply]]:
    """Equally many of each source, at random. So is any number of rows from the top, for a sheet left half done.

    Models get the same samples, which makes their differences more exact. A larger count adds to a smaller one.
    """

    def shuffled(records: Records, replies: Sequence[JudgedReply]) -> list[tuple[Records, JudgedReply]]:
        place = seed, records.task.name, records.condition
        return [
            (records, each) for each in sorted(replies, key=lambda each: seeded(place, each.sample.id, each.repeat))
        ]

    rounds = (
        sorted(filter(None, found), key=lambda each: seeded(seed, "round", each[1].id))
        for found in zip_longest(*(shuffled(*source) for source in sources))
    )
    drawn = list(islice((each for found in rounds for each in found), count))
    size = len(sources) * ceil(_MIXED / len(sources))
    order = sorted(range(len(drawn)), key=lambda at: (at // size, seeded(seed, drawn[at][1].id)))
    return [drawn[at] for at in order]


def write_sheet(drawn: Sequence[tuple[Records, JudgedReply]], path: Path) -> None:
    """It names no model, condition, verdict or gold, and shows no turn after the history."""
    rows = [
        {
            "id": reply.id,
            "history": _history(reply)[-_LONGEST_CELL:],
            "speaker": reply.sample.turn.speaker,
            "text": reply.text[:_LONGEST_CELL],
            "choices": ", ".join(records.task.labels),
            "label": "",
        }
        for records, reply in drawn
    ]
    if path.suffix.lower() == ".xlsx":
        _write_workbook(rows, path)
    else:
        write_rows(rows, path)


def check_new(path: Path) -> None:
    if path.suffix.lower() not in ENDINGS:
        raise HarnessError(f"{path}: a sheet's name must end in {' or '.join(ENDINGS)}")
    if path.exists():
        raise HarnessError(f"{path} exists, and may hold someone's labels; name a new file with -o")


def _history(reply: JudgedReply) -> str:
    sample = reply.sample
    lines = [(turn.speaker, turn.text) for turn in sample.history] if sample.is_turn else sample.fields.items()
    return "\n".join(f"{name}: {text}" for name, text in lines)


def _write_workbook(rows: Sequence[dict[str, str]], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Alignment

    sheet = (book := Workbook()).active
    for number, row in enumerate([dict(zip(_WIDTHS, _WIDTHS, strict=True)), *rows], 1):
        for column, (name, text) in enumerate(row.items(), 1):
            cell = sheet.cell(number, column, ILLEGAL_CHARACTERS_RE.sub(" ", text))
            cell.data_type, cell.alignment = "s", Alignment(wrap_text=True, vertical="bottom")  # never a formula
            sheet.column_dimensions[cell.column_letter].width = _WIDTHS[name]
    sheet.freeze_panes = "A2"
    with replacing(path) as draft:
        book.save(draft)
