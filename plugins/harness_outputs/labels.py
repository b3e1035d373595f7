"""The `label` and `labels` outputs."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from harness import Answer, Options, Output, Question, Reply, Sample, Settings, Terms, unknown
from harness_outputs.objects import json_in
from harness_outputs.picking import Picker, plain

PICKING = Settings(temperature=0.0, max_gen_toks=64)
_SEPARATOR = re.compile(r"[,;|/\n、，；+&]|\band\b|和")
_NOTHING = {"none", "no emotion", "no emotions", "nothing", "n/a", "[]", "无"}


class LabelOptions(Options):
    cue: str = "Answer:"
    """How a local model's reply is begun for it, so that a label comes next."""


class Picking(Output):
    """One of a short list, read from the reply's text or, where a model scores the list, from its scores."""

    settings = PICKING
    closed = True

    def picked(self, reply: Reply, options: Sequence[str], picker: Picker) -> Answer:
        if reply.scores and reply.status == "ok":
            best = options[max(range(len(options)), key=reply.scores.__getitem__)]
            return Answer("ok", best, best, None, reply.scores)
        return self.reading(reply, picker.pick)


class Label(Picking):
    Options = LabelOptions
    reads_sample = False

    def questions(self, sample: Sample) -> Sequence[Question]:
        if not self.terms.labels:
            raise ValueError("this stage needs labels, and neither the corpus nor the task's `labels` has any")
        return self._questions

    def answer(self, replies: Mapping[str, Reply], sample: Sample) -> Answer:
        reply = replies[""]
        if not reply.ratings and not reply.label:
            return self.picked(reply, list(self.terms.labels), self._picker)
        label, ratings = appraised(reply, self.terms)
        # A judge's label outside the task's is the judge's failure. From the model under test it is a wrong answer.
        known = label in self.terms.labels or (label and not self.terms.judging)
        return Answer("ok", label, label, ratings) if known else Answer("unparsed")

    def gold(self, sample: Sample) -> Answer:
        return self.of(None if sample.gold in (None, "") else gold_label(sample.gold, self.terms.labels))

    def specimen(self, sample: Sample) -> Any:
        return next(iter(self.terms.labels))

    @classmethod
    def labels_in(cls, gold: Any) -> Sequence[str]:
        return [] if gold in (None, "") else [_name(gold)]

    @cached_property
    def _picker(self) -> Picker:
        return Picker({label: label for label in self.terms.labels})

    @cached_property
    def _questions(self) -> Sequence[Question]:
        return [Question(choices=tuple(self.terms.labels), cue=self.options.cue)]


class Labels(Output):
    settings = Settings(temperature=0.0, max_gen_toks=128)
    closed = True
    reads_sample = False

    def questions(self, sample: Sample) -> Sequence[Question]:
        names = {"type": "array", "items": {"type": "string", "enum": list(self.terms.labels)}}
        schema = {
            "type": "object",
            "properties": {"labels": names},
            "required": ["labels"],
            "additionalProperties": False,
        }
        return [Question(schema=schema)]

    def read(self, text: str, sample: Sample) -> list[str] | None:
        found = json_in(text) or json_in(text, "[")
        if isinstance(found, dict):
            lists = [each for each in found.values() if isinstance(each, list)]
            flags = {key: value for key, value in found.items() if isinstance(value, int) and self._picker.bare(key)}
            found = lists[0] if len(lists) == 1 else [key for key in flags if flags[key]] if flags else None
        if isinstance(found, list):
            return self._named(list(map(str, found)))
        lines = [line for line in text.splitlines() if line.strip()]
        after_colons = (re.split("[:：]", each, maxsplit=1)[-1] for each in (text, lines[-1]))
        readings = (
            self._named(_SEPARATOR.split(each)) for each in (text, *after_colons, lines[-1], lines[0]) if each.strip()
        )
        return next((each for each in readings if each is not None), None)

    def gold(self, sample: Sample) -> Answer:
        named = {gold_label(each, self.terms.labels) for each in _parts(sample.gold)}
        return self.of([label for label in self.terms.labels if label in named])

    def example(self, sample: Sample, question: Question) -> str:
        return ", ".join(self.gold(sample).value) or "none"

    def worst(self, sample: Sample) -> list[str]:
        return [label for label in self.terms.labels if label not in self.gold(sample).value]

    @classmethod
    def labels_in(cls, gold: Any) -> Sequence[str]:
        return list(map(_name, _parts(gold)))

    def _named(self, parts: Sequence[str]) -> list[str] | None:
        """Every part must be a label."""
        names = [plain(re.sub(r"</?\w+>", "", each)) for each in parts if re.search(r"\w", each)]
        found = [self._picker.bare(name) for name in names]
        if len(names) == 1 and not found[0] and names[0] in _NOTHING:
            return []
        return [label for label in self.terms.labels if label in found] if all(found) and (names or not parts) else None

    @cached_property
    def _picker(self) -> Picker:
        return Picker({label: label for label in self.terms.labels})


def appraised(reply: Reply, terms: Terms) -> tuple[str | None, list[float | None] | None]:
    """An appraiser's emotion in the task's terms, and its ratings if they cover the task's dimensions."""
    label = terms.label_map.get(reply.label or "", reply.label) if reply.ratings else reply.label
    rated = reply.ratings or {}
    return label, [
        round(rated[name], 4) for name in terms.ratings
    ] if terms.ratings and rated.keys() >= terms.ratings.keys() else None


def gold_label(gold: Any, labels: Mapping[str, str]) -> str:
    """By its name in any letter case, or else by its position."""
    if isinstance(gold, str) and gold in labels:
        return gold
    by_name, name = {label.lower(): label for label in labels}, _name(gold)
    if name not in by_name and not (name.isdecimal() and int(name) < len(labels)):
        raise ValueError(unknown("label", str(gold), labels))
    return by_name.get(name) or list(labels)[int(name)]


def _name(gold: Any) -> str:
    if isinstance(gold, list | dict):
        raise ValueError(f"gold must be one label, not {str(gold)[:60]}")
    return re.sub(r"\A(\d+)\.0+\Z", r"\1", str(gold).strip().lower())


def _parts(gold: Any) -> list[Any]:
    """A list of labels, a text with commas between them, or an object that marks each label as present or not."""
    if isinstance(gold, dict):
        return [
            label for label, present in gold.items() if str(present).lower() not in ("0", "0.0", "false", "none", "")
        ]
    parts = gold if isinstance(gold, list) else re.split("[,;|]", str(gold or ""))
    return [each for each in parts if str(each).strip()]
