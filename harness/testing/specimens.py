"""The texts, corpus and records that plugins are checked on."""

import numpy as np

from harness.sample import Corpus, Dialogue, Turn
from harness.scoring.records import Records
from harness.store.sheets import SampleRow, TaskSheet

TEXTS = ("We won!", "I am not sure what to say about {{ that }}, or about the rest of it.", "Où est\n\nla gare ? 🙂")
LABELS = ("up", "flat", "down")


def invented_corpus() -> Corpus:
    labels = [*LABELS, "other"]
    dialogues = [
        Dialogue(
            str(number),
            [Turn("AB"[at % 2], f"{labels[(number + at) % 4]} {number}", labels[(number + at) % 4]) for at in range(8)],
        )
        for number in range(140)
    ]
    return Corpus(dialogues, labels)


def random_records() -> Records:
    size, chance = 120, np.random.default_rng(0)
    names = [str(number) for number in range(size)]
    task = TaskSheet(
        id="", protocol="", name="check", labels=list(LABELS), valence=dict(zip(LABELS, (1, 0, -1), strict=True)),
        dimensions=["one", "two"], conditions={}, repeats=1, scored=names,
        samples=dict.fromkeys(names, SampleRow("0", 0, "0", None, None, None, None)),
        dialogues={"0": [("A", TEXTS[0])]},
        metrics=[], judge_metrics=[], rank_metric="", hypotheses={}, published=[], notes=[], provenance={},
    )  # fmt: skip
    gold, predicted, previous, adjacent = chance.integers(len(LABELS), size=(4, size))
    ratings, gold_ratings, context = chance.uniform(1, 5, (3, size, 2))
    texts, samples = chance.choice(np.array(TEXTS, dtype=object), size), np.arange(size)
    return Records(
        task,
        LABELS,
        12,
        samples,
        samples % 12,
        gold,
        predicted,
        previous,
        adjacent,
        texts,
        ratings,
        gold_ratings,
        context,
    )
