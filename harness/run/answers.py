"""Reads what a model wrote: its status, the label that it names, and the one turn that it speaks."""

import json
import re
from collections.abc import Sequence

from harness.base.secrets import redact, redact_reply
from harness.model import Reply, Request
from harness.reasoning import without_reasoning
from harness.sample import Turn

_LEAD_IN = re.compile(r"\A(?:the )?(?:final )?(?:emotion|label|answer|rating)(?: label)?(?: is\b|\W*:)")
_DECORATION = " \t\r\n*_`\"'“”‘’.!:[]()#"
_QUOTES = {'"': '"', "“": "”", "'": "'", "‘": "’"}
_NAME = r"[A-Z][\w.'’-]*(?: (?:[A-Z][\w.'’-]*|#?\d+)){0,2}"
_LINE_OR_SENTENCE = r"(?:^[ \t]*|(?<=[.!?\"”)…] ))"
_ASIDE = r"(?: ?\([^)\n]{0,60}\))?"


def settle(request: Request, answer: Reply | str) -> Reply:
    """Give a model's answer its final text, status and label."""
    reply = Reply(answer) if isinstance(answer, str) else answer
    text = without_reasoning(reply.text or "")
    for stop in request.settings.until:
        text = text.partition(stop)[0]
    reply.text, reply.reasoning = redact_reply(text.strip()), redact_reply(reply.reasoning)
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


def one_turn(text: str, speaker: str, history: Sequence[Turn]) -> str:
    """The speaker's next turn alone: no name in front, no quotes around, none of the turns before or after it."""
    text = _unquoted(text)
    if ":" not in text:
        return text
    speakers = sorted({speaker, *(turn.speaker for turn in history)}, key=len, reverse=True)
    known = _name_tag(f"(?i:{'|'.join(map(re.escape, speakers))})")
    tags = list(re.finditer(_LINE_OR_SENTENCE + known, text, re.MULTILINE))
    ends = [each.start() for each in (*tags, *re.finditer(r"(?<=\n)[ \t]*" + _name_tag(_NAME), text))]

    def turn_from(start: int) -> str:
        return _unquoted(text[start : min((end for end in ends if end > start), default=len(text))])

    opening = text[: tags[0].start()].strip() if tags else text
    mine = [turn_from(each.end()) for each in tags if each["name"].lower() == speaker.lower()]
    # Text that comes before any name is the turn itself, unless it only announces one.
    if opening and not (mine and opening.endswith(":")):
        return turn_from(0)
    # Some models write the transcript out again before they add to it.
    said = {_letters(turn.text) for turn in history}
    return next((each for each in mine if _letters(each) not in said), mine[0] if mine else "")


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.lower())


def _name_tag(name: str) -> str:
    """`Ann:`, also in bold, with a stage direction, or as `Ann says:`."""
    speaks = "(?: says| said| replies| responds)?"
    return rf"[*_\[\"“]*(?:Speaker )?(?P<name>{name})[*_\]]*{_ASIDE}{speaks}[*_]*:[*_]*(?!\d|//)"


def _unquoted(text: str) -> str:
    text = text.strip()
    closing = _QUOTES.get(text[:1])
    if closing is None:
        return text
    inner = text[1:].removesuffix(closing)
    if closing in "'’":
        return inner.strip() if text.endswith(closing) else text
    return text if closing in inner else inner.strip()
