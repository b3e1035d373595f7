"""The way from an answer table to its score rows and boards, which every command takes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from harness.base.collector import rare_collections
from harness.base.errors import HarnessError
from harness.scoring.columns import task_records
from harness.scoring.groups import comparable_groups
from harness.scoring.ranking import Board, board
from harness.scoring.records import Records
from harness.scoring.scorer import Scorer
from harness.scoring.table import AnswerTable
from harness.scoring.votes import add_votes


class Scores:
    def __init__(self, table: AnswerTable, resamples: int) -> None:
        self.table, self.scorer = table, Scorer(table.registry, resamples)

    @cached_property
    def records(self) -> list[Records]:
        with rare_collections():
            for task in self.table.tasks.values():
                add_votes(self.table, task)
            return [each for task in self.table.tasks.values() for each in task_records(self.table, task)]

    @rare_collections()
    def rows(self, metrics: Sequence[str] = ()) -> list[dict[str, Any]]:
        """Without `metrics`, those that each task lists, of which one that fails spares the others."""
        rows: list[dict[str, Any]] = []
        for records in self.records:
            task = records.task
            listed = {"reference": task.judge_metrics or task.metrics, "check": task.check_metrics}
            for name in metrics or listed.get(records.series.role, task.metrics):
                try:
                    rows += self.scorer.rows(records, name)
                except HarnessError as error:
                    if metrics:
                        raise
                    self.table.problems += [str(error)] * (str(error) not in self.table.problems)
        return rows

    def boards(
        self,
        metric: str | None = None,
        conditions: Sequence[str] = (),
        tasks: Sequence[str] = (),
        judges: Sequence[str] = (),
    ) -> list[Board]:
        """One per group of comparable runs."""
        groups = comparable_groups(self.records, tasks, judges, conditions)
        return [board(self.table, self.scorer, group, metric, conditions) for group in groups]
