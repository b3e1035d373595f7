"""The sample browser's data: one compressed block per task and model, unpacked only when it is chosen."""

import base64
import gzip
import json
from collections.abc import Iterator
from typing import Any

from harness.output import Answer
from harness.scoring.table import AnswerTable
from harness.store.runs import NO_JUDGE, Series, TaskRun


def blocks(table: AnswerTable) -> Iterator[dict[str, str]]:
    for task in table.tasks.values():
        series, samples = table.of(task, role="model"), [task.samples[name] for name in task.scored]
        stage = next(each.stage for each in series if each.condition)
        # A row of a table is shown as a dialogue of its columns, whose last turn is empty.
        dialogues = {
            each.dialogue.id or each.id: [(turn.speaker, turn.text) for turn in each.dialogue.turns]
            or [*((name, _shown(value)) for name, value in each.fields.items()), ("", "")]
            for each in {each.dialogue.id or each.id: each for each in samples}.values()
        }
        real = [
            [
                each.id,
                each.dialogue.id or each.id,
                each.index if each.is_turn else len(each.fields),
                _label(table.gold(task, stage, each)),
            ]
            for each in samples
        ]
        golds = task.labels or sorted({gold for *_, gold in real if gold})[:100]
        yield {"kind": "task", "task": task.id, "name": f"{task.title} ({len(samples):,})"} | _packed(
            {"samples": real, "dialogues": dialogues, "conditions": task.conditions, "labels": golds}
        )
        for model in dict.fromkeys(each.model for each in series):
            answers = _answers(table, task, [each for each in series if each.model == model])
            yield {"kind": "model", "task": task.id, "name": model} | _packed(answers)


def _answers(table: AnswerTable, task: TaskRun, series: list[Series]) -> dict[str, Any]:
    """For the first repeat: each stage's text, and each judge's label, in the order of the task's samples."""
    texts: dict[str, list[str | None]] = {}
    labels: dict[str, dict[str, list[str | None]]] = {}
    for each in series:
        rows = table.rows(each)
        column = labels.setdefault("" if each.judge == NO_JUDGE else each.judge, {}) if each.condition else texts
        column[each.condition or each.stage] = [_label(rows.get((name, 0))) for name in task.scored]
    return {"texts": texts, "labels": labels}


def _label(answer: Answer | None) -> str | None:
    if answer is None or answer.status != "ok":
        return f"({answer.status if answer else 'pending'})"
    return answer.label or (None if answer.value is None else _shown(answer.value))


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _packed(value: Any) -> dict[str, str]:
    return {"data": base64.b64encode(gzip.compress(json.dumps(value, separators=(",", ":")).encode(), 4)).decode()}
