"""Gives a user's table as plain rows, with its columns spelt as the task spells them."""

from collections.abc import Sequence
from typing import Any

from harness import HarnessError, Row
from harness_corpora.columns import field_name, squeezed
from harness_corpora.tables import Table


class Wanted:
    """The names that a task uses, of which some are columns."""

    def __init__(self, names: Sequence[str], source: str) -> None:
        self.names, self.source = names, source
        self._squeezed = set(map(squeezed, names)) - {""}

    def recognise(self, header: Sequence[Any]) -> int:
        return len(self._squeezed & {squeezed(cell) for cell in header if isinstance(cell, str)})

    def find(self, header: Sequence[str]) -> dict[str, str]:
        """The column for each name that has one."""
        found = {}
        for name in self.names:
            alike = [name] if name in header else [each for each in header if squeezed(each) == squeezed(name) != ""]
            if len(alike) > 1:
                raise HarnessError(f"{self.source}: '{name}' could be {' or '.join(alike)}. Spell it as the file does")
            if alike:
                found[name] = alike[0]
        return found


def plain_rows(table: Table, wanted: Wanted) -> list[Row]:
    if not table.lines:
        raise HarnessError(f"{wanted.source}: holds no rows")
    header = [column for column in table.header() if column]
    found = wanted.find(header)
    names = {
        column: [name for name in found if found[name] == column]
        or [column, *{field_name(column)} - {"", *header, *found}]
        for column in header
    }
    rows = []
    for place, cells in table.lines:
        fields = {}
        for column, spellings in names.items():
            value = table.value(cells.get(column))
            for name in spellings:
                fields[name] = value
        rows.append(Row(fields, place))
    return rows
