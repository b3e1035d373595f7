"""Loads, checks and renders templates in a sandbox."""

import traceback
from collections.abc import Callable, Collection, Iterator, Mapping, MutableMapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from jinja2 import meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from harness.base.errors import HarnessError, describe, unknown

_SHARED = "shared/"


class Line(NamedTuple):
    """All that a template may know of a turn."""

    speaker: str
    text: str


class History(tuple[Line, ...]):
    """The earlier turns. Printed, it is a transcript with one `Speaker: text` per line."""

    def __str__(self) -> str:
        return self._transcript

    @cached_property
    def _transcript(self) -> str:
        return "\n".join([f"{speaker}: {text}" for speaker, text in self])


class _Loader(jinja2.FileSystemLoader):
    """Tries `override/NAME` before `NAME`. `shared/NAME` is always the latter, for an override to extend."""

    def __init__(self, folders: Sequence[Path], override: str | None) -> None:
        super().__init__(folders, encoding="utf-8-sig")
        self._override = override

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, Callable[[], bool]]:
        if self._override and not template.startswith(_SHARED):
            try:
                return super().get_source(environment, f"{self._override}/{template}")
            except jinja2.TemplateNotFound:
                pass
        return super().get_source(environment, template.removeprefix(_SHARED))


class _Sandbox(ImmutableSandboxedEnvironment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> dict[str, Any]:
        # Jinja's own is a ChainMap, and copying that for every include takes half of a render.
        return {**self.globals, **(d or {})}


class Templates:
    def __init__(self, folders: Sequence[Path], override: str | None) -> None:
        self.sources: dict[str, str] = {}
        """Every template that has been checked, and all that they extend or include."""
        self._folders = folders
        self._files: set[str] = set()
        self._loader = _Loader(folders, override)
        self._environment = _Sandbox(
            loader=self._loader,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            cache_size=-1,
        )
        # Unseeded randomness would change a prompt, and so its cache key, on every run.
        del self._environment.globals["lipsum"], self._environment.filters["random"]

    def check(self, name: str, known: Collection[str], where: str) -> None:
        """Refuse a name that will not be defined, even on a branch that few samples take."""
        trees = list(self._parse(name, where, set()))
        allowed = {*known, *self._environment.globals, "super", "self", "loop"}
        allowed |= {node.name for _, tree in trees for node in tree.find_all(nodes.Name) if node.ctx != "load"}
        allowed |= {node.name for _, tree in trees for node in tree.find_all(nodes.Macro)}
        for file, tree in trees:
            undefined = meta.find_undeclared_variables(tree) - allowed
            if node := next((node for node in tree.find_all(nodes.Name) if node.name in undefined), None):
                hint = " Only a stage with `sees_target: true` is given the target." if node.name == "target" else ""
                raise HarnessError(
                    f"{file}:{node.lineno}: {unknown('name', node.name, known)}{hint} (Used by {where}.)"
                )

    def render(self, name: str, context: Mapping[str, Any]) -> str:
        try:
            return self._environment.get_template(name).render(context).strip()
        except Exception as error:
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in self._files]
            place = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else name
            raise HarnessError(f"{place}: {describe(error)}") from None

    def _parse(self, name: str, where: str, seen: set[str]) -> Iterator[tuple[str, nodes.Template]]:
        seen.add(name)
        try:
            source, file, _ = self._loader.get_source(self._environment, name)
            self._environment.get_template(name)
        except jinja2.TemplateNotFound:
            known = {path.name for folder in self._folders for path in folder.glob("*.j2")}
            raise HarnessError(f"{where}: {unknown('template', name, known)}") from None
        except jinja2.TemplateSyntaxError as error:
            raise HarnessError(f"{error.filename}:{error.lineno}: {error.message}") from None
        except UnicodeDecodeError:
            raise HarnessError(f"{where}: the template {name} is not UTF-8 text") from None
        self.sources[name] = source
        self._files.add(file)
        tree = self._environment.parse(source)
        yield file, tree
        for other in meta.find_referenced_templates(tree):
            if other is None:
                raise HarnessError(f"{file}: name the templates that it extends or includes outright, in quotes")
            if other not in seen:
                yield from self._parse(other, file, seen)
