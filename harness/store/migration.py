"""Moves a store from format 1, which kept replies already read, into the current tables.

Every call keeps its key. Old results keep their answers as they were read then, since the task's scale and label map
were not stored. Running the command again reads the same calls anew.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from harness.model import Reply, Usage
from harness.output import FAILURES, UNANSWERED, Answer
from harness.procedure import JUDGE
from harness.sample import Dialogue, Sample, Turn
from harness.store.runs import NO_JUDGE, Link, Series, TaskRun
from harness.store.schema import encode, to_json

_KEPT = (
    "id", "name", "scored", "conditions", "metrics", "rank_metric", "labels", "valence", "dimensions", "judge_metrics",
    "hypotheses", "published", "notes",
)  # fmt: skip
_NOT_PROTOCOL = ("corpus_name", "limit", "files")


def from_format_1(db: sqlite3.Connection) -> None:
    """The old tables are there as `old_calls` and `old_documents`, inside the caller's transaction."""
    calls = db.execute("SELECT rowid, key, status, reply FROM old_calls")
    db.executemany("INSERT INTO calls VALUES (?,?,?,?,?,?,?,?,?,?,?,?)", (_call(*row) for row in calls))
    db.execute("INSERT INTO prompts SELECT rowid, messages FROM old_calls")
    numbers = dict(db.execute("SELECT key, id FROM calls").fetchall())
    old = defaultdict(list)
    for kind, name, body in db.execute("SELECT kind, id, body FROM old_documents ORDER BY rowid").fetchall():
        if kind in ("task", "sheet"):
            old[kind].append(json.loads(body))
        else:
            db.execute("INSERT INTO documents VALUES (?, ?, ?)", (kind, name, body))
    for body in old["task"]:
        sheets = [sheet for sheet in old["sheet"] if sheet["task"] == body["id"]]
        db.execute("INSERT INTO documents VALUES ('task', ?, ?)", (body["id"], to_json(_task(body, sheets).to_json())))
        for sheet in sheets:
            for series, outcomes in _series(body, sheet, _models_failures(body, sheet, sheets)):
                values = series.id, to_json(series.to_json())
                number = db.execute("INSERT INTO series VALUES (NULL, ?, ?)", values).lastrowid or 0
                links = (
                    link for each in outcomes for link in _links(number, body, each, numbers, _party(body, series))
                )
                db.executemany("INSERT OR REPLACE INTO links VALUES (?,?,?,?,?,?,?,?)", links)
    db.execute("DROP TABLE old_calls")
    db.execute("DROP TABLE old_documents")


def _call(number: int, key: str, status: str, body: str) -> tuple[Any, ...]:
    values = json.loads(body)
    reply = Reply(**values | {"status": status, "usage": Usage(*values["usage"]) if "usage" in values else None})
    if reply.text:
        reply.label = None  # it was parsed from the text
    # A provider's own failure was stored under these two statuses, with nothing to tell it by.
    doubtful = status in ("empty", "refused") and bool(reply.sent or reply.usage == Usage())
    return number, key, status == "error" or doubtful, *encode(reply)


def _task(body: dict[str, Any], sheets: Sequence[Mapping[str, Any]]) -> TaskRun:
    dialogues = {name: Dialogue(name, [Turn(*turn) for turn in turns]) for name, turns in body["dialogues"].items()}
    samples = {
        name: Sample(
            dialogues[dialogue], index, name, cluster, gold=gold, ratings=rated, previous=own, preceding=before
        )
        for name, (dialogue, index, cluster, gold, own, before, rated) in body["samples"].items()
    }
    rated = [value for sheet in sheets for outcome in sheet["outcomes"] for value in outcome[8] or ()]
    rated += [value for sample in samples.values() for value in sample.ratings or ()]
    return TaskRun(
        **{name: body[name] for name in _KEPT},
        protocol={name: value for name, value in body["provenance"].items() if name not in _NOT_PROTOCOL},
        provenance={name: body["provenance"][name] for name in _NOT_PROTOCOL},
        samples=samples,
        scale=(min([1, *rated]), max([5, *rated])),
    )


def _models_failures(task: Mapping[str, Any], sheet: Mapping[str, Any], sheets: Sequence[Any]) -> set[tuple[Any, ...]]:
    """The stage, sample and repeat of each text that is absent through the model's own failure."""
    own = (each for each in sheets if each["model_id"] == sheet["model_id"] and each["judge"] == NO_JUDGE)
    statuses = {(row[2], row[0], row[1]): row[5] for each in own for row in each["outcomes"]}
    stages = task["provenance"]["stages"]

    def failed(stage: str, sample: str, repeat: int) -> bool:
        status, config = statuses.get((stage, sample, repeat)), stages.get(stage, {"from": None})
        needs = config.get("needs", ()) if status == "skipped" and not config.get("donor") else ()
        return (status in FAILURES and "from" not in config) or any(failed(need, sample, repeat) for need in needs)

    return {name for name in statuses if failed(*name)}


def _series(
    task: Mapping[str, Any], sheet: Mapping[str, Any], failures: set[tuple[Any, ...]]
) -> Iterator[tuple[Series, list[Any]]]:
    grouped = defaultdict(list)
    for sample, repeat, stage, condition, keys, status, *rest in sheet["outcomes"]:
        if condition and status == "skipped" and (condition, sample, repeat) in failures:
            status = UNANSWERED
        grouped[stage, condition].append([sample, repeat, keys, status, *rest[:3]])
    same = {name: sheet[name] for name in ("task", "role", "model", "model_id", "judge", "judge_id", "provenance")}
    marks = {name: sheet[name] for name in ("gold_history", "self_judged")}
    for (stage, condition), outcomes in grouped.items():
        repeats = task["repeats"] if sheet["role"] == "model" else 1
        yield Series(**same, **marks, stage=stage, condition=condition, repeats=repeats), outcomes


def _party(task: Mapping[str, Any], series: Series) -> str:
    origin = task["provenance"]["stages"].get(series.stage, {}).get("from")
    return f"{origin['plugin']}:{origin['name']}" if isinstance(origin, dict) else JUDGE * (series.judge != NO_JUDGE)


def _links(
    series: int, task: Mapping[str, Any], outcome: list[Any], numbers: Mapping[str, int], party: str
) -> Iterator[Link]:
    sample, repeat, keys, status, text, label, ratings = outcome
    status = "blank" if status == "empty" and not keys else status
    given = None if status == "pending" else to_json(Answer(status, label if text is None else text, label, ratings))
    is_final = status not in ("pending", "skipped")
    names = [*task["dimensions"], ""] if len(keys) >= len(task["dimensions"]) > 0 and len(keys) > 1 else None
    parts = dict(zip(names or [str(at) if at else "" for at in range(len(keys))], keys, strict=False))
    for part, key in ({"": None} | parts).items():
        yield Link(
            series,
            sample,
            repeat,
            part,
            int(is_final and not part),
            numbers.get(key or ""),
            party,
            None if part else given,
        )
