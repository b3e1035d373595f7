"""Reads a YAML mapping within stated limits, remembering the file and line of every key."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from harness.base.errors import HarnessError

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 100_000

_KeyPath = tuple[str | int, ...]
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"[-+]?(?:(?P<whole>0|[1-9]\d{0,17})|\d*\.\d+(?:e[-+]?\d+)?|\d+e[-+]?\d+)")


@dataclass
class Document:
    path: Path
    values: dict[str, Any] = field(default_factory=dict)
    places: dict[_KeyPath, tuple[Path, int]] = field(default_factory=dict)

    def place(self, keys: _KeyPath) -> tuple[Path, int]:
        """The file and line of a key, or of the nearest key above it."""
        while keys and keys not in self.places:
            keys = keys[:-1]
        return self.places.get(keys, (self.path, 1))

    def where(self, keys: _KeyPath) -> str:
        return "{}:{}".format(*self.place(keys))

    def error(self, keys: _KeyPath, problem: str) -> HarnessError:
        return HarnessError(f"{self.where(keys)}: {problem}")


def read_yaml(path: Path) -> Document:
    """Scalars follow YAML 1.2, so that a label such as `no` or `off` stays a word. Keys are always text."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise HarnessError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes for a YAML file")
        events = yaml.parse(path.read_bytes(), Loader=yaml.CSafeLoader)
        builder = _Builder(Document(path), events)
        starts = (event for event in events if isinstance(event, yaml.NodeEvent))
        values = builder.build(first, ()) if (first := next(starts, None)) else None
        if (extra := next(starts, None)) and builder.build(extra, ()) is not None:
            raise builder.error(extra, "a second YAML document starts here; keep one per file")
    except OSError as error:
        raise HarnessError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = " (such as a tab in the indent, or a backtick)" if "cannot start any token" in str(error.problem) else ""
        raise HarnessError(f"{path}:{line}: not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError:
        raise HarnessError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    if not isinstance(values, dict):
        raise HarnessError(f"{path}:1: expected lines of the form `key: value`")
    builder.document.values = values
    return builder.document


class _Builder:
    """Builds values from parser events, so that depth and alias expansion are refused before they cost anything."""

    def __init__(self, document: Document, events: Iterator[Any]) -> None:
        self.document = document
        self._events = events
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0

    def error(self, event: Any, problem: str) -> HarnessError:
        return HarnessError(f"{self.document.path}:{event.start_mark.line + 1}: {problem}")

    def build(self, event: Any, keys: _KeyPath) -> Any:
        if len(keys) > MAX_DEPTH:
            raise self.error(event, f"nested deeper than the limit of {MAX_DEPTH} levels")
        before, size = self._count, 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self.error(event, f"the alias *{event.anchor} has no anchor above it")
            value, size = self._anchors[event.anchor]
        elif event.tag:
            raise self.error(
                event, f"YAML tags such as {event.tag} are not supported. Code goes in a plugin: see `affect-eval new`"
            )
        elif isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else _scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._entry(item, item, (*keys, index)) for index, item in enumerate(self._children())]
        else:
            value = self._mapping(keys)
        self._count += size
        if self._count > MAX_VALUES:
            raise self.error(event, f"more than the limit of {MAX_VALUES:,} values")
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _mapping(self, keys: _KeyPath) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key in self._children():
            if not isinstance(key, yaml.ScalarEvent):
                raise self.error(key, "a key must be plain text; put text that starts with { or [ in quotes")
            if key.value in values:
                raise self.error(key, f"the key '{key.value}' appears twice")
            values[key.value] = self._entry(key, next(self._events), (*keys, key.value))
        return {**values.pop("<<"), **values} if isinstance(values.get("<<"), dict) else values

    def _entry(self, start: Any, value: Any, keys: _KeyPath) -> Any:
        self.document.places[keys] = self.document.path, start.start_mark.line + 1
        return self.build(value, keys)

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event


def _scalar(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if number := _NUMBER.fullmatch(text):
        return int(text) if number["whole"] else float(text)
    return text
