"""Sets each series' answers beside gold, and decides whose failure a row without an answer is."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from harness.base.hashing import seeded
from harness.output import FAILURES, NO_ANSWER, UNANSWERED, Answer
from harness.scoring.records import Array, Records
from harness.scoring.table import PENDING, AnswerTable
from harness.store.runs import NO_JUDGE, Series, TaskRun
from harness.tasks.schema import ROWS


def task_records(table: AnswerTable, task: TaskRun) -> Iterator[Records]:
    """For each series that is scored."""
    scored, checked = _Gold(table, task, task.scored), _Gold(table, task, task.checked)
    for series in table.of(task):
        if series.condition and series.role not in ("context", "calibration"):
            yield (checked if series.role == "check" else scored).records(series)


def is_charged(series: Series, status: str) -> bool:
    """The model's own failure counts against it. Anyone else's leaves the row missing."""
    return series.role == "model" and (status == UNANSWERED or (series.judge == NO_JUDGE and status in FAILURES))


class _Gold:
    """The gold side of a task's records, built once for all its series."""

    def __init__(self, table: AnswerTable, task: TaskRun, ids: Sequence[str]) -> None:
        self._table, self._task = table, task
        self._samples = [task.samples[name] for name in ids]
        names, self._cluster = np.unique([each.cluster for each in self._samples], return_inverse=True)
        # Rows are clustered by their values, which a translation in another file has too.
        corpus = task.protocol.get("corpus") if task.protocol.get("selector") != ROWS else None
        self._cluster_count, self._seed = len(names), seeded(corpus, names.tolist())
        codes = {label: code for code, label in enumerate(task.labels)}
        self._previous = np.array([codes.get(each.previous or "", -1) for each in self._samples], dtype=int)
        self._gold = cache(self._of_stage)
        self._names = cache(lambda repeats: [(name, repeat) for name in ids for repeat in range(repeats)])

    def records(self, series: Series) -> Records:
        table, rows = self._table, self._table.rows(series)
        answers = [rows.get(name, PENDING) for name in self._names(series.repeats)]
        statuses = Counter(each.status for each in answers)
        fates = {status: 1 if status == "ok" else 2 * is_charged(series, status) for status in statuses}
        fate = np.array([fates[each.status] for each in answers], dtype=int)
        sample, repeat = np.divmod(np.flatnonzero(fate), series.repeats)
        failed, answers = fate[fate > 0] == 2, [each for each in answers if fates[each.status]]
        gold_value, gold, gold_ratings, codes, has_labels = self._gold(series.stage)
        value, codes = _objects(each.value if each.label is None else each.label for each in answers), dict(codes)
        predicted = _coded(answers, codes) if (gold >= 0).any() else np.full(len(value), -1)
        for at in np.flatnonzero(failed & (predicted < 0)):
            if isinstance(gold_value[sample[at]], str):
                value[at] = NO_ANSWER
            elif value[at] is None:  # or else it holds the part that could be read
                value[at] = table.output(self._task, series.stage).worst(self._samples[sample[at]])
            predicted[at] = codes.setdefault(NO_ANSWER, len(codes))
        judged = table.judged(series)
        records = Records(
            self._task,
            series,
            self._samples,
            list(codes),
            self._cluster_count,
            self._seed,
            statuses=Counter(
                ok=len(sample) - int(failed.sum()), failed=int(failed.sum()), missing=len(fate) - len(sample)
            ),
            sample=sample,
            repeat=repeat,
            cluster=self._cluster[sample],
            failed=failed,
            gold=gold[sample],
            predicted=predicted,
            previous=self._previous[sample],
            value=value,
            gold_value=gold_value[sample],
            scores=_block([each.scores for each in answers], -np.inf),
            has_labels=has_labels,
            counted=table.counted.get(judged, {}) if judged else {},
            texts=cache(lambda: {name: each.value for name, each in table.rows(judged).items()} if judged else {}),
        )
        return self._with_ratings(records, answers, gold_ratings) if self._task.dimensions else records

    def _of_stage(self, stage: str) -> tuple[Array, Array, Array | None, Mapping[str, int], bool]:
        golds = [self._table.gold(self._task, stage, each) for each in self._samples]
        values = _objects(each.value if each.label is None else each.label for each in golds)
        codes = {label: code for code, label in enumerate(self._task.labels)}
        known = set(codes)
        has_labels = all(
            each.label or (isinstance(each.value, list) and known.issuperset(map(str, each.value))) for each in golds
        )
        ratings = _block([gold.ratings or each.ratings for gold, each in zip(golds, self._samples, strict=True)])
        return values, _coded(golds, codes), ratings, codes, has_labels

    def _with_ratings(self, records: Records, answers: Sequence[Answer], gold: Array | None) -> Records:
        rated = [each.ratings for each in answers]
        if not all(each or failed for each, failed in zip(rated, records.failed, strict=True)):
            return records
        gold = self._judges("reference", records.series) if gold is None else gold
        ratings, context = _block(rated), self._judges("context", records.series)
        if ratings is None and (gold is None or not len(records)):
            return records
        gold, context = (None if each is None else each[records.sample] for each in (gold, context))
        low, high = min(self._task.scale), max(self._task.scale)
        worst = np.float64(low) if gold is None else np.where(gold - low > high - gold, low, high).astype(float)
        ratings = np.asarray(worst if ratings is None else np.where(np.isnan(ratings), worst, ratings))
        records = replace(records, ratings=ratings, gold_ratings=gold, context_ratings=context)
        known = np.all([np.isfinite(each[:, 0]) for each in (ratings, gold, context) if each is not None], axis=0)
        lost = Counter("failed" if failed else "ok" for failed in records.failed[~known])
        return replace(records.where(known), statuses=records.statuses - lost + Counter(missing=lost.total()))

    def _judges(self, role: str, series: Series) -> Array | None:
        """The same judge's ratings of fixed texts."""
        for each in self._table.of(self._task, role=role, judge_id=series.judge_id):
            rows = self._table.rows(each)
            answers = (rows.get((sample.id, 0), PENDING) for sample in self._samples)
            return _block([answer.ratings if answer.status == "ok" else None for answer in answers])
        return None


def _objects(values: Iterable[Any]) -> Array:
    return np.fromiter(values, dtype=object)


def _coded(answers: Sequence[Answer], codes: dict[str, int]) -> Array:
    """Equal values get the same code, and those not yet in `codes` are added. Ratings alone get none."""
    values = (each.label or (None if each.ratings else each.value) for each in answers)

    def name(value: Any) -> str:
        return json.dumps(
            float(value) if type(value) is int else value, sort_keys=True, ensure_ascii=False, default=str
        )

    return np.array(
        [
            -1 if each is None else codes.setdefault(each if type(each) is str else name(each), len(codes))
            for each in values
        ],
        dtype=int,
    )


def _block(rows: Sequence[Sequence[float | None] | None], filler: float = np.nan) -> Array | None:
    """A row of `filler` for each None. None if all are."""
    if not (width := max((len(row) for row in rows if row), default=0)):
        return None
    return np.array([[*(row or ()), *[filler] * (width - len(row or ()))] for row in rows], dtype=float)
