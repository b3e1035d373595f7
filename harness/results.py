"""Results of a run, or of everything stored under some folders, as tidy rows."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.base.collector import rare_collections
from harness.base.errors import HarnessError
from harness.base.export import replacing
from harness.base.spec import split_names
from harness.plugin.registry import Registry
from harness.scoring.scorer import Scorer
from harness.scoring.series import Series, task_series
from harness.store.sheets import Sheet, TaskSheet

Names = str | Sequence[str]


@dataclass(repr=False)
class Results:
    """Iterating gives `rows`, so `pandas.DataFrame(results)` works."""

    registry: Registry
    tasks: list[TaskSheet]
    sheets: list[Sheet]
    stores: Mapping[str, Path] = field(default_factory=dict)
    """The store that holds each sheet's calls."""
    resamples: int = 2000
    problems: list[str] = field(default_factory=list)
    """Why the run stopped short, if it did."""
    estimate: list[dict[str, Any]] = field(default_factory=list)
    """After a dry run: the calls, tokens and cost still to come, per model."""

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.registry, self.resamples)

    @cached_property
    def series(self) -> list[Series]:
        return [each for task in self.tasks for each in task_series(task, self.sheets_of(task))]

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """One per task, model, judge, condition, metric and pairing, for the metrics that each task lists."""
        return self.score()

    @rare_collections()
    def score(self, metrics: Names | None = None) -> list[dict[str, Any]]:
        """Rows for any metrics, from what is stored. A listed metric that fails or is missing spares the others."""
        rows: list[dict[str, Any]] = []
        asked = split_names(metrics or ())
        for series in self.series:
            task = series.task
            listed = task.judge_metrics or task.metrics if series.sheet.role == "reference" else task.metrics
            for name in asked if metrics else listed:
                try:
                    rows += self.scorer.rows(series, name)
                except HarnessError as error:
                    if metrics:
                        raise
                    if str(error) not in self.problems:
                        self.problems.append(str(error))
        return rows

    def leaderboard(
        self, *, metric: str | None = None, condition: Names = (), tasks: Names = (), judge: Names = ()
    ) -> list[dict[str, Any]]:
        """The rows of `affect-eval leaderboard --json`."""
        from harness.scoring.ranking import leaderboard

        boards = leaderboard(self, metric, **_choice(condition, tasks, judge))
        return [row for board in boards for row in board.rows()]

    def compare(
        self, *models: str, metric: str | None = None, condition: Names = (), tasks: Names = (), judge: Names = ()
    ) -> list[dict[str, Any]]:
        """The rows of `affect-eval compare --json`."""
        from harness.present.findings import findings

        return findings(self, 0, models, metric=metric, **_choice(condition, tasks, judge))[0]

    def sheets_of(self, task: TaskSheet) -> list[Sheet]:
        return [sheet for sheet in self.sheets if sheet.task == task.id]

    def samples(self) -> Iterator[dict[str, Any]]:
        """One row per call."""
        from harness.calls import call_rows

        return call_rows(self)

    def save(self, folder: Path) -> Path:
        """Write the rows, with all that produced them, to a new JSON file."""
        path = folder / f"results-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{os.getpid()}.json"
        names = {task.id: task.name for task in self.tasks}
        runs = [
            {
                "task": names[sheet.task],
                "model": sheet.model,
                "judge": sheet.judge,
                **vars(sheet.tally),
                "provenance": sheet.provenance,
            }
            for sheet in self.sheets
            if sheet.tally.calls
        ]
        tasks = [{"samples": len(task.scored), "notes": task.notes, **task.provenance} for task in self.tasks]
        body = {"format": 1, "rows": self.rows, "problems": self.problems, "tasks": tasks, "runs": runs}
        with replacing(path) as draft:
            draft.write_text(json.dumps(body, default=str), encoding="utf-8")
        return path

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        from harness.present.overview import overview
        from harness.present.tables import as_text

        return as_text(overview(self))


def _choice(condition: Names, tasks: Names, judge: Names) -> dict[str, Sequence[str]]:
    judges = [judge] if isinstance(judge, str) else judge  # a SPEC has commas of its own
    return {"conditions": split_names(condition), "tasks": split_names(tasks), "judges": judges}
