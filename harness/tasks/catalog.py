"""Finds task files and resolves their includes, variants, groups and tags. Imports nothing heavy, for `ls`."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from harness.base.errors import HarnessError, unknown
from harness.base.yamlfile import Document, read_yaml
from harness.plugin.registry import Registry
from harness.tasks.groups import Groups

_DEFAULTS = "_defaults.yaml"
_MERGED = {"stages", "generation_kwargs", "vars", "valence", "variants", "hypotheses", "metadata"}
_NOT_INHERITED = {"task", "description", "include", "replace", "original"}
_ENDINGS = (".yaml", ".yml")


class Catalog:
    def __init__(self, registry: Registry) -> None:
        self.tasks: dict[str, Document] = {}
        self.groups = Groups(self._expand)
        self.subsets: set[str] = set()
        """The tasks that groups have made of parts of others."""
        self.broken: dict[Path, str] = {}
        self._registry = registry
        self._resolved: dict[Path, Document] = {}
        installed = [path for folder in registry.task_folders for path in _yaml_files(folder, "**/*")]
        own = [
            path
            for folder in registry.include_paths
            for glob in ("*", "tasks/**/*")
            for path in _yaml_files(folder, glob)
        ]
        self._files = [*own, *installed]
        self._defaults = [path for path in installed if path.name == _DEFAULTS]
        for path in (*installed, *own):
            try:
                self._add(path)
            except HarnessError as error:
                self.broken[path] = str(error)
        for name in self.groups:
            self._add_subsets(name)

    def tags(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, document in self.tasks.items():
            for tag in _as_list(document.values.get("tag")):
                found.setdefault(tag, []).append(name)
        return found

    def add(self, values: Mapping[str, Any]) -> None:
        """A task that is given from Python."""
        path = Path("task").resolve()
        self._resolved[path] = self._included(Document(path, dict(values)), ())
        self._add(path)

    def select(self, names: Iterable[str]) -> dict[str, bool]:
        """The tasks that the names, groups, tags and paths stand for, and whether each was named outright."""
        chosen: dict[str, bool] = {}
        for name in names:
            if name.lower().endswith(_ENDINGS):
                name = self._add_by_path(Path(name).expanduser().resolve())
            for task in self._expand(name, ()):
                chosen[task] = chosen.get(task, False) or task == name
        return chosen

    def _expand(self, name: str, within: tuple[str, ...]) -> list[str]:
        # A broken file of the user's must not let a built-in task of the same name run in its place.
        declares = re.compile(
            rf"^\W*(task|group)\s*:\W*{re.escape(name)}(?![\w.-])".encode(), re.MULTILINE | re.IGNORECASE
        )
        for path, problem in self.broken.items():
            if declares.search(path.read_bytes()):
                raise HarnessError(problem)
        if name in self.tasks:
            return [name]
        if name in self.groups and name not in within:
            return self.groups.members(name, within)
        if tagged := self.tags().get(name):
            return tagged
        problem = self._registry.unknown("task", name, [*self.tasks, *self.groups, *self.tags()])
        if within:
            problem = f"the group '{name}' contains itself" if name in within else problem
            raise self.groups[within[-1]].error(("task",), problem)
        raise HarnessError("\n".join([problem, *(f"Not loaded: {each}" for each in self.broken.values())]))

    def _add_by_path(self, path: Path) -> str:
        if path in self.broken:
            raise HarnessError(self.broken[path])
        values = self._resolve(path, ()).values
        name = values.get("group", values.get("task"))
        if name is None:
            raise HarnessError(f"{path}:1: 'task' is required")
        if path not in self._files:
            self._files.append(path)
            self._add(path)
            if "group" in values:
                self._add_subsets(str(name))
        return str(name)

    def _add_subsets(self, group: str) -> None:
        document = self.groups[group]
        for task, changes in self.groups.subsets(group):
            if task in self.tasks:
                places = {keys[2:]: at for keys, at in document.places.items() if keys[:2] == ("subsets", task)}
                part = _merge(self.tasks[task], Document(self.tasks[task].path, changes, places))
                if self.tasks.setdefault(name := changes["task"], part).values != part.values:
                    problem = f"the name '{name}' is already taken; choose another size"
                    self.broken[document.path] = str(document.error(("subsets", task), problem))
                self.subsets.add(name)

    def _add(self, path: Path) -> None:
        document = self._resolve(path, ())
        values = document.values
        if "group" in values:
            self._claim(self.groups, str(values["group"]), document)
        elif "task" in values:
            base = Document(path)
            for defaults in self._defaults:
                base = _merge(base, self._resolve(defaults, ()))
            # A default that does not suit a task is mended in the task's file, so that is the place to name.
            base.places = {keys: at for keys, at in base.places.items() if not {"samples", "metric_list"} & {*keys[:1]}}
            if "doc_to_text" in values:
                base.values["samples"] = "rows"
            task = _merge(base, document)
            self._claim(self.tasks, str(values["task"]), task)
            variants = values.get("variants")
            for suffix, changes in variants.items() if isinstance(variants, dict) else ():
                if not isinstance(changes, dict):
                    raise document.error(("variants", suffix), "a variant is a mapping of the keys that it changes")
                name, prefix = f"{values['task']}_{suffix}", ("variants", suffix)
                places = {keys[2:]: place for keys, place in document.places.items() if keys[:2] == prefix}
                own = {"task": name, "variants": None}
                if isinstance(original := changes.get("original"), str):
                    own["original"] = original.replace("TASK", str(values["task"]))
                variant = _merge(task, Document(path, changes | own, places))
                self.tasks.setdefault(name, variant)
        elif {"corpus", "stages", "doc_to_text"} & values.keys() and not path.name.startswith("_"):
            raise document.error((), "'task' is required (or start the file's name with _ if it is only included)")

    def _claim(self, names: dict[str, Document], name: str, document: Document) -> None:
        if taken := self.tasks.get(name) or self.groups.get(name):
            raise document.error(("task",), f"the name '{name}' is already taken by {taken.path}; choose another")
        names[name] = document

    def _resolve(self, path: Path, chain: tuple[Path, ...]) -> Document:
        if path not in self._resolved:
            self._resolved[path] = self._included(read_yaml(path), chain)
        return self._resolved[path]

    def _included(self, document: Document, chain: tuple[Path, ...]) -> Document:
        base, chain = Document(document.path), (*chain, document.path)
        for name in _as_list(document.values.get("include")):
            if (found := self._find(name, document)) in chain:
                raise document.error(("include",), f"including {name} leads back to this file")
            base = _merge(base, self._resolve(found, chain))
        return _merge(base, document) if "include" in document.values else document

    def _find(self, name: str, document: Document) -> Path:
        """Beside the including file, or else any known task file of that name."""
        candidates = [(document.path.parent / name).resolve(), *(path for path in self._files if path.name == name)]
        found = [path for path in candidates if path.is_file()]
        if not found:
            raise document.error(("include",), unknown("file to include", name, {path.name for path in self._files}))
        return next((path for path in found if path != document.path), found[0])


def _yaml_files(folder: Path, glob: str) -> list[Path]:
    return sorted(
        path for path in folder.glob(glob) if path.suffix.lower() in _ENDINGS and not path.name.startswith(".")
    )


def _as_list(value: Any) -> list[str]:
    return [str(each) for each in value] if isinstance(value, list) else [] if value is None else [str(value)]


def _merge(base: Document, over: Document) -> Document:
    replaced = _as_list(over.values.get("replace"))
    values = {key: value for key, value in base.values.items() if key not in _NOT_INHERITED}
    for key, value in over.values.items():
        merges = key in _MERGED and key not in replaced
        values[key] = _merge_values(values.get(key), value, nulls_remove=key != "variants") if merges else value
    return Document(
        over.path, {key: value for key, value in values.items() if value is not None}, base.places | over.places
    )


def _merge_values(base: Any, over: Any, nulls_remove: bool, top: bool = True) -> Any:
    """Within a variant, a null is kept: it removes its key only when the variant is applied."""
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    if "temperature" in over:  # or an inherited `do_sample: false` would cancel it
        base = {key: value for key, value in base.items() if key != "do_sample"}
    merged = base | {key: _merge_values(base.get(key), value, nulls_remove, top=False) for key, value in over.items()}
    return {key: value for key, value in merged.items() if value is not None or not (nulls_remove or top)}
