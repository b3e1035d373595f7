"""What one model has shown that it accepts. It is learnt from the server's replies, not from a table of names."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

_THINKING_TOKENS = 4096
NEUTRAL: dict[str, dict[str, float]] = {
    "neutral top_k": {"top_k": -1},
    "neutral min_p": {"min_p": 0.0},
    "neutral repetition_penalty": {"repetition_penalty": 1.0},
    "neutral top_p": {"top_p": 1.0},
}
"""The values that switch off each way of sampling that a checkpoint's own defaults can switch on."""
# Each optional setting, and the words by which a server's complaint names it. A complaint may also list what the
# server does take, so the settings that it is least likely to take come first.
_NAMES = {
    "neutral top_k": r"top.?k\b",
    "neutral min_p": r"min.?p\b",
    "neutral repetition_penalty": r"repetition.?penalty",
    "neutral top_p": r"top.?p\b",
    "max_tokens": r"max_(completion_)?tokens",
    "schema": r"response_format|schema|output\w*.format|structured.output|json mode|mime.?type|grammar",
    "seed": r"\bseed\b",
    "stop": r"['\"`]stop['\"`]|stop.?sequences|parameter\W+stop",
    "top_p": r"top.?p\b",
    "temperature": r"temperature",
}
_ABOUT_THINKING = re.compile(r"reasoning|thinking|effort|chat_template_kwargs", re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    ways: int
    """How many ways the provider has to ask for less thinking, from the strongest to the mildest."""
    way: int | None = None
    """The one in use. None until thinking shows itself, and `ways` once all have been tried."""
    dropped: frozenset[str] = frozenset()
    """Names from `_NAMES`. A user's schema is `schema:DIGEST`, since a server may take one and not another."""
    allowance: int = 0
    """Tokens added to the limit for a model that cannot stop thinking."""
    settled: bool = False
    """The way may no longer change."""

    def after_rejection(
        self, complaint: str, sent: Collection[str], sampling_needs_no_thinking: bool
    ) -> "Dialect | None":
        """The dialect to try next, or None if the complaint is not about any setting."""
        by_kind = {name.partition(":")[0]: name for name in sent}
        named = next(
            (kind for kind in _NAMES if kind in by_kind and re.search(_NAMES[kind], complaint, re.IGNORECASE)), None
        )
        if named in ("temperature", "top_p") and self.way is None and sampling_needs_no_thinking:
            return replace(self, way=0)
        if named:
            return replace(self, dropped=self.dropped | {by_kind[named]})
        if self.way is not None and self.way < self.ways and not self.settled and _ABOUT_THINKING.search(complaint):
            return replace(self, way=self.way + 1)
        return None

    def guesses(self, untried: Collection[str]) -> Iterator["Dialect"]:
        """For a complaint that names nothing: without the neutral settings, without a user's schema, without both."""
        neutral = frozenset(name for name in untried if name in NEUTRAL)
        schema = frozenset(name for name in untried if name.startswith("schema:"))
        for names in dict.fromkeys(filter(None, (neutral, schema, neutral | schema))):
            yield replace(self, dropped=self.dropped | names)

    def after_thinking(self, stops: int) -> "Dialect | None":
        """The first `stops` ways should have stopped it outright; the rest only lessen it."""
        if not self.settled and (self.way is None or self.way < stops):
            return replace(self, way=0 if self.way is None else self.way + 1)
        return None if self.allowance else replace(self, allowance=_THINKING_TOKENS)
