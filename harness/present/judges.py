"""How good the judges are, and how far they agree."""

from itertools import combinations
from statistics import fmean

from harness.present.tables import Table
from harness.scoring.groups import Group
from harness.scoring.scorer import Scorer


def judge_tables(scorer: Scorer, group: Group) -> list[Table]:
    metrics = group.tasks[0].judge_metrics
    quality = [
        [
            each.task.name,
            each.sheet.judge,
            *(str(scorer.average([each], name)) for name in metrics),
            f"{each.coverage:.0%}",
        ]
        for each in group.references
    ]
    if not metrics or not quality:
        return []
    title = "Judges on the real utterances, against gold: the ceiling for the scores above"
    tables = [Table(title, ["task", "judge", *metrics, "coverage"], quality, text_columns=2)]
    replies = {
        (each.task.id, each.sheet.judge, name, each.condition): each
        for name in group.models
        for each in group.entrants[name]
    }
    point = Scorer(scorer.registry, resamples=0)
    agreement = []
    for one, other in combinations(group.references, 2):
        if one.task is other.task:
            found = [
                point.agreement(each, replies[task, other.sheet.judge, model, condition], metrics[0]).value
                for (task, judge, model, condition), each in replies.items()
                if (task, judge) == (one.task.id, one.sheet.judge)
            ]
            values = [value for value in found if value is not None]
            real = scorer.agreement(one, other, metrics[0])
            agreement.append(
                [
                    one.task.name,
                    one.sheet.judge,
                    other.sheet.judge,
                    str(real),
                    f"{fmean(values):.3f}" if values else "-",
                ]
            )
    if agreement:
        columns = ["task", "judge", "other judge", "on real utterances", "on replies (mean)"]
        tables.append(Table(f"Agreement between judges ({metrics[0]})", columns, agreement, text_columns=3))
    return tables
