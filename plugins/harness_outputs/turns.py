"""Finds one speaker's next turn in a reply, by a few rules in order, over the names that the dialogue has.

1. A code fence, an answer tag or a JSON string holds the reply.
2. Names with a colon divide it into turns. The speaker's first new one is wanted, or else what precedes any name.
3. What the model says about the turn goes, before it and after it.
4. Quotation marks and emphasis around the whole go.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from harness import Turn
from harness_outputs.commentary import HEADING, LINE_START, PIECE, SENTENCE_START, spoken, unquoted

_PLAIN = re.compile(r"[^\W\d][^:：\n`<(（\"“]*")
_WRAPPED = re.compile(
    r"```(?:[\w-]*\n)?(.*?)(?:```|\Z)|<(answer|reply|response|turn|utterance|output|line)>(.*?)(?:</\2>|\Z)",
    re.DOTALL | re.IGNORECASE,
)
_STRANGER = r"[A-Z][\w.'’-]{0,30}(?: (?:[A-Z][\w.'’-]{0,30}|#?\d+)){0,2}"
_CHAT_ROLES = ("Human", "User", "Assistant")
_NOT_NAMES = re.compile(r"remember|warning|listen|look|okay|ok|well|first|second|also|rule|question|p\.? ?s\.?", re.I)


def one_turn(text: str, speaker: str, turns: Sequence[Turn], index: int) -> str:
    """The turn that follows `turns[:index]`, or "" if the reply holds none."""
    if _PLAIN.fullmatch(text):
        return text
    text, speakers = unquoted(_unwrapped(text)), frozenset(turn.speaker for turn in turns)
    if "assistant" not in map(str.lower, speakers):  # the model may open with its own role
        text = re.sub(r"\Aassistant[:：]\s*", "", text, flags=re.IGNORECASE)
    tags = [tag for tag in _name_tags(speakers | {speaker}).finditer(text) if tag["name"] or _is_a_stranger(tag)]
    ends = [*(tag.start() for tag in tags), len(text)]
    names = [tag["name"].lower() for tag in tags if tag["name"]]
    if names[:1] != [speaker.lower()] and (turn := spoken(text[: ends[0]], speaker, leads_on=bool(names))):
        return turn
    mine = [
        spoken(text[tag.end() : end], speaker, named=True)
        for tag, end in zip(tags, ends[1:], strict=True)
        if (tag["name"] or "").lower() == speaker.lower()
    ]
    # Some models write the transcript out again before they add to it.
    said = {_letters(turn.text) for turn in turns[:index]} if len(mine) > 1 else set()
    return next((each for each in mine if each and _letters(each) not in said), mine[0] if mine else "")


def _unwrapped(text: str) -> str:
    if found := _WRAPPED.search(text):
        text = (found[1] or found[3] or "").strip() or text[: found.start()]
    if text.startswith("{"):
        with suppress(ValueError, RecursionError):
            texts = {key: value for key, value in json.loads(text).items() if isinstance(value, str)}
            wanted = [value for key, value in texts.items() if re.search(f"{PIECE}|text|content", key, re.IGNORECASE)]
            return (wanted or list(texts.values()) or [text])[-1]
    return text


@lru_cache(maxsize=1024)
def _name_tags(speakers: frozenset[str]) -> re.Pattern[str]:
    """`Ann:`, also in bold, in a list, with a stage direction, or as `Ann says:`."""
    names = "|".join(map(re.escape, sorted({*speakers, *_CHAT_ROLES} - {""}, key=len, reverse=True)))
    known = rf"(?:{LINE_START}|{SENTENCE_START})[*_\[\"“]{{0,4}}(?:Speaker )?(?P<name>(?i:{names}))"
    stranger = rf"(?<=\n){LINE_START}[*_\[]{{0,4}}(?P<stranger>{_STRANGER})"
    aside, speaks = r"(?: ?[(（\[][^)）\]\n]{0,60}[)）\]])?", r"(?:(?: \w+)? (?:says?|said|repl(?:y|ies)|responds?))?"
    return re.compile(rf"(?:{known}|{stranger})[*_\]]*{aside}{speaks}[*_]*[:：](?!\d|//)(?:[*_]+(?=\s))?", re.MULTILINE)


def _is_a_stranger(tag: re.Match[str]) -> bool:
    """A name that the dialogue lacks begins a turn, unless the sentence simply goes on after its colon."""
    goes_on = tag.string[tag.end() : tag.end() + 4].lstrip()[:1].islower()
    return not (goes_on or _NOT_NAMES.fullmatch(tag["stranger"]) or HEADING.match(tag.string, tag.start()))


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.lower())
