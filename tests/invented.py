"""Small invented tasks, and plugin models whose answers are known. Uses the public interface only."""

import csv
import json
import shutil
import tempfile
from pathlib import Path

import harness

FIXTURES = Path(__file__).parent / "fixtures"
GOLDS = ("joy", "anger")
ANSWER = {"template": "text.j2", "output": "label", "input": "utterance"}


def install():
    """Put the plugins and task files into the working folder."""
    for path in (FIXTURES / "inputs").iterdir():
        shutil.copyfile(path, path.name.removesuffix(".txt"))


def calls():
    """Every request that a plugin model has received in the working folder."""
    log = Path("calls.log")
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def rows_where(rows, **wanted):
    return [row for row in rows if all(row.get(key) == value for key, value in wanted.items())]


def near_copies(dialogues, copies):
    """Each dialogue several times, with a different last turn."""
    return [
        [*turns, (speaker, label, text + " again" * copy)]
        for *turns, (speaker, label, text) in dialogues
        for copy in range(copies)
    ]


def run_task(models, dialogues, settings=None, **keys):
    """Run a task on dialogues of (speaker, label, text), in a new store. By default each turn is to be labelled."""
    with Path("own.csv").open("w", newline="") as stream:
        rows = [(number, at, *turn) for number, turns in enumerate(dialogues) for at, turn in enumerate(turns)]
        csv.writer(stream).writerows([("Dialogue_ID", "Utterance_ID", "Speaker", "Emotion", "Utterance"), *rows])
    task = {"task": "own", "corpus": "own.csv", "samples": "utterances", "metric_list": ["accuracy"]}
    Path("own.yaml").write_text(json.dumps(task | {"stages": {"answer": ANSWER}} | keys))
    Path("text.j2").write_text("{{ text }}")
    return harness.evaluate(models, "own", include_path=".", output_path=tempfile.mkdtemp(dir="."), **settings or {})
