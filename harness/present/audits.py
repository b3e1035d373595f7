"""What an audit shows: how far judges and raters agree, and the corrected scores beside the judges'."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from harness.present.tables import Table
from harness.scoring.groups import Group, deciding
from harness.scoring.records import Records
from harness.scoring.scorer import Scorer
from harness.scoring.scores import Scores
from harness.scoring.statistics import MIN_CLUSTERS
from harness.scoring.votes import CORRECTED


def audit_tables(scores: Scores, group: Group, metric: str, name: Callable[[str], str] = str) -> list[Table]:
    agreements = [each for each in scores.agreements if each.task in group.tasks]
    if not agreements:
        return []
    metric = agreements[0].task.rank_metric if group.profile else metric
    group = replace(
        group, tasks=[task for task in group.tasks if any(each.task is task for each in agreements)], profile={}
    )
    corrected = [each for each in scores.corrected if each.task in group.tasks]
    is_shown = group.judges == [CORRECTED]
    return [
        *([] if is_shown else [_corrected(scores.scorer, group, corrected, metric, name)]),
        _agreement(scores.scorer, agreements),
    ]


def _corrected(
    scorer: Scorer, group: Group, records: Sequence[Records], metric: str, name: Callable[[str], str]
) -> Table:
    metrics, rows, needs_more = list(dict.fromkeys((metric, group.tasks[0].metrics[0]))), [], False
    for model in group.models:
        own = [each for each in records if each.series.model == model]
        if used := deciding(own) or own:
            audited = {(each.task, each.condition) for each in used}
            judged = [each for each in group.entrants[model] if (each.task, each.condition) in audited]
            labels = sum(int((each.audited >= 0).sum()) for each in used if each.audited is not None)
            pairs = {each: (scorer.average(judged, each), scorer.average(used, each)) for each in metrics}
            needs_more |= pairs[metric][1].low is None
            found = (each.shown(group.digits) for pair in pairs.values() for each in pair)
            over = ", ".join(dict.fromkeys(each.task.title for each in used)) if len(group.tasks) > 1 else ""
            conditions = ", ".join(dict.fromkeys(each.shown_as for each in used))
            rows.append([name(model), "; ".join(filter(None, (over, conditions))), f"{labels:,}", *found])
    columns = ["model", "over", "labels", *(f"{each}, {kind}" for each in metrics for kind in ("judged", CORRECTED))]
    notes = [
        "A corrected score estimates what the raters would give if they labelled every reply, and its interval covers "
        f"the judge's errors too. `--judge {CORRECTED}` ranks and compares by it.",
        *[f"Label more: an interval needs {MIN_CLUSTERS} dialogues in all, and 2 in each condition."] * needs_more,
    ]
    return Table("Scores corrected by the raters' labels", columns, rows, notes, 2)


def _agreement(scorer: Scorer, records: Sequence[Records]) -> Table:
    metrics = records[0].task.judge_metrics
    rows = [
        [
            each.task.title,
            each.series.judge,
            each.series.model,
            f"{len(each):,}",
            *(str(scorer.average([each], name)) for name in metrics),
        ]
        for each in records
    ]
    return Table("Agreement on the audited replies", ["task", "of", "with", "replies", *metrics], rows, text_columns=3)
