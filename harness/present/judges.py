"""How good the judges are, and how far they agree."""

from itertools import combinations
from statistics import fmean

from harness.present.tables import Table
from harness.scoring.groups import Group
from harness.scoring.scorer import Scorer


def judge_tables(scorer: Scorer, group: Group) -> list[Table]:
    if not group.references or not (metrics := group.references[0].task.judge_metrics):
        return []
    checks = {(each.task, each.series.judge): each for each in group.checks}
    checked = group.checks[0].task.check_metrics if checks else []
    quality = [
        [
            each.task.title,
            each.series.judge,
            *(str(scorer.average([each], name)) for name in metrics),
            f"{each.coverage:.0%}",
            *(str(scorer.average([check] if check else [], name)) for name in checked),
        ]
        for each in group.references
        for check in [checks.get((each.task, each.series.judge))]
    ]
    title = "Judges on the real utterances, against gold: the ceiling for the scores above"
    columns = ["task", "judge", *metrics, "coverage", *(f"{name} on plain replies" for name in checked)]
    tables = [Table(title, columns, quality, text_columns=2)]
    replies = {
        (each.task, each.series.judge, name, each.condition): each
        for name in group.models
        for each in group.entrants[name]
    }
    point, agreement = Scorer(scorer.registry, resamples=0), []
    for one, other in combinations(group.references, 2):
        if one.task is other.task:
            found = [
                point.agreement(each, replies[task, other.series.judge, model, condition], metrics[0]).value
                for (task, judge, model, condition), each in replies.items()
                if (task, judge) == (one.task, one.series.judge)
            ]
            values = [value for value in found if value is not None]
            scores = str(scorer.agreement(one, other, metrics[0])), f"{fmean(values):.3f}" if values else "-"
            agreement.append([one.task.title, one.series.judge, other.series.judge, *scores])
    if agreement:
        columns = ["task", "judge", "other judge", "on real utterances", "on replies (mean)"]
        tables.append(Table(f"Agreement between judges ({metrics[0]})", columns, agreement, text_columns=3))
    return tables
