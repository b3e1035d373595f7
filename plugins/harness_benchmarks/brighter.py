"""BRIGHTER (Muhammad et al. 2025): which emotions a short text conveys (track A), and how strongly (track B)."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from harness import (
    Answer,
    Array,
    Corpus,
    Dataset,
    Files,
    HarnessError,
    Metric,
    Prediction,
    Question,
    Records,
    Reply,
    Row,
    Sample,
)
from harness_benchmarks.picked import Picked
from harness_benchmarks.sources import reading
from harness_metrics.ratings import correlation


def load(files: Files, track: Literal["a", "b"], language: Literal["eng", "deu", "esp", "chn"] = "eng") -> Corpus:
    rows = []
    for split in ("dev", "test"):
        with reading(files, name := f"brighter/track_{track}/{split}/{language}.csv") as text:
            for row in (reader := csv.DictReader(io.StringIO(text))):
                fields = {"id": row.pop("id"), "text": row.pop("text"), "split": split}
                if not all(row.values()):
                    raise HarnessError(
                        f"{name}:{reader.line_num}: a label is blank, as in releases after the pinned one"
                    )
                emotions = {emotion: int(cell) for emotion, cell in row.items()}
                rows.append(Row(fields | {"emotions": emotions}, f"{name}, line {reader.line_num}"))
    return Corpus(rows=rows)


class PerEmotion(Picked):
    """A call for each of the task's `ratings`. On a scale of two points it is answered with yes or no."""

    names = ("emotion",)
    cue = "Answer:"
    reads_sample = False

    def candidates(self, sample: Sample) -> dict[str, int]:
        scale = self.terms.scale
        return dict(zip(("no", "yes") if len(scale) == 2 else map(str, scale), scale, strict=True))

    def questions(self, sample: Sample) -> Sequence[Question]:
        (asked,) = super().questions(sample)
        return [replace(asked, part=name, names={"emotion": name}) for name in self.terms.ratings]

    def read(self, text: str, sample: Sample) -> int | None:
        _, *marked = re.split(r"(?i)answer\**\s?[:：]", text)
        found = re.match(r"[\s*_\"'`\[(]*+(\w+)(?![.,]\d|-\d)", marked[-1] if marked else text)
        is_clear = found and (marked or not text[found.end() :].strip(".*"))
        return self.candidates(sample).get(found[1].lower()) if found and is_clear else None

    def answer(self, replies: Mapping[str, Reply], sample: Sample) -> Answer:
        parts = {name: self.picked(replies[name], sample) for name in self.terms.ratings if name in replies}
        status = next((each.status for each in parts.values() if each.status != "ok"), "ok")
        value = {name: each.value for name, each in parts.items()}
        return Answer(status, value, ratings=list(value.values()))

    def example(self, sample: Sample, question: Question) -> str:
        return f"{self.cue} {list(self.candidates(sample))[sample.gold[question.part]]}"

    def guess(self, sample: Sample, draw: float) -> Any:
        return None


def _counts(records: Records) -> Array:
    assert records.ratings is not None and records.gold_ratings is not None
    return records.total(records.ratings * records.gold_ratings, records.ratings + records.gold_ratings)


def _f1(sums: Array, records: Records) -> dict[str, Array]:
    """An emotion that is neither in gold nor in the answers is left out of the mean."""
    hits, sizes = np.split(sums, 2, axis=1)
    values = np.nan_to_num(2 * hits / sizes)
    return {"": values.sum(1) / (sizes > 0).sum(1), **dict(zip(records.task.dimensions, values.T, strict=True))}


def _as_published(metric: Metric) -> Metric:
    def counts(records: Records) -> Array:
        ratings = [[(value or {}).get(name) or 0 for name in records.task.dimensions] for value in records.value]
        return metric.counts(replace(records, ratings=np.array(ratings, float), failed=np.zeros(len(records), bool)))

    return replace(metric, counts=counts, reads="brighter")


f1 = Metric(_counts, _f1, needs=("ratings",), reads="brighter")
published_f1, published_pearson = _as_published(f1), _as_published(correlation)


def all_present(dataset: Dataset) -> list[Prediction]:
    value = dict.fromkeys(dataset.task.config.ratings, 1)
    return [Prediction(ratings=list(value.values()), value=value)] * len(dataset.samples)
