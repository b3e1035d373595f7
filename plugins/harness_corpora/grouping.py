"""Says which turns belong to one dialogue, and stops where the file can be read in two ways."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Literal

from harness import HarnessError, listed
from harness_corpora.cells import as_id, turn_order
from harness_corpora.columns import how_to_name
from harness_corpora.layouts import Layout
from harness_corpora.roles import Said

GroupBy = Literal["id", "runs", "blank_lines", "rows"]
Key = tuple[str, ...]
"""The source, the split and the parts of the id."""


def grouped(turns: Sequence[Said], layout: Layout, group_by: GroupBy | None) -> dict[Key, list[Said]]:
    groups = defaultdict(list)
    for turn, name in zip(turns, _ids(turns, layout, group_by), strict=True):
        groups[turn.part + name].append(turn)
    if twice := [places for group in groups.values() for places in _duplicates(group)]:
        raise HarnessError(
            f"{layout.names.source}, {listed(twice)}: duplicate ids: the same dialogue and turn. "
            f"{_id_advice(turns, layout)}. If ids restart in each split, add a Split column. "
            f"If they just restart, {_option('runs')}"
        )
    return groups


def _ids(turns: Sequence[Said], layout: Layout, group_by: GroupBy | None) -> Sequence[Key]:
    table, source = layout.table, layout.names.source
    if layout.holder and group_by in ("rows", "blank_lines"):
        raise HarnessError(f"{source}: `group_by: {group_by}` is for a row per turn, but {layout.holder} holds lists")
    if group_by == "runs":
        return _runs(turns)
    if group_by == "blank_lines":
        return [(str(number),) for number in accumulate(int(index in table.gaps) for index in range(len(turns)))]
    if group_by != "rows" and (ids := [turn.dialogue for turn in turns if turn.dialogue]):
        if group_by is None and not layout.holder and "turn" not in layout.columns:
            _refuse_returning(turns, source)
        return ids
    if group_by != "rows":
        _refuse_unless_alone(turns, layout, group_by)
    return [(name,) for name in table.keys or map(str, range(len(turns)))]


def _runs(turns: Sequence[Said]) -> list[Key]:
    """A dialogue ends where the id changes or a turn's id comes again. An id's second dialogue is `ID~2`."""
    ids: list[Key] = []
    uses: Counter[object] = Counter()
    seen: set[str | None] = set()
    current = None
    for turn in turns:
        if (turn.part, turn.dialogue) != current or (turn.turn is not None and turn.turn in seen):
            current, seen = (turn.part, turn.dialogue), set()
            uses[current] += 1
        seen.add(turn.turn)
        if turn.dialogue is None:
            ids.append((str(uses[current] - 1),))
        else:
            again = f"~{uses[current]}" if uses[current] > 1 else ""
            ids.append((*turn.dialogue[:-1], turn.dialogue[-1] + again))
    return ids


def _refuse_returning(turns: Sequence[Said], source: str) -> None:
    """With no turn ids to collide, two files that were joined look like dialogues that were interleaved."""
    ended = set()
    for before, turn in pairwise(turns):
        if before.dialogue != turn.dialogue or before.part != turn.part:
            ended.add((before.part, before.dialogue))
            if (turn.part, turn.dialogue) in ended:
                raise HarnessError(
                    f"{source}: dialogue id {'/'.join(turn.dialogue or ())} comes back on {turn.place}, after another "
                    f"id. If ids restart and this is a new dialogue, {_option('runs')}. If it is the same dialogue, "
                    "-a group_by=id. If several columns make up the id, -a columns.dialogue=NAME+NAME"
                )


def _refuse_unless_alone(turns: Sequence[Said], layout: Layout, group_by: GroupBy | None) -> None:
    """Rows with no dialogue id stand alone only if nothing in the file says otherwise."""
    table, source = layout.table, layout.names.source
    # A blank line after every row is double spacing.
    if group_by is None and 0 < len(table.gaps) < len(turns) - 1:
        raise HarnessError(
            f"{source}: there is a blank line before {turns[min(table.gaps)].place}, and no Dialogue_ID column. If a "
            f"blank line ends a dialogue, {_option('blank_lines')}. If each row stands alone, -a group_by=rows. "
            "If a column holds the dialogue's id, -a columns.dialogue=NAME"
        )
    if group_by or layout.columns.keys() & {"turn", "speaker"}:
        restarts = " If a dialogue ends where the turn ids restart, -a group_by=runs." * ("turn" in layout.columns)
        raise HarnessError(
            f"{source}: no Dialogue_ID column among {listed(table.header(), 20)}. {_id_advice(turns, layout)}."
            f"{restarts} If each row stands alone, -a group_by=rows"
        )


def _duplicates(turns: Sequence[Said]) -> list[str]:
    seen: dict[str, str] = {}
    twice = []
    for turn in turns:
        if turn.turn is not None:
            if turn.turn in seen:
                twice.append(f"{seen[turn.turn]} and {turn.place}")
            seen[turn.turn] = turn.place
    return twice


def _id_advice(turns: Sequence[Said], layout: Layout) -> str:
    """Name the columns that change only where the turn ids restart, if together they tell the dialogues apart."""
    general = f"{how_to_name('dialogue')}. Join several columns with +"
    if layout.holder or "turn" not in layout.columns:
        return general
    order = turn_order(numbers := [turn.turn or "" for turn in turns])
    runs = [0, *accumulate(int(order(before) >= order(after)) for before, after in pairwise(numbers))]
    taken = {column for role, column in layout.columns.items() if not role.startswith("dialogue")}
    cells = {
        column: [as_id(row.get(column)) for _, row in layout.table.lines]
        for column in layout.table.header()
        if column and column not in taken
    }
    steady = [
        column
        for column, values in cells.items()
        if all(values) and len(set(zip(runs, values, strict=True))) == runs[-1] + 1
    ]
    if steady and len(set(zip(*(cells[column] for column in steady), strict=True))) == runs[-1] + 1:
        return how_to_name("dialogue", "+".join(steady))
    return general


def _option(value: GroupBy) -> str:
    return f"set `group_by: {value}` under a task's `corpus_kwargs`, or -a group_by={value}"
