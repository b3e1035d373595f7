"""Chooses what `compare` answers: the comparison asked for, or else the hypotheses."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from harness.base.errors import HarnessError
from harness.present.comparisons import comparison_tables, original_tables, verdict_tables
from harness.present.published import contrast_table
from harness.present.tables import Table
from harness.scoring.comparison import compare
from harness.scoring.groups import comparable_groups, pick
from harness.scoring.originals import against_originals
from harness.scoring.scorer import Scorer
from harness.scoring.scores import Scores
from harness.scoring.verdicts import verdicts
from harness.scoring.votes import is_derived


def findings(
    scores: Scores,
    examples: int,
    models: Sequence[str],
    conditions: Sequence[str],
    metric: str | None,
    tasks: Sequence[str],
    judges: Sequence[str],
) -> tuple[list[dict[str, Any]], list[Table]]:
    """The same findings as rows and as tables."""
    groups = comparable_groups(scores.records, tasks, judges, conditions, metric)
    stored = list(dict.fromkeys(name for group in groups for name in group.models))
    asked = len(models) > 1 or len(conditions) > 1
    implied = not asked and not models and len(stored) == 2 and any(len(group.models) == 2 for group in groups)
    rows: list[dict[str, Any]] = []
    tables: list[Table] = []
    if asked or implied:
        comparisons = compare(scores.scorer, groups, stored if implied else models, conditions, metric)
        rows += [each.row() for each in comparisons]
        tables += comparison_tables(comparisons, examples)
    if not asked:
        wanted = [pick("model", name, stored) for name in models] or stored
        altered = against_originals(scores.scorer, scores.records, groups, metric, conditions)
        altered = [each for each in altered if each.scope in wanted]
        rows += [each.row() for each in altered]
        tables += original_tables(altered)
        found = [each for each in verdicts(scores.scorer, groups) if each.model in wanted]
        rows += map(asdict, found)
        tables += verdict_tables(found)
        if len(found) > len({each.hypothesis for each in found}):
            tables += _cell_by_cell(scores, [task.id for group in groups for task in group.tasks], wanted)
    if not rows:
        raise HarnessError("these tasks state no hypotheses; give --model twice, or --condition twice, to compare")
    return rows, tables


def _cell_by_cell(scores: Scores, task_ids: Sequence[str], models: Sequence[str]) -> list[Table]:
    """The paper's own summary: in how many cells of corpus, model and judge each condition wins."""
    tables = []
    tasks = [task for task in scores.table.tasks.values() if task.id in task_ids and task.hypotheses]
    point = Scorer(scores.table.registry, resamples=0)
    for kind in dict.fromkeys(str((task.conditions, task.hypotheses)) for task in tasks):
        alike = [task for task in tasks if str((task.conditions, task.hypotheses)) == kind]
        metrics = {each["metric"] for each in alike[0].hypotheses.values() if each["above"] != "chance"}
        rows = [
            {"task": each.task.id, "model": each.series.model, "judge": each.series.judge, "condition": each.condition}
            | {"metric": name, "value": point.average([each], name).value}
            for each in scores.records
            if any(each.task is task for task in alike) and each.series.model in models and not is_derived(each.series)
            for name in metrics
        ]
        tables.append(
            contrast_table(f"Cell by cell on {', '.join(task.title for task in alike)}, untested", alike[0], rows)
        )
    return tables
