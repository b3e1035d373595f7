"""Parses `plugin:name,key=value,...`, the way that models and judges are named, and other comma lists."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from harness.base.errors import HarnessError
from harness.base.secrets import without_credentials

_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]*\})")
_OPTION = re.compile(r"\s*[\w.-]+\s*=\s*")


@dataclass(frozen=True)
class Spec:
    plugin: str
    name: str = ""
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    alias: str = ""
    """A name to show in its place. It is no part of what the model is."""

    @classmethod
    def parse(cls, text: str, defaults: Mapping[str, Any] | None = None) -> "Spec":
        """Options in `text` win over `defaults`. `pretrained=NAME` and `model=NAME` stand for the name."""
        head, _, rest = text.partition(",")
        plugin, _, name = head.strip().partition(":")
        if _OPTION.match(name):
            name, rest = "", f"{name},{rest}"
        without_credentials([plugin, name])
        options = {**parse_pairs(defaults or {}), **parse_pairs(rest)}
        names = [str(options.pop(key)) for key in ("pretrained", "model") if key in options]
        alias = str(options.pop("alias", ""))
        return cls(plugin, name.strip() or next(iter(names), ""), options, alias)

    def label(self, shown: Mapping[str, Any] | None = None) -> str:
        """The SPEC with only the `shown` options, safe to print and store."""
        plugin, name, options = without_credentials([self.plugin, self.name, shown or {}])
        pairs = [f"{key}={value}" for key, value in sorted(options.items())]
        return ",".join([f"{plugin}:{name}" if name else plugin, *pairs])


def split_names(given: str | Iterable[object]) -> list[str]:
    """From one text or several, each of which may hold commas."""
    joined = given if isinstance(given, str) else ",".join(map(str, given))
    return [name.strip() for name in joined.split(",") if name.strip()]


def parse_pairs(given: str | Mapping[str, Any]) -> dict[str, Any]:
    """`a=1,b=2` as a dict of strings; the schema that receives them converts them. Secrets are remembered."""
    pairs = {} if isinstance(given, str) else dict(given)
    for position, item in enumerate(_items(given) if isinstance(given, str) else (), 1):
        key, equals, value = item.partition("=")
        if equals:
            pairs[key.strip()] = value.strip()
        elif item.strip():
            # The item is not quoted, since it may be a key pasted without its name.
            raise HarnessError(f"option {position} has no '='. Write options as key=value,key=value")
    without_credentials(pairs)
    return pairs


def parse_nested(text: str) -> dict[str, Any]:
    """As `parse_pairs`, with `a.b=1` giving `{"a": {"b": "1"}}`."""
    values: dict[str, Any] = {}
    for key, value in parse_pairs(text).items():
        outer, dot, inner = key.partition(".")
        values[outer] = {**values.get(outer, {}), inner: value} if dot else value
    return values


def _items(text: str) -> Iterator[str]:
    """Split at the commas that are not within a value's JSON or braces."""
    start = 0
    while start <= len(text):
        end = start
        if (option := _OPTION.match(text, start)) and text.startswith(("{", "["), option.end()):
            with suppress(ValueError, RecursionError):
                end = json.JSONDecoder().raw_decode(text, option.end())[1]
        comma = _COMMA_OUTSIDE_BRACES.search(text, end)
        end = comma.start() if comma else len(text)
        yield text[start:end]
        start = end + 1
