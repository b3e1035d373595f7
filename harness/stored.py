"""`load`: finds the stores under some folders, and keeps the latest word on each model and task."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from harness.base.collector import rare_collections
from harness.base.errors import HarnessError
from harness.plugin.registry import Registry
from harness.results import Results
from harness.store.database import FILE_NAME, Store
from harness.store.sheets import NO_JUDGE, Sheet, TaskSheet


class NothingStored(HarnessError):
    """The stores hold no results."""


@rare_collections()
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
                    sheets[name], stores[name] = sheet, path.resolve()
    if not sheets:
        raise NothingStored(f"no run has ended in {', '.join(map(str, folders))} yet; run it again to its end")
    # A model that never answered, such as one with a misspelt name, is not a result.
    answered = {(sheet.task, sheet.model_id) for sheet in sheets.values() if sheet.progress or sheet.tally.calls}
    kept = [sheet for sheet in sheets.values() if (sheet.task, sheet.model_id) in answered]
    current = _without_superseded(list(tasks.values()), kept)
    _tell_apart(current)
    registry = Registry([include_path] if isinstance(include_path, str | Path) else include_path).warn()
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
