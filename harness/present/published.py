"""Published figures beside ours, and the cell-by-cell summary that papers give of them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from harness.present.tables import Table
from harness.store.runs import TaskRun

Rows = Iterable[Mapping[str, Any]]


class Contrast(NamedTuple):
    higher: int
    lower: int
    cells: int
    mean: float


def contrast(rows: Rows, metric: str, one: str, other: str) -> Contrast | None:
    """In how many cells of task, model and judge one condition is above another, and by how much on average."""
    cells: dict[tuple[str, ...], dict[str, float]] = defaultdict(dict)
    for row in rows:
        if row["metric"] == metric and row["value"] is not None:
            cells[row["task"], row["model"], row["judge"]][row["condition"]] = row["value"]
    gaps = [cell[one] - cell[other] for cell in cells.values() if one in cell and other in cell]
    return (
        Contrast(sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps), len(gaps), fmean(gaps)) if gaps else None
    )


def contrast_table(title: str, task: TaskRun, rows: Rows) -> Table:
    rows, lines = list(rows), []
    for name, each in task.hypotheses.items():
        for other in each["above"] if isinstance(each["above"], list) else ():
            if found := contrast(rows, each["metric"], each["condition"], other):
                counts = [str(found.higher), str(found.lower), str(found.cells), f"{found.mean:+.4f}"]
                lines.append([name, f"{each['condition']} - {other}", each["metric"], *counts])
    return Table(title, ["hypothesis", "contrast", "metric", "higher", "lower", "cells", "mean"], lines, text_columns=3)


def published_tables(tasks: Sequence[TaskRun]) -> list[Table]:
    values: dict[tuple[str, ...], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for task in tasks:
        for row in task.published:
            if row["ours"]:
                values[row["task"], row["model"], row["metric"]][row["condition"]].append(row["value"])
    if not values:
        return []
    conditions = list(dict.fromkeys(name for found in values.values() for name in found))
    rows = [
        [
            *key,
            *(
                f"{fmean(found[name]):.{max(task.digits for task in tasks)}f}" if name in found else "-"
                for name in conditions
            ),
        ]
        for key, found in values.items()
    ]
    note = (
        "As published, averaged over any judges. Other prompts and models produced them, so they share no "
        "ranking with ours."
    )
    tables = [
        Table("Published figures", ["task", "model", "metric", *conditions], rows, [note], 3),
        contrast_table("Published figures, cell by cell over all the paper's corpora", tasks[0], tasks[0].published),
    ]
    return [table for table in tables if table.rows]
