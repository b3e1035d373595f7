"""Finds plugins and hands them out by kind and name, importing each only when it is used."""

import pkgutil
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Self, TypeVar

import pluggy

from harness.base.console import say
from harness.base.errors import HINTS, HarnessError, describe, hint, unknown
from harness.plugin import files, hooks

T = TypeVar("T")
KINDS = (
    "model", "corpus", "selector", "output", "procedure", "evaluator", "appraiser", "metric", "baseline", "source",
    "section", "command",
)  # fmt: skip


@dataclass(frozen=True)
class Entry:
    target: Any
    summary: str
    origin: str
    code: str | None
    """For a plugin loaded from a file, a hash of its code, so that editing it does not reuse its old answers."""


class _Hooks:
    @hooks.hookspec
    def register(self, registry: "Registry") -> None:
        """Call `registry.add(kind, name, target)` for each thing that the plugin offers."""


class Registry:
    """Every installed plugin, plus the plugin files, tasks and templates under the given folders."""

    def __init__(self, include_paths: Iterable[str | Path] = ()) -> None:
        self.include_paths = [Path(path).expanduser().resolve() for path in include_paths]
        self.task_folders: list[Path] = []
        self.template_folders: list[Path] = []
        self.reference_folders: list[Path] = []
        self.problems: list[str] = []
        self._entries: dict[str, dict[str, Entry]] = {kind: {} for kind in KINDS}
        self._origin = ""
        self._code: str | None = None
        self._manager = pluggy.PluginManager(hooks.PROJECT)
        self._manager.add_hookspecs(_Hooks)
        if self.include_paths:
            files.search_only([each for folder in self.include_paths for each in (folder, folder / "plugins")])
        for folder in self.include_paths:
            self._include(folder)
        for point in entry_points(group=hooks.PROJECT):
            with self._loading(point.value):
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

    def add_reference(self, folder: Path) -> None:
        """Offer every shared file in `folder`, named `*.json.gz`, to commands that are given `--reference`."""
        self.reference_folders.append(folder)

    def add_hints(self, what: str, hints: Mapping[str, str]) -> None:
        """What to write instead of a `flag`, `key`, `metric` or `model plugin` that does not exist here."""
        HINTS.update({(what, name): advice for name, advice in hints.items()})

    def warn(self) -> Self:
        """Say which plugins are broken or hidden."""
        for problem in self.problems:
            say(f"Warning: {problem}")
        return self

    def unknown(self, what: str, name: str, known: Iterable[str]) -> str:
        """Word a failed look-up of something that a user may have written, and forgotten to include."""
        problem = unknown(what, name, known)
        misspelt = problem.endswith("?") or hint(what, name)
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

    def subclass(self, kind: str, name: str, *bases: type[T]) -> type[T]:
        """As `get`, for a kind whose plugins are classes."""
        plugin = self.get(kind, name)
        if not (isinstance(plugin, type) and issubclass(plugin, bases)):
            raise HarnessError(f"the {kind} '{name}' must be a subclass of harness.{bases[0].__name__}")
        return plugin

    def _include(self, folder: Path) -> None:
        if not folder.is_dir():
            raise HarnessError(f"--include_path {folder} is not a folder")
        for path in (*sorted(folder.glob("*.py")), *sorted(folder.glob("plugins/*.py"))):
            with self._loading(str(path)):
                if files.is_plugin(path):
                    module, self._code = files.import_file(path, folder)
                    self._call(module)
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
    def _loading(self, origin: str) -> Iterator[None]:
        self._origin, self._code = origin, None
        try:
            yield
        except (Exception, SystemExit) as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == origin]
            self.problems.append(f"plugin {origin}{f':{lines[-1]}' if lines else ''} is broken: {describe(error)}")
