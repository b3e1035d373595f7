"""Results of a run, or of everything stored under some folders, as tidy rows."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.console import say
from harness.errors import HarnessError
from harness.export import replacing
from harness.registry import Registry
from harness.scoring.scorer import Scorer
from harness.scoring.series import Series, task_series
from harness.sheets import NO_JUDGE, Sheet, TaskSheet
from harness.store import FILE_NAME, Store


class NothingStored(HarnessError):
    """The stores hold no results."""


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

    def score(self, metrics: Sequence[str] | None = None) -> list[dict[str, Any]]:
        """Rows for any metrics, from what is stored. A listed metric that fails or is missing spares the others."""
        rows: list[dict[str, Any]] = []
        for series in self.series:
            task = series.task
            listed = task.judge_metrics or task.metrics if series.sheet.role == "reference" else task.metrics
            for name in metrics or listed:
                try:
                    rows += self.scorer.rows(series, name)
                except HarnessError as error:
                    if metrics:
                        raise
                    if str(error) not in self.problems:
                        self.problems.append(str(error))
        return rows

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
        from harness.board.overview import overview
        from harness.tables import as_text

        return as_text(overview(self))


def load(*folders: str | Path, include_path: Iterable[str | Path] = (), resamples: int = 2000) -> Results:
    """Everything stored in or under the folders. Needs no model and no corpus."""
    tasks: dict[str, TaskSheet] = {}
    sheets: dict[str, Sheet] = {}
    stores: dict[str, Path] = {}
    for path in find_stores(folders):
        with closing(Store(path)) as store:
            tasks |= {name: TaskSheet.from_json(body) for name, body in store.documents("task")}
            for name, body in store.documents("sheet"):
                sheet = Sheet.from_json(body)
                if name not in sheets or sheet.progress > sheets[name].progress:
                    sheets[name], stores[name] = sheet, path
    if not sheets:
        raise NothingStored(f"no run has ended in {', '.join(map(str, folders))} yet; run it again to its end")
    # A model that never answered, such as one with a misspelt name, is not a result.
    answered = {(sheet.task, sheet.model_id) for sheet in sheets.values() if sheet.progress or sheet.tally.calls}
    kept = [sheet for sheet in sheets.values() if (sheet.task, sheet.model_id) in answered]
    current = _without_superseded(list(tasks.values()), kept)
    _tell_apart(current)
    registry = Registry([include_path] if isinstance(include_path, str | Path) else include_path)
    for problem in registry.problems:
        say(f"Warning: {problem}")
    used = {sheet.task for sheet in current}
    return Results(registry, [task for task in tasks.values() if task.id in used], current, stores, resamples)


def find_stores(folders: Iterable[str | Path]) -> list[Path]:
    paths = []
    for folder in map(Path, folders):
        found = [folder] if folder.is_file() else sorted(folder.rglob(FILE_NAME))
        if not found:
            raise HarnessError(f"{folder} holds no results (no {FILE_NAME}); give the --output_path of a run")
        paths += found
    return paths


def _without_superseded(tasks: Sequence[TaskSheet], sheets: Sequence[Sheet]) -> list[Sheet]:
    """Leave out a run with a smaller limit once each of its models and judges has got as far with a larger one."""
    progress: dict[str, dict[tuple[str, str], int]] = defaultdict(dict)
    for sheet in sheets:
        progress[sheet.task][sheet.model_id, sheet.judge_id] = sheet.progress
    superseded = {
        small.id
        for small in tasks
        for large in tasks
        if small.protocol == large.protocol
        and len(small.scored) < len(large.scored)
        and all(progress[large.id].get(who, -1) >= done for who, done in progress[small.id].items())
    }
    return [sheet for sheet in sheets if sheet.task not in superseded]


def _tell_apart(sheets: Sequence[Sheet]) -> None:
    """Where one name stands for two things, such as two revisions of a model, add a short hash to each."""
    models, judges = defaultdict(set), defaultdict(set)
    for sheet in sheets:
        models[sheet.model].add(sheet.model_id)
        judges[sheet.task, sheet.judge].add(sheet.judge_id)
    for sheet in sheets:
        if len(models[sheet.model]) > 1:
            sheet.model += f"@{sheet.model_id[:6]}"
        if sheet.judge != NO_JUDGE and len(judges[sheet.task, sheet.judge]) > 1:
            sheet.judge += f"@{sheet.judge_id[:6]}"
