"""Loads, checks and renders templates."""

import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from jinja2 import meta, nodes

from harness.base.errors import HarnessError, describe, unknown
from harness.tasks.sandbox import Sandbox

_SHARED = "shared/"


class Line(NamedTuple):
    """All that a template may know of a turn."""

    speaker: str
    text: str


class WideLine(Line):
    """One with further columns, as attributes."""


class History(tuple[Line, ...]):
    """The earlier turns. Printed, it is a transcript with one `Speaker: text` per line."""

    def __str__(self) -> str:
        return self._transcript

    @cached_property
    def _transcript(self) -> str:
        return "\n".join([f"{speaker}: {text}" for speaker, text in self])


class _Loader(jinja2.FileSystemLoader):
    """Tries `override/NAME` before `NAME`. `shared/NAME` is always the latter, for an override to extend."""

    def __init__(self, folders: Sequence[Path], override: str | None, inline: Mapping[str, tuple[str, str]]) -> None:
        super().__init__(folders, encoding="utf-8-sig")
        self._override, self._inline = override, inline

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, Callable[[], bool]]:
        if template in self._inline:
            return *self._inline[template], lambda: True
        if self._override and not template.startswith(_SHARED):
            try:
                return super().get_source(environment, f"{self._override}/{template}")
            except jinja2.TemplateNotFound:
                pass
        return super().get_source(environment, template.removeprefix(_SHARED))


class Templates:
    def __init__(self, folders: Sequence[Path], override: str | None, inline: Mapping[str, tuple[str, str]]) -> None:
        """`inline` holds the text and the place of templates that are written in the task file."""
        self.sources: dict[str, str] = {}
        """Every template that has been checked, and all that they extend or include."""
        self._folders, self._inline = folders, {place for _, place in inline.values()}
        self._files: set[str] = set()
        self._loader = _Loader(folders, override, inline)
        self._environment = Sandbox(self._loader)
        # Every `extends` and `include` looks its template up again, through a cache with weak keys.
        vars(self._environment)["get_template"] = cache(self._environment.get_template)

    def check(self, name: str, where: str) -> dict[str, str]:
        """Each name that it reads, even on a branch that few samples take, with the place of its first use."""
        trees: dict[str, tuple[str, nodes.Template]] = {}
        self._parse(name, where, trees)
        own = {*self._environment.globals, "super", "self", "loop"}
        for file, tree in trees.values():
            own |= {node.name for node in tree.find_all(nodes.Name) if node.ctx != "load"}
            own |= {node.name for node in tree.find_all(nodes.Macro)}
            self._check_blocks(file, tree, trees)
        used: dict[str, str] = {}
        for file, tree in trees.values():
            free = meta.find_undeclared_variables(tree) - own
            for node in tree.find_all(nodes.Name):
                if node.name in free:
                    used.setdefault(node.name, self._place(file, node.lineno))
        return used

    def render(self, name: str, context: Mapping[str, Any], verbatim: bool = False) -> str:
        self._environment.steps = 0
        try:
            text = self._environment.get_template(name).render(context)
            return text if verbatim else text.strip()
        except Exception as error:
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in self._files]
            place = self._place(frames[-1].filename, frames[-1].lineno) if frames else name
            raise HarnessError(f"{place}: {describe(error)}") from None

    def _place(self, file: str | None, line: int | None) -> str:
        return str(file) if file in self._inline else f"{file}:{line}"

    def _parse(self, name: str, where: str, trees: dict[str, tuple[str, nodes.Template]]) -> None:
        try:
            source, file, _ = self._loader.get_source(self._environment, name)
            self._environment.get_template(name)
        except jinja2.TemplateNotFound:
            known = {path.name for folder in self._folders for path in folder.glob("*.j2")}
            raise HarnessError(f"{where}: {unknown('template', name, known)}") from None
        except jinja2.TemplateSyntaxError as error:
            raise HarnessError(f"{self._place(error.filename, error.lineno)}: {error.message}") from None
        except UnicodeDecodeError:
            raise HarnessError(f"{where}: the template {name} is not UTF-8 text") from None
        self.sources[name] = source
        self._files.add(file)
        trees[name] = file, self._environment.parse(source)
        for other in meta.find_referenced_templates(trees[name][1]):
            if other is None:
                raise HarnessError(f"{file}: name the templates that it extends or includes outright, in quotes")
            if other not in trees:
                self._parse(other, file, trees)

    def _check_blocks(self, file: str, tree: nodes.Template, trees: Mapping[str, tuple[str, nodes.Template]]) -> None:
        """In a template that extends another, Jinja drops whatever does not fill one of that one's blocks."""
        if not (parents := list(_ancestors(tree, trees))):
            return
        known = {block.name for parent in parents for block in parent.find_all(nodes.Block)}
        start = next((at for at, node in enumerate(tree.body) if isinstance(node, nodes.Extends)), len(tree.body))
        for node in tree.body[start:]:
            if isinstance(node, nodes.Block) and node.name not in known:
                raise HarnessError(f"{self._place(file, node.lineno)}: {unknown('block', node.name, known)}")
            if isinstance(node, nodes.Output) and any(getattr(each, "data", "x").strip() for each in node.nodes):
                problem = f"text outside a block never reaches the prompt. Put it in one of: {', '.join(sorted(known))}"
                raise HarnessError(f"{self._place(file, node.lineno)}: {problem}")


def _ancestors(tree: nodes.Template, trees: Mapping[str, tuple[str, nodes.Template]]) -> Iterator[nodes.Template]:
    for _ in trees:  # which bounds a circle of templates
        extends = tree.find(nodes.Extends)
        if extends is None or not isinstance(extends.template, nodes.Const):
            return
        tree = trees[extends.template.value][1]
        yield tree
