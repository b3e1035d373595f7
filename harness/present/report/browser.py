"""The sample browser's data: one compressed block per task and model, unpacked only when it is chosen."""

import base64
import gzip
import json
from collections.abc import Iterator
from typing import Any

from harness.results import Results
from harness.store.sheets import NO_JUDGE, Sheet, TaskSheet


def blocks(results: Results) -> Iterator[dict[str, str]]:
    for task in results.tasks:
        sheets = [sheet for sheet in results.sheets_of(task) if sheet.role == "model"]
        real = [[name, (row := task.samples[name]).dialogue, row.position, row.gold] for name in task.scored]
        yield {"kind": "task", "task": task.id, "name": f"{task.name} ({len(task.scored):,})"} | _packed(
            {"samples": real, "dialogues": task.dialogues, "conditions": task.conditions, "labels": task.labels}
        )
        for model in dict.fromkeys(sheet.model for sheet in sheets):
            answers = _answers(task, [sheet for sheet in sheets if sheet.model == model])
            yield {"kind": "model", "task": task.id, "name": model} | _packed(answers)


def _answers(task: TaskSheet, sheets: list[Sheet]) -> dict[str, Any]:
    """For the first repeat: each stage's text, and each judge's label, in the order of the task's samples."""
    index = {name: number for number, name in enumerate(task.scored)}
    texts: dict[str, list[str | None]] = {}
    labels: dict[str, dict[str, list[str | None]]] = {}
    for sheet in sheets:
        for each in sheet.outcomes:
            if each.repeat == 0 and each.sample in index:
                shown = (each.label if each.condition else each.text) if each.status == "ok" else f"({each.status})"
                column = labels.setdefault(sheet.judge, {}) if each.condition else texts
                if (name := each.condition or each.stage) not in column:
                    column[name] = [None] * len(index)
                column[name][index[each.sample]] = shown
    return {"texts": texts, "labels": {"" if judge == NO_JUDGE else judge: found for judge, found in labels.items()}}


def _packed(value: Any) -> dict[str, str]:
    return {"data": base64.b64encode(gzip.compress(json.dumps(value, separators=(",", ":")).encode(), 4)).decode()}
