"""What one model has shown that it accepts. It is learnt from the server's replies, not from a table of names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

_THINKING_TOKENS = 4096
# Each optional setting, and the words by which a server's complaint names it.
_NAMES = {
    "max_tokens": r"max_(completion_)?tokens",
    "schema": r"response_format|json.?schema|output\w*.format|structured.output|json mode|mime.?type",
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
    allowance: int = 0
    """Tokens added to the limit for a model that cannot stop thinking."""

    def after_rejection(
        self, complaint: str, sent: Sequence[str], sampling_needs_no_thinking: bool
    ) -> "Dialect | None":
        """The dialect to try next, or None if the complaint is not about any setting."""
        named = next(
            (name for name in _NAMES if name in sent and re.search(_NAMES[name], complaint, re.IGNORECASE)), None
        )
        if named in ("temperature", "top_p") and self.way is None and sampling_needs_no_thinking:
            return replace(self, way=0)
        if named:
            return replace(self, dropped=self.dropped | {named})
        if self.way is not None and self.way < self.ways and _ABOUT_THINKING.search(complaint):
            return replace(self, way=self.way + 1)
        return None

    def after_thinking(self, stops: int) -> "Dialect | None":
        """The first `stops` ways should have stopped it outright; the rest only lessen it."""
        if self.way is None or self.way < stops:
            return replace(self, way=0 if self.way is None else self.way + 1)
        return None if self.allowance else replace(self, allowance=_THINKING_TOKENS)
