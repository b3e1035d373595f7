"""The tables that `run` prints."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from harness.board import notes
from harness.results import Results
from harness.scoring.scorer import Estimate
from harness.scoring.series import VOTE, Series
from harness.sheets import NO_JUDGE, Tally, TaskSheet
from harness.tables import Table, dollars

_ROLES = ("model", "baseline", "reference")


def overview(results: Results) -> list[Table]:
    if results.estimate:
        return [_estimate_table(results.estimate)]
    tables = []
    for task in results.tasks:
        series = sorted(
            (each for each in results.series if each.task is task), key=lambda each: _ROLES.index(each.sheet.role)
        )
        judges = dict.fromkeys(each.sheet.judge for each in series if each.sheet.role == "model")
        group = [
            _scores(results, task, judge, [each for each in series if each.sheet.judge in (judge, NO_JUDGE)])
            for judge in judges
        ]
        votes = {id(each.sheet): each.sheet for each in series if each.sheet.judge == VOTE}
        sheets = [*results.sheets_of(task), *votes.values()]
        group[-1].notes = [*group[-1].notes, *task.notes, *notes.remarks(sheets), *notes.losses(sheets)]
        tables += group
    return [*tables, usage_table(results)]


def _scores(results: Results, task: TaskSheet, judge: str, series: Sequence[Series]) -> Table:
    metrics = list(dict.fromkeys([task.metrics[0], task.rank_metric]))
    series = [each for each in series if each.sheet.role != "model" or each.sheet.judge == judge]
    found = {
        (row["model"], row["condition"], row["metric"]): Estimate(row["value"], row["ci_low"], row["ci_high"])
        for row in reversed(results.rows)
        if row["task"] == task.name and row["judge"] in (judge, NO_JUDGE)
    }
    unique = sum(each.name == task.name for each in results.tasks) == 1
    rows, remarks = [], []
    for each in series:
        own = [sheet for sheet in results.sheets_of(task) if sheet.model_id == each.sheet.model_id]
        is_model = each.sheet.role == "model"
        name = "the real utterances" if each.sheet.role == "reference" else notes.model_name(own)
        scores = [
            found.get((each.sheet.model, each.condition, metric), Estimate())
            if unique
            else results.scorer.average([each], metric)
            for metric in metrics
        ]
        rows.append(
            [
                name,
                notes.condition_name(each) if is_model else "",
                *map(str, scores),
                f"{len(each.records):,}",
                f"{each.coverage:.0%}",
            ]
        )
        if each.sheet.role == "reference" and task.judge_metrics:
            agreement = results.scorer.average([each], task.judge_metrics[0])
            if agreement.value is not None:
                remarks.append(
                    "On the real utterances, the ceiling for these scores, the judge has "
                    f"{task.judge_metrics[0]} {agreement}."
                )
            remarks += notes.judge_warning(results.scorer, each)
    marks = notes.legend(cell for row in rows for cell in row[:2])
    dialogues = series[0].records.cluster_count
    title = f"{task.name}: {len(task.scored):,} samples" + ("" if judge == NO_JUDGE else f", judged by {judge}")
    return Table(
        title,
        ["model", "condition", *metrics, "n", "coverage"],
        rows,
        [notes.interval_note(dialogues), *marks, *remarks],
        2,
    )


def usage_table(results: Results) -> Table:
    tallies: dict[str, list[Tally]] = defaultdict(list)
    for sheet in results.sheets:
        if sheet.tally.calls:
            tallies[sheet.model if sheet.judge == NO_JUDGE else f"{sheet.judge} (judging)"].append(sheet.tally)
    rows = [
        [
            name,
            *(
                f"{sum(getattr(each, count) for each in group):,}"
                for count in ("calls", "input_tokens", "output_tokens")
            ),
            dollars(total_cost(group)),
        ]
        for name, group in tallies.items()
    ]
    return Table(
        "Calls behind these results; a stored or shared call counts for each result that uses it",
        ["model", "calls", "tokens in", "tokens out", "cost"],
        rows,
    )


def total_cost(tallies: Sequence[Tally]) -> float | None:
    costs = [each.cost for each in tallies if each.cost is not None]
    return sum(costs) if len(costs) == len(tallies) else None


def _estimate_table(estimate: Sequence[dict[str, Any]]) -> Table:
    counts, prices = ("stored", "calls", "input_tokens", "output_tokens"), ("cost", "most_cost")
    total: dict[str, Any] = {"model": "total"}
    for key in (*counts, *prices):
        values = [row[key] for row in estimate]
        total[key] = None if None in values else sum(values)
    rows = [
        [row["model"], *(f"{row[key]:,}" for key in counts), *(dollars(row[key]) for key in prices)]
        for row in (*estimate, total)
    ]
    columns = ["model", "stored", "calls to make", "tokens in", "tokens out", "likely cost", "at the token limit"]
    return Table(
        "Dry run: nothing was called", columns, rows, ["Tokens are estimated from characters, and leave out thinking."]
    )
