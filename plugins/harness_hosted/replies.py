"""What the providers' replies have in common: why one ended, and what it used."""

import re
from dataclasses import dataclass
from typing import Any

from harness import Reply, Usage, has_reasoning, without_credentials

# The providers' words for why a reply ended. Servers that relay a model often pass on its maker's word.
_FINISHED = re.compile(r"stop|stop_sequence|end_turn|eos|eos_token|tool_calls|tool_use|function_call")
_CUT = re.compile(r"length|max_tokens|max_output_tokens|model_length|model_context_window_exceeded|continuation")
_REFUSED = re.compile(
    r"content_filter\w*|refusal|sensitive|guardrail\w*|\w*(safety|recitation|prohibited_content)|language|blocklist"
    r"|spii|escalation|model_armor"
)
BROKEN = re.compile(
    r"error|fail|abort|cancel|interrupt|time.?out|insufficient|exhausted|overload|unavailable|malformed|incomplete"
    r"|^other$",
    re.IGNORECASE,
)


class NoReply(Exception):
    """The provider failed, though its HTTP status says otherwise. `error` is its own account, if it gave one."""

    def __init__(self, error: Any) -> None:
        super().__init__(error)
        self.error = error


@dataclass
class Answer:
    reply: Reply
    thought: bool = False


def answer(text: str, reasoning: str, reason: str | None, model: Any, thought: bool, trusted: bool = False) -> Answer:
    """Unless it is `trusted`, a reply that ends for no reason known here was broken off."""
    served = without_credentials(model) if isinstance(model, str) else None
    reply, word = Reply(text, reasoning=reasoning, finish_reason=reason, served_model=served), (reason or "").lower()
    if _CUT.fullmatch(word):
        reply.cut = True
    elif _REFUSED.fullmatch(word):
        reply.status, reply.error = "refused", reason
    elif not (trusted or _FINISHED.fullmatch(word)):
        raise NoReply(f"the reply was broken off, with the reason {reason!r}")
    return Answer(reply, thought or bool(reasoning.strip()) or has_reasoning(text))


def detail(counts: Any, group: str, name: str) -> Any:
    """An optional count within a group of counts. However odd it is, it spoils no reply."""
    details = counts.get(group) if isinstance(counts, dict) else None
    return details.get(name) if isinstance(details, dict) else None


def tokens(count: Any) -> int:
    """A count as a number or as text; 0 if it is absent. Raises if it is neither."""
    if (number := int(float(count or 0))) < 0:
        raise ValueError("a negative count of tokens")
    return number


def is_positive(count: Any) -> bool:
    try:
        return tokens(count) > 0
    except (ArithmeticError, TypeError, ValueError):
        return False


def usage_of(read: list[Any], written: list[Any], cached: Any) -> Usage | None:
    """None unless the counts are there and make sense: a call of unknown cost must not pass for a free one."""
    try:
        usage = Usage(sum(map(tokens, read)), sum(map(tokens, written)), tokens(cached))
    except (ArithmeticError, TypeError, ValueError):
        return None
    return None if all(count is None for count in read) else usage
