"""Writes a shared file from an answer table."""

import gzip
import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from harness.base.errors import HarnessError
from harness.base.export import replacing
from harness.base.hashing import digest
from harness.output import Answer
from harness.scoring.columns import task_records
from harness.scoring.metric import Metric, applies, get_metric
from harness.scoring.table import UNREAD, AnswerTable
from harness.sharing.format import FORMAT, HASHED, KIND, SharedSeries, SharedTally, is_shared, samples_hash
from harness.store.runs import NO_JUDGE, Series, TaskRun

_LONGEST_KEY = 40
Counted = dict[tuple[str, int], dict[str, list[float]]]


def write_shared(table: AnswerTable, path: Path) -> None:
    if path.is_dir() or (path.exists() and not is_shared(path)):
        raise HarnessError(f"{path} is a {'folder' if path.is_dir() else 'store'}; name a new file with -o")
    body = {"kind": KIND, "format": FORMAT, "tasks": [_task(table, task) for task in table.tasks.values()]}
    with replacing(path) as draft:
        draft.write_bytes(gzip.compress(json.dumps(body, separators=(",", ":")).encode(), 6, mtime=0))


def _task(table: AnswerTable, task: TaskRun) -> dict[str, Any]:
    if not task.outputs:
        raise HarnessError(f"{task.title} was stored by version 0.1.0. Run its command again first; stored calls serve")
    # A baseline that needs no judge is made of gold labels. Whoever reads the file makes it anew.
    series = [
        each
        for each in table.of(task)
        if each.role != "calibration" and (each.role != "baseline" or each.judge != NO_JUDGE)
    ]
    counted = _counted(table, task)
    return {
        **{
            name: getattr(task, name)
            for name in ("id", "name", "protocol", "caution", "conditions", "scored", "checked")
        },
        **{name: task.provenance.get(name, "") for name in ("settings", "time")},
        "samples_hash": samples_hash([task.samples[name] for name in task.scored]),
        "series": [_series(table, task, each, counted[each]) for each in series],
    }


def _counted(table: AnswerTable, task: TaskRun) -> Mapping[Series | None, Counted]:
    """What the task's metrics count in each judged text, so that they can do without it."""
    found: dict[Series | None, Counted] = defaultdict(lambda: defaultdict(dict))
    for name in task.metrics:
        with suppress(HarnessError):  # a metric that is not installed here
            metric = get_metric(table.registry, name)
            if not isinstance(metric, Metric) or "texts" not in metric.needs:
                continue
            for records in task_records(table, task):
                if applies(metric, records):
                    apart = replace(records, cluster=np.arange(len(records)), cluster_count=len(records))
                    own = found[table.judged(records.series)]
                    for row, counts in zip(records.names, metric.counts(apart).tolist(), strict=True):
                        own[row][name] = counts
    return found


def _series(table: AnswerTable, task: TaskRun, series: Series, counted: Counted) -> dict[str, Any]:
    found, is_wordless = table.rows(series), False
    if any(each.status == UNREAD for each in found.values()):
        raise HarnessError(table.problems[0])
    with suppress(HarnessError):
        output = table.output(task, series.stage)
        is_wordless = output.closed or output.wordless
    distinct: dict[str, int] = {}

    def index(name: tuple[str, int], answer: Answer) -> int:
        if not series.condition and series.role == "model":  # a text that only feeds another stage, or the judge
            answer = Answer(answer.status, counted.get(name))
        elif not is_wordless:
            answer = answer._replace(value=_hashed(answer.value, task.labels), label=_hashed(answer.label, task.labels))
        return distinct.setdefault(json.dumps(answer), len(distinct))

    names = task.checked if series.role == "check" else task.scored
    rows = [index(each, found[each]) if each in found else None for each in product(names, range(series.repeats))]
    tallies = {
        party: {name: getattr(each, name) for name in SharedTally.model_fields}
        for party, each in table.tally([series]).items()
    }
    own = {"tallies": tallies, "rows": rows, "answers": list(map(json.loads, distinct))}
    return {name: own[name] if name in own else getattr(series, name) for name in SharedSeries.model_fields}


def _hashed(value: Any, labels: Collection[str]) -> Any:
    """Words give way to their hash, by which a reader can still tell whether they equal gold."""
    if isinstance(value, Mapping):
        return {
            key if key.isidentifier() and len(key) <= _LONGEST_KEY else _hashed(key, labels): _hashed(each, labels)
            for key, each in value.items()
        }
    if isinstance(value, list | tuple):
        return [_hashed(each, labels) for each in value]
    is_text = isinstance(value, str) and value not in labels and not value.startswith(HASHED)
    return HASHED + digest(value) if is_text else value
