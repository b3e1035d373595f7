"""An invented quiz, and a model that a test scripts. Uses the public interface only."""

import csv
import json
import re
from pathlib import Path

import harness
from harness.testing import check_task

FEELINGS = ["glad", "sad", "calm"]
QUIZ = {
    "task": "quiz",
    "corpus": "quiz.jsonl",
    "doc_to_text": "{{ story }}\nHow does {{ person }} feel?",
    "doc_to_choice": "options",
    "doc_to_target": "correct",
    "metric_list": ["accuracy"],
}
LABELLED = {"doc_to_choice": None, "labels": FEELINGS}
PLUGIN = """
import quiz
from harness import LocalModel, hookimpl

class Scripted(LocalModel):
    def generate_batch(self, requests):
        quiz.asked += [(self.name, request) for request in requests]
        return [quiz.scripts[self.name](request) for request in requests]

@hookimpl
def register(registry):
    registry.add("model", "s", Scripted)
    for (kind, name), plugin in quiz.plugins.items():
        registry.add(kind, name, plugin)
"""
scripts, plugins, asked = {}, {}, []


def rows(count=24, **more):
    """Two questions on each story. `more` are further columns, as functions of the row's number."""
    return [
        {
            "story_id": f"s{number // 2}",
            "story": f"Item {number} happened.",
            "person": "Ann",
            "options": FEELINGS,
            "correct": gold(number),
            "topic": "work" if number < count // 2 else "home",
            **{name: column(number) for name, column in more.items()},
        }
        for number in range(count)
    ]


def gold(number):
    return FEELINGS[number % 3]


def number_in(request):
    """Of the last item that the prompt mentions."""
    return int(re.findall(r"Item (\d+)", request.messages[-1]["content"])[-1])


def knows(wrong=(), **replies):
    """A script that gives gold, but for the `wrong` items and for those that `refuses`, `cuts` or `errs` name."""
    kinds = {
        "refuses": harness.Reply(status="refused"),
        "cuts": harness.Reply("<think>Well", cut=True),
        "errs": harness.Reply(status="error", error="down"),
    }

    def script(request):
        number = number_in(request)
        return next((kinds[kind] for kind in replies if number in replies[kind]), gold(number + (number in wrong)))

    return script


def write_table(name, table):
    with Path(name).open("w", newline="", encoding="utf-8") as stream:
        if name.endswith(".csv"):
            csv.writer(stream).writerows([table[0], *(row.values() for row in table)])
        else:
            stream.writelines(json.dumps(row) + "\n" for row in table)


def write_task(table=None, **keys):
    """The quiz with these keys changed, one to a line. None removes a key."""
    task = {key: value for key, value in (QUIZ | keys).items() if value is not None}
    if table or ("." in task["corpus"] and not Path(task["corpus"]).exists()):
        write_table(task["corpus"], table or rows())
    Path(f"{task['task']}.yaml").write_text("".join(f"{key}: {json.dumps(value)}\n" for key, value in task.items()))
    return task["task"]


def validate(table=None, **keys):
    Path("scripted.py").write_text(PLUGIN)
    check_task(write_task(table, **keys), ["."])


def run(models=None, tasks="quiz", others=None, **settings):
    """`models` and `others` are scripts by name, and each is known as `s:NAME`. Only `models` are tested."""
    models = models or {"m": knows()}
    scripts.update(models | (others or {}))
    asked.clear()
    Path("scripted.py").write_text(PLUGIN)
    settings = {"output_path": "out", "include_path": ".", "resamples": 200} | settings
    return harness.evaluate([f"s:{name}" for name in models], tasks, **settings)


def load(*folders):
    return harness.load(*folders or ["out"], include_path=".", resamples=200)


def prompts(name="m"):
    """All the messages of each call that the latest run made to this model, as one text, by the item's number."""
    calls = [request for model, request in asked if model == name]
    return {number_in(each): "\n".join(message["content"] for message in each.messages) for each in calls}


def talk(dialogues=12, turns=2, **more):
    """Dialogues as rows, with one item to a turn."""
    return [
        {
            "dialogue_id": number // turns,
            "speaker": "AB"[number % 2],
            "text": f"Item {number}",
            "emotion": gold(number),
            **{name: column(number) for name, column in more.items()},
        }
        for number in range(dialogues * turns)
    ]


TALK = {"corpus": "talk.jsonl", "samples": "utterances", "doc_to_choice": None, "doc_to_target": None}
TALK |= {"doc_to_text": "{{ text }}", "stages": {"answer": {"input": "utterance", "output": "label"}}}


def boards(results, **choice):
    """Each board's title, with the values of its models."""
    found = {}
    for row in results.leaderboard(**choice):
        found.setdefault(row["board"], {})[row["model"].removeprefix("s:")] = row["value"]
    return found
