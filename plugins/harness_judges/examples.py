"""Plain replies that the fitted judge learns from beside the corpus. They are model-written and model-labelled."""

import csv
import re
from collections.abc import Collection, Sequence
from pathlib import Path

FILE = Path(__file__).with_name("examples.csv")

_ANGER = "anger angry mad ang rage annoyance annoyed irritation irritated frustration frustrated"
# What a task may call each label of the file, best match first.
_NAMES = {
    "neutral": "neutral neu noemotion none",
    "joy": "joy joyful happiness happy hap joyous glad excited excitement positive pos",
    "surprise": "surprise surprised sur astonishment astonished amazement amazed shock shocked",
    "anger": f"{_ANGER} negative neg",
    "disgust": f"disgust disgusted dis revulsion contempt {_ANGER} negative neg",
    "fear": "fear fearful scared afraid fea frightened terrified anxiety anxious worry worried negative neg",
    "sadness": "sadness sad sorrow grief unhappy disappointment disappointed negative neg",
    "calm": "calm peaceful content contentment relaxed serene",
    "pride": "pride proud powerful confident confidence",
}
# Common in English, and rare in other languages that are written in its letters.
_ENGLISH = re.compile(r"\b(?:the|you|your|and|that|this|it|what|with|not|are|they|she|I'm|don't|can't)\b", re.I)


def is_english(texts: Sequence[str]) -> bool:
    """By length, since many short turns hold no telling word."""
    return sum(len(text) for text in texts if _ENGLISH.search(text)) > 0.6 * sum(map(len, texts))


def examples_for(labels: Collection[str]) -> list[tuple[str, str]]:
    """Texts with the task's own labels, for the labels that can be matched."""
    spelt = {re.sub(r"[\W_]", "", label.lower()): label for label in labels}
    matches = {ours: [spelt[name] for name in names.split() if name in spelt] for ours, names in _NAMES.items()}
    theirs = {ours: found[0] for ours, found in matches.items() if found}
    # With few labels matched, the judge would learn that whatever is written like an example has one of those.
    if len(set(theirs.values())) < max(2, len(labels) / 2):
        return []
    with FILE.open(encoding="utf-8", newline="") as stream:
        return [(row["text"], theirs[row["label"]]) for row in csv.DictReader(stream) if row["label"] in theirs]
