"""The `ratings` output."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from harness import Answer, Options, Question, Reply, Sample, Settings
from harness_outputs.claims import tidied
from harness_outputs.labels import Picking, appraised, gold_label, label_cue
from harness_outputs.objects import fields_of, objects_in
from harness_outputs.picking import Picker, plain

_NUMBER = re.compile(r"(?P<bound>\A\W*?|/ ?|\b(?:of|to|or) )?(?<![a-z\d.])(?P<number>-?\d++(?:\.\d+)?)(?![a-z])")


class RatingsOptions(Options):
    emotion: bool | None = None
    """Also ask for one of the task's labels. By default, where the stage has an `input` and the task has labels."""
    together: bool = False
    """Ask for all dimensions in one call."""
    cue: str = "Answer:"
    label_cue: str | None = None


class _Points(Picker):
    """A point may be written with the top of the scale, as in 4/5."""

    def __init__(self, scale: Sequence[int]) -> None:
        super().__init__({str(point): str(point) for point in scale})
        low, top = min(scale), max(scale)
        self._point = re.compile(rf"\+?(-?\d+)(?:\.0+)?[*_ ]*+(?:(?:/|out of|of) ?{top})? ?(?:points?|stars?|分)?")
        self._scale = re.compile(rf"(?:/|out of|scale of) ?{top}\b(?! ?(?:-|to))|(?<![\d.]){low} ?(?:-|–|to) ?{top}\b")

    def bare(self, text: str) -> str | None:
        found = self._point.fullmatch(plain(text))
        return super().bare(found[1] if found else text)

    def leading(self, text: str) -> str | None:
        """What begins as a numbered list does is no rating of 1."""
        return None if re.match(r"\W*1[.)](?: +\S+){5}|\W*1[.)] \*\*", text) else super().leading(text)

    def mentions(self, text: str) -> Iterator[tuple[str, int]]:
        """A number off the scale counts too, where it makes a range or another scale."""
        for found in _NUMBER.finditer(self._scale.sub(lambda each: " " * len(each[0]), text)):
            if found["bound"] is not None or self.bare(found["number"]):
                yield self.bare(found["number"]) or found["number"], found.start("number")


class Ratings(Picking):
    Options = RatingsOptions
    names = ("statement", "statements")
    reads_sample = False

    @property
    def settings(self) -> Settings:  # type: ignore[override]
        return Settings(0.0, 1024) if self.options.together else Picking.settings

    def questions(self, sample: Sample) -> Sequence[Question]:
        if not self.terms.ratings:
            raise ValueError("a stage that outputs ratings needs the task's `ratings`")
        return self._questions

    def answer(self, replies: Mapping[str, Reply], sample: Sample) -> Answer:
        if (whole := replies.get("")) and whole.ratings:
            label, ratings = appraised(whole, self.terms)
            return (
                self._rated(ratings, label if self.options.emotion is not False else None)
                if ratings
                else Answer("unparsed")
            )
        points = list(map(str, self.terms.scale))
        if self.options.together:
            parts = self._together(replies["all"]) if "all" in replies else {}
        else:
            parts = {
                name: self.picked(replies[name], points, self._points) for name in self.terms.ratings if name in replies
            }
        emotion = self.picked(whole, list(self.terms.labels), self._labels) if whole else Answer()
        ratings = [
            float(parts[name].value) if name in parts and parts[name].value else None for name in self.terms.ratings
        ]
        status = next((each.status for each in (*parts.values(), emotion) if each.status != "ok"), "ok")
        return self._rated(ratings, emotion.label) if status == "ok" else Answer(status, None, emotion.label, ratings)

    def gold(self, sample: Sample) -> Answer:
        """From a label beside the corpus's ratings; or from a number, a list or an object of them."""
        gold, names = sample.gold, list(self.terms.ratings)
        if gold in (None, "") or (isinstance(gold, str) and gold in self.terms.labels and sample.is_turn):
            return self.of(gold or None) if self.options.emotion is not False else Answer()
        given = (
            [gold.get(name) for name in names] if isinstance(gold, dict) else gold if isinstance(gold, list) else [gold]
        )
        try:
            ratings = [float(str(each).replace(",", ".")) for each in given]
        except ValueError:
            ratings = []
        low, high = min(self.terms.scale), max(self.terms.scale)
        if len(ratings) != len(names) or not all(low <= each <= high for each in ratings):
            raise ValueError(
                f"gold must be a number from {low} to {high} for each of {', '.join(names)}, not {str(gold)[:60]}"
            )
        return self._rated(ratings, None)

    def example(self, sample: Sample, question: Question) -> str:
        gold = self.gold(sample)
        rated = dict(
            zip(self.terms.ratings, (round(each or 0) for each in gold.ratings or sample.ratings or ()), strict=False)
        )
        if not question.part:
            return gold_label(sample.gold, self.terms.labels)
        return (
            "\n".join(f"{name}: {point}" for name, point in rated.items())
            if self.options.together
            else str(rated[question.part])
        )

    def specimen(self, sample: Sample) -> Any:
        return dict.fromkeys(self.terms.ratings, float(self.terms.scale[0]))

    def _rated(self, ratings: Sequence[float | None], label: str | None) -> Answer:
        return Answer("ok", dict(zip(self.terms.ratings, ratings, strict=True)), label, ratings)

    def _together(self, reply: Reply) -> dict[str, Answer]:
        """From JSON, or from `name: rating` for each. Where a reply revises a rating, the last counts."""
        text, names = tidied(reply.text), {_key(name) for name in self.terms.ratings}
        if found := objects_in(text):
            given = {_key(key): json.dumps(value) for each in found for key, value in fields_of(each)}
        else:
            spellings = (re.escape(name).replace("_", "[ _-]") for name in sorted(names, key=len, reverse=True))
            pieces = re.split(rf"(?<![a-z-])({'|'.join(spellings)})[*_ ]{{0,4}}(?:[:=|–—]|- )", text.lower())
            values = (each.strip().partition("\n")[0].strip("| ") for each in pieces[2::2])
            pairs = zip(pieces[1::2], values, strict=True)
            given = {_key(name): value for name, value in pairs if re.match(r"\W*\d", value)}
        points = {name: self._points.pick(given.get(_key(name), "")) for name in self.terms.ratings}
        return {name: self.reading(reply, lambda _, point=point: point) for name, point in points.items()}  # type: ignore[misc]

    @cached_property
    def _questions(self) -> Sequence[Question]:
        terms, options = self.terms, self.options
        names = {"statement": "", "statements": terms.ratings}
        points = dict.fromkeys(terms.ratings, {"type": "integer", "enum": list(terms.scale)})  # noqa: RUF024
        schema = {"type": "object", "properties": points, "required": list(points), "additionalProperties": False}
        asked = [
            Question(name, names | {"statement": statement}, choices=tuple(map(str, terms.scale)), cue=options.cue)
            for name, statement in terms.ratings.items()
        ]
        wanted = terms.has_input if options.emotion is None else options.emotion
        cue = label_cue(options.label_cue, terms)
        emotion = Question("", names | {"statements": {}}, choices=tuple(terms.labels), cue=cue)
        return [
            *([Question("all", names, schema=schema)] if options.together else asked),
            *[emotion] * bool(wanted and terms.labels),
        ]

    @cached_property
    def _points(self) -> Picker:
        return _Points(self.terms.scale)

    @cached_property
    def _labels(self) -> Picker:
        return Picker({label: label for label in self.terms.labels})


def _key(name: str) -> str:
    return re.sub("[ -]", "_", name.strip().lower())
