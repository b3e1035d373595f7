"""Finds JSON and code fences in a reply."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_MOST_STARTS, _LONGEST_REPAIRED = 100, 20_000
_FENCE = re.compile(r'(```|~~~(?=[\w-]*\r?\n)|\A"""(?!"))(?:[\w-]{0,20}\r?\n)?(.*?)(?:\1|\Z)', re.DOTALL)
_BEGUN = re.compile(r"""\{\s*+(?:["']|\w++\s*+:)|\[\s*+["'{]""")
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|[{}\[\]]')
_DECODER = json.JSONDecoder(
    strict=False,
    parse_constant=lambda _: None,
    parse_float=lambda text: float(text) if math.isfinite(float(text)) else None,
    parse_int=lambda text: int(text) if math.isfinite(float(text)) else None,
)


def unfenced(text: str) -> str:
    """What the first code fence holds; or, if a fence only ends the text, what precedes it."""
    found = _FENCE.search(text)
    return (found[2].strip() or text[: found.start()]) if found else text


def objects_in(text: str, opening: str = "{") -> list[Any]:
    """The outermost objects, or lists. Small slips of syntax are forgiven, but a text that ends within one has none."""
    found, start, allowance = [], text.find(opening), _LONGEST_REPAIRED
    for _ in range(_MOST_STARTS):
        if start < 0:
            break
        try:
            value, end = _DECODER.raw_decode(text, start)
            found.append(_encodable(value))
        except (ValueError, RecursionError):
            if not _BEGUN.match(text, start):
                end = start + 1
            elif end := _end(text, start, allowance):
                found += _repaired(text[start:end])
                allowance -= end - start
            else:
                return []
        start = text.find(opening, end)
    return found


def fields_of(found: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each key with its value, and those of the objects directly within it."""
    for key, value in found.items():
        yield key, value
        yield from value.items() if isinstance(value, dict) else ()


def _end(text: str, start: int, longest: int) -> int:
    """Where the bracket at `start` closes, or 0."""
    depth = 0
    for token in _TOKEN.finditer(text, start, start + longest):
        depth += (token[0] in "{[") - (token[0] in "}]")
        if not depth:
            return token.end()
    return 0


def _repaired(piece: str) -> list[Any]:
    import json_repair

    with suppress(ValueError, RecursionError):
        value = _DECODER.decode(json.dumps(json_repair.loads(piece)))
        return [_encodable(value)] if value and isinstance(value, dict if piece[0] == "{" else list) else []
    return []


def _encodable(value: Any) -> Any:
    """JSON can spell half a character, which no later prompt could hold."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
