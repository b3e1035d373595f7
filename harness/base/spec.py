"""Parses `plugin:name,key=value,...`, the way that models and judges are named, and other comma lists."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from harness.base.errors import HarnessError
from harness.base.secrets import remember, without_credentials

_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]*\})")
_SECRET_OPTION = re.compile(
    r"^(key|token)$|(api|auth|access|bearer|hf|hub|private)_?(key|token)$|secret|password", re.IGNORECASE
)


@dataclass(frozen=True)
class Spec:
    plugin: str
    name: str = ""
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def parse(cls, text: str, defaults: Mapping[str, Any] | None = None) -> "Spec":
        """Options in `text` win over `defaults`. `pretrained=NAME` and `model=NAME` stand for the name."""
        head, _, rest = text.partition(",")
        plugin, _, name = head.strip().partition(":")
        if "=" in name:
            name, rest = "", f"{name},{rest}"
        options = {**parse_pairs(defaults or {}), **parse_pairs(rest)}
        aliases = [str(options.pop(alias)) for alias in ("pretrained", "model") if alias in options]
        return cls(plugin, name.strip() or next(iter(aliases), ""), options)

    def label(self, shown: Mapping[str, Any] | None = None) -> str:
        """The SPEC with only the `shown` options, safe to print and store."""
        pairs = [f"{key}={value}" for key, value in sorted((shown or {}).items()) if not is_secret(key)]
        return without_credentials(",".join([f"{self.plugin}:{self.name}" if self.name else self.plugin, *pairs]))


def split_names(given: str | Iterable[object]) -> list[str]:
    """From one text or several, each of which may hold commas."""
    joined = given if isinstance(given, str) else ",".join(map(str, given))
    return [name.strip() for name in joined.split(",") if name.strip()]


def is_secret(option: str) -> bool:
    return bool(_SECRET_OPTION.search(option))


def parse_pairs(given: str | Mapping[str, Any]) -> dict[str, Any]:
    """`a=1,b=2` as a dict of strings; the schema that receives them converts them."""
    pairs = {} if isinstance(given, str) else dict(given)
    for position, item in enumerate(_COMMA_OUTSIDE_BRACES.split(given) if isinstance(given, str) else (), 1):
        key, equals, value = item.partition("=")
        if equals:
            pairs[key.strip()] = value.strip()
        elif item.strip():
            # The item is not quoted, since it may be a key pasted without its name.
            raise HarnessError(f"option {position} has no '='. Write options as key=value,key=value")
    for key, value in pairs.items():
        remember(str(value) if is_secret(key) else "")
        without_credentials(str(value))
    return pairs


def parse_nested(text: str) -> dict[str, Any]:
    """As `parse_pairs`, with `a.b=1` giving `{"a": {"b": "1"}}`."""
    values: dict[str, Any] = {}
    for key, value in parse_pairs(text).items():
        outer, dot, inner = key.partition(".")
        values[outer] = {**values.get(outer, {}), inner: value} if dot else value
    return values
