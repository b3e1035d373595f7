"""The tables that `run` prints."""

from collections.abc import Sequence

from harness.base.errors import HarnessError
from harness.present import notes
from harness.present.spending import estimate_table, usage_table
from harness.present.tables import Table
from harness.results import Results
from harness.scoring.scorer import Estimate
from harness.scoring.series import VOTE, Series
from harness.store.sheets import NO_JUDGE, TaskSheet

_ROLES = ("model", "baseline", "reference")


def overview(results: Results) -> list[Table]:
    if results.estimate:
        return [estimate_table(results.estimate)]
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
    rows, remarks = [], []
    for each in series:
        own = [sheet for sheet in results.sheets_of(task) if sheet.model_id == each.sheet.model_id]
        is_model = each.sheet.role == "model"
        name = "the real utterances" if each.sheet.role == "reference" else notes.model_name(own)
        rows.append(
            [
                name,
                notes.condition_name(each) if is_model else "",
                *(str(_score(results, each, metric)) for metric in metrics),
                f"{len(each.records):,}",
                f"{each.coverage:.0%}",
            ]
        )
        if each.sheet.role == "reference" and task.judge_metrics:
            agreement = _score(results, each, task.judge_metrics[0])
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


def _score(results: Results, series: Series, metric: str) -> Estimate:
    """A metric that fails leaves a gap in the table. `Results.problems` says why."""
    try:
        return results.scorer.average([series], metric)
    except HarnessError:
        return Estimate()
