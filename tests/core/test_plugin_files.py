"""Plugins in a user's folder: the modules beside them, and inputs that they cannot take."""

import json
from pathlib import Path

import pytest

from helpers import ROOT, one

PLUGIN = """
from harness import Model, hookimpl
{statement}

class Mine(Model):
    def generate(self, request):
        return say()

@hookimpl
def register(registry):
    registry.add("model", "mine", Mine)
"""
FUSSY = """
from harness import Evaluator, LocalModel, hookimpl

class Judge(Evaluator):
    def classify(self, utterances):
        return ["joy" for each in utterances if each.text.encode()]

class Writer(LocalModel):
    def generate_batch(self, requests):
        return [str(len(each.messages[0]["content"].encode()) / (self.name != "broken")) for each in requests]

@hookimpl
def register(registry):
    registry.add("evaluator", "fussy", Judge)
    registry.add("model", "writer", Writer)
"""


@pytest.mark.parametrize(
    ("statement", "files"),
    [
        ("from wording import say", {"wording.py": "def say(): return 'joy'"}),
        (
            "from kit.speech import say",
            {
                "kit/__init__.py": "",
                "kit/speech.py": "def say():\n    from . import words\n    return words.WORD",
                "kit/words.py": "WORD = 'joy'",
            },
        ),
    ],
    ids=["sibling", "package"],
)
def test_editing_a_module_that_a_plugin_imports_makes_its_calls_anew(run, write, statement, files):
    def answer():
        return one(run("mine", "demo_direct", limit=1).samples())["label"]

    write("mine.py", PLUGIN.format(statement=statement))
    *_, last = (write(name, text) for name, text in files.items())
    assert answer() == "joy"
    write("unrelated.py", "raise SystemExit")
    assert run("mine", "demo_direct", limit=1, dry_run=True).estimate[0]["calls"] == 0
    last.write_text(last.read_text().replace("'joy'", "'fear'"))
    assert answer() == "fear"


def test_one_bad_input_costs_a_local_model_or_judge_only_that_sample(run, write):
    write("fussy.py", FUSSY)
    said = ["Hello.", "Half a pair: \ud83d", *(f"Turn {at}." for at in range(10))]
    rows = [{"Dialogue_ID": at, "Emotion": "joy", "Utterance": text} for at, text in enumerate(said)]
    write("mine.jsonl", "\n".join(map(json.dumps, rows)))
    write("ask.j2", "{{ text }}")
    write(
        "mine.yaml",
        "task: mine\ncorpus: mine.jsonl\nsamples: utterances\n"
        "stages: {a: {template: ask.j2, output: label, input: utterance}}",
    )
    results = run(["fussy", "writer"], "mine")
    assert [one(results, model=name, metric="accuracy")["n"] for name in ("fussy", "writer")] == [11, 11]
    assert all("1 calls ended in an error" in problem for problem in results.problems)
    assert "stopped: ZeroDivisionError" in run("writer:broken", "demo_direct").problems[0]


def test_terminal_escapes_stay_text_in_every_printed_format(run, server, cli, write):
    escape = "\x1b]0;title\x07\x9b2J"
    write(
        "mine.csv",
        (ROOT / "plugins/harness_corpora/demo.csv").read_text().replace("joy", f"joy{escape}!").replace("dog", escape),
    )
    write(
        "mine.yaml",
        "task: mine\ninclude: demo.yaml\ncorpus: mine.csv\n"
        "labels: null\nmetric_list: [accuracy, confusion]\nhypotheses: null",
    )
    server.respond = lambda asked: "anger" if asked.model == "judge" else f"Oh {escape} dear."
    run([server.spec(f"a{escape}"), server.spec("b")], "mine")
    commands = [
        *(["leaderboard", "out", "--format", style] for style in ("csv", "markdown")),
        ["score", "out"],
        ["samples", "out"],
        ["data", "export", "mine.csv"],
    ]
    for command in commands:
        printed = cli(*command).stdout
        assert "title" in printed and not set(printed) & set("\x1b\x07\x9b")
    cli("data", "export", "mine.csv", "-o", "kept.csv")
    assert escape in Path("kept.csv").read_text(encoding="utf-8")
