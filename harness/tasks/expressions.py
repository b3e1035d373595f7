"""The values of `doc_to_choice` and `doc_to_target`: a column, or Jinja over a sample's columns."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import jinja2
from jinja2 import meta, nodes

from harness.base.errors import HarnessError, describe
from harness.tasks.sandbox import Sandbox

FieldPath = tuple[Any, ...]
"""A column, then the keys that lead into it."""
_ONE_EXPRESSION = re.compile(r"\s*\{\{(?!.*\{\{)(.*)\}\}\s*", re.DOTALL)


class Expression:
    def __init__(self, source: int | str, where: str) -> None:
        self._where, self._sandbox = where, Sandbox()
        if isinstance(source, int) or re.fullmatch(r"\w+(\.\w+)+", source):
            source = f"{{{{ {source} }}}}"
        self._column = None if "{" in source else source
        self.paths: set[FieldPath] = {(source,)}
        self.is_field = True
        """It is one field as it stands, with nothing worked out."""
        if self._column is None:
            try:
                self._compile(source)
            except jinja2.TemplateSyntaxError as error:
                raise HarnessError(f"{where}: {error.message}") from None

    def __call__(self, fields: Mapping[str, Any], place: str) -> Any:
        if self._column is not None:
            return fields.get(self._column)
        self._sandbox.steps = 0
        try:
            value = self._evaluate(fields)
            return str(value) if isinstance(value, jinja2.Undefined) else value  # which raises, naming the cause
        except Exception as error:
            raise HarnessError(f"{self._where}: on {place}: {describe(error)}") from None

    def _compile(self, source: str) -> None:
        tree, single = self._sandbox.parse(source), _ONE_EXPRESSION.fullmatch(source)
        free = meta.find_undeclared_variables(tree)
        self.paths = {path for path in _paths(tree) if path[0] in free}
        self.is_field = bool(single and re.fullmatch(r"""\s*\w+(\.\w+|\[['"]\w+['"]\])*\s*""", single[1]))
        self._evaluate: Any = (
            self._sandbox.compile_expression(single[1], undefined_to_none=False)
            if single
            else self._sandbox.from_string(source).render
        )


@cache
def column_key(name: str) -> str:
    """A reader may offer one column under several spellings, such as `Right One` and `right_one`."""
    return re.sub(r"[\W_]+", "", name.lower()) or name


def without(value: Any, path: FieldPath) -> Any:
    """A copy that lacks what the path leads to."""
    if isinstance(value, list):
        path = path[1:] if str(path[0]).isdecimal() else path
        return [without(each, path) for each in value] if path else []
    if not isinstance(value, Mapping) or path[0] not in value:
        return value
    rest = {key: each for key, each in value.items() if key != path[0]}
    inner = value[path[0]]
    return rest | {path[0]: without(inner, path[1:])} if path[1:] and isinstance(inner, Mapping | list) else rest


def _paths(node: nodes.Node) -> Iterator[FieldPath]:
    if path := _path(node):
        yield path
    elif isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):  # a method is not a key
        for child in (node.node.node, *node.args, *node.kwargs):
            yield from _paths(child)
    else:
        for child in node.iter_child_nodes():
            yield from _paths(child)


def _path(node: nodes.Node) -> FieldPath:
    if isinstance(node, nodes.Name):
        return (node.name,)
    if isinstance(node, nodes.Getattr) and (above := _path(node.node)):
        return (*above, node.attr)
    if isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const) and (above := _path(node.node)):
        return (*above, node.arg.value)
    return ()
