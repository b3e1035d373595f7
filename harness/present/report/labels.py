"""Figures that show why a task's labels were missed: what each model says, and what it takes for what."""

from collections.abc import Iterator, Mapping, Sequence
from string import ascii_uppercase

import numpy as np
from matplotlib.figure import Figure

from harness.present.drawing import COLOURS, Drawn, heatmap, legend_below, panels, wrapped
from harness.scoring.records import Array, Records
from harness.store.runs import TaskRun

_MOST_LABELS = 20
_OTHER = "(none)"


def label_figures(task: TaskRun, used: Mapping[str, Sequence[Records]], folded: bool) -> Iterator[Drawn]:
    """`used` holds each model's records. Options are counted by their letters, which shows a taste for one place."""
    first = next((each for records in used.values() for each in records if len(each)), None)
    labels = task.labels or list(ascii_uppercase[: max(len(each.choices) for each in task.samples.values())])
    if first is None or not 1 < len(labels) <= _MOST_LABELS or not all(each in labels for each in first.gold_value):
        return
    if not any(isinstance(value, str) for each in used.values() for records in each for value in records.value):
        return
    counts = {
        name: np.sum([_confusion(each, labels) for each in records], 0) for name, records in used.items() if records
    }
    width = len(labels) + any(np.any(each[:, -1]) for each in counts.values())
    tables, columns = {name: each[:, :width] for name, each in counts.items()}, [*labels, _OTHER][:width]
    over = dict.fromkeys(each.shown_as for records in used.values() for each in records)
    pooled = f" Pooled over {', '.join(over)}." * (len(over) > 1)
    caption = f"{task.title}: each model's share of answers per label, beside gold's.{pooled}"
    yield Drawn(f"shares-{task.name}", caption, _shares(tables, columns), folded)
    caption = f"{task.title}: of the samples with each gold label (rows), the percentage given each answer.{pooled}"
    yield Drawn(f"confusion-{task.name}", caption, _matrices(tables, labels, columns), folded)


def _confusion(records: Records, labels: Sequence[str]) -> Array:
    """The last column is for a failure, or any other answer."""
    codes, size = {label: code for code, label in enumerate(labels)}, len(labels)
    gold, given = ([codes.get(str(each), size) for each in side] for side in (records.gold_value, records.value))
    counts = np.zeros((size + 1, size + 1))
    np.add.at(counts, (np.array(gold, int), np.array(given, int)), 1)
    return counts[:size]


def _shares(tables: Mapping[str, Array], columns: Sequence[str]) -> Figure:
    figure, (panel,) = panels(1, min(10, 3 + 0.9 * len(columns)), 2.8)
    gold = max(tables.values(), key=np.sum).sum(1)
    bars = [("gold", np.pad(gold, (0, len(columns) - len(gold))), COLOURS[-1])]
    bars += [(name, each.sum(0), COLOURS[at % (len(COLOURS) - 1)]) for at, (name, each) in enumerate(tables.items())]
    width = 0.8 / len(bars)
    for at, (name, counts, colour) in enumerate(bars):
        places = np.arange(len(columns)) + (at - (len(bars) - 1) / 2) * width
        panel.bar(places, 100 * counts / max(counts.sum(), 1), width * 0.9, color=colour, label=name)
    panel.set_xticks(range(len(columns)), wrapped(columns, 12), rotation=45 * (len(columns) > 10))
    panel.set_ylabel("% of answers")
    legend_below(figure)
    return figure


def _matrices(tables: Mapping[str, Array], labels: Sequence[str], columns: Sequence[str]) -> Figure:
    side = max(2.6, 1.1 + 0.3 * len(columns))
    figure, axes = panels(len(tables), side, side, max(1, int(10.5 // side)))
    for panel, (name, counts) in zip(axes, tables.items(), strict=True):
        shares = 100 * counts / np.maximum(counts.sum(1, keepdims=True), 1)
        cells = [[f"{each:.0f}" if each else "" for each in row] for row in shares]
        heatmap(panel, shares, labels, columns, wrapped([name], 34)[0], cells, reach=100)
    return figure
