"""Finds the one option that a reply gives: a label, a letter or a number. What is ambiguous gives none.

In order: the whole reply; a JSON object; what is marked as the answer; the first or last line; one plain sentence.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from harness_outputs.objects import json_in

_LONGEST = 20_000  # characters at each end of a reply
_DECORATION = " \t\r\n*_`\"'“”‘’「」【】!:[](){}<>#$。,;"
_NOUN = r"(?:emotion|feeling|label|answer|rating|score|choice|option|category|grade|答案|情绪|情感|标签|评分|选项|选择)"
_ANSWER_KEY = re.compile(_NOUN, re.IGNORECASE)
_MARKED = re.compile(
    r"\\boxed\{(?P<boxed>(?:[^{}]|\{[^{}]*\})*)\}|<(?P<tag>\w+)>(?P<tagged>[^<>]*)</(?P=tag)>|\[\[(?P<bracketed>[^\]]*)\]\]"
    rf"|(?P<final>final )?(?<![a-z]){_NOUN}s?(?: label| expressed| here)?[*_\"' ]*"
    r"(?::|=|(?<= )(?:is|would be)\b:?|[是为]:?|\n(?<=[a-z]\n))"
    r"[*_\s]*(?=(?P<led>[^\n]+))",
    re.IGNORECASE,
)
_BULLET = re.compile(r"\A(?:[-•>]\s+)+")
_LATEX = re.compile(r"\\(?:text|textbf|mathrm|mathbf|boxed)\{|\\[()\[\]]")
_GLOSS = re.compile(r"[:,;()\]–—。]|\.(?!\d)| - | because | since | as ", re.IGNORECASE)
_RETRACTED = re.compile(
    r"\A\W*(?:no|nope|wrong|unlikely|not (?:this|that|it|really))\s*(?:[,.!]|\Z)"
    r"|(?:does not|doesn't) (?:fit|apply)|\A\W*\?",
    re.IGNORECASE,
)
_DOUBT = re.compile(
    r"\b(?:not|no|never|neither|cannot|unsure|maybe|perhaps|might|could|whether|if|or)\b|n['’]t\b|[?不没]", re.I
)
_DENIED = re.compile(
    r"(?:\b(?:not|no|nor|than|without|instead of)(?: \w+)?|n['’]t(?: \w+)?|不是?|没有)\W*\Z", re.IGNORECASE
)
_SAYS = re.compile(
    r"(?:\b(?:is|be|feels?|felt|feeling|express\w*|convey\w*|shows?|say|choose|pick|select"
    r"|go with|it as|it a|this as?|it)|[是选])\b\W*(?=(.+))",
    re.IGNORECASE,
)


class Picker:
    """`names` maps each way to write an option to the option."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self._exact = names
        self._names = {plain(name): option for name, option in names.items()}

    def bare(self, text: str) -> str | None:
        """The option that the text is, apart from decoration."""
        text = plain(text)
        return self._names.get(text) or self._names.get(re.sub(rf"\A{_NOUN}\s*", "", text).strip(_DECORATION))

    def mentions(self, text: str) -> Iterator[tuple[str, int]]:
        """Each option that is named anywhere, and where."""
        names = "|".join(map(re.escape, sorted(filter(None, self._names), key=len, reverse=True)))
        for found in re.finditer(rf"(?<![a-z0-9])(?:{names})(?![a-z0-9])", text.lower()):
            yield self._names[found[0]], found.start()

    def pick(self, text: str) -> str | None:
        if text in self._exact:
            return self._exact[text]
        text = unicodedata.normalize(
            "NFKC", text if len(text) < 2 * _LONGEST else f"{text[:_LONGEST]}\n{text[-_LONGEST:]}"
        )
        if option := self.bare(text):
            return option
        if (found := json_in(text)) and isinstance(found, dict):
            return self._of_object(found)
        marked = [
            (self._glossed(next(filter(None, each.group("boxed", "tagged", "bracketed", "led")), "")), each)
            for each in _MARKED.finditer(text)
        ]
        if final := [option for option, each in marked if each["final"] or each["boxed"]]:
            return _only(final)
        if options := [option for option, _ in marked if option]:
            return _only(options)
        return self._of_lines([line for line in text.splitlines() if line.strip(_DECORATION)])

    def _of_object(self, found: Mapping[str, Any]) -> str | None:
        values = {
            key: value[0] if isinstance(value, list) and len(value) == 1 else value for key, value in found.items()
        }
        named = [
            self._glossed(str(value))
            for key, value in values.items()
            if _ANSWER_KEY.search(key) and "reason" not in key.lower()
        ]
        others = [self.bare(value) for value in values.values() if isinstance(value, str)]
        options = (
            [*filter(None, named), *filter(None, others)]
            if any(named)
            else []
            if named
            else [self.bare(str(each)) for each in values.values()]
        )
        return _only([each for each in options if each])

    def _of_lines(self, lines: list[str]) -> str | None:
        options = [self._glossed(line) for line in lines]
        if len({*options} - {None}) > 1 or not lines:
            return None
        if options[0] and not self._contradicts("\n".join(lines[1:]), options[0]):
            return options[0]
        if len(lines) > 1 and (last := self.bare(lines[-1])):
            return last
        sentence = re.split(r"(?<=[.!。])\s+", lines[-1].strip())[-1]
        said = _only([option for each in _SAYS.finditer(sentence) if (option := self.bare(each[1]))])
        return said if said and not _DOUBT.search(sentence) and not self._contradicts(sentence, said) else None

    def _glossed(self, text: str) -> str | None:
        """The option that begins the text, if what follows only explains it."""
        text = _BULLET.sub("", text.strip())
        if option := self.bare(text):
            return option
        for gloss in list(_GLOSS.finditer(text))[:4]:
            if option := self.bare(text[: gloss.start()]):
                rest = text[gloss.end() :]
                return None if _RETRACTED.search(rest) or self._contradicts(rest, option) else option
        return None

    def _contradicts(self, text: str, option: str) -> bool:
        return any(
            other != option and not _DENIED.search(text[max(at - 30, 0) : at]) for other, at in self.mentions(text)
        )


def plain(text: str) -> str:
    """Lower case, without what may stand around an answer. A point before a digit is kept."""
    text = _BULLET.sub("", _LATEX.sub("", unicodedata.normalize("NFKC", text)).strip()).lower()
    return text.lstrip(_DECORATION).rstrip(f"{_DECORATION}.") or text


def _only(options: list[str | None] | list[str]) -> str | None:
    return options[0] if len(set(options)) == 1 else None
