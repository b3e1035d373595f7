"""The figures of one board."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure

from harness.present.drawing import Drawn, dots, legend_below, panels
from harness.present.report.labels import label_figures
from harness.scoring.groups import Group, deciding, matched
from harness.scoring.ranking import Board
from harness.scoring.records import Records
from harness.scoring.scorer import Scorer
from harness.scoring.statistics import Estimate

_DASHES = (":", "--", "-.", (0, (1, 4)), (0, (6, 2, 1, 2, 1, 2)))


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
    yield Drawn("by-model", f"{metric} by model, with 95% intervals. Broken lines are the baselines.", by_model)
    if len(judges) > 1:
        by_judge = _by(scorer, group, series, metric, lambda each: judges[each.series.judge])
        yield Drawn("by-judge", f"{metric} by judge, averaged over the models.", by_judge)
    first, *others = group.tasks[0].conditions
    if others and all(task.conditions == group.tasks[0].conditions for task in group.tasks):
        caption = f"Change in {metric} against {first}, paired on the same samples, with uncorrected 95% intervals."
        yield Drawn("change", caption, _change(scorer, group, metric, models))
    for task in group.tasks:
        used = {name: [each for each in _ranked(group, model) if each.task is task] for model, name in models.items()}
        yield from label_figures(task, used, folded=task is not group.tasks[0])


def profile_figures(board: Board, names: Mapping[str, str]) -> Iterator[Drawn]:
    rows: dict[str, dict[str, Estimate]] = {}
    for each in board.standings:
        for ability, score in (each.by_ability | {"overall": each.score}).items():
            rows.setdefault(ability, {})[names[each.model]] = score
    figure, (panel,) = panels(1, 7, 1.2 + len(rows) * (0.2 + 0.1 * len(names)))
    dots(panel, rows, "")
    panel.axvline(0, color="#1a202c", linewidth=0.8)
    panel.set_xlabel("0 is chance or the best constant answer; 100 is perfect")
    legend_below(figure)
    yield Drawn("profile", "Each model's abilities, with 95% intervals.", figure)


def _ranked(group: Group, model: str) -> list[Records]:
    return group.deciding(model) or group.entrants[model]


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
                panel.axvline(value, color="#4a5568", linewidth=1, linestyle=_DASHES[index % len(_DASHES)], label=label)
        panel.set_xlabel(metric)
    legend_below(figure)
    return figure


def _per_task(group: Group, rows: int) -> tuple[Figure, list[Any]]:
    across = 2 if len(group.tasks) == 4 else 3
    return panels(
        len(group.tasks),
        min(7, 10 / min(len(group.tasks), across)),
        1.3 + 0.55 * rows,
        across,
        sharey=True,
        sharex=True,
    )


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
