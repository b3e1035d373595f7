"""A user's file as numbered rows of cells under a header, wherever in the file the header stands."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from harness import HarnessError
from harness_corpora.cells import as_json, as_written

Line = tuple[str, dict[str, Any]]
"""A place such as `line 7`, and the cells by column name."""
Grid = list[tuple[str, Sequence[Any]]]
"""Places and their cells, before the header is known."""
Recognise = Callable[[Sequence[Any]], int]
"""How many of the needed columns these cells name."""

HEADER_WITHIN = 50  # rows


@dataclass(frozen=True)
class Table:
    lines: list[Line]
    written: bool = False
    """Whether it is a CSV file or a spreadsheet, where a cell's type says little about what was meant."""
    gaps: set[int] = field(default_factory=set)
    """The lines, by index, that come after a blank one."""
    keys: Sequence[str] = ()
    """Each line's key, where the file was one object keyed by id."""

    @property
    def value(self) -> Callable[[Any], Any]:
        return as_written if self.written else as_json

    def header(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(cells for _, cells in self.lines)))


def numbered(records: Iterable[Any]) -> list[Line]:
    return [(f"row {number}", record) for number, record in enumerate(records, 1)]


def best_header(rows: Iterable[Sequence[Any]], recognise: Recognise) -> tuple[int, int]:
    """How well the best of these rows does as a header. With no known name in any, the first row's width decides."""
    return max(((recognise(row), len(row) * (index == 0)) for index, row in enumerate(rows)), default=(0, 0))


def under_header(grid: Grid, recognise: Recognise, path: Path, missing: str | None) -> Table:
    """`missing` stands for the cells that a short row leaves out."""
    filled = [index for index, (_, cells) in enumerate(grid) if any(map(_filled, cells))]
    if not filled:
        return Table([])
    start = max(filled[:HEADER_WITHIN], key=lambda index: (recognise(grid[index][1]), -index))
    header = ["" if cell is None else str(cell).strip() for cell in grid[start][1]]
    if twice := next((name for name in header if name and header.count(name) > 1 and recognise([name])), None):
        raise HarnessError(f"{path}, {grid[start][0]}: two columns are called {twice}")
    width = max(index for index, name in enumerate(header) if name) + 1
    header, padding = header[:width], [missing] * width
    table, previous = Table([], written=True), start
    for index in filled[filled.index(start) + 1 :]:
        place, cells = grid[index]
        if len(cells) > width and any(map(_filled, cells[width:])):
            raise HarnessError(
                f"{path}, {place}: more cells than the header has. Put text that holds the separator in quotes"
            )
        cells = [*cells, *padding][:width]
        if index > previous + 1 and table.lines:
            table.gaps.add(len(table.lines))
        previous = index
        # Files that were joined end to end repeat their header.
        if str(cells[-1]).strip() != header[-1] or [str(cell or "").strip() for cell in cells] != header:
            table.lines.append((place, dict(zip(header, cells, strict=True))))
    return table


def _filled(cell: Any) -> bool:
    return cell is not None and bool(str(cell).strip())
