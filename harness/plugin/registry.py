"""Finds plugins and hands them out by kind and name, importing each only when it is used."""

import ast
import importlib.util
import pkgutil
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import pluggy

from harness.base.console import say
from harness.base.errors import HarnessError, describe, unknown
from harness.base.hashing import digest
from harness.plugin import hooks

KINDS = ("model", "corpus", "selector", "evaluator", "appraiser", "metric", "baseline", "source", "command")


@dataclass(frozen=True)
class Entry:
    target: Any
    summary: str
    origin: str
    code: str | None
    """A hash of the file, for a plugin loaded from one, so that editing it does not reuse its old answers."""


class Registry:
    """Every installed plugin, plus the plugin files, tasks and templates under the given folders."""

    def __init__(self, include_paths: Iterable[str | Path] = ()) -> None:
        self.include_paths = [Path(path).expanduser().resolve() for path in include_paths]
        self.task_folders: list[Path] = []
        self.template_folders: list[Path] = []
        self.problems: list[str] = []
        self._entries: dict[str, dict[str, Entry]] = {kind: {} for kind in KINDS}
        self._origin = ""
        self._code: str | None = None
        self._manager = pluggy.PluginManager(hooks.PROJECT)
        self._manager.add_hookspecs(hooks)
        for folder in self.include_paths:
            self._include(folder)
        for point in entry_points(group=hooks.PROJECT):
            with self._loading(point.value, None):
                self._call(point.load())

    def add(self, kind: str, name: str, target: Any, summary: str = "") -> None:
        """Offer `target`, an object or a lazy "module:attribute" string, as the `kind` plugin called `name`."""
        if kind not in KINDS:
            raise HarnessError(unknown("plugin kind", kind, KINDS))
        if taken := self._entries[kind].get(name):
            self.problems.append(f"the {kind} '{name}' of {self._origin} is hidden by that of {taken.origin}")
            return
        if not summary and not isinstance(target, str):
            summary = (target.__doc__ or "").strip().partition("\n")[0]
        self._entries[kind][name] = Entry(target, summary, self._origin, self._code)

    def add_tasks(self, folder: Path) -> None:
        """Offer every task file under `folder`."""
        self.task_folders.append(folder)

    def add_templates(self, folder: Path) -> None:
        """Offer every template under `folder`."""
        self.template_folders.append(folder)

    def warn(self) -> Self:
        """Say which plugins are broken or hidden."""
        for problem in self.problems:
            say(f"Warning: {problem}")
        return self

    def unknown(self, what: str, name: str, known: Iterable[str]) -> str:
        """Word a failed look-up of something that a user may have written, and forgotten to include."""
        problem = unknown(what, name, known)
        misspelt = problem.endswith("?")
        return problem if misspelt or self.include_paths else f"{problem} For one of your own, add --include_path DIR."

    def entries(self, kind: str) -> dict[str, Entry]:
        return self._entries[kind]

    def get(self, kind: str, name: str) -> Any:
        """Import and return a plugin."""
        entry = self._entries[kind].get(name)
        if entry is None:
            raise HarnessError(self.unknown(kind, name, self._entries[kind]))
        if not isinstance(entry.target, str):
            return entry.target
        try:
            return pkgutil.resolve_name(entry.target)
        except Exception as error:
            raise HarnessError(f"the {kind} '{name}' of {entry.origin} cannot load: {describe(error)}") from error

    def _include(self, folder: Path) -> None:
        if not folder.is_dir():
            raise HarnessError(f"--include_path {folder} is not a folder")
        for path in (*sorted(folder.glob("*.py")), *sorted(folder.glob("plugins/*.py"))):
            with self._loading(str(path), digest(path.read_bytes())):
                if _is_plugin(path):
                    self._call(_import_file(path))
        self.template_folders += [folder / "templates", folder]

    def _call(self, plugin: object) -> None:
        # One plugin at a time, so that a failure has a name and spares the rest.
        try:
            self._manager.register(plugin)
            self._manager.check_pending()
            self._manager.hook.register(registry=self)
        finally:
            self._manager.unregister(plugin)

    @contextmanager
    def _loading(self, origin: str, code: str | None) -> Iterator[None]:
        self._origin, self._code = origin, code
        try:
            yield
        except (Exception, SystemExit) as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == origin]
            self.problems.append(f"plugin {origin}{f':{lines[-1]}' if lines else ''} is broken: {describe(error)}")


def _is_plugin(path: Path) -> bool:
    """A user's folder holds scripts too, and importing one would run it."""
    source = path.read_bytes()
    return b"hookimpl" in source and any(
        isinstance(node, ast.FunctionDef) and any("hookimpl" in ast.unparse(each) for each in node.decorator_list)
        for node in ast.parse(source, path.name).body
    )


def _import_file(path: Path) -> ModuleType:
    name = f"harness_user_{path.stem}_{digest(str(path))[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Compiled from source each time: cached bytecode misses an edit made within the same second.
    exec(compile(path.read_bytes(), str(path), "exec"), module.__dict__)
    return module
