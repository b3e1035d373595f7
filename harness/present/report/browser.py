"""The sample browser's data, in compressed blocks that are unpacked only when they are chosen.

Every sample's answers are held. Its prompts and raw replies, which are far larger, are held up to a limit.
"""

import base64
import gzip
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from harness.output import Answer
from harness.procedure import JUDGE
from harness.scoring.table import AnswerTable
from harness.store.database import Store
from harness.store.runs import NO_JUDGE, Series, TaskRun

_MOST_CALLS = 30_000
_CHUNK = 25  # samples whose calls are packed together
_MOST_OFFERED = 100


def blocks(table: AnswerTable, names: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """`names` are those that models are shown under."""
    calls = {task: _calls_of(table, task) for task in table.tasks.values()}
    left = _MOST_CALLS
    # The smallest tasks go first, and what they leave of their share goes to the others.
    held = {}
    for position, task in enumerate(sorted(calls, key=calls.__getitem__)):
        share = min(calls[task], left // (len(calls) - position))
        held[task], left = max(1, len(task.scored) * share // max(calls[task], 1)), left - share
    for task in table.tasks.values():
        series = table.of(task, role="model")
        place = {"task": task.title}
        yield place | {"kind": "task", "name": task.title} | _packed(_task(table, task, series, held[task]))
        for model in dict.fromkeys(each.model for each in series):
            answers = _answers(table, task, [each for each in series if each.model == model])
            yield place | {"kind": "model", "name": names[model]} | _packed(answers)
        for number, chunk in enumerate(_calls(task.scored[: held[task]], series, names)):
            yield place | {"kind": "calls", "name": str(number)} | _packed(chunk)


def _calls_of(table: AnswerTable, task: TaskRun) -> int:
    return sum(each.calls for each in table.tally(table.of(task, role="model")).values())


def _task(table: AnswerTable, task: TaskRun, series: Sequence[Series], held: int) -> dict[str, Any]:
    samples, stage = [task.samples[name] for name in task.scored], next(each.stage for each in series if each.condition)
    golds = [table.gold(task, stage, each) for each in samples]
    # A row of a table is shown as a dialogue of its columns, less those that never vary, and an empty last turn.
    varying = {
        name for name in samples[0].fields if any(each.fields.get(name) != samples[0].fields[name] for each in samples)
    }
    dialogues = {
        each.dialogue.id or each.id: [(turn.speaker, turn.text) for turn in each.dialogue.turns]
        or [
            *((name, _shown(value)) for name, value in each.fields.items() if name in varying or len(samples) == 1),
            ("", ""),
        ]
        for each in {each.dialogue.id or each.id: each for each in samples}.values()
    }
    real = [
        [
            each.id,
            each.dialogue.id or each.id,
            each.index if each.is_turn else len(dialogues[each.id]) - 1,
            _label(gold),
            [f"{column}={value}" for column in task.slices for value in each.groups(column)],
            each.choices,
        ]
        for each, gold in zip(samples, golds, strict=True)
    ]
    is_graded = all(isinstance(each.label or each.value, str | list) and not each.ratings for each in golds)
    is_graded &= bool(task.labels) or all(isinstance(each.value, str) for each in golds)
    return {
        "samples": real,
        "dialogues": dialogues,
        "conditions": task.conditions,
        "meanings": task.meanings,
        "labels": (task.labels or sorted({str(_label(each)) for each in golds}))[:_MOST_OFFERED] if is_graded else [],
        "held": held,
        "chunk": _CHUNK,
        "repeats": series[0].repeats,
    }


def _answers(table: AnswerTable, task: TaskRun, series: list[Series]) -> dict[str, Any]:
    """For the first repeat: each stage's text, and each judge's verdict, in the order of the task's samples."""
    texts: dict[str, list[str | None]] = {}
    labels: dict[str, dict[str, list[str | None]]] = {}
    for each in series:
        rows = table.rows(each)
        column = labels.setdefault("" if each.judge == NO_JUDGE else each.judge, {}) if each.condition else texts
        column[each.condition or each.stage] = [_label(rows.get((name, 0))) for name in task.scored]
    return {"texts": texts, "labels": labels}


def _calls(samples: Sequence[str], series: Sequence[Series], names: Mapping[str, str]) -> Iterator[list[Any]]:
    """For each sample its calls, as `calls` in browser.js unpacks them."""
    with ExitStack() as stack:
        stores = {path: stack.enter_context(Store(path)) for path in {each.store for each in series if each.store}}
        for store in stores.values():
            stack.enter_context(store.together())
        for start in range(0, len(samples), _CHUNK):
            yield [
                [
                    [
                        *(
                            names[each.model],
                            each.condition or each.stage,
                            each.judge if party == JUDGE else party,
                            part,
                        ),
                        [[message["role"], message["content"]] for message in messages],
                        reply.reasoning,
                        reply.text or reply.error or "",
                        reply.scores and [round(score, 2) for score in reply.scores],
                    ]
                    for each in series
                    if each.store
                    for part, party, messages, reply in stores[each.store].calls(each.number, sample)
                ]
                for sample in samples[start : start + _CHUNK]
            ]


def _label(answer: Answer | None) -> str | None:
    if answer is None or answer.status != "ok":
        return f"({answer.status if answer else 'pending'})"
    if answer.ratings and answer.label:
        return f"{answer.label} {_shown(answer.ratings)}"
    return answer.label or (None if answer.value is None else _shown(answer.value))


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _packed(value: Any) -> dict[str, str]:
    return {"data": base64.b64encode(gzip.compress(json.dumps(value, separators=(",", ":")).encode(), 3)).decode()}
