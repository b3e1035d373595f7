"""The Jinja environment in which users' templates and expressions run, and the limits that it holds them to."""

from collections.abc import Iterable, Iterator, MutableMapping, Sized
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

MAX_STEPS = 1_000_000
_MAX_EXPONENT = 1000


class Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def __init__(self, loader: jinja2.BaseLoader | None = None) -> None:
        super().__init__(
            loader=loader,
            undefined=jinja2.StrictUndefined,
            finalize=lambda value: "" if value is None else value,  # an empty cell is not the word None
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            cache_size=-1,
        )
        # Unseeded randomness would change a prompt, and so its cache key, on every run.
        del self.globals["lipsum"], self.filters["random"]
        self.filters["_counted"] = jinja2.pass_context(lambda _, items: self._counted(items))
        self.steps = 0
        """Turns of loops, and calls, since whoever renders last set it to 0."""

    def make_globals(self, d: MutableMapping[str, Any] | None) -> dict[str, Any]:
        # Jinja's own is a ChainMap, and copying that for every include takes half of a render.
        return {**self.globals, **(d or {})}

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._count(1)
        return super().call(context, function, *args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**":
            self._count(MAX_STEPS * (abs(right) > _MAX_EXPONENT or abs(left) > MAX_STEPS) + 1)
        for items, times in ((left, right), (right, left)):
            self._count(len(items) * times if isinstance(items, Sized) and isinstance(times, int) else 0)
        return super().call_binop(context, operator, left, right)

    def _parse(self, source: str, name: str | None, filename: str | None) -> nodes.Template:
        tree = super()._parse(source, name, filename)
        for loop in list(tree.find_all(nodes.For)):
            loop.iter = nodes.Filter(loop.iter, "_counted", [], [], None, None, lineno=loop.lineno, environment=self)
        return tree

    def _counted(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self._count(1)
            yield item

    def _count(self, steps: int) -> None:
        self.steps += max(steps, 0)
        if self.steps > MAX_STEPS:
            raise jinja2.TemplateError(f"it takes more than the limit of {MAX_STEPS:,} steps")
