"""Ranks the models of a group, with intervals and statistical ties."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from statistics import fmean
from typing import Any

from harness.base.errors import HarnessError, unknown
from harness.present import notes
from harness.present.spending import total_cost
from harness.present.tables import Table, dollars
from harness.results import Results
from harness.scoring.groups import Group, comparable_groups, deciding, matched
from harness.scoring.scorer import Estimate
from harness.scoring.statistics import ALPHA, holm
from harness.store.sheets import NO_JUDGE, Sheet

MIN_COVERAGE = 0.9


@dataclass
class Standing:
    model: str
    shown_as: str
    is_model: bool
    score: Estimate
    headline: Estimate
    """The task's first metric, which is always shown."""
    by_condition: dict[str, float | None]
    by_task: dict[str, float | None]
    coverages: dict[str, float]
    """By task."""
    cost: float | None
    sheets: Sequence[Sheet]
    rank: int | None = None
    tied_with: list[str] = field(default_factory=list)
    unranked: str | None = None

    @property
    def coverage(self) -> float:
        """The worst task decides: a model must not be ranked on two corpora and a sliver of the third."""
        return min(self.coverages.values())


@dataclass
class Board:
    group: Group
    metric: str
    conditions: list[str]
    standings: list[Standing]
    remarks: list[str]

    @property
    def headline(self) -> str:
        return self.group.tasks[0].metrics[0]

    def rows(self) -> list[dict[str, Any]]:
        return [
            {
                "board": self.group.title,
                "rank": each.rank,
                "model": each.model,
                "metric": self.metric,
                "conditions": " ".join(self.conditions),
                "value": each.score.value,
                "ci_low": each.score.low,
                "ci_high": each.score.high,
                self.headline: each.headline.value,
                "coverage": each.coverage,
                "cost": each.cost,
                "tied_with": "; ".join(each.tied_with),
                "unranked": each.unranked,
                "gold_history": each.sheets[0].gold_history,
                "self_judged": any(sheet.self_judged for sheet in each.sheets),
                "off_protocol": each.shown_as.endswith("*"),
                **{name.replace("†", "_hindsight"): value for name, value in each.by_condition.items()},
                **{f"task_{name}": value for name, value in each.by_task.items()},
            }
            for each in self.standings
        ]

    def table(self) -> Table:
        ranks = {each.model: each.rank for each in self.standings}
        first = next(each for each in self.standings if each.is_model)
        parts = [name for names in (first.by_condition, first.by_task) if len(names) > 1 for name in names]
        headline = [self.headline] * (self.headline != self.metric)
        rows = [
            [
                str(each.rank or "-"),
                each.shown_as,
                ", ".join(str(rank) for rank in sorted({ranks[name] or 0 for name in each.tied_with})),
                str(each.score),
                *(str(Estimate(each.headline.value)) for _ in headline),
                f"{each.coverage:.0%}",
                dollars(each.cost) if each.is_model else "",
                *(str(Estimate((each.by_condition | each.by_task).get(name))) for name in parts),
            ]
            for each in self.standings
        ]
        method = (
            f"{self.metric} is the mean over {', '.join(self.conditions) or 'no condition'}, then judges, then tasks."
        )
        if any(each.tied_with for each in self.standings):
            method += " A tie is a rank that a paired test, with Holm's correction, cannot tell from this one."
        unranked = [
            f"{each.model} is unranked: {each.unranked}." for each in self.standings if each.is_model and each.unranked
        ]
        dialogues = min(each.records.cluster_count for each in self.group.entrants[first.model])
        marks = notes.legend([*parts, *self.conditions, *(each.shown_as for each in self.standings)])
        columns = ["rank", "model", "ties", self.metric, *headline, "coverage", "cost", *parts]
        remarks = [f"{method} {notes.interval_note(dialogues)}", *marks, *unranked, *self.remarks]
        return Table(self.group.title, columns, rows, remarks, 3)


def leaderboard(
    results: Results,
    metric: str | None = None,
    conditions: Sequence[str] = (),
    tasks: Sequence[str] = (),
    judges: Sequence[str] = (),
) -> list[Board]:
    """One board per group of comparable runs."""
    groups = with_conditions(comparable_groups(results.series, tasks, judges), conditions)
    return [_board(results, group, metric or group.tasks[0].rank_metric, conditions) for group in groups]


def with_conditions(groups: Sequence[Group], conditions: Sequence[str]) -> list[Group]:
    if not groups:
        raise HarnessError("no model has a stored answer for these tasks and judges")
    known = {name for group in groups for name in group.tasks[0].conditions}
    if missing := [name for name in conditions if name not in known]:
        raise HarnessError(unknown("condition", missing[0], known))
    return [group for group in groups if all(name in group.tasks[0].conditions for name in conditions)]


def _board(results: Results, group: Group, metric: str, conditions: Sequence[str]) -> Board:
    direction = results.scorer.metric(metric).higher_is_better
    standings = [_standing(results, group, name, metric, conditions) for name in group.entrants]
    sign = 1 if direction is False else -1
    standings.sort(key=lambda each: (each.score.value is None, sign * (each.score.value or 0), each.model))
    used = deciding(group.entrants[group.models[0]], conditions)
    for each in standings:
        if not each.is_model:
            each.unranked = "a baseline"
        elif not used or any(series.marked("hindsight") for series in used):
            each.unranked = "hindsight never decides a rank"
        elif each.coverage < MIN_COVERAGE:
            thin = [task for task, coverage in each.coverages.items() if coverage < MIN_COVERAGE]
            each.unranked = f"coverage is under {MIN_COVERAGE:.0%} on {' and '.join(thin)}"
        elif direction is None or each.score.value is None:
            each.unranked = f"{metric} {'has no value here' if direction is not None else 'has no better or worse'}"
    ranked = [each for each in standings if not each.unranked]
    for each in ranked:
        each.rank = 1 + [other.score.value for other in ranked].index(each.score.value)
    pairs = list(combinations(ranked, 2))
    tests = [
        results.scorer.difference(matched(*(deciding(group.entrants[each.model], conditions) for each in pair)), metric)
        for pair in pairs
    ]
    for (one, other), p in zip(pairs, holm([test.p if test else None for test in tests]), strict=True):
        if p is None or p >= ALPHA:
            one.tied_with.append(other.model)
            other.tied_with.append(one.model)
    remarks = notes.remarks([sheet for each in standings for sheet in each.sheets])
    remarks += [warning for each in group.references for warning in notes.judge_warning(results.scorer, each)]
    return Board(group, metric, list(dict.fromkeys(map(notes.condition_name, used))), standings, remarks)


def _standing(results: Results, group: Group, name: str, metric: str, conditions: Sequence[str]) -> Standing:
    series, average = group.entrants[name], results.scorer.average
    used, is_model = deciding(series, conditions), series[0].sheet.role == "model"
    ids = {task.id for task in group.tasks}
    own = [sheet for sheet in results.sheets if sheet.model == name and sheet.task in ids and sheet.judge == NO_JUDGE]
    sheets = [*own, *{id(each.sheet): each.sheet for each in series}.values()]
    names = dict.fromkeys(map(notes.condition_name, series)) if is_model else {}
    return Standing(
        name,
        notes.model_name(sheets),
        is_model,
        average(used, metric),
        average(used, group.tasks[0].metrics[0]),
        {key: average([each for each in series if notes.condition_name(each) == key], metric).value for key in names},
        {task.name: average([each for each in used if each.task is task], metric).value for task in group.tasks},
        {task.name: fmean(each.coverage for each in used or series if each.task is task) for task in group.tasks},
        total_cost([sheet.tally for sheet in own]),
        sheets,
    )
