"""Finds the one option that a reply gives: a label, a letter or a number. What is ambiguous gives none.

In order: the whole reply; JSON; what is marked or stated as the answer; the first or last line; a remark in passing.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from harness_outputs.claims import FINAL, IN_PASSING, MARKED, NOUN, STATED, Claim, claims, is_aside, tidied
from harness_outputs.objects import fields_of, objects_in

_DECORATION = " \t\r\n*_`\"'“”‘’「」【】«»!:[](){}<>#$。,;"
_BULLET = re.compile(r"\A(?:[-•>]\s+)+")
_LATEX = re.compile(r"\\(?:text|textbf|mathrm|mathbf|boxed)\{|\\[()\[\]]")
_AROUND = re.compile(
    rf"\A(?:{NOUN}\s*|\d{{1,2}}[.)] (?=\D))|(?![❌✗✘🚫])[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]"
)  # "option B", a place in a list, and pictures other than a cross
_GLOSS = re.compile(
    r"[;()\]–—。、]|[:,.](?!\d)| - | (?:because|since|as|fits best|is (?:the )?(?:best|correct|right|most))\b", re.I
)
_RETRACTED = re.compile(
    r"\A\W*(?:(?:no|nope|wrong|unlikely|absent|not (?:this|that|it|really|applicable|present))\s*(?:[,.!)]|\Z)"
    r"|\?|or\b|或)|(?:does not|doesn't) (?:fit|apply)|(?:cannot|can't) (?:tell|say)",
    re.IGNORECASE,
)
_SECOND_THOUGHT = re.compile(r"\b(?:actually|wait|on reflection|correction)\b|(?:\n|\A)\W{0,9}(?:or|and)\b", re.I)
_DENIED = re.compile(
    r"(?:\b(?:not|no|nor|than|without|instead of)(?: \w+)?|n['’]t(?: \w+)?|不是?|没有)\W*\Z", re.IGNORECASE
)


class Picker:
    """`names` maps each way to write an option to the option."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self._exact, plains = names, {plain(name): option for name, option in names.items()}
        self._names = {re.sub(r"(?<=[a-z])[_-]", " ", name): option for name, option in plains.items()} | plains

    def bare(self, text: str) -> str | None:
        """The option that the text is, apart from decoration."""
        text = plain(text)
        return self._names.get(text) or self._names.get(plain(_AROUND.sub("", text)))

    def leading(self, text: str) -> str | None:
        """The option that begins the text, if what follows only explains it."""
        if option := self.bare(text):
            return option
        for gloss in islice(_GLOSS.finditer(text), 4):
            if option := self.bare(text[: gloss.start()]):
                rest = text[gloss.end() :]
                return None if _RETRACTED.search(rest) or self._contradicts(rest, option) else option
        return None

    def mentions(self, text: str) -> Iterator[tuple[str, int]]:
        """Each option that is named anywhere, and where."""
        names = "|".join(map(re.escape, sorted(filter(None, self._names), key=len, reverse=True)))
        for found in re.finditer(rf"(?<![a-z0-9])(?:{names})(?![a-z0-9])", text.lower()):
            yield self._names[found[0]], found.start()

    def pick(self, text: str) -> str | None:
        if text in self._exact:
            return self._exact[text]
        if option := self.bare(text := tidied(text)):
            return option
        if objects := [each for each in objects_in(text) if each]:
            return self._of_fields([field for each in objects for field in fields_of(each)])
        found = claims(text)
        for rank in (FINAL, MARKED, STATED):
            read = [(self.leading(each.text), each.end) for each in found if each.rank == rank]
            if counted := [(option, end) for option, end in read if option or rank == FINAL]:
                return self._upheld(_only(option for option, _ in counted), text[max(end for _, end in counted) :])
        lines = [line.strip() for line in text.splitlines() if line.strip(_DECORATION)]
        if len({*map(self.bare, lines)} - {None}) > 1 or not lines:
            return None
        return self._of_lines(lines) or self._in_passing(text, found)

    def _of_fields(self, fields: Sequence[tuple[str, Any]]) -> str | None:
        """Keys such as `answer` decide. Without one, any value may be the answer."""
        values = [
            (key, str(value[0] if isinstance(value, list) and len(value) == 1 else value))
            for key, value in fields
            if not is_aside(key) and not isinstance(value, dict)
        ]
        named = [self.leading(value) for key, value in values if re.search(NOUN, key, re.IGNORECASE)]
        return _only(filter(None, named or (self.bare(value) for _, value in values)))

    def _of_lines(self, lines: Sequence[str]) -> str | None:
        first, rest = self.leading(lines[0]), "\n".join(["", *lines[1:]])
        if first and self.bare(lines[0]):
            return self._upheld(_only(filter(None, map(self.leading, lines))), rest)
        if first:
            return None if self._contradicts(rest, first) else first
        is_led_on = len(lines) > 1 and not lines[-2].endswith((".", "。"))
        return None if is_led_on and is_aside(lines[-2].rpartition(". ")[2]) else self.bare(lines[-1])

    def _in_passing(self, text: str, found: Sequence[Claim]) -> str | None:
        """Where no answer is marked, and no other option is named."""
        if any(each.rank == MARKED for each in found) or self.leading(text):
            return None
        said = _only(filter(None, (self.bare(each.text) for each in found if each.rank == IN_PASSING)))
        last = re.split(r"(?<=[.!。])\s|\n", text.strip())[-1]
        concludes = any(each.end > text.rindex(last) and self.bare(each.text) for each in found)
        return said if said and not self._contradicts(last if concludes else text, said) else None

    def _upheld(self, option: str | None, rest: str) -> str | None:
        """An explanation may weigh other options, but may not turn to one."""
        if self.bare(rest.lstrip().partition("\n")[0]) not in (None, option):
            return None
        turn = _SECOND_THOUGHT.search(rest)
        return None if option and turn and self._contradicts(rest[turn.start() :], option) else option

    def _contradicts(self, text: str, option: str) -> bool:
        return any(
            other != option and not _DENIED.search(text[max(at - 30, 0) : at]) for other, at in self.mentions(text)
        )


def plain(text: str) -> str:
    """Lower case, without what may stand around an answer. A point before a digit is kept."""
    text = _BULLET.sub("", _LATEX.sub("", unicodedata.normalize("NFKC", text)).strip()).lower()
    return text.lstrip(_DECORATION).rstrip(f"{_DECORATION}.") or text


def _only(options: Iterable[str | None]) -> str | None:
    distinct = set(options)
    return distinct.pop() if len(distinct) == 1 else None
