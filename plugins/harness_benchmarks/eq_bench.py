"""EQ-Bench, version 2 (Paech 2023): how strongly a character feels four emotions at the end of a dialogue."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from harness import (
    Answer,
    Array,
    Corpus,
    Dataset,
    Files,
    Metric,
    Options,
    Output,
    Prediction,
    Question,
    Records,
    Reply,
    Row,
    Sample,
)
from harness_benchmarks.sources import reading

_TOP = 10
_LEAST_PARSED, _LEAST_REVISED = 0.8333, 0.95


class _Language(NamedTuple):
    file: str
    instruction: str
    """How the line begins that asks for scores and then for a revision."""
    first: str
    critique: str
    revised: str
    end: str
    answer: str
    rating: str


_LANGUAGES = {
    "en": _Language(
        "eq_bench_v2_questions_171.json", "Give each of", "First pass scores:", "Critique: <", "Revised scores:",
        "[End of answer]", "Your answer:", r"\b(\w+):\s+(\d+)",
    ),
    "de": _Language(
        "eq_bench_v2_questions_171_de.json", "Geben Sie jeder", "Erste Bewertung:", "Kritik: <",
        "Überarbeitete Bewertung:", "[Ende der Antwort]", "Ihre Antwort:", r"\b(\w+):\s*\**(\d+)",
    ),
}  # fmt: skip


def load(files: Files, language: Literal["en", "de"] = "en") -> Corpus:
    with reading(files, f"eq_bench/{_LANGUAGES['en'].file}") as text:
        openings = {name: item["prompt"].strip().split("\n")[2] for name, item in json.loads(text).items()}
    words, rows = _LANGUAGES[language], []
    with reading(files, f"eq_bench/{words.file}") as text:
        items = json.loads(text)
        # The German translations of this sentence vary, and the authors ask the first item's of all.
        sentence = re.findall(rf"^{words.instruction}.*?\.", next(iter(items.values()))["prompt"], re.MULTILINE)[0]
        for name, item in items.items():
            reference = item["reference_answer_fullscale"]
            fields = {
                "id": name,
                "language": language,
                "dialogue": openings[name],
                "prompt": _without_revision(item["prompt"], sentence, words),
                "revision_prompt": item["prompt"],
                "emotions": [reference[f"emotion{number}"] for number in "1234"],
                "intensities": [int(reference[f"emotion{number}_score"]) for number in "1234"],
            }
            rows.append(Row(fields, f"item {name}"))
    return Corpus(rows=rows)


def _without_revision(prompt: str, sentence: str, words: _Language) -> str:
    prompt = re.sub(rf"^{words.instruction}.*", lambda _: sentence, prompt, count=1, flags=re.MULTILINE)
    prompt = prompt.replace(f"{words.first}\n", "")
    return f"{prompt[: prompt.index(words.critique)]}\n{prompt[prompt.index(words.end) :]}\n{words.answer}\n"


class IntensitiesOptions(Options):
    revises: bool = False


class Intensities(Output):
    """The value has a list of four intensities for each pass of the reply, or None for a pass that cannot be read."""

    Options = IntensitiesOptions

    def read(self, text: str, sample: Sample) -> list[list[int] | None] | None:
        words, emotions = _LANGUAGES[sample.fields["language"]], sample.fields["emotions"]
        before, heading, after = text.partition(words.revised)
        passes = [before.partition(words.first)[2] * bool(heading), after] if self.options.revises else [text]
        found = [{name: int(number[:6]) for name, number in re.findall(words.rating, each)} for each in passes]
        read = [
            [each[name] for name in emotions] if each.keys() == set(emotions) and any(each.values()) else None
            for each in found
        ]
        return read if any(read) else None

    def answer(self, replies: Mapping[str, Reply], sample: Sample) -> Answer:
        answer = super().answer(replies, sample)
        return answer._replace(status="unparsed") if answer.value and not all(answer.value) else answer

    def gold(self, sample: Sample) -> Answer:
        return self.of([sample.gold] * (1 + self.options.revises))

    def example(self, sample: Sample, question: Question) -> str:
        words = _LANGUAGES[sample.fields["language"]]
        lines = "\n".join(map("{}: {}".format, sample.fields["emotions"], sample.gold))
        return f"{words.first}\n{lines}\n\n{words.revised}\n{lines}" if self.options.revises else lines

    def guess(self, sample: Sample, draw: float) -> Any:
        number = int(draw * (_TOP + 1) ** 4)
        return [[number // (_TOP + 1) ** place % (_TOP + 1) for place in range(4)]] * (1 + self.options.revises)


def _cost(given: int, reference: int) -> float:
    gap = abs(given - reference)
    return 6.5 / (1 + math.exp(-1.2 * (gap - 4))) if 0 < gap <= 5 else gap


def _score(given: Sequence[int], reference: Sequence[int]) -> float:
    return 100 - 7.477 * sum(map(_cost, given, reference))


def _passes(records: Records) -> Array:
    """For each pass: whether it was read, and its score. Then 1, to count the items."""

    def row(value: Any, gold: Sequence[Sequence[int]]) -> list[float]:
        passes = value or [None] * len(gold)
        return [number for each in passes for number in ((1, _score(each, gold[0])) if each else (0, 0))]

    return records.total(np.array(list(map(row, records.value, records.gold_value))), np.ones(len(records)))


def _published(sums: Array, records: Records) -> dict[str, Array]:
    """Whether the run has failed is decided on the run itself, and not anew on each resample."""
    parsed, means = sums[:, :-1:2], sums[:, 1::2] / sums[:, :-1:2]
    is_revised = (np.nan_to_num(means[:, -1]) >= np.nan_to_num(means[:, 0])) & (
        parsed[:, -1] >= _LEAST_REVISED * parsed[:, 0]
    )
    share = parsed[0, -1 if is_revised[0] else 0] / sums[0, -1] * (1 - records.missing)
    score = np.where(is_revised, means[:, -1], means[:, 0]) * (1 if share >= _LEAST_PARSED else np.nan)
    return {"": score} | ({"first_pass": means[:, 0], "revised": means[:, 1]} if means.shape[1] > 1 else {})


def _final_scores(records: Records) -> Array:
    """No answer scores under a failure, not even one that is off the scale."""
    scores = []
    for value, gold, failed in zip(records.value, records.gold_value, records.failed, strict=True):
        worst = _score([0 if each > _TOP / 2 else _TOP for each in gold[0]], gold[0])
        scores.append(worst if failed else max(worst, _score(value[-1], gold[0])))
    return records.total(np.array(scores), np.ones(len(records)))


published = Metric(_passes, _published, needs=(), reads="eq_bench")
over_all = Metric(_final_scores, lambda sums, _: sums[:, 0] / sums[:, 1], needs=(), reads="eq_bench")


def best_constant(dataset: Dataset) -> list[Prediction]:
    columns = list(zip(*(sample.gold for sample in dataset.all_samples), strict=True))
    totals = [[sum(_cost(point, each) for each in column) for point in range(_TOP + 1)] for column in columns]
    best = [each.index(min(each)) for each in totals]
    return [Prediction(value=[best] * len(dataset.gold(sample).value)) for sample in dataset.samples]
