"""Finds the stores under some folders, and keeps the latest word on each task, model and judge."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.base.errors import HarnessError
from harness.base.hashing import digest
from harness.store.database import FILE_NAME, Store
from harness.store.runs import NO_JUDGE, Series, TaskRun

_LONGEST_SHOWN = 24


class NothingStored(HarnessError):
    """The stores hold no results."""


def find_stores(folders: Iterable[str | Path]) -> list[Path]:
    paths = []
    for folder in map(Path, folders):
        found = [folder] if folder.is_file() else sorted(folder.rglob(FILE_NAME))
        if not found:
            raise HarnessError(f"{folder} holds no results (no {FILE_NAME}); give the --output_path of a run")
        paths += [path.resolve() for path in found]
    return paths


def latest(folders: Sequence[str | Path]) -> tuple[list[TaskRun], list[Series]]:
    tasks: dict[str, TaskRun] = {}
    copies: dict[tuple[str, str, str], dict[Path, list[Series]]] = defaultdict(lambda: defaultdict(list))
    done: dict[Series, float] = {}
    for path in dict.fromkeys(find_stores(folders)):
        with Store(path) as store, store.together():
            for name, body in store.documents("task"):
                if name not in tasks or body["provenance"].get("time", "") > tasks[name].provenance.get("time", ""):
                    tasks[name] = TaskRun.from_json(body)
            progress = store.progress()
            for each in store.series():
                done[each] = progress.get(each.number, 0)
                copies[each.task, each.model_id, each.judge_id][path].append(each)

    def standing(series: Sequence[Series]) -> tuple[float, str]:
        return sum(map(done.__getitem__, series)), series[0].provenance.get("time", "")

    series = [each for stores in copies.values() for each in max(stores.values(), key=standing)]
    # A model that never answered, such as one with a misspelt name, is not a result.
    answered = {(each.task, each.model_id) for each in series if done[each]}
    series = [each for each in series if (each.task, each.model_id) in answered]
    used = {each.task for each in series if each.role == "model"} - _superseded(tasks, series, done)
    if not used:
        raise NothingStored(f"no model has answered in {', '.join(map(str, folders))} yet")
    return [task for task in tasks.values() if task.id in used], [each for each in series if each.task in used]


def tell_apart(tasks: Sequence[TaskRun], series: Sequence[Series]) -> None:
    """Where one name stands for several things, such as a task at two temperatures, add what differs."""
    for shared in {task.name for task in tasks}:
        alike = [task for task in tasks if task.name == shared]
        facts = {
            task.id: task.protocol | {"samples": len(task.scored), "format": 2 if task.outputs else 1} for task in alike
        }
        for task in alike:
            task.variant = _differences(facts, task.id)
    for who in ("model", "judge"):
        meanings: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
        named = {each: (getattr(each, who), each.task * (who == "judge")) for each in series}
        for each, name in named.items():
            meanings[name][getattr(each, f"{who}_id")] = each.provenance.get(who, {})
        for each, name in named.items():
            if name[0] != NO_JUDGE and (differences := _differences(meanings[name], getattr(each, f"{who}_id"))):
                setattr(each, who, f"{name[0]} [{differences}]")


def _superseded(tasks: Mapping[str, TaskRun], series: Sequence[Series], done: Mapping[Series, float]) -> set[str]:
    """A run gives way to a larger one, or one read by a later version, once that has got as large a share done."""
    shares: dict[str, dict[tuple[Any, ...], float]] = defaultdict(dict)
    for each in series:
        if each.role == "model" and each.condition:
            share = done[each] / (len(tasks[each.task].scored) * each.repeats)
            shares[each.task][each.model_id, each.judge_id, each.condition] = share

    def extends(new: TaskRun, old: TaskRun) -> bool:
        same = all(new.protocol.get(key) == value for key, value in old.protocol.items())
        further = all(shares[new.id].get(who, -1) >= share for who, share in shares[old.id].items())
        return same and further and set(new.scored) >= set(old.scored)

    return {old.id for old in tasks.values() for new in tasks.values() if new is not old and extends(new, old)}


def _differences(facts: Mapping[str, Mapping[str, Any]], mine: str) -> str:
    """Its values where the others' are not the same, or else a piece of its id. Nothing if it is alone."""
    if len(facts) < 2:
        return ""
    flat = {name: dict(_flattened(each, ())) for name, each in facts.items()}
    paths = [path for path in flat[mine] if all(path in each for each in flat.values())]
    differing = [path for path in paths if any(each[path] != flat[mine][path] for each in flat.values())]
    if not differing:
        return mine[:6]
    shown: dict[str, set[str]] = defaultdict(set)
    for path in differing:
        shown[path[-1]].add(flat[mine][path])
    text = ", ".join(f"{key}={'/'.join(sorted(values))}" for key, values in list(shown.items())[:3])
    twins = sum(all(each[path] == flat[mine][path] for path in differing) for each in flat.values())
    return f"{text}, {mine[:6]}" if len(shown) > 3 or twins > 1 else text


def _flattened(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, Mapping):
        for key, each in value.items():
            yield from _flattened(each, (*path, key))
    else:
        text = str(list(value) if isinstance(value, tuple) else value)
        yield path, text if len(text) <= _LONGEST_SHOWN else text[:6] if text.isalnum() else digest(text)[:6]
