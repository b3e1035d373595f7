"""Small things that several test files share."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from harness import Answer, Registry, Results, Sample
from harness.scoring.table import AnswerTable
from harness.store.runs import Series, TaskRun

ROOT = Path(__file__).parents[1]
FAILED = object()
VALENCE = {"calm": 0, "glad": 1, "proud": 1, "sad": -1}


def one(rows, **wanted):
    (row,) = [row for row in rows if all(row.get(key) == value for key, value in wanted.items())]
    return row


def stored_calls(folder):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{folder}/store.sqlite?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM calls").fetchone()[0]
    return 0


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


def results_of(gold, *predictions, previous=None, clusters=None, ratings=None, resamples=2000, registry=None, **more):
    """Results with a condition c0, c1, ... per list of predictions. None is missing, and FAILED the model's failure.

    A list that is several times as long as gold holds repeats, one after the other. `more` may give the samples'
    `choices`, the stage's `output` type, and fields of the task.
    """
    names = [str(number) for number in range(len(gold))]
    clusters = names if clusters is None else [str(each) for each in clusters]
    previous = [None] * len(gold) if previous is None else previous
    choices, output = more.pop("choices", ()), more.pop("output", None)
    samples = {
        name: Sample(
            id=name,
            cluster=cluster,
            choices=choices,
            previous=start,
            preceding=start,
            **{"ratings" if ratings else "gold": own},
        )
        for name, cluster, own, start in zip(
            names, clusters, gold if ratings is None else map(list, gold), previous, strict=True
        )
    }
    own_labels = [] if choices else list(VALENCE)
    task = TaskRun(
        "t", "t", {}, samples, names, {}, ["accuracy"], "accuracy", own_labels, VALENCE, ratings or [], **more
    )
    if output:
        task.outputs["s"] = {"name": output, "options": {}, "terms": {"labels": dict.fromkeys(own_labels, "")}}
    table = AnswerTable(registry or Registry(), [task], [])

    def answer(each):
        if each is None or each is FAILED:
            return Answer("error" if each is None else "refused")
        if isinstance(each, Answer):
            return each
        return Answer(ratings=list(each)) if ratings else Answer("ok", each, each if isinstance(each, str) else None)

    for index, predicted in enumerate(predictions):
        repeats = len(predicted) // len(gold)
        keys = [(name, repeat) for repeat in range(repeats) for name in names]
        rows = dict(zip(keys, map(answer, predicted), strict=True))
        table.add(Series("t", "model", "m", "m", "s", f"c{index}", repeats=repeats), rows)
    return Results(table, resamples)


def gap(results, metric="accuracy"):
    """The paired difference of the two conditions."""
    return results.scores.scorer.difference([tuple(results.scores.records)], metric)


def labels(codes):
    return np.array(list(VALENCE))[np.asarray(codes, dtype=int)].tolist()
