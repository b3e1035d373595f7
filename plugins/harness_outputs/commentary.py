"""Tells what a model says about a turn from the turn itself.

Commentary names the speaker in the third person, as the speaker would not, or speaks of a reply as a thing to write.
It stands on lines of its own, or before a colon: a single line of speech is never taken for it.
"""

import re
from functools import lru_cache

LINE_START = r"^[ \t]{0,8}(?:(?:[-*•>]|#{1,6}|\d{1,2}[.)])[ \t]{1,4}){0,3}"
SENTENCE_START = r"(?:(?<=[.!?\"”)…*] )|(?<=[。！？]))"
PIECE = r"(?:repl(?:y|ies)|response|answer|output|line|turn|utterance|dialogue|continuation|version)"
HEADING = re.compile(
    rf"{LINE_START}[*_]{{0,3}}(?:(?:final|next|possible|suggested|\w{{1,30}}['’]s) ){{0,2}}(?:{PIECE}|回复|回答)[*_]*"
    r"(?:[:：][*_]*|$)\s*",
    re.IGNORECASE | re.MULTILINE,
)
_OFFER = re.compile(
    rf"\b(?:here(?:['’]s| is| are)|below is|based on)\b.{{0,120}}\b(?:{PIECE}|says?|next)\b"
    rf"|\b(?:possible|plausible|natural|likely|next|short) {PIECE}\b"
    r"|\b(?:continue|write) the (?:scene|conversation)|\A\W*Step \d|以下是|下面是"
    r"|\A\W*(?:certainly|sure(?: thing)?|of course|absolutely)?\W*here (?:you go|it is)\W*\Z",
    re.IGNORECASE,
)
_ASSENT = re.compile(r"(?:sure(?: thing)?|certainly|of course|absolutely|okay|好的|当然)\W*", re.IGNORECASE)
_AFTERWORD = re.compile(
    rf"(?:\n|{SENTENCE_START})[ (\[（*_]{{0,6}}"
    r"(?:Note|Explanation|Reasoning|Rationale|Emotion|Tone|注|说明|解释)[*_]*[:：]"
    r"|\n(?:-{3,}|\*{3,})(?:\n|\Z)|\n[ (*_]{0,6}(?i:let me know if|(?:i )?hope (?:this|that) (?:helps|works|fits)"
    rf"|would you like (?:me to|another|an alt)|feel free to|(?:in )?th(?:is|e|at)(?: \w+)? {PIECE} \w+s\b)"
)
_ANNOUNCED = re.compile(r"(.{1,200}?)(?:[:：][*_]*\s*|,\s*(?=[\"“]))(?=\D)(.+)")
_BULLET = re.compile(r"\A(?:[-•>]|\d{1,2}[.)])[ \t]+")
_SPEECH_MARKS = {'"': '"', "“": "”", "「": "」", "«": "»", "„": "“"}
_MARKS = _SPEECH_MARKS | {"'": "'", "‘": "’", "**": "**", "*": "*", "`": "`"}


def spoken(text: str, speaker: str, named: bool = False, leads_on: bool = False) -> str:
    """`named` says that the speaker's name came just before the text, and `leads_on` that a name follows it."""
    about = _third_person(speaker)
    text = text.strip() if named else _after_preamble(text.strip(), about, leads_on)
    if afterword := _AFTERWORD.search(text):
        text = text[: afterword.start()]
    first, *rest = _BULLET.sub("", text.strip()).split("\n")
    if _is_quotation(first):
        return unquoted(first)
    end = next((at for at, line in enumerate(rest) if about.search(line)), None)
    return unquoted("\n".join([first, *rest[:end]]))


def unquoted(text: str) -> str:
    text = text.strip()
    for _ in range(3):
        opening = next((mark for mark in _MARKS if text.startswith(mark) and len(text) > len(mark)), None)
        if opening is None:
            break
        closing = _MARKS[opening]
        inner = text[len(opening) :].removesuffix(closing)
        # A reply that the limit cut off has lost its closing mark, but an apostrophe or a star may stand alone.
        if not (text.endswith(closing) or opening in _SPEECH_MARKS) or (closing in inner and closing not in "'’"):
            break
        text = inner.strip()
    return text


def _after_preamble(text: str, about: re.Pattern[str], leads_on: bool) -> str:
    if heading := HEADING.search(text):
        return text[heading.end() :]
    lines = text.split("\n")
    if not _is_quotation(lines[0]) and (quoted := next(filter(_is_quotation, lines), None)):
        return quoted
    for at, line in enumerate(lines):
        is_last, stands_apart = at == len(lines) - 1, lines[at + 1 : at + 2] == [""]
        announced = _ANNOUNCED.match(line)
        if announced and (about.search(announced[1]) or _OFFER.search(announced[1])) and not (leads_on and is_last):
            return "\n".join([announced[2], *lines[at + 1 :]])
        is_open = line.rstrip(" *_").endswith((":", "："))
        is_about = (is_open or leads_on or not is_last) and (about.search(line) or _OFFER.search(line))
        leads_in = (is_open and (stands_apart or (leads_on and is_last))) or (stands_apart and _ASSENT.fullmatch(line))
        if line.strip("-* ") and not is_about and not leads_in:
            return "\n".join(lines[at:])
    return ""


def _is_quotation(line: str) -> bool:
    line = _BULLET.sub("", line.strip()).strip("*_")
    return len(line) > 2 and line[-1] == _SPEECH_MARKS.get(line[0]) and line[-1] not in line[1:-1]


@lru_cache(maxsize=1024)
def _third_person(speaker: str) -> re.Pattern[str]:
    verbs = r"might|would|could|may|will|is|has|was|feels?|seems?|sounds?|says?|said|repl\w+|respond\w+"
    return re.compile(rf"(?<![A-Za-z]){re.escape(speaker)}(?:['’]s? | (?:{verbs})\b|可能|会|的)")
