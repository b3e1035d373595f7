"""Reads what a model wrote: its status, the label that it names, and the one turn that it speaks."""

import json
import re
from collections.abc import Collection, Sequence

from harness.model import Reply, Request
from harness.secrets import redact

_TAG = "(?:think|thinking|reasoning|thought)"
_THINKING = re.compile(rf"\A.*</{_TAG}>|<{_TAG}>.*\Z", re.DOTALL | re.IGNORECASE)
_LEAD_IN = re.compile(r"\A(?:the )?(?:final )?(?:emotion|label|answer|rating)(?: label)?(?: is\b|\W*:)")
_DECORATION = " \t\r\n*_`\"'“”‘’.!:[]()#"
_QUOTES = {'"': '"', "“": "”", "'": "'", "‘": "’"}
_NAME = r"[A-Z][\w.'’-]*(?: (?:[A-Z][\w.'’-]*|#?\d+)){0,2}"
_LINE_OR_SENTENCE = r"(?:^[ \t]*|(?<=[.!?\"”)…] ))"
_ASIDE = r"(?: ?\([^)\n]{0,60}\))?"


def without_thinking(text: str) -> str:
    """Drops closed and unclosed think blocks, and one whose opening tag was part of the prompt."""
    return _THINKING.sub("", text) if "<" in text else text


def settle(request: Request, answer: Reply | str) -> Reply:
    """Give a model's answer its final text, status and label."""
    reply = Reply(answer) if isinstance(answer, str) else answer
    text = without_thinking(reply.text or "")
    for stop in request.settings.until:
        text = text.partition(stop)[0]
    reply.text = redact(text.strip())
    reply.error = reply.error and redact(reply.error)
    if reply.status != "ok" or reply.scores or reply.label or reply.ratings:
        return reply
    if not reply.text:
        reply.status = "truncated" if reply.cut else "empty"
    elif request.choices:
        reply.label = parse_label(reply.text, request.choices)
        reply.status = "unparsed" if reply.label is None else "ok"
    return reply


def parse_label(text: str, choices: Sequence[str]) -> str | None:
    """The choice that the text gives as its whole answer, or on a first line that the rest does not contradict."""
    by_name = {choice.lower(): choice for choice in choices}
    text = text.strip().removeprefix("```json").strip("`\n ")
    if text.startswith("{"):
        try:
            (value,) = json.loads(text).values()
        except (ValueError, RecursionError):
            return None
        return by_name.get(str(value).strip().lower())
    first, _, rest = text.lower().partition("\n")
    name = first if first in by_name else _LEAD_IN.sub("", first.strip(_DECORATION)).strip(_DECORATION)
    others = (other for other in by_name if other != name)
    if rest and any(re.search(rf"\b{re.escape(other)}\b", rest) for other in others):
        return None
    return by_name.get(name)


def one_turn(text: str, speaker: str, speakers: Collection[str]) -> str:
    """The speaker's next turn alone: no name in front, no quotes around, none of the turns that follow."""
    text = _unquoted(text)
    if ":" not in text:
        return text
    names = "|".join(re.escape(name) for name in sorted({speaker, *speakers}, key=len, reverse=True))
    tags = list(re.finditer(_LINE_OR_SENTENCE + _name_tag(f"(?i:{names})"), text, re.MULTILINE))
    strangers = re.finditer(r"(?<=\n)[ \t]*" + _name_tag(_NAME), text)
    mine = next((each for each in tags if each["name"].lower() == speaker.lower()), None)
    opening = text[: tags[0].start()].strip() if tags else text
    # Text that comes before any name is the turn itself, unless it only announces one.
    if mine and (not opening or opening.endswith(":")):
        start = mine.end()
    elif tags and not opening:
        return ""
    else:
        start = 0
    end = min((each.start() for each in (*tags, *strangers) if each.start() > start), default=len(text))
    return _unquoted(text[start:end])


def _name_tag(name: str) -> str:
    """`Ann:`, also in bold, with a stage direction, or as `Ann says:`."""
    return rf"[*_\[\"“]*(?:Speaker )?(?P<name>{name})[*_\]]*{_ASIDE}(?: says| said| replies| responds)?[*_]*:[*_]*(?!\d|//)"


def _unquoted(text: str) -> str:
    text = text.strip()
    closing = _QUOTES.get(text[:1])
    if closing is None:
        return text
    inner = text[1:].removesuffix(closing)
    if closing in "'’":
        return inner.strip() if text.endswith(closing) else text
    return text if closing in inner else inner.strip()
