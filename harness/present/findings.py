"""Chooses what `compare` answers: the comparison asked for, or else the hypotheses."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from harness.base.errors import HarnessError
from harness.present.published import contrast_table
from harness.present.tables import Table
from harness.results import Results
from harness.scoring.comparison import compare, comparison_tables
from harness.scoring.groups import comparable_groups, pick
from harness.scoring.scorer import Scorer
from harness.scoring.verdicts import verdict_tables, verdicts


def findings(
    results: Results,
    examples: int,
    models: Sequence[str],
    conditions: Sequence[str],
    metric: str | None,
    tasks: Sequence[str],
    judges: Sequence[str],
) -> tuple[list[dict[str, Any]], list[Table]]:
    """The same findings as rows and as tables."""
    groups = comparable_groups(results.series, tasks, judges)
    stored = list(dict.fromkeys(name for group in groups for name in group.models))
    asked = len(models) > 1 or len(conditions) > 1
    implied = not asked and not models and len(stored) == 2 and any(len(group.models) == 2 for group in groups)
    rows: list[dict[str, Any]] = []
    tables: list[Table] = []
    if asked or implied:
        comparisons = compare(results, stored if implied else models, conditions, metric, tasks, judges)
        rows += [each.row() for each in comparisons]
        tables += comparison_tables(results.scorer, comparisons, examples)
    if not asked:
        wanted = [pick("model", name, stored) for name in models] or stored
        found = [each for each in verdicts(results.scorer, groups) if each.model in wanted]
        rows += map(asdict, found)
        tables += verdict_tables(found)
        if len(found) > len({each.hypothesis for each in found}):
            tables += _cell_by_cell(results, [task.id for group in groups for task in group.tasks], wanted)
    if not rows:
        raise HarnessError("these tasks state no hypotheses; give --model twice, or --condition twice, to compare")
    return rows, tables


def _cell_by_cell(results: Results, task_ids: Sequence[str], models: Sequence[str]) -> list[Table]:
    """The paper's own summary: in how many cells of corpus, model and judge each condition wins."""
    tables = []
    tasks = [task for task in results.tasks if task.id in task_ids and task.hypotheses]
    point = Scorer(results.registry, resamples=0)
    for kind in dict.fromkeys(str((task.conditions, task.hypotheses)) for task in tasks):
        alike = [task for task in tasks if str((task.conditions, task.hypotheses)) == kind]
        metrics = {each["metric"] for each in alike[0].hypotheses.values() if each["above"] != "chance"}
        rows = [
            {"task": each.task.id, "model": each.sheet.model, "judge": each.sheet.judge, "condition": each.condition}
            | {"metric": name, "value": point.average([each], name).value}
            for each in results.series
            if any(each.task is task for task in alike) and each.sheet.model in models and each.sheet.tally.calls
            for name in metrics
        ]
        tables.append(
            contrast_table(f"Cell by cell on {', '.join(task.name for task in alike)}, untested", alike[0], rows)
        )
    return tables
