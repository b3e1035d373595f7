"""The figures of one board."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from harness.present import notes
from harness.present.drawing import COLOURS, dots, heatmap, legend_below, panels
from harness.scoring.groups import Group, deciding, matched
from harness.scoring.records import PAIRINGS
from harness.scoring.scorer import Estimate, Scorer
from harness.scoring.series import Series
from harness.store.sheets import NO_JUDGE, TaskSheet

_BASELINES = ("#1a202c", "#319795", "#a0aec0", "#d69e2e", "#e53e3e")


class Drawn(NamedTuple):
    name: str
    caption: str
    figure: Figure
    folded: bool = False
    """One of many, to be shown on request."""


def short(name: str, among: Sequence[str]) -> str:
    """A SPEC's last name alone, where no other shares it."""

    def last(spec: str) -> str:
        head = spec.partition(",")[0]
        return head.rpartition("/")[2] if "/" in head else head.partition(":")[2] or head

    return last(name) if sum(last(other) == last(name) for other in set(among)) == 1 else name


def figures(scorer: Scorer, group: Group) -> Iterator[Drawn]:
    series = [each for name in group.models for each in group.entrants[name]]
    metric = group.tasks[0].metrics[0]
    models = {name: short(name, group.models) for name in group.models}
    judges = {name: short(name, group.judges) for name in group.judges}
    by_model = _by(scorer, group, series, metric, lambda each: models[each.sheet.model])
    yield Drawn("by-model", f"{metric} by model, with 95% intervals. Dotted lines are the baselines.", by_model)
    if len(judges) > 1:
        by_judge = _by(scorer, group, series, metric, lambda each: judges[each.sheet.judge])
        yield Drawn("by-judge", f"{metric} by judge, averaged over the models.", by_judge)
    first, *others = group.tasks[0].conditions
    if others:
        caption = f"Change in {metric} against {first}, paired on the same samples, with uncorrected 95% intervals."
        yield Drawn("change", caption, _change(scorer, group, metric, models))
    if any(row.gold for row in group.tasks[0].samples.values()):
        yield Drawn("samples", "The samples, by gold label.", _distribution(group.tasks))
    for hypothesis in group.tasks[0].hypotheses.values():
        if hypothesis["above"] == "chance" and (chosen := deciding(series, [hypothesis["condition"]])):
            name, pairing = hypothesis["metric"], hypothesis["pairing"] or PAIRINGS[0]
            caption = (
                f"{name} of {notes.condition_name(chosen[0])}, {pairing} pairing. In brackets, what shuffled "
                "labels give."
            )
            yield Drawn("against-chance", caption, _against_chance(scorer, group, chosen, name, pairing, models))
            yield from _transitions(group, chosen, pairing, models)


def _by(scorer: Scorer, group: Group, series: Sequence[Series], metric: str, name: Callable[[Series], str]) -> Figure:
    figure, axes = _per_task(group, len(set(map(name, series))))
    for panel, task in zip(axes, group.tasks, strict=True):
        cells: dict[str, dict[str, list[Series]]] = {}
        for each in series:
            if each.task is task:
                cells.setdefault(name(each), {}).setdefault(notes.condition_name(each), []).append(each)
        dots(
            panel,
            {row: {key: scorer.average(found, metric) for key, found in cell.items()} for row, cell in cells.items()},
            task.name,
        )
        baselines = [found for found in group.entrants.values() if found[0].sheet.role == "baseline"]
        for index, found in enumerate(baselines):
            if (value := scorer.average([each for each in found if each.task is task], metric).value) is not None:
                label = notes.model_name([found[0].sheet]).partition(":")[2]
                panel.axvline(value, color=_BASELINES[index % len(_BASELINES)], linestyle=":", label=label)
        panel.set_xlabel(metric)
    legend_below(figure)
    return figure


def _per_task(group: Group, rows: int) -> tuple[Figure, list[Any]]:
    across = 2 if len(group.tasks) == 4 else 3
    return panels(len(group.tasks), 10 / min(len(group.tasks), across), 1.5 + 0.62 * rows, across, sharey=True)


def _change(scorer: Scorer, group: Group, metric: str, models: dict[str, str]) -> Figure:
    figure, axes = _per_task(group, len(models))
    for panel, task in zip(axes, group.tasks, strict=True):
        cells: dict[str, dict[str, Estimate]] = {}
        for model, name in models.items():
            first, *others = (
                deciding([each for each in group.entrants[model] if each.task is task], [key])
                for key in task.conditions
            )
            cells[name] = {}
            for other in others:
                found = scorer.difference(matched(other, first, same_condition=False), metric)
                cells[name][notes.condition_name(other[0])] = (
                    Estimate(found.value, found.low, found.high) if found else Estimate()
                )
        dots(panel, cells, task.name, first_colour=1)
        panel.axvline(0, color="#1a202c", linewidth=0.8)
    legend_below(figure)
    return figure


def _distribution(tasks: Sequence[TaskSheet]) -> Figure:
    height = 0.8 + 0.2 * max(len(task.labels) for task in tasks)
    figure, axes = panels(len(tasks), 10 / min(len(tasks), 4), height, 4)
    for panel, task in zip(axes, tasks, strict=True):
        counts = Counter(str(task.samples[name].gold) for name in task.scored).most_common()[::-1]
        panel.bar_label(panel.barh(*zip(*counts, strict=True), color=COLOURS[0]), padding=2, fontsize=8)
        panel.set(title=f"{task.name}: {len(task.scored):,}", xticks=[])
        panel.spines["bottom"].set_visible(False)
    return figure


def _against_chance(
    scorer: Scorer, group: Group, series: Sequence[Series], metric: str, pairing: str, models: dict[str, str]
) -> Figure:
    point = Scorer(scorer.registry, resamples=0)
    table = np.full((2, len(models), len(group.tasks)), np.nan)
    for row, model in enumerate(models):
        for column, task in enumerate(group.tasks):
            chosen = [each for each in series if each.task is task and each.sheet.model == model]
            rows = [
                found
                for each in chosen
                for found in point.rows(each, metric)
                if found.get("pairing", pairing) == pairing
            ]
            if pairs := [(found["value"], found["chance"]) for found in rows if "chance" in found]:
                table[:, row, column] = np.mean(pairs, axis=0)
    cells = [
        ["" if np.isnan(value) else f"{value:.2f} ({chance:.2f})" for value, chance in line]
        for line in table.transpose(1, 2, 0)
    ]
    figure, (panel,) = panels(1, 3 + 1.6 * len(group.tasks), 1.0 + 0.4 * len(models))
    heatmap(panel, table[0], list(models.values()), [task.name for task in group.tasks], "", cells)
    return figure


def _transitions(group: Group, series: Sequence[Series], pairing: str, models: dict[str, str]) -> Iterator[Drawn]:
    judge = next(iter(group.judges), NO_JUDGE)
    for number, task in enumerate(group.tasks):
        paired = {
            models[each.sheet.model]: each.records.paired(pairing)
            for each in series
            if each.task is task and each.sheet.judge == judge
        }
        fullest = max(paired.values(), key=len)
        tables = {"true": (fullest.start, fullest.gold)} | {
            name: (each.start, each.predicted) for name, each in paired.items()
        }
        figure, axes = panels(len(tables), 3.5 if len(tables) > 2 else 4.6, 3.3, 3)
        for panel, (name, moves) in zip(axes, tables.items(), strict=True):
            counts = np.zeros((len(task.labels),) * 2, dtype=int)
            np.add.at(counts, moves, 1)  # type: ignore[arg-type]
            shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
            heatmap(panel, shares, task.labels, task.labels, name, counts.astype(str).tolist())
        caption = (
            f"Transitions on {task.name} under {notes.condition_name(series[0])}, {pairing} pairing, judged "
            f"by {judge}: from the "
            "earlier gold label (rows) to the true or predicted one. Colours are shares of a row; numbers are counts."
        )
        yield Drawn(f"transitions-{task.name}", caption, figure, folded=number > 0)
