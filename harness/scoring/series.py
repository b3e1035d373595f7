"""Splits sheets into series, one per model, judge and condition, and adds the judges' majority vote."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from harness.base.hashing import seeded
from harness.scoring.records import Array, Records
from harness.store.sheets import NO_JUDGE, Outcome, Sheet, TaskSheet

VOTE = "vote"
_FEWEST_VOTERS = 3


@dataclass(eq=False)
class Series:
    sheet: Sheet
    condition: str
    outcomes: Sequence[Outcome]
    records: Records
    """The outcomes that were scored."""
    seed: int
    """Of the resamples. Tasks on the same dialogues share it, so their scores move together as they should."""

    @property
    def task(self) -> TaskSheet:
        return self.records.task

    @property
    def coverage(self) -> float:
        return len(self.records) / len(self.outcomes)

    def marked(self, mark: str) -> bool:
        return self.task.conditions.get(self.condition, {}).get(mark, False)


def task_series(task: TaskSheet, sheets: Sequence[Sheet]) -> list[Series]:
    columns = _Columns(task, sheets)
    found = []
    for sheet in (*sheets, *_votes(task, sheets)):
        if sheet.role in ("model", "baseline", "reference"):
            by_condition = defaultdict(list)
            for outcome in sheet.outcomes:
                by_condition[outcome.condition].append(outcome)
            found += [
                Series(sheet, condition, outcomes, columns.records(sheet, outcomes), columns.seed)
                for condition, outcomes in by_condition.items()
                if condition
            ]
    return found


class _Columns:
    """The gold side of a task's records, built once for all its series."""

    def __init__(self, task: TaskSheet, sheets: Sequence[Sheet]) -> None:
        self._task = task
        self._index = {name: index for index, name in enumerate(task.scored)}
        rows = [task.samples[name] for name in task.scored]
        names, self._cluster = np.unique([row.cluster for row in rows], return_inverse=True)
        self._cluster_count, self.seed = len(names), seeded(task.provenance.get("corpus"), names.tolist())
        codes = {label: code for code, label in enumerate(task.labels)}
        self._labels = {
            name: np.array([codes.get(getattr(row, name), -1) for row in rows])
            for name in ("gold", "previous", "adjacent")
        }
        self._rated = np.array([row.ratings for row in rows], dtype=float) if all(row.ratings for row in rows) else None
        self._fixed = {
            (each.role, each.judge_id): self._ratings(each) for each in sheets if each.role in ("reference", "context")
        }
        self._texts = {
            sheet.model_id: {(each.stage, each.sample, each.repeat): each.text for each in sheet.outcomes}
            for sheet in sheets
            if sheet.judge == NO_JUDGE
        }

    def records(self, sheet: Sheet, outcomes: Sequence[Outcome]) -> Records:
        scored = [each for each in outcomes if each.status == "ok"]
        sample = np.array([self._index[each.sample] for each in scored], dtype=int)
        labels = list(dict.fromkeys([*self._task.labels, *(each.label for each in scored if each.label)]))
        codes: dict[str | None, int] = {label: code for code, label in enumerate(labels)}
        texts = self._texts.get(sheet.model_id, {})
        records = Records(
            self._task,
            labels,
            self._cluster_count,
            sample,
            self._cluster[sample],
            predicted=np.array([codes.get(each.label, -1) for each in scored], dtype=int),
            text=np.array(
                [texts.get((each.condition or "", each.sample, each.repeat)) for each in scored], dtype=object
            ),
            **{name: column[sample] for name, column in self._labels.items()},
        )
        if not (scored and all(each.ratings for each in scored)):
            return records
        gold = self._fixed.get(("reference", sheet.judge_id)) if self._rated is None else self._rated
        context = self._fixed.get(("context", sheet.judge_id))
        records = replace(
            records,
            ratings=np.array([each.ratings for each in scored], dtype=float),
            gold_ratings=None if gold is None else gold[sample],
            context_ratings=None if context is None else context[sample],
        )
        known = [
            np.isfinite(each[:, 0]) for each in (records.gold_ratings, records.context_ratings) if each is not None
        ]
        return records.where(np.all(known, axis=0)) if known else records

    def _ratings(self, sheet: Sheet) -> Array | None:
        rated = {self._index[each.sample]: each.ratings for each in sheet.outcomes if each.ratings}
        if not rated:
            return None
        table = np.full((len(self._index), len(self._task.dimensions)), np.nan)
        table[list(rated)] = np.array(list(rated.values()))
        return table


def _votes(task: TaskSheet, sheets: Sequence[Sheet]) -> Iterator[Sheet]:
    """The label with the most votes. A tie is left unscored, so the order of the judges cannot matter."""
    panels = defaultdict(list)
    for sheet in sheets:
        if sheet.judge != NO_JUDGE:
            panels[sheet.model_id].append(sheet)
    for panel in panels.values():
        if len(panel) >= _FEWEST_VOTERS and any(
            each.label and task.labels for sheet in panel for each in sheet.outcomes
        ):
            ballots = [
                sorted(sheet.outcomes, key=lambda each: (each.sample, each.repeat, each.condition)) for sheet in panel
            ]
            first = panel[0]
            outcomes = [_count(ballot) for ballot in zip(*ballots, strict=True)]
            yield Sheet(first.task, first.role, first.model, first.model_id, VOTE, VOTE, outcomes)


def _count(ballot: Sequence[Outcome]) -> Outcome:
    labels = [each.label for each in ballot if each.label]
    top = [(labels[0], 1)] if len(set(labels)) == 1 else Counter(labels).most_common(2)
    status = "skipped" if not top else "tie" if len(top) > 1 and top[0][1] == top[1][1] else "ok"
    first = ballot[0]
    return Outcome(
        first.sample,
        first.repeat,
        first.stage,
        first.condition,
        (),
        status,
        None,
        top[0][0] if status == "ok" else None,
    )
