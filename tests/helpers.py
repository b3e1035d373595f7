"""Small things that several test files share."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from harness import Registry, Results
from harness.store.sheets import Outcome, SampleRow, Sheet, TaskSheet

ROOT = Path(__file__).parents[1]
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


def results_of(gold, *predictions, previous=None, clusters=None, ratings=None, resamples=2000, registry=None):
    """Results with a condition c0, c1, ... per list of predictions. A prediction of None is unscored."""
    names = [str(number) for number in range(len(gold))]
    clusters = names if clusters is None else [str(each) for each in clusters]
    previous = [None] * len(gold) if previous is None else previous
    rated = ratings is not None
    samples = {
        name: SampleRow("d", 0, cluster, None if rated else label, start, start, list(label) if rated else None)
        for name, cluster, label, start in zip(names, clusters, gold, previous, strict=True)
    }
    task = TaskSheet(
        "t", "p", "t", list(VALENCE), VALENCE, ratings or [], {}, 1, names, samples, {"d": [("A", "x")]},
        ["accuracy"], [], "accuracy", {}, [], [], {},
    )  # fmt: skip
    outcomes = [
        Outcome(
            name,
            0,
            "s",
            f"c{index}",
            (),
            "error" if each is None else "ok",
            None,
            *([None, list(each)] if rated else [each]),
        )
        for index, predicted in enumerate(predictions)
        for name, each in zip(names, predicted, strict=True)
    ]
    return Results(
        registry or Registry(), [task], [Sheet("t", "model", "m", "m", outcomes=outcomes)], resamples=resamples
    )


def labels(codes):
    return np.array(list(VALENCE))[np.asarray(codes, dtype=int)].tolist()
