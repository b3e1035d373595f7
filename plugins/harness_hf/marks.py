"""The marks that model families put around reasoning, and how to write them on a model's behalf."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

REASONING_FIELDS = ("reasoning_content", "thinking", "reasoning")
"""The names that response templates give to reasoning."""


@dataclass(frozen=True)
class Notation:
    opens: str
    closes: str
    """The mark after which the answer begins."""
    before: str = ""
    """What a model writes between its reasoning and that mark."""
    after: str = ""
    """And between that mark and its answer."""


_TAGS = [spelt for tag in ("think", "thinking", "reasoning", "thought") for spelt in (tag, tag.upper())]
_FINAL = "<|channel|>final<|message|>"
_KNOWN = (
    *(Notation(f"<{tag}>", f"</{tag}>", "\n", "\n\n") for tag in (*_TAGS, "seed:think", "mm:think")),
    *(Notation(f"[{tag}]", f"[/{tag}]") for tag in _TAGS),
    Notation("◁think▷", "◁/think▷"),
    Notation("<|begin_of_thought|>", "<|end_of_thought|>", "\n\n", "\n\n"),
    Notation("<|START_THINKING|>", "<|END_THINKING|>"),
    Notation("<|channel|>analysis<|message|>", _FINAL, "<|end|><|start|>assistant"),
    Notation("<|channel|>commentary<|message|>", _FINAL, "<|end|><|start|>assistant"),
    Notation("<|channel>thought", "<channel|>", "\n"),
    Notation("<unused94>", "<unused95>"),
)


class Marks:
    """The notations that a model may use: its response template's, and the common ones."""

    def __init__(self, response_template: Mapping[str, Any] | None = None, tokens: Iterable[str] = ()) -> None:
        notations = [*_declared(response_template or {}, tokens), *_KNOWN]
        self.opened_by = {each.opens: each for each in reversed(notations)}
        self.closed_by = {each.closes: each for each in reversed(notations)}
        marks = sorted({*self.opened_by, *self.closed_by}, key=len, reverse=True)
        self.longest = max(len(mark.encode()) for mark in marks)
        """In bytes, and so the most tokens that a mark can take."""
        self.pattern = re.compile("|".join(map(re.escape, marks)))
        self._beginnings = {mark[:size] for mark in marks for size in range(len(mark))}

    def undecided(self, text: str) -> bool:
        """The text is so far nothing but white space and the beginning of a mark."""
        return text.lstrip().rstrip("\ufffd") in self._beginnings

    def left_open(self, prompt: str) -> Notation | None:
        """The block that a prompt's last words open."""
        prompt = prompt.rstrip()
        return next((each for mark, each in self.opened_by.items() if prompt.endswith(mark)), None)


def _declared(template: Mapping[str, Any], tokens: Iterable[str]) -> list[Notation]:
    fields = template.get("fields", {})
    reasoning: Mapping[str, Any] = next((fields[name] for name in REASONING_FIELDS if name in fields), {})
    candidates = [*tokens, *(mark for each in _KNOWN for mark in (each.opens, each.closes))]

    def spellings(field: Mapping[str, Any], side: str) -> list[str]:
        if pattern := field.get(f"{side}_pattern"):
            with suppress(re.error):  # such a pattern is left to the library, which reads the finished reply
                return [each for each in candidates if each.strip() and re.fullmatch(pattern, each)]
        given = field.get(side, [])
        return [each.strip() for each in ([given] if isinstance(given, str) else given) if each.strip()]

    ends, answers = spellings(reasoning, "close"), spellings(fields.get("content", {}), "open")
    if not ends:
        return []
    closes, before = (answers[0], ends[0]) if answers else (ends[0], "")
    # A template tells how to read a block, but not all that goes between its marks, which the table has.
    known = {(each.opens, each.closes) for each in _KNOWN}
    return [Notation(opens, closes, before) for opens in spellings(reasoning, "open") if (opens, closes) not in known]
