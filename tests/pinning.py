"""What is pinned of a run, and how score rows are compared. Uses the public interface only."""

import hashlib
import json

import pytest

import harness
from invented import calls, install

TASKS = ("demo", "demo_blind", "demo_direct", "demo_recognition", "rated")
SERIES = ("task", "model", "judge", "condition", "metric", "pairing")
FIGURES = ("value", "ci_low", "ci_high", "n", "coverage", "hindsight")
TOLERANCE = 1e-6


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:10]


def scores(rows, figures=FIGURES):
    found = {"|".join(row.get(name) or "" for name in SERIES): [row[name] for name in figures] for row in rows}
    assert len(found) == len(rows), "two score rows have one name"
    return found


def changed(pinned, found):
    """The pinned scores that are gone or differ, with what was found. New rows are no change."""
    return {
        name: (figures, found.get(name))
        for name, figures in pinned.items()
        if found.get(name) != pytest.approx(figures, abs=TOLERANCE)
    }


def observe(task, **settings):
    """Run a task in the working folder. A prompt's digest covers its messages, choices, settings and seed."""
    install()
    results = harness.evaluate(
        "steady:model", task, judge="steady:judge", include_path=".", output_path="out", **settings
    )
    assert results.problems == []
    found = {"prompts": {}, "keys": {}, "scores": scores(results.rows), "examples": {}}
    for role in ("model", "judge"):
        made = [call for call in calls() if call["name"] == role]
        asked = [[call[name] for name in ("messages", "choices", "settings", "seed")] for call in made]
        found["prompts"][role] = sorted(map(digest, asked))
        found["keys"][role] = sorted(call["key"] for call in made)
    for row in results.samples():
        if row["model"] == "steady:model":
            found["examples"].setdefault(f"{row['sample_id']} {row['stage']}", []).append(row["messages"])
    return found


def hosted_bodies(server):
    """What `openai` sends for one sample, as the model under test and as the judge."""
    harness.evaluate(server.spec(), "demo", judge=server.spec("judge"), limit=1, output_path="out", resamples=0)
    bodies = sorted((asked.body for asked in server.asked), key=lambda body: json.dumps(body, sort_keys=True))
    return {name: [body for body in bodies if body["model"] == name] for name in ("m", "judge")}
