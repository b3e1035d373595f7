"""Adds a shared file's answers to a table, beside gold from the reader's own copy of the corpus."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.base.errors import HarnessError, listed
from harness.base.hashing import digest
from harness.base.options import Options, check
from harness.data.files import Files
from harness.output import Answer
from harness.run.plan import Plan
from harness.run.provenance import describe_task
from harness.scoring.table import AnswerTable, Rows
from harness.sharing.format import HASHED, SharedSeries, SharedTask, read_shared, samples_hash
from harness.store.runs import Series, TaskRun
from harness.store.tally import Tally
from harness.tasks.catalog import Catalog
from harness.tasks.dataset import Dataset
from harness.tasks.task import Task


class _Counted(Options):
    rows: dict[tuple[str, int], dict[str, list[float]]]


def add_reference(table: AnswerTable, catalog: Catalog, data_dir: str | Path | None) -> None:
    """The installed runs of the tasks that the table has, or all if it is empty."""
    paths = [path for folder in table.registry.reference_folders for path in sorted(folder.glob("*.json.gz"))]
    files, own = {path: read_shared(path).tasks for path in paths}, {task.name for task in table.tasks.values()}
    names = {task.name for tasks in files.values() for task in tasks}
    if not names & (own or names):
        groups = [name for name in catalog.groups if names.issuperset(catalog.groups.tasks(name) or [""])]
        raise HarnessError(
            f"no reference run is of {listed(sorted(own))}. There are some of: {listed(groups or names)}"
        )
    for path, tasks in files.items():
        _add(table, [task for task in tasks if task.name in (own or names)], path, catalog, data_dir)


def add_shared(table: AnswerTable, path: Path, catalog: Catalog, data_dir: str | Path | None) -> None:
    _add(table, read_shared(path).tasks, path, catalog, data_dir)


def _add(
    table: AnswerTable, tasks: Sequence[SharedTask], path: Path, catalog: Catalog, data_dir: str | Path | None
) -> None:
    """Where the table has the same model on the same task already, the one with more answers stays."""
    for shared in tasks:
        if shared.id not in table.tasks:
            _add_task(table, shared, _dataset(table, shared, path, catalog, Files(data_dir)), path)
        task = table.tasks[shared.id]
        task.caution = max(task.caution, shared.caution)
        words = {HASHED + digest(text): text for name in task.scored for text in _texts(task.samples[name].gold)}
        for given in shared.series:
            series, rows = _series(given, shared, task, words, path)
            rivals = [each for each in table.series if each.id == series.id]
            if all(_answered(table.rows(each)) < _answered(rows) for each in rivals):
                table.series = [each for each in table.series if each not in rivals]
                tallies = {party: Tally(**each.model_dump()) for party, each in given.tallies.items()}
                if (
                    not series.condition and series.role == "model"
                ):  # in the place of its texts stands what metrics counted in them
                    counted = {name: each.value for name, each in rows.items() if each.value}
                    table.counted[series] = check(_Counted, {"rows": counted}, f"{path} is damaged").rows
                    rows = {name: Answer(each.status) for name, each in rows.items()} if counted else rows
                table.add(series, rows, tallies)


def _dataset(table: AnswerTable, shared: SharedTask, path: Path, catalog: Catalog, files: Files) -> Dataset:
    # The name only picks one of the reader's own tasks. Nothing in the file says what to load or run.
    if shared.name not in catalog.tasks:
        raise HarnessError(f"{path}: {table.registry.unknown('task', shared.name, catalog.tasks)}")
    task, seed = Task(catalog.tasks[shared.name], table.registry), shared.protocol.get("seed")
    if not isinstance(seed, int):
        raise HarnessError(f"{path} is damaged: {shared.name} has no seed")
    dataset = Dataset(task, task.load_corpus(files), None, seed)
    known = {each.id: each for each in dataset.all_samples}
    dataset.samples = [known[name] for name in dict.fromkeys(shared.scored) if name in known]
    if samples_hash(dataset.samples) != shared.samples_hash or len(dataset.samples) != len(shared.scored):
        raise HarnessError(
            f"{path}: its run of {shared.name} had other samples or other gold than your {task.config.corpus} gives. "
            "Use the same copy of the corpus (--data_dir), and the same task file"
        )
    return dataset


def _add_task(table: AnswerTable, shared: SharedTask, dataset: Dataset, path: Path) -> None:
    own = describe_task(dataset, {}, 1, {"settings": shared.settings, "time": shared.time})
    limit = f" -L {len(own.scored)}" * (len(own.scored) < own.available)
    note = (
        f"From {path.name}. A run joins this board with -t {own.name}{limit} --seed {dataset.seed}, and its settings."
    )
    conditions: Any = {
        name: dict.fromkeys(("hindsight", "control", "judged"), False) | marks
        for name, marks in shared.conditions.items()
    }
    protocol = shared.protocol | {"corpus": str(shared.protocol.get("corpus"))}
    table.tasks[shared.id] = replace(
        own, id=shared.id, protocol=protocol, conditions=conditions, notes=[*own.notes, note]
    )
    baselines: dict[Series, dict[tuple[str, int], Answer]] = {}
    for cell in Plan(shared.id, dataset, [], [], {}, 1).cells:
        if cell.series and cell.answer:
            baselines.setdefault(cell.series, {})[cell.sample.id, cell.repeat] = cell.answer
    for series, rows in baselines.items():
        table.add(series, rows)


def _series(
    given: SharedSeries, shared: SharedTask, task: TaskRun, words: Mapping[str, str], path: Path
) -> tuple[Series, Rows]:
    names = shared.checked if given.role == "check" else shared.scored
    is_whole = len(given.rows) == len(names) * given.repeats and all(
        0 <= (at or 0) < max(len(given.answers), 1) for at in given.rows
    )
    fits = all(not ratings or len(ratings) == len(task.dimensions) for *_, ratings, _ in given.answers)
    if not is_whole or not fits or (not given.answers and 0 in given.rows):
        raise HarnessError(f"{path} is damaged: the answers of {given.model} do not fit the samples of {shared.name}")
    answers = [
        Answer(status, _restored(value, words), _restored(label, words), ratings, scores)
        for status, value, label, ratings, scores in given.answers
    ]
    rows = {
        (names[at // given.repeats], at % given.repeats): answers[index]
        for at, index in enumerate(given.rows)
        if index is not None
    }
    return Series(shared.id, **given.model_dump(exclude={"tallies", "answers", "rows"})), rows


def _answered(rows: Rows) -> int:
    return sum(each.status != "error" for each in rows.values())


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list):
        for each in [*value, *value.values()] if isinstance(value, Mapping) else value:
            yield from _texts(each)
    else:
        yield from (str(value), str(value).strip())


def _restored(value: Any, words: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {words.get(key, key): _restored(each, words) for key, each in value.items()}
    if isinstance(value, list):
        return [_restored(each, words) for each in value]
    return words.get(value, value) if isinstance(value, str) else value
