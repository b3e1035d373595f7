"""The way from an answer table to its score rows and boards, which every command takes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from statistics import fmean
from typing import Any

from harness.base.collector import rare_collections
from harness.base.errors import HarnessError
from harness.scoring.audits import Audit
from harness.scoring.columns import task_records
from harness.scoring.groups import PROFILE, comparable_groups
from harness.scoring.ranking import Board, board
from harness.scoring.records import Records
from harness.scoring.scorer import Scorer, score_row
from harness.scoring.table import AnswerTable
from harness.scoring.votes import add_votes
from harness.store.audits import stored_raters
from harness.store.runs import NO_JUDGE


class Scores:
    def __init__(self, table: AnswerTable, resamples: int) -> None:
        self.table, self.scorer = table, Scorer(table.registry, resamples)

    @cached_property
    def records(self) -> list[Records]:
        return [*self._judged, *self.corrected]

    @cached_property
    def corrected(self) -> list[Records]:
        """Those that raters' labels correct."""
        return [each for audit in self._audits for each in audit.corrected()]

    @cached_property
    def agreements(self) -> list[Records]:
        """Of judges with raters, and among raters."""
        return [each for audit in self._audits for each in audit.agreements()]

    @cached_property
    def _audits(self) -> list[Audit]:
        raters = stored_raters(sorted({each.store for each in self.table.series if each.store}))
        tasks = self.table.tasks.values() if raters else ()
        return [Audit([each for each in self._judged if each.task is task], raters) for task in tasks]

    @cached_property
    def _judged(self) -> list[Records]:
        with rare_collections():
            for task in self.table.tasks.values():
                add_votes(self.table, task)
            return [each for task in self.table.tasks.values() for each in task_records(self.table, task)]

    @rare_collections()
    def rows(self, metrics: Sequence[str] = ()) -> list[dict[str, Any]]:
        """Without `metrics`, those that each task lists, of which one that fails spares the others."""
        rows = self._rows(self.records, metrics)
        return rows if metrics else [*rows, *self._agreement_rows(), *self._profile_rows()]

    def audit_rows(self) -> list[dict[str, Any]]:
        return [*self._rows(self.corrected), *self._agreement_rows()]

    def _rows(self, among: Sequence[Records], metrics: Sequence[str] = ()) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        for records in among:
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

    def _agreement_rows(self) -> Iterator[dict[str, Any]]:
        for records in self.agreements:
            for name in records.task.judge_metrics:
                yield from self.scorer.rows(records, name)

    @cached_property
    def profiles(self) -> list[Board]:
        """The boards of the profiles whose tasks are all here."""
        names = {task.name for task in self.table.tasks.values()}
        groups = [group for task in self.table.tasks.values() for group in task.groups.values()]
        if any(group.get(PROFILE) and names.issuperset(group["tasks"]) for group in groups):
            with suppress(HarnessError):  # the tasks' own scores are then shown, and say what is wrong
                return self.boards(PROFILE)
        return []

    def _profile_rows(self) -> Iterator[dict[str, Any]]:
        for found in self.profiles:
            for each in found.standings:
                used = found.group.deciding(each.model)
                for ability, score in {"": each.score, **each.by_ability}.items():
                    tasks = {task for entry in found.group.profile.get(ability, ()) for task in entry}
                    own = [records for records in used if records.task.name in tasks or not ability]
                    yield score_row(own[0], f"{PROFILE}/{ability}".rstrip("/"), None, score, sum(map(len, own))) | {
                        "task": found.group.name,
                        "judge": ", ".join(found.group.judges) or NO_JUDGE,
                        "condition": PROFILE,
                        "coverage": fmean(records.coverage for records in own),
                        "failure_rate": fmean(records.failure_rate for records in own),
                        "choice_probability": None,
                    }

    def boards(
        self,
        metric: str | None = None,
        conditions: Sequence[str] = (),
        tasks: Sequence[str] = (),
        judges: Sequence[str] = (),
    ) -> list[Board]:
        """One per group of comparable runs."""
        groups = comparable_groups(self.records, tasks, judges, conditions, metric)
        return [board(self.table, self.scorer, group, metric, conditions) for group in groups]
