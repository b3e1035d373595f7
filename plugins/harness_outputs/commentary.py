"""Tells what a model says about a turn from the turn itself.

Commentary names the speaker in the third person, as the speaker would not, or speaks of a reply as a thing to write.
It stands on lines of its own, before a colon or around a quotation: a plain line of speech is never taken for it.
"""

import re
from functools import lru_cache

LINE_START = r"^[ \t]{0,8}(?:(?:[-*•>]|#{1,6}|\d{1,2}[.)])[ \t]{1,4}){0,3}"
SENTENCE_START = r"(?:(?<=[.!?\"”)…*] )|(?<=[。！？]))"
PIECE = r"(?:repl(?:y|ies)|responses?|answer|output|lines?|turn|utterance|dialogue|continuations?|versions?)"
HEADING = re.compile(
    rf"{LINE_START}[*_]{{0,3}}(?:(?:final|next|possible|suggested|\w{{1,30}}['’]s) ){{0,2}}"
    rf"(?:{PIECE}|回复|回答|(?:option|version) [1A])(?: \([^)\n]{{0,40}}\))?[*_]{{0,3}}(?:[:：][*_]{{0,3}}|\r?$)\s*",
    re.IGNORECASE | re.MULTILINE,
)
_WRITING = rf"\b(?:{PIECE}|tone|mood|scene|character|context|options|alternatives?|conveys|reflects|captures|shows?)\b"
_REMARK = r"(?:Explanation|Analysis|Reasoning|Rationale|Thought|Emotion|Tone|Why th\w+ \w+|注|说明|解释)[*_]{0,3}[:：]"
_SIGN_OFF = (
    r"(?:let me know if|(?:i )?hope (?:this|that) (?:helps|works|fits)|would you like (?:me to|an)|feel free to)"
)
_OFFER = re.compile(
    r"(?:\A\W*|[.!,] |\Aokay )(?:here(?:['’]s| is| are)|below is|based on)\b[^.!?]{0,120}"
    rf"\b(?:{PIECE}|says|(?:might|could|would) say|comes next|possibilities)\b"
    rf"|\b(?:possible|plausible|natural|likely|fitting|suitable|appropriate|next|short) {PIECE}\b(?! is your)"
    r"|\b(?:continue|write) the (?:scene|conversation)|\b(?:might|could|would) (?:say|reply|respond):\Z"
    rf"|say something like|\A\W*(?:Step \d:|(?-i:{_REMARK}))|以下是"
    r"|here (?:you go|it is):\Z",
    re.IGNORECASE,
)
_ASSENT = re.compile(r"(?:sure(?: thing)?|certainly|of course|absolutely|okay|here you go|好的|当然)\W*", re.IGNORECASE)
_OPENER = r"[ (\[（*_]{0,6}"
_AFTERWORD = re.compile(
    # Headed remarks; rules and headings; further suggestions; then what needs a paragraph, or a word about writing.
    rf"(?:\n|{SENTENCE_START})(?:{_OPENER}{_REMARK}|[(\[*_]{{1,3}}Note\b|Note:.{{0,200}}{_WRITING})"
    r"|\n(?:-{3}|\*{3}\r?$|#{1,6} )"
    rf"|\n{_OPENER}(?:Alternatively\b|Option [2B]|(?i:or)\b(?:[,:)*_]*\r?$|.{{0,80}}:\r?$))"
    rf"|\n\r?\n{_OPENER}(?i:note:|{_SIGN_OFF}|(?:this|I (?:kept|wrote|tried|hope))\b(?!.*\byou).{{0,200}}{_WRITING})"
    rf"|\n\n?{_OPENER}(?i:{_SIGN_OFF}.{{0,200}}{_WRITING}|(?:in )?th(?:is|e|at)(?: \w+)? {PIECE} (?!is|was)\w+s\b)",
    re.MULTILINE,
)
_ANNOUNCED = re.compile(r"(.{1,200}?)[:：][*_]{0,3}+\s*+(?=[^\da-z])(.+)")
_BULLET = re.compile(r"\A(?:[-•>*]|1[.)](?!.* 2[.)] ))[ \t]+")
_NEXT_ITEM = re.compile(r"\s*(?:[-•*]|\d[.)]) ")
_SPEECH_MARKS = {'"': '"', "“": "”", "「": "」", "«": "»", "„": "“"}
_MARKS = _SPEECH_MARKS | {"'": "'", "‘": "’", "**": "**", "*": "*", "_": "_", "`": "`"}
_QUOTATION = re.compile(r"([^\"“「«„]*)([\"“「«„][^\"“”」»]{2,}[\"“”」»])([^\"“「«„]*)")
_NARRATION = re.compile(r"\W*(?:s?he|they) (?:said|\w+s)\b|\s*\(.*\)\W*\Z")
_AGENTS = ("system", "assistant", "agent", "supporter")
_LABEL = re.compile(r"\W*|\*\*[^*]{1,40}\*\*:?\s*")


def spoken(text: str, speaker: str, named: bool = False, leads_on: bool = False) -> str:
    """`named` says that the speaker's name came just before the text, and `leads_on` that a name follows it."""
    about = _third_person(speaker)
    text = text.strip() if named else _after_preamble(text.strip(), about, leads_on)
    if afterword := _AFTERWORD.search(text):
        text = text[: afterword.start()]
    first, *rest = text.strip().split("\n")
    if quoted := _quotation(first, about):
        return quoted
    is_list = _BULLET.match(first)
    end = next((at for at, line in enumerate(rest) if about.search(line) or (is_list and _NEXT_ITEM.match(line))), None)
    return unquoted("\n".join([_BULLET.sub("", first), *rest[:end]]))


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
    filled = [at for at, line in enumerate(lines) if line.strip("-*\r\t ")]
    for at, then in zip(filled, [*filled[1:], None], strict=False):
        line, following = lines[at].strip(), "" if then is None else lines[then]
        if _quotation(line, about):
            return "\n".join(lines[at:])
        announced = _ANNOUNCED.match(line)
        if announced and _is_commentary(announced[1], about) and (following or not leads_on):
            return "\n".join([announced[2], *lines[at + 1 :]])
        is_open, stands_apart = line.rstrip(" *_").endswith((":", "：")), then is not None and then > at + 1
        is_about = (is_open or leads_on or following) and _is_commentary(line, about)
        # Whatever its words or its language, a line can lead in by its place alone.
        before_a_quotation = (is_open or stands_apart) and _quotation(following, about)
        is_speech = _NEXT_ITEM.match(following) or re.search(r"\byou", line, re.IGNORECASE)
        before_a_block = is_open and ((stands_apart and not is_speech) or (leads_on and not following))
        assents = stands_apart and _ASSENT.fullmatch(line) and (line.endswith(("!", "！")) or ":" in following)
        leads_in = (before_a_quotation or before_a_block or assents) and not _AFTERWORD.match(f"\n\n{following}")
        if not (is_about or leads_in):
            return "\n".join(lines[at:])
    return ""


def _is_commentary(text: str, about: re.Pattern[str]) -> bool:
    return bool(about.search(text) or _OFFER.search(text[:500]))


def _quotation(line: str, about: re.Pattern[str]) -> str | None:
    """The one quotation in a line that holds nothing else, or only commentary."""
    if not (found := _QUOTATION.fullmatch(_BULLET.sub("", line.strip()))):
        return None
    before, quoted, after = found.groups()
    is_alone = _LABEL.fullmatch(before) and (not after.strip("*_. ") or _NARRATION.match(after) or about.search(after))
    # Speech quotes single words too, so a quotation amid words must begin or end as a sentence does.
    is_sentence = not (quoted[1].islower() and quoted[-2].isalnum())
    return unquoted(quoted) if is_alone or (is_sentence and _is_commentary(before, about)) else None


@lru_cache(maxsize=1024)
def _third_person(speaker: str) -> re.Pattern[str]:
    verbs = r"might|would|could|feels|seems|sounds|says|said|repl(?:y|ies|ied)|respond\w*"
    # A name of one letter is also a word or a grade, so only the plainest verbs count after it.
    verbs += r"|may|will|[a-z]+s" * (len(speaker) > 1)
    name = re.escape(speaker) + r"|[Tt]he user" * (speaker == "User")
    # An agent offers options in its own voice.
    options = r"|[Hh]ere are .{1,30} options\W*\Z" * (speaker.lower() not in _AGENTS)
    return re.compile(
        rf"(?<![A-Za-z])(?:{name})(?:['’]s? |[*_]{{0,2}} (?:{verbs})\b|可能|会|的|, I would|[ *_]{{0,3}}[:：]\s*\Z)"
        rf"|\A\s*[-–—] ?(?:{name})\Z{options}"
    )
