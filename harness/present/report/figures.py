"""The figures of one board."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from matplotlib.figure import Figure

from harness.present.drawing import COLOURS, Drawn, dots, legend_below, panels
from harness.scoring.groups import Group, deciding, matched
from harness.scoring.records import Records
from harness.scoring.scorer import Scorer
from harness.scoring.statistics import Estimate
from harness.store.runs import TaskRun

_MOST_BARS = 40
_BASELINES = ("#1a202c", "#319795", "#a0aec0", "#d69e2e", "#e53e3e")


def _short(name: str, among: Sequence[str]) -> str:
    """A SPEC's last name alone, where no other shares it."""

    def last(spec: str) -> str:
        head = spec.partition(",")[0]
        return head.rpartition("/")[2] if "/" in head else head.partition(":")[2] or head

    return last(name) if sum(last(other) == last(name) for other in set(among)) == 1 else name


def short_names(names: Sequence[str]) -> dict[str, str]:
    return {name: _short(name, names) for name in names}


def figures(scorer: Scorer, group: Group) -> Iterator[Drawn]:
    series = [each for name in group.models for each in group.entrants[name]]
    metric = scorer.columns(series, group.metric)[0]
    models = short_names(group.models)
    judges = short_names(group.judges)
    by_model = _by(scorer, group, series, metric, lambda each: models[each.series.model])
    yield Drawn("by-model", f"{metric} by model, with 95% intervals. Dotted lines are the baselines.", by_model)
    if len(judges) > 1:
        by_judge = _by(scorer, group, series, metric, lambda each: judges[each.series.judge])
        yield Drawn("by-judge", f"{metric} by judge, averaged over the models.", by_judge)
    first, *others = group.tasks[0].conditions
    if others and all(task.conditions == group.tasks[0].conditions for task in group.tasks):
        caption = f"Change in {metric} against {first}, paired on the same samples, with uncorrected 95% intervals."
        yield Drawn("change", caption, _change(scorer, group, metric, models))
    if all(task.labels and isinstance(task.samples[task.scored[0]].gold, str) for task in group.tasks):
        yield Drawn("samples", "The samples, by gold label.", _distribution(group.tasks))


def _by(scorer: Scorer, group: Group, series: Sequence[Records], metric: str, name: Callable[[Records], str]) -> Figure:
    figure, axes = _per_task(group, len(set(map(name, series))))
    for panel, task in zip(axes, group.tasks, strict=True):
        cells: dict[str, dict[str, list[Records]]] = {}
        for each in series:
            if each.task is task:
                cells.setdefault(name(each), {}).setdefault(each.shown_as, []).append(each)
        dots(
            panel,
            {row: {key: scorer.average(found, metric) for key, found in cell.items()} for row, cell in cells.items()},
            task.title,
        )
        baselines = [found for found in group.entrants.values() if found[0].series.role == "baseline"]
        for index, found in enumerate(baselines):
            if (value := scorer.average([each for each in found if each.task is task], metric).value) is not None:
                label = found[0].series.model.partition(":")[2] + "‡" * found[0].series.gold_history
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
                found = scorer.difference(matched(other, first), metric)
                cells[name][other[0].shown_as] = Estimate(found.value, found.low, found.high) if found else Estimate()
        dots(panel, cells, task.title, first_colour=1)
        panel.axvline(0, color="#1a202c", linewidth=0.8)
    legend_below(figure)
    return figure


def _distribution(tasks: Sequence[TaskRun]) -> Figure:
    height = 0.8 + 0.2 * max(min(len(task.labels), _MOST_BARS) for task in tasks)
    figure, axes = panels(len(tasks), 10 / min(len(tasks), 4), height, 4)
    for panel, task in zip(axes, tasks, strict=True):
        counts = Counter(str(task.samples[name].gold) for name in task.scored).most_common(_MOST_BARS)[::-1]
        panel.bar_label(panel.barh(*zip(*counts, strict=True), color=COLOURS[0]), padding=2, fontsize=8)
        panel.set(title=f"{task.title}: {len(task.scored):,}", xticks=[])
        panel.spines["bottom"].set_visible(False)
    return figure
