"""A leaderboard as rows and as tables."""

from collections.abc import Callable
from typing import Any

from harness.present import notes
from harness.present.audits import audit_tables
from harness.present.comparisons import original_tables
from harness.present.judges import judge_tables
from harness.present.overview import slice_tables
from harness.present.profiles import ability_table, task_table
from harness.present.tables import Table, dollars
from harness.scoring.originals import against_originals
from harness.scoring.ranking import Board
from harness.scoring.scores import Scores
from harness.scoring.statistics import Estimate
from harness.scoring.table import AnswerTable


def board_rows(table: AnswerTable, board: Board) -> list[dict[str, Any]]:
    return [
        {
            "board": board.group.title,
            "rank": each.rank,
            "model": each.model,
            "metric": board.metric,
            "conditions": " ".join(board.conditions),
            "value": each.score.value,
            "ci_low": each.score.low,
            "ci_high": each.score.high,
            board.headline: each.headline.value,
            "coverage": each.coverage,
            "failure_rate": each.failure_rate,
            "cost": table.tally(each.own)[""].cost,
            "tied_with": "; ".join(each.tied_with),
            "unranked": each.unranked,
            "gold_history": each.own[0].gold_history,
            "self_judged": any(series.self_judged for series in each.own),
            "off_protocol": bool(table.tally(each.own)[""].deviations),
            **{name.replace("†", "_hindsight"): value for name, value in each.by_condition.items()},
            **{name: score.value for name, score in each.by_ability.items()},
            **{f"task_{name}": value for name, value in each.by_task.items()},
        }
        for each in board.standings
    ]


def board_tables(scores: Scores, board: Board, name: Callable[[str], str] = str) -> list[Table]:
    """The ranking, then its slices and its judges. `name` gives the name that a model is shown under."""
    group, slices = board.group, list[Table]()
    if group.profile:
        return [_ranking(scores, board, name), ability_table(board, name), task_table(scores.scorer, board, name)]
    for task in group.tasks:
        used = [each for entrant in group.models for each in group.deciding(entrant) if each.task is task]
        slices += slice_tables(scores.scorer, used, board.metric, name) if used else []
    originals = original_tables(against_originals(scores.scorer, scores.records, [group], board.metric), name)
    audits = audit_tables(scores, group, board.metric, name)
    return [_ranking(scores, board, name), *slices, *audits, *originals, *judge_tables(scores.scorer, group)]


def _ranking(scores: Scores, board: Board, name: Callable[[str], str]) -> Table:
    table, group, standings = scores.table, board.group, board.standings
    ranks = {each.model: each.rank for each in standings}
    first = next(each for each in standings if each.is_model)
    parts = [
        part for names in (first.by_condition, first.by_task) if len(names) > 1 and not group.profile for part in names
    ]
    headline = [board.headline] * (board.headline != board.metric)
    failures = ["failed"] * any(each.failure_rate for each in standings)
    rows = [
        [
            str(each.rank or "-"),
            name(each.model) + notes.model_name(table, each.own).removeprefix(each.model),
            ", ".join(str(rank) for rank in sorted({ranks[other] or 0 for other in each.tied_with})),
            each.score.shown(group.digits),
            *(Estimate(each.headline.value).shown(group.digits) for _ in headline),
            f"{each.coverage:.0%}",
            *(f"{each.failure_rate:.0%}" for _ in failures),
            dollars(table.tally(each.own)[""].cost) if each.is_model else "",
            *(Estimate((each.by_condition | each.by_task).get(part)).shown(group.digits) for part in parts),
        ]
        for each in standings
    ]
    records = [each for model in group.models for each in group.entrants[model]]
    method = (
        f"{board.metric} is the mean over {', '.join(board.conditions) or 'no condition'}, then judges, then tasks."
    )
    if group.profile:
        method = "A profile is the mean of its abilities."
    if any(each.missing for each in records):
        method += " A sample that is missing for one ranked model is left out for all."
    if any(each.tied_with for each in standings):
        method += " A tie is a rank that a paired test, with Holm's correction, cannot tell from this one."
    remarks = [
        f"{method} {notes.interval_note(records)}",
        *notes.glossary(scores.scorer, () if group.profile else group.tasks, (board.metric, *headline)),
        *notes.legend([*parts, *board.conditions, *(row[1] for row in rows)]),
        *(f"{each.model} is unranked: {each.unranked}." for each in standings if each.is_model and each.unranked),
        *(note for each in standings for note in notes.remarks(table, each.own)),
        *(
            note
            for each in (*records * (not group.profile), *group.references)
            for note in notes.habits(each)
            if note.startswith("Warning")
        ),
        *notes.warnings(scores.scorer, group),
        *(group.tasks[0].notes if len(group.tasks) == 1 else ()),
        *(warning for each in group.references for warning in notes.judge_warning(scores.scorer, each)),
    ]
    remarks.insert(
        1, "Coverage is the share of answers that could be read" + ", on the worst task" * (len(group.tasks) > 1) + "."
    )
    columns = ["rank", "model", "ties", board.metric, *headline, "coverage", *failures, "cost", *parts]
    return Table(group.title, columns, rows, list(dict.fromkeys(remarks)), 3)
