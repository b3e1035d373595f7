"""CovidET-Appraisals (Zhan, Ong and Li 2023): how the writer of a Reddit post saw their situation, in 24 respects."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import fmean
from typing import Any

import numpy as np

from harness import Array, Corpus, Dataset, Files, Metric, Prediction, Question, Records, Row, Sample
from harness_benchmarks.picked import Picked
from harness_benchmarks.sources import reading

_DIMENSIONS = 24
_UNSCORED = ("16", "18", "23")  # the raters mostly answered NA
_SCALE = range(1, 10)


def load(files: Files) -> Corpus:
    """A row is one post and dimension. Where no rater gave a number there is nothing to score, and so no row."""
    with reading(files, "covidet_appraisals/prompts_chatgpt.txt") as text:
        questions = dict(zip(range(1, _DIMENSIONS + 1), text.strip().split("\n"), strict=True))
    ratings: dict[tuple[str, str, int], list[float]] = defaultdict(list)
    with reading(files, "covidet_appraisals/CovidET-Appraisals.csv") as text:
        for row in csv.DictReader(io.StringIO(text)):
            for number in questions:
                if cell := row[f"dim{number}"].strip():
                    ratings[row["Reddit ID"], row["Reddit Post"], number].append(float(cell))
    rows = [
        {"id": f"{name}/{number}", "post_id": name, "post": post, "dimension": f"{number:02}"}
        | {"question": questions[number], "rating": fmean(given)}
        for (name, post, number), given in ratings.items()
    ]
    return Corpus(rows=[Row(row, f"post {row['post_id']}") for row in rows])


class Likert(Picked):
    """NA is no answer, since the raters found one."""

    cue = "<likert>["
    reads_sample = False

    def candidates(self, sample: Sample) -> dict[str, int | None]:
        return {**{str(point): point for point in _SCALE}, "NA": None}

    def read(self, text: str, sample: Sample) -> int | None:
        found = re.search(r"<likert>\s*+\[?\s*+(\d)\s*+\]?\s*+</likert>", text)
        return int(found[1]) if found else None

    def example(self, sample: Sample, question: Question) -> str:
        return f"<likert>[{round(sample.gold)}]</likert>"

    def worst(self, sample: Sample) -> int:
        return max(_SCALE, key=lambda point: abs(point - sample.gold))


def _mae(given: Array, gold: Array, weights: Array) -> Array:
    return np.asarray(weights @ np.abs(given - gold) / weights.sum(1))


def _ranks(values: Array, weights: Array) -> Array:
    """Each value's mean rank, less the middle one, when it is counted as often as its weight."""
    levels, codes = np.unique(values, return_inverse=True)
    counts = weights @ (codes[:, None] == np.arange(len(levels)))
    return np.asarray((counts.cumsum(1) - counts / 2 - counts.sum(1, keepdims=True) / 2)[:, codes])


def _spearman(given: Array, gold: Array, weights: Array) -> Array:
    ours, theirs = _ranks(given, weights), _ranks(gold, weights)
    spreads = (weights * ours * ours).sum(1) * (weights * theirs * theirs).sum(1)
    return np.asarray((weights * ours * theirs).sum(1) / np.sqrt(spreads))


def _cells(records: Records, values: Array, weights: Array) -> Iterator[tuple[int, Array, Array, Array]]:
    """For each run and dimension, the distinct pairs of an answer and gold, and their weights in each resample."""
    dimension = np.array([each.fields["dimension"] for each in records.samples])[records.sample]
    pairs = np.column_stack([values, records.gold_value]).astype(float)
    for name in set(dimension) - set(_UNSCORED) or set(dimension):  # a slice may hold only one that is not scored
        for run in range(records.series.repeats):
            if (kept := (dimension == name) & (records.repeat == run) & ~np.isnan(pairs[:, 0])).any():
                distinct, codes = np.unique(pairs[kept], axis=0, return_inverse=True)
                yield run, distinct[:, 0], distinct[:, 1], weights @ records.where(kept).tally(codes, len(distinct))


def _mean(columns: list[Array], size: int) -> Array:
    """Of those that are defined in each resample."""
    table = np.reshape(columns, (len(columns), size))
    return np.asarray(np.nansum(table, 0) / np.isfinite(table).sum(0))


def _averaged(values: Callable[[Records], Array], statistics: dict[str, Any]) -> Metric:
    class Averaged(Metric):
        """Over the dimensions, and then over the runs."""

        def replicates(self, records: Records, weights: Array) -> dict[str, Array]:
            found: dict[str, dict[int, list[Array]]] = {name: defaultdict(list) for name in statistics}
            with np.errstate(divide="ignore", invalid="ignore"):
                for run, *cell in _cells(records, values(records), weights):
                    for name, statistic in statistics.items():
                        found[name][run].append(statistic(*cell))
                size = len(weights)
                return {
                    name: _mean([_mean(each, size) for each in runs.values()], size) for name, runs in found.items()
                }

    # Its parts have no one direction, so only a metric of one part ranks.
    direction = False if len(statistics) == 1 else None
    return Averaged(lambda records: records.total(records.failed), lambda sums, _: sums, (), direction, reads="covidet")


published = _averaged(
    lambda records: np.where(records.failed, np.nan, records.value), {"mae": _mae, "spearman": _spearman}
)
over_all = _averaged(lambda records: records.value.clip(_SCALE[0], _SCALE[-1]), {"": _mae})


def best_constant(dataset: Dataset) -> list[Prediction]:
    golds = defaultdict(list)
    for sample in dataset.all_samples:
        golds[sample.fields["dimension"]].append(sample.gold)
    errors = {name: np.abs(np.subtract.outer(_SCALE, each)).sum(1) for name, each in golds.items()}
    return [Prediction(value=_SCALE[errors[sample.fields["dimension"]].argmin()]) for sample in dataset.samples]
