"""The report's part on transitions: directions against chance, what moves to what, and the biases."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from harness import Group, Records, Scorer, Table, drawing
from harness_prediction.transitions import PAIRINGS

_MOST_LABELS = 30


def transitions(scorer: Scorer, group: Group, names: Mapping[str, str]) -> Iterator[drawing.Drawn | Table]:
    for hypothesis in group.tasks[0].hypotheses.values():
        metric, pairing = hypothesis["metric"], hypothesis["pairing"] or next(iter(PAIRINGS))
        chosen = [each for model in names for each in group.deciding(model, [hypothesis["condition"]])]
        if hypothesis["above"] == "chance" and chosen and scorer.metric(metric).pairings is PAIRINGS:
            caption = f"{metric} of {chosen[0].shown_as}, {pairing} pairing. In brackets, what shuffled labels give."
            yield drawing.Drawn(
                "against-chance", caption, _against_chance(scorer, group, chosen, metric, pairing, names)
            )
            yield from _tables(group, chosen, pairing, names)
    yield _biases(scorer, group, names)


def _against_chance(
    scorer: Scorer, group: Group, records: Sequence[Records], metric: str, pairing: str, names: Mapping[str, str]
) -> Figure:
    point = Scorer(scorer.registry, resamples=0)
    table = np.full((2, len(names), len(group.tasks)), np.nan)
    for row, model in enumerate(names):
        for column, task in enumerate(group.tasks):
            chosen = [each for each in records if each.task is task and each.series.model == model]
            rows = [found for each in chosen for found in point.rows(each, metric) if found.get("pairing") == pairing]
            if pairs := [
                (found["value"], found["chance"]) for found in rows if found["metric"] == metric and "chance" in found
            ]:
                table[:, row, column] = np.mean(pairs, axis=0)
    cells = [
        ["" if np.isnan(value) else f"{value:.2f} ({chance:.2f})" for value, chance in line]
        for line in table.transpose(1, 2, 0)
    ]
    figure, (panel,) = drawing.panels(1, 3 + 1.6 * len(group.tasks), 1.0 + 0.4 * len(names))
    drawing.heatmap(panel, table[0], list(names.values()), [task.title for task in group.tasks], "", cells)
    return figure


def _tables(
    group: Group, records: Sequence[Records], pairing: str, names: Mapping[str, str]
) -> Iterator[drawing.Drawn]:
    for number, task in enumerate(group.tasks):
        mine = [each for each in records if each.task is task]
        if not mine or len(task.labels) > _MOST_LABELS:
            continue
        judge = min(each.series.judge for each in mine)
        paired = {names[each.series.model]: PAIRINGS[pairing](each) for each in mine if each.series.judge == judge}
        fullest = max(paired.values(), key=len)
        tables = {"true": (fullest.previous, fullest.gold)}
        tables |= {name: (each.previous, each.predicted) for name, each in paired.items()}
        figure, axes = drawing.panels(len(tables), 3.5 if len(tables) > 2 else 4.6, 3.3, 3)
        for panel, (name, (start, end)) in zip(axes, tables.items(), strict=True):
            counts, known = np.zeros((len(task.labels),) * 2, dtype=int), (end >= 0) & (end < len(task.labels))
            np.add.at(counts, (start[known], end[known]), 1)
            shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
            drawing.heatmap(panel, shares, task.labels, task.labels, name, counts.astype(str).tolist(), reach=1)
        caption = (
            f"Transitions on {task.title} under {records[0].shown_as}, {pairing} pairing, judged by {judge}: from the "
            "earlier gold label (rows) to the true or predicted one. Colours are shares of a row; numbers are counts."
        )
        yield drawing.Drawn(f"transitions-{task.name}", caption, figure, folded=number > 0)


def _biases(scorer: Scorer, group: Group, names: Mapping[str, str]) -> Table:
    metrics = [
        name for name in group.tasks[0].metrics if name in ("inertia_bias", "positivity_bias", "negativity_bias")
    ]
    rows = [
        [task.title, name, pairing, *(str(scorer.average(records, metric, pairing)) for metric in metrics)]
        for task in group.tasks
        for model, name in names.items()
        if metrics and (records := [each for each in group.deciding(model) if each.task is task])
        for pairing in PAIRINGS
    ]
    note = (
        "Each is a predicted share minus the true share, over the answers given in the conditions that decide the rank."
    )
    return Table("Biases", ["task", "model", "pairing", *metrics], rows, [note], 3)
