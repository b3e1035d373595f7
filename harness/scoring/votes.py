"""Adds the majority vote of three or more judges to the answer table."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from harness.base.hashing import digest
from harness.output import UNANSWERED, Answer
from harness.scoring.table import PENDING, AnswerTable
from harness.store.runs import NO_JUDGE, Series, TaskRun

VOTE, CORRECTED = "vote", "corrected"
_FEWEST_VOTERS = 3


def add_votes(table: AnswerTable, task: TaskRun) -> None:
    """Each panel that some model has is a judge of its own, for all who were judged by the whole of it."""
    judged: dict[tuple[str, str | None], dict[str, Series]] = defaultdict(dict)
    held: dict[str, set[str]] = defaultdict(set)
    for each in table.of(task):
        if each.judge != NO_JUDGE and each.role != "calibration":
            judged[each.model_id, each.condition][each.judge_id] = each
            if each.role == "model":
                held[each.model_id].add(each.judge_id)
    panels = sorted({tuple(sorted(judges)) for judges in held.values() if len(judges) >= _FEWEST_VOTERS})
    for panel in panels if task.labels else ():
        for by_judge in (each for each in judged.values() if each.keys() >= set(panel)):
            voters = [by_judge[judge] for judge in panel]
            ballots = [table.rows(each) for each in voters]
            name = VOTE if len(panels) == 1 else f"{VOTE} of {' + '.join(sorted(each.judge for each in voters))}"
            series = replace(voters[0], judge=name, judge_id=f"{VOTE}/{digest(panel)}", self_judged=False, store=None)
            rows = {
                key: _count([each.get(key, PENDING) for each in ballots])
                for key in {key for each in ballots for key in each}
            }
            if any(each.label for ballot in ballots for each in ballot.values()):
                table.add(series, rows)


def is_vote(series: Series) -> bool:
    return series.judge_id.startswith(f"{VOTE}/")


def is_derived(series: Series) -> bool:
    """It is worked out from other judges' verdicts, and so is on a board only when asked for."""
    return is_vote(series) or series.judge_id == CORRECTED


def _count(ballot: Sequence[Answer]) -> Answer:
    """A tie is left unscored, so the order of the judges cannot matter."""
    labels = [each.label for each in ballot if each.label and each.status == "ok"]
    top = [(labels[0], 1)] if len(set(labels)) == 1 else Counter(labels).most_common(2)
    if not top:
        return Answer(UNANSWERED if any(each.status == UNANSWERED for each in ballot) else "skipped")
    return Answer("tie") if len(top) > 1 and top[0][1] == top[1][1] else Answer("ok", top[0][0], top[0][0])
