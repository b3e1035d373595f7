"""The conformance checks for output types and procedures."""

import json
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.base.options import check
from harness.evaluation import evaluate
from harness.model import Reply
from harness.output import FAILURES, Answer, Output, Terms, read_answer
from harness.plugin.registry import Registry
from harness.procedure import JUDGE, MODEL, Procedure
from harness.sample import Sample
from harness.testing.calling import require
from harness.testing.specimens import LABELS, TEXTS, specimen_rows

_ODD_TEXTS = (*TEXTS, "{", "[1, ", "-", "0", "nan", "None", "%", "\\", "x" * 20_000)
_MODEL = """
from harness import Model, hookimpl

class Steady(Model):
    def generate(self, request):
        return request.choices[request.seed % len(request.choices)] if request.choices else "Yes, 1."

@hookimpl
def register(registry):
    registry.add("model", "conformance", Steady)
"""


def check_output(
    name: str, include_path: Iterable[str | Path] = (), sample: Sample | None = None, **options: Any
) -> None:
    """Give a `sample` if its gold is not a label, an index, a share, a list of labels or an object of ratings."""
    made = Registry(include_path).subclass("output", name, Output)
    output = made(name, check(made.Options, options, name), Terms(dict.fromkeys(LABELS, ""), {"one": "", "two": ""}))

    def answer(each: Sample, text: str | None, cut: bool = False) -> Answer:
        """With no text, the answer that the output's own examples give."""
        replies = {
            one.part: Reply(output.example(each, one) if text is None else text, cut=cut)
            for one in output.questions(each)
        }
        return read_answer(output, replies, each)

    suitable = []
    for each in [sample] if sample else specimen_rows():
        with suppress(ValueError, TypeError):
            suitable += [(each, output.gold(each).value)]
    require(bool(suitable), "its `gold` takes no specimen's gold; give it a `sample` that suits it")
    first = suitable[0][0]
    worst = [output.worst(each) for each, _ in suitable]
    require(_is_json(Answer("ok", worst)), "its `worst` must be something that JSON can hold")
    parts = [each.part for each in output.questions(first)]
    require(
        bool(parts) and len(set(parts)) == len(parts), "it must ask at least one question, each with a part of its own"
    )
    for text in _ODD_TEXTS:
        found = answer(first, text)
        require(found.status in {"ok", *FAILURES}, f"'{found.status}' is not the status of an answer")
        require(_is_json(found), "a value must be something that JSON can hold, and no NaN")
        require(found == answer(first, text), "two readings of one reply must agree")
    require(answer(first, "").status == "empty", "a reply with no text must be `empty`")
    require(
        answer(first, "<think>up, 1, A", cut=True).status == "truncated", "reasoning must not be read as the answer"
    )
    round_trips = (answer(each, None).value == gold for each, gold in suitable)
    require(any(round_trips), "reading its own `example` of a sample must give that sample's `gold`")


def check_procedure(
    name: str, include_path: Iterable[str | Path] = (), task: str | None = None, **options: Any
) -> None:
    """Runs it with a made-up model in every role, on a small quiz or on the first samples of your own `task`."""
    roles = Registry(include_path).subclass("procedure", name, Procedure).roles
    with tempfile.TemporaryDirectory() as scratch:
        folder, stage = Path(scratch), {"procedure": name, "procedure_kwargs": options}
        quiz = {"task": "conformance", "corpus": "rows.json", "doc_to_text": "text", "doc_to_choice": list(LABELS)}
        (folder / "quiz.yaml").write_text(json.dumps(quiz | {"doc_to_target": 0, "stages": {"answer": stage}}))
        (folder / "rows.json").write_text(json.dumps([{"text": text} for text in TEXTS]))
        (folder / "steady.py").write_text(_MODEL)
        settings: dict[str, Any] = {
            "include_path": [*include_path, folder],
            "output_path": folder,
            "limit": 3,
            "judge": "conformance",
        }
        settings["stage_from"] = {role: "conformance" for role in roles if role not in (MODEL, JUDGE)}
        calls = list(evaluate("conformance", task or "conformance", **settings).samples())
        require(bool(calls), "it must ask something")
        again = evaluate("conformance", task or "conformance", dry_run=True, **settings).estimate
        require(not any(row["calls"] for row in again), "given the same answers it must ask the same; use `ask.seed`")


def _is_json(answer: Answer) -> bool:
    with suppress(TypeError, ValueError):
        return bool(json.dumps(answer, allow_nan=False))
    return False
