"""The texts, corpus and records that plugins are checked on."""

from typing import Any

import numpy as np

from harness.output import Answer
from harness.plugin.registry import Registry
from harness.sample import Corpus, Dialogue, Sample, Turn
from harness.scoring.columns import task_records
from harness.scoring.records import Records
from harness.scoring.table import AnswerTable
from harness.store.runs import Series, TaskRun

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


def random_records(registry: Registry, numbers: bool = False) -> Records:
    """With labels, ratings and scores; or with plain numbers as gold and as answers."""
    chance, table = np.random.default_rng(0), np.array(LABELS)

    def value() -> Any:
        return chance.random() if numbers else str(chance.choice(table))

    def rated() -> list[float] | None:
        return None if numbers else chance.uniform(1, 5, 2).tolist()

    dialogue = Dialogue("0", [Turn("A", TEXTS[0])])
    samples = {
        str(at): Sample(
            dialogue, 0, str(at), f"{at % 12:02}", gold=value(), ratings=rated(), previous=earlier, preceding=earlier
        )
        for at, earlier in enumerate(chance.choice(table, 120).tolist())
    }
    valence = dict(zip(LABELS, (1, 0, -1), strict=True))
    task = TaskRun("", "check", {}, samples, list(samples), {}, [], "", list(LABELS), valence, ["one", "two"])
    answers = AnswerTable(registry, [task], [])
    texts = {(name, 0): Answer("ok", TEXTS[int(name) % 3]) for name in samples}
    answers.add(Series("", "model", "", "", "reply"), texts)
    for role in ("model", "context"):
        rows = {
            name: Answer("ok", value(), None, rated(), np.log(chance.dirichlet([1, 1, 1])).tolist()) for name in texts
        }
        labelled = {name: each._replace(label=None if numbers else each.value) for name, each in rows.items()}
        answers.add(Series("", role, "", "", "verdict", "reply"), labelled)
    return next(task_records(answers, task))


def specimen_rows() -> list[Sample]:
    """One for each form that gold commonly has."""
    golds = (LABELS[0], 1, 0.25, list(LABELS[:2]), {"one": 1, "two": 5})
    return [Sample(id=str(at), fields={"text": TEXTS[0]}, choices=LABELS, gold=gold) for at, gold in enumerate(golds)]
