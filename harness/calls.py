"""Joins sheets with their stored calls, one row per call."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from harness.model import Messages, Reply
from harness.results import Results
from harness.store.database import Store
from harness.store.sheets import NO_JUDGE, Outcome, Sheet, TaskSheet


def call_rows(results: Results) -> Iterator[dict[str, Any]]:
    seen = set()
    for task in results.tasks:
        for sheet in results.sheets_of(task):
            with closing(Store(results.stores[sheet.id])) as store, store.together():
                for outcome in sheet.outcomes:
                    for key in outcome.keys:
                        name = (task.name, sheet.model, sheet.judge, *outcome[:4], key)
                        if name not in seen and (call := store.call(key)):
                            seen.add(name)
                            yield _row(task, sheet, outcome, *call)


def _row(task: TaskSheet, sheet: Sheet, outcome: Outcome, messages: Messages, reply: Reply) -> dict[str, Any]:
    speaker, target = task.target(outcome.sample)
    row = {
        "task": task.name,
        "model": sheet.model,
        "sample_id": outcome.sample,
        "repeat": outcome.repeat,
        "stage": outcome.stage,
        "messages": messages,
        "text": reply.text if outcome.text is None else outcome.text,
        "raw_text": reply.text,
        "status": reply.status if len(outcome.keys) > 1 else outcome.status,
        "speaker": speaker,
        "target": target,
        "gold": task.samples[outcome.sample].gold,
        "cut": reply.cut,
        "dropped_turns": reply.dropped_turns,
        "input_tokens": reply.usage and reply.usage.input_tokens,
        "output_tokens": reply.usage and reply.usage.output_tokens,
        "cost": reply.cost,
        "sent": reply.sent,
        "error": reply.error,
    }
    if outcome.condition:
        row |= {"condition": outcome.condition, "label": outcome.label, "scores": reply.scores}
        if sheet.judge != NO_JUDGE:
            row["judge"] = sheet.judge
        if outcome.ratings:
            row["ratings"] = dict(zip(task.dimensions, outcome.ratings, strict=True))
    return row
