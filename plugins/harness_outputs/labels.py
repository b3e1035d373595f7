"""The `label` output, and what the other outputs that pick from a list share with it."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from harness import Answer, Options, Output, Question, Reply, Sample, Settings, Terms, unknown
from harness_outputs.picking import Picker

PICKING = Settings(temperature=0.0, max_gen_toks=64)


class LabelOptions(Options):
    cue: str | None = None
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
        return [] if gold in (None, "") else [label_name(gold)]

    @cached_property
    def _picker(self) -> Picker:
        return Picker({label: label for label in self.terms.labels})

    @cached_property
    def _questions(self) -> Sequence[Question]:
        return [Question(choices=tuple(self.terms.labels), cue=label_cue(self.options.cue, self.terms))]


def label_cue(given: str | None, terms: Terms) -> str:
    if given is not None:
        return given
    return "The emotion expressed by the speaker is '" if terms.of_turns else "Label:"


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
    by_name, name = {label.lower(): label for label in labels}, label_name(gold)
    if name not in by_name and not (name.isdecimal() and int(name) < len(labels)):
        raise ValueError(unknown("label", str(gold), labels))
    return by_name.get(name) or list(labels)[int(name)]


def label_name(gold: Any) -> str:
    if isinstance(gold, list | dict):
        raise ValueError(f"gold must be one label, not {str(gold)[:60]}")
    return re.sub(r"\A(\d+)\.0+\Z", r"\1", str(gold).strip().lower())
