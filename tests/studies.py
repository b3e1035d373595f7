"""A world in which the right label of every reply is known, with a biased judge. Uses the public interface only."""

import csv
import random
from pathlib import Path

import harness

LABELS = ["neutral", "joy", "anger", "sadness"]
PLUGINS = """
import random
import re

from harness import Evaluator, Model, Reply, hookimpl

LABELS = ["neutral", "joy", "anger", "sadness"]


class Writer(Model):
    "Is right as often as its name says, and tells the emotion of its reply. It refuses some with a ! in its name."

    async def generate(self, request):
        prompt = request.messages[-1]["content"]
        chance, gold = random.Random(self.name + prompt), re.findall(r"next comes (\\w+)", prompt)[-1]
        if "!" in self.name and chance.random() < 0.3:
            return Reply("")
        is_right = chance.random() < float(self.name.strip("!"))
        label = gold if is_right else chance.choice([each for each in LABELS if each != gold])
        return Reply(f"=I feel {label} {chance.randrange(10**6)}.")


class Dull(Evaluator):
    "Calls a share of all texts neutral."

    def classify(self, utterances):
        return [
            "neutral" if random.Random(each.text).random() < float(self.name) else each.text.split()[2]
            for each in utterances
        ]


@hookimpl
def register(registry):
    registry.add("model", "writer", Writer)
    registry.add("evaluator", "dull", Dull)
"""
TASK = """
task: talk
corpus: talk.csv
samples: utterances
samples_kwargs: {speaker: B}
labels: [neutral, joy, anger, sadness]
stages:
  plain: {template: q2_baseline.j2}
  cued: {template: q4_violation.j2}
  verdict: {template: q6_judge.j2, judges: all}
baselines: [majority]
metric_list: [accuracy, macro_f1]
"""


def run(models=("writer:0.7", "writer:0.4"), judge="dull:0.5", dialogues=150, **settings):
    chance, rows = random.Random(0), [("Dialogue_ID", "Speaker", "Emotion", "Utterance")]
    for number in range(dialogues):
        for turn in range(1 + number % 3):
            label = chance.choice(LABELS)
            rows += [(number, "A", "neutral", f"In talk {number} {turn}, next comes {label}")]
            rows += [(number, "B", label, f"Truly, I {label} in {number} {turn}")]
    with Path("talk.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows(rows)
    Path("world.py").write_text(PLUGINS)
    Path("talk.yaml").write_text(TASK)
    settings = {"output_path": "out", "include_path": ".", "resamples": 200, **settings}
    return harness.evaluate(list(models), "talk", judge=judge, **settings)


def sheet(path="sheet.csv"):
    with Path(path).open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def filled(rows):
    return [row | {"label": row["text"].split()[2]} for row in rows]


def save(rows, path, **dialect):
    Path(path).parent.mkdir(exist_ok=True)
    with Path(path).open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path
