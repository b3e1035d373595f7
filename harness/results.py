"""Results of a run, or of everything stored under some folders, as tidy rows."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.base.errors import HarnessError
from harness.base.export import replacing
from harness.base.spec import split_names
from harness.present.audits import audit_tables
from harness.present.boards import board_rows, board_tables
from harness.present.calls import call_rows
from harness.present.findings import findings
from harness.present.notebook import Rows, notebook_html
from harness.present.overview import overview
from harness.present.spending import estimate_table, usage_table
from harness.present.summary import summary_table
from harness.present.tables import Table, as_text
from harness.procedure import JUDGE
from harness.scoring.audits import JudgedReply, judged_replies
from harness.scoring.groups import comparable_groups
from harness.scoring.records import Records
from harness.scoring.scores import Scores
from harness.scoring.table import AnswerTable
from harness.store.runs import NO_JUDGE, TaskRun

Names = str | Sequence[str]


@dataclass(repr=False)
class Results:
    """Iterating gives `rows`, so `pandas.DataFrame(results)` works."""

    table: AnswerTable
    resamples: int = 2000
    estimate: list[dict[str, Any]] = field(default_factory=list)
    """After a dry run: the calls, tokens and cost still to come, per model."""

    @property
    def tasks(self) -> list[TaskRun]:
        return list(self.table.tasks.values())

    @property
    def problems(self) -> list[str]:
        """Why the run stopped short, or why something could not be read or scored."""
        return self.table.problems

    @cached_property
    def scores(self) -> Scores:
        return Scores(self.table, self.resamples)

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """One per task, model, judge, condition, metric and pairing, for the metrics that each task lists."""
        return self.score()

    def score(self, metrics: Names | None = None) -> list[dict[str, Any]]:
        """Rows for any metrics, from what is stored. A listed metric that fails or is missing spares the others."""
        return self.scores.rows(split_names(metrics or ()))

    def leaderboard(
        self, *, metric: str | None = None, condition: Names = (), tasks: Names = (), judge: Names = ()
    ) -> list[dict[str, Any]]:
        """The rows of `affect-eval leaderboard --json`."""
        boards = self.scores.boards(metric, **_choice(condition, tasks, judge))
        rows = (row for board in boards for row in board_rows(self.table, board))
        return Rows(rows, lambda: [board_tables(self.scores, board)[0] for board in boards])

    def compare(
        self, *models: str, metric: str | None = None, condition: Names = (), tasks: Names = (), judge: Names = ()
    ) -> list[dict[str, Any]]:
        """The rows of `affect-eval compare --json`."""
        rows, tables = findings(self.scores, 0, models, metric=metric, **_choice(condition, tasks, judge))
        return Rows(rows, lambda: tables)

    def samples(self) -> Iterator[dict[str, Any]]:
        """One row per call."""
        return call_rows(self.table)

    def judged_replies(self) -> list[tuple[Records, list[JudgedReply]]]:
        """What raters can label, by task, model and condition."""
        return list(judged_replies(self.scores.records))

    def audit(self) -> Rows:
        """The rows of `affect-eval audit import --json`: the corrected scores, and the agreement with the raters."""
        scores, rows = self.scores, self.scores.audit_rows()
        groups = comparable_groups(scores.records)
        return Rows(rows, lambda: [table for each in groups for table in audit_tables(scores, each, each.metric)])

    def save(self, folder: Path) -> Path:
        """Write the rows, with all that produced them, to a new JSON file."""
        path = folder / f"results-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{os.getpid()}.json"
        parties = defaultdict(list)
        for each in self.table.series:
            if each.store:
                parties[self.table.tasks[each.task].title, each.model, each.judge].append(each)
        runs = [
            {"task": task, "model": model, "judge": judge, **vars(tally), "provenance": series[0].provenance}
            for (task, model, judge), series in parties.items()
            if (tally := self.table.tally(series)["" if judge == NO_JUDGE else JUDGE]).calls
        ]
        tasks = [
            {"samples": len(task.scored), "notes": task.notes, **task.protocol, **task.provenance}
            for task in self.tasks
        ]
        body = {"format": 1, "rows": self.rows, "problems": self.problems, "tasks": tasks, "runs": runs}
        with replacing(path) as draft:
            draft.write_text(json.dumps(body, default=str), encoding="utf-8")
        return path

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return as_text(self._tables())

    def _repr_html_(self) -> str:
        return notebook_html(self._tables())

    def _tables(self) -> list[Table]:
        if self.estimate:
            return [estimate_table(self.estimate)]
        scores, boards, summaries, audits = self.scores, [], [], []
        with suppress(HarnessError):  # a metric that fails leaves no board, and `problems` says why
            boards = scores.boards()
            summaries = [summary_table(scores.scorer, each) for each in boards]
            audits = [table for each in boards for table in audit_tables(scores, each.group, each.metric)]
        if boards and any(task.caution > 1 for task in self.tasks):  # the boards are what it was run for
            return [*(board_tables(scores, each)[0] for each in boards), usage_table(self.table), *summaries]
        return [*overview(scores), *audits, *summaries]


def _choice(condition: Names, tasks: Names, judge: Names) -> dict[str, Sequence[str]]:
    judges = [judge] if isinstance(judge, str) else judge  # a SPEC has commas of its own
    return {"conditions": split_names(condition), "tasks": split_names(tasks), "judges": judges}
