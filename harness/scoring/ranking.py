"""Ranks the models of a group, with intervals and statistical ties."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from statistics import fmean

from harness.scoring.comparison import between_models, with_holm
from harness.scoring.groups import PROFILE, Group
from harness.scoring.overlap import MAX_MISSING, is_thin
from harness.scoring.profile import scorer_for
from harness.scoring.records import Records
from harness.scoring.scorer import Scorer
from harness.scoring.statistics import Estimate
from harness.scoring.table import AnswerTable
from harness.store.runs import NO_JUDGE, Series

MAX_TRUNCATED = 0.05
MORE_TOKENS = "raise the limit with --gen_kwargs max_gen_toks=4096"


@dataclass
class Standing:
    model: str
    is_model: bool
    score: Estimate
    headline: Estimate
    """The task's first metric, which is always shown."""
    by_condition: dict[str, float | None]
    by_task: dict[str, float | None]
    coverage: float
    """That of the worst task."""
    failure_rate: float
    own: Sequence[Series]
    """The series of its replies, and of the verdicts on them."""
    by_ability: dict[str, Estimate]
    rank: int | None = None
    tied_with: list[str] = field(default_factory=list)
    unranked: str | None = None


@dataclass
class Board:
    group: Group
    metric: str
    headline: str
    conditions: list[str]
    """Those that decide."""
    standings: list[Standing]


def board(table: AnswerTable, scorer: Scorer, group: Group, metric: str | None, conditions: Sequence[str]) -> Board:
    everyone = [each for records in group.entrants.values() for each in records]
    scorer, metric = scorer_for(scorer, group), metric or group.metric
    headline = metric if group.profile else group.tasks[0].metrics[0]
    metric, headline = (scorer.columns(everyone, name)[0] for name in (metric, headline))
    direction = scorer.higher_is_better(metric)
    standings = [_standing(table, scorer, group, name, (metric, headline), conditions) for name in group.entrants]
    sign = 1 if direction is False else -1
    behind = {name: group.deciding(name, conditions) for name in group.entrants}
    # A score on other samples cannot be set above or below the rest.
    apart = {each.model: each.score.value is None or is_thin(behind[each.model]) for each in standings}
    standings.sort(key=lambda each: (apart[each.model], sign * (each.score.value or 0), each.model))
    for each in standings:
        each.unranked = _why_unranked(table, each, behind[each.model])
        if not each.unranked and (direction is None or each.score.value is None):
            each.unranked = f"{metric} {'has no value here' if direction is not None else 'has no better or worse'}"
    ranked = [each for each in standings if not each.unranked]
    for each in ranked:
        each.rank = 1 + [other.score.value for other in ranked].index(each.score.value)
    pairs = list(combinations(ranked, 2))
    tests = [between_models(scorer, group, [one.model, other.model], conditions, metric) for one, other in pairs]
    for (one, other), test in zip(pairs, with_holm(tests), strict=True):
        if not test.sign:
            one.tied_with.append(other.model)
            other.tied_with.append(one.model)
    used = dict.fromkeys(each.shown_as for each in behind[group.models[0]])
    return Board(group, metric, headline, list(used), standings)


def truncated_share(table: AnswerTable, own: Sequence[Series]) -> float:
    """Of a model's own replies, those that the token limit left without an answer."""
    mine = [each for each in own if each.judge == NO_JUDGE and not each.provenance.get("stands_in")]
    if not table.tally(own)[""].cut:
        return 0.0
    statuses = [answer.status for each in mine for answer in table.rows(each).values()]
    replies = sum(status not in ("skipped", "unanswered") for status in statuses)
    return statuses.count("truncated") / max(replies, 1)


def _why_unranked(table: AnswerTable, standing: Standing, used: Sequence[Records]) -> str | None:
    tasks = dict.fromkeys(each.task for each in used)
    thin = " and ".join(task.title for task in tasks if is_thin([each for each in used if each.task is task]))
    gaps = f"over {MAX_MISSING:.0%} of its answers or verdicts are missing on {thin}" if thin else None
    if not standing.is_model:
        return f"a baseline, and {gaps}" if gaps else "a baseline"
    if not used or any(each.marked("hindsight") for each in used):
        return "hindsight never decides a rank"
    if (share := truncated_share(table, standing.own)) > MAX_TRUNCATED:
        return f"{share:.0%} of its replies ran out of tokens before an answer; {MORE_TOKENS}"
    return gaps


def _standing(
    table: AnswerTable, scorer: Scorer, group: Group, name: str, metrics: tuple[str, str], conditions: Sequence[str]
) -> Standing:
    records, used = group.entrants[name], group.deciding(name, conditions)
    is_model, metric = records[0].series.role == "model", metrics[0]
    by_task = {task.title: [each for each in used or records if each.task is task] for task in group.tasks}
    by_condition = {
        each.shown_as: [one for one in records if one.shown_as == each.shown_as]
        for each in records
        if is_model and not group.profile
    }
    judges = {NO_JUDGE, *group.judges}
    return Standing(
        name,
        is_model,
        scorer.average(used, metric),
        scorer.average(used, metrics[1]),
        {key: scorer.average(found, metric).value for key, found in by_condition.items()},
        {key: scorer.average(found if used else [], metric).value for key, found in by_task.items()},
        min(fmean(each.coverage for each in found) for found in by_task.values() if found),
        fmean(each.failure_rate for each in used or records),
        [each for task in group.tasks for each in table.of(task, model=name) if each.judge in judges],
        {ability: scorer.average(used, f"{PROFILE}/{ability}") for ability in group.profile},
    )
