"""One row per stored call, with what was read from it."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from harness.model import Messages, Reply
from harness.output import Answer, spoken
from harness.procedure import JUDGE
from harness.scoring.table import PENDING, AnswerTable
from harness.store.database import Store
from harness.store.runs import NO_JUDGE, Series


def call_rows(table: AnswerTable) -> Iterator[dict[str, Any]]:
    for task in table.tasks.values():
        order = {name: at for at, name in enumerate(task.samples)}
        for series in table.of(task):
            if series.store:
                with Store(series.store) as store, store.together():
                    yield from _series_rows(table, series, store, order)


def _series_rows(
    table: AnswerTable, series: Series, store: Store, order: Mapping[str, int]
) -> Iterator[dict[str, Any]]:
    links = [link for link in store.linked(series.number) if link[0] in order]
    answers = table.rows(series, links)
    # A procedure's calls are numbered, and 10 must follow 9.
    links.sort(key=lambda link: (order[link[0]], link[1], len(link[2]) * link[2].isdigit()))
    for sample, repeat, part, parts, _, reply in links:
        if reply:
            asked = store.prompt(series.number, sample, repeat, part)
            row = _row(table, series, sample, repeat, answers.get((sample, repeat), PENDING), reply, *asked)
            if part or parts > 1:
                own = table.read(series, sample, {part: reply}) if parts > 1 else reply
                status = row["status"] if not parts and own.status == "ok" else own.status
                row |= {"call": part, "status": status, "text": spoken(reply, (), table.thinks(series))}
            yield row


def _row(
    table: AnswerTable,
    series: Series,
    name: str,
    repeat: int,
    answer: Answer,
    reply: Reply,
    party: str,
    messages: Messages,
) -> dict[str, Any]:
    task = table.tasks[series.task]
    sample, is_text = task.samples[name], isinstance(answer.value, str) and answer.label is None
    row = {
        "task": task.title,
        "model": series.model,
        "sample_id": name,
        "repeat": repeat,
        "stage": series.stage,
        "messages": messages,
        "text": answer.value
        if is_text
        else spoken(reply, (), table.thinks(series))
        if series.condition or answer.value is not None
        else "",
        "raw_text": reply.text,
        "reasoning": reply.reasoning,
        "status": answer.status,
        "value": answer.value,
        "speaker": sample.turn.speaker,
        "target": sample.turn.text,
        "gold": table.gold(task, series.stage, sample).value if series.condition else sample.gold,
        "cut": reply.cut,
        "finish_reason": reply.finish_reason,
        "served_model": reply.served_model,
        "dropped_turns": reply.dropped_turns,
        "input_tokens": reply.usage and reply.usage.input_tokens,
        "output_tokens": reply.usage and reply.usage.output_tokens,
        "cost": reply.cost,
        "sent": reply.sent,
        "error": reply.error,
    }
    if party not in ("", JUDGE):
        row["answered_by"] = party
    if sample.fields:
        row["fields"] = sample.fields
    if series.condition:
        row |= {"condition": series.condition, "label": answer.label, "scores": reply.scores}
        if reply.scores:
            row["choice_probability"] = sum(map(math.exp, reply.scores))
        if series.judge != NO_JUDGE:
            row["judge"] = series.judge
        if answer.ratings:
            row["ratings"] = dict(zip(task.dimensions, answer.ratings, strict=True))
    return row
