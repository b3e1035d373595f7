"""Finds where a reply says that its answer stands, whatever the options are."""

import re
import unicodedata
from typing import NamedTuple

NOUN = (
    r"(?:emotion|feeling|label|answer|rating|score|choice|option|category|grade|答案|情绪|情感|标签|评分|选项|选择|选)"
)
FINAL, MARKED, STATED, IN_PASSING = range(4)
_LONGEST = 10_000  # characters at each end of a reply
_THEN = r"[*_\s]{0,20}+(?=(?P<text>[^\n]{1,400}))"
_SUBJECT = rf"(?:\b(?:it|this|that|s?he|they|speaker|fit|match|tone|one)|{NOUN}[^,.\n]{{0,60}}?)"
_FORMS = [
    (rank, re.compile(form, re.IGNORECASE))
    for rank, form in (
        (FINAL, r"\\boxed\{(?P<text>(?:[^{}]|\{[^{}]*\}){1,400})\}"),
        (FINAL, rf"final {NOUN}[*_ ]{{0,4}}(?::|is\b:?|\n){_THEN}"),
        (MARKED, r"<(?P<tag>\w+)>(?P<text>[^<>]*)</(?P=tag)>"),
        (MARKED, r"\[\[(?P<text>[^\[\]]*)\]\]"),
        (MARKED, rf"(?<![a-z]){NOUN}s?(?: \([^()\n]{{0,30}}\))?[*_\"' ]{{0,4}}(?:[:=]|(?<= )[-–—] |\r?\n){_THEN}"),
        (STATED, rf"(?<![a-z]){NOUN}s?(?: expressed| here)?(?: (?:is|are|would be)\b|[是为]):?{_THEN}"),
        (
            IN_PASSING,
            rf"(?:{_SUBJECT}(?: is| are| would be|['’]s)\b|\b(?:feels?|felt|feeling|(?:express|convey|experienc)\w*"
            r"|shows?|say|probably|likely|clearly|choose|pick|select|go with|(?<!such )as|(?:it|this)(?: an?)?)\b"
            r"|[是选:]|(?= \*\*))(?=(?P<text>(?:[^\n.!。]|\.\d){1,80}+)(?:[\n.!。]|\Z))",
        ),
    )
]
_ASIDE = re.compile(
    r"\b(?:not|no|never|neither|less|least|cannot|unsure|maybe|perhaps|might|could|whether|if|or|doubt|wrong|incorrect|absent"
    r"|anything but|previous|second(?:ary)?|runner|alternat\w+|rejected|ruled|excluded|confidence|intensity"
    r"|reason\w*|explanation|why)\b|n['’]t\b|[?不没]",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"[.!。:;\n{]|, (?:the|my) \Z|\b(?:so|therefore|thus|hence)\b|\", ", re.IGNORECASE)


class Claim(NamedTuple):
    rank: int
    text: str
    """It begins with the answer, if there is one."""
    end: int


def claims(text: str) -> list[Claim]:
    """The strongest first, and none that its own clause denies or doubts."""
    found = []
    for rank, form in _FORMS:
        for each in form.finditer(text):
            before = _CLAUSE.split(text[max(each.start() - 100, 0) : each.start()])[-1]
            if not is_aside(before + text[each.start() : each.start("text")]):
                found.append(Claim(rank, each["text"], each.end("text")))
    return found


def is_aside(lead: str) -> bool:
    """Words, or a key, after which an option is named but not given as the answer."""
    return bool(_ASIDE.search(lead.replace("_", " ")))


def tidied(text: str) -> str:
    """With full-width forms made plain, and without the middle of a very long reply."""
    text = text if len(text) < 2 * _LONGEST else f"{text[:_LONGEST]}\n{text[-_LONGEST:]}"
    return unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
