"""Finds one speaker's next turn in a reply, by a few rules in order, over the names that the dialogue has.

1. A code fence, a tag or a JSON string holds the reply.
2. Names divide it into turns. The speaker's first new one is wanted, or else what precedes any name.
3. What the model says about the turn goes, before it and after it, and so do its further suggestions.
4. Quotation marks and emphasis around the whole go.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from harness import Turn
from harness_outputs.commentary import HEADING, LINE_START, PIECE, SENTENCE_START, spoken, unquoted
from harness_outputs.objects import fields_of, objects_in, unfenced

_PLAIN = re.compile(r"[^\W\d_][^:：\n`<(（\"“「«„]*")
_JSON = re.compile(r"^\[?\s{0,9}\{\s{0,9}\"", re.MULTILINE)
_STRANGER = r"[A-Z][\w.'’-]{0,30}(?: (?:[A-Z][\w.'’-]{0,30}|#?\d{1,3})){0,2}"
_MAY_END = re.compile(r"[\n:：]")
_GOING_ON = (" And so it goes.", ' And so it goes."\n')
_CHAT_ROLES = ("Human", "User", "Assistant")
_NOT_NAMES = re.compile(
    r"remember|reminder|warning|important|note|listen|look|okay|ok|well|first|second|also|and|but|so|rule|question"
    r"|plan|tip|hint|update|problem|example|(?:good|bad) news|step \d|p\.? ?s\.?|\w{6,}ly",
    re.IGNORECASE,
)


def one_turn(text: str, speaker: str, turns: Sequence[Turn], index: int) -> str:
    """The turn that follows `turns[:index]`, or "" if the reply holds none."""
    if _PLAIN.fullmatch(text):
        return text
    speakers = frozenset(turn.speaker for turn in turns) | {speaker}
    text = unquoted(_unwrapped(text.lstrip("\ufeff"), speaker, speakers))
    if "assistant" not in map(str.lower, speakers):  # the model may open with its own role
        text = re.sub(r"\Aassistant[:：\n]\s*", "", text, flags=re.IGNORECASE)
    tags = [tag for tag in _name_tags(speakers).finditer(text) if tag["name"] or _is_a_stranger(tag)]
    ends = [*(tag.start() for tag in tags), len(text)]
    names = [tag["name"].lower() for tag in tags if tag["name"]]
    if names[:1] != [speaker.lower()] and (turn := spoken(text[: ends[0]], speaker, leads_on=bool(names))):
        return turn
    mine = [
        spoken(text[tag.end() : end], speaker, named=True).removeprefix(f"{speaker}: ")
        for tag, end in zip(tags, ends[1:], strict=True)
        if (tag["name"] or "").lower() == speaker.lower()
    ]
    # Some models write the transcript out again before they add to it.
    said = {_letters(turn.text) for turn in turns[:index]} if len(mine) > 1 else set()
    return next((each for each in mine if each and _letters(each) not in said), mine[0] if mine else "")


def turn_is_over(text: str, speaker: str, turns: Sequence[Turn], index: int) -> bool:
    """The text holds a new turn of the speaker's, and whatever came next would be no part of it."""
    if not _MAY_END.search(text) or not (turn := one_turn(text.rstrip(), speaker, turns, index)):
        return False
    is_copied = _letters(turn) in (_letters(each.text) for each in turns[:index])
    return not is_copied and all(one_turn(text + more, speaker, turns, index) == turn for more in _GOING_ON)


def _unwrapped(text: str, speaker: str, speakers: frozenset[str]) -> str:
    text = unfenced(text)
    if tagged := re.search(rf"<((?:\w+_)?{PIECE}|{re.escape(speaker)})>(.*?)(?:</\1>|\Z)", text, re.S | re.I):
        text = tagged[2].strip()
    if not _JSON.search(text):
        return text
    for found in objects_in(text):
        texts = {key.lower(): value for key, value in fields_of(found) if isinstance(value, str)}
        if texts.get("speaker") not in speakers - {speaker}:
            wanted = rf"(?!reason)(?:\w+_)?(?:{PIECE}|text|content|message)|{re.escape(speaker.lower())}"
            named = [value for key, value in texts.items() if re.fullmatch(wanted, key)]
            return (named or list(texts.values()) or [""])[-1]
    return ""


@lru_cache(maxsize=1024)
def _name_tags(speakers: frozenset[str]) -> re.Pattern[str]:
    """`Ann:`, also in bold, in a list, with a stage direction, or as `Ann says:`; `[Ann]`; or a line of its own."""
    names = "|".join(map(re.escape, sorted({*speakers, *_CHAT_ROLES} - {""}, key=len, reverse=True)))
    start = rf"(?:(?P<line>{LINE_START})|{SENTENCE_START})[*_\[\"“]{{0,4}}"
    known = rf"{start}(?:Speaker |Person )?(?P<name>(?i:{names}))"
    stranger = rf"(?<=\n){LINE_START}[*_\[]{{0,4}}(?P<stranger>{_STRANGER})"
    aside = r"(?: ?[*_]?[(（\[][^)）\]\n]{0,60}[)）\]])?(?:(?: \w+)? (?:says?|said|repl(?:y|ies)|responds?)|说)?"
    ending = r" ?[:：](?![\d:]|//)(?:[*_]{1,3}(?=\s))?|(?(line)(?:(?=\r?\n(?!.{1,40}:)|「)|(?<=\]) )|(?!))"
    return re.compile(rf"(?:{known}|{stranger})[*_\]]{{0,4}}{aside}[*_]{{0,3}}(?:{ending})", re.MULTILINE)


def _is_a_stranger(tag: re.Match[str]) -> bool:
    """A name that the dialogue lacks begins a turn if a sentence of its own follows."""
    name, line = tag["stranger"], tag.string[tag.end() : tag.end() + 500].lstrip().partition("\n")[0].rstrip()
    is_sentence = not line[:1].islower() and not line[:1].isdigit() and not line[-1:].isalnum()
    is_word = _NOT_NAMES.fullmatch(name) or HEADING.match(tag.string, tag.start())
    return is_sentence and not is_word


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.lower())
