"""The marks and remarks that stand beside scores."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from harness.base.errors import HarnessError, listed
from harness.output import UNANSWERED
from harness.procedure import JUDGE
from harness.scoring.groups import Group, deciding
from harness.scoring.metric import Remark
from harness.scoring.ranking import MAX_TRUNCATED, MORE_TOKENS, truncated_share
from harness.scoring.records import Records
from harness.scoring.scorer import Scorer
from harness.scoring.statistics import MIN_CLUSTERS
from harness.scoring.table import AnswerTable
from harness.scoring.votes import is_derived
from harness.store.runs import NO_JUDGE, Series, TaskRun

_NEAR_CHANCE = 0.1
_LOW_PROBABILITY = 0.5
_ONE_ANSWER, _FEWEST_ANSWERS = 0.9, 20
_LEGEND = {
    "†": "† Hindsight: this condition's prompt draws on the target, so it is not a prediction.",
    "‡": "‡ Uses the gold labels of earlier turns, which no model is given.",
    "*": "* Ran off the task's protocol.",
}


def model_name(table: AnswerTable, own: Sequence[Series]) -> str:
    """`own` are one model's series."""
    return own[0].model + "‡" * own[0].gold_history + "*" * bool(table.tally(own)[""].deviations)


def legend(cells: Iterable[str]) -> list[str]:
    marks = {cell[-1:] for cell in cells}
    return [note for mark, note in _LEGEND.items() if mark in marks]


def glossary(scorer: Scorer, tasks: Iterable[TaskRun], metrics: Iterable[str]) -> list[str]:
    """What the stages and the metrics of a table are."""
    known = scorer.registry.entries("metric")
    stages = (
        f"{name}{f', {title}' * bool(title)}{f': {meaning}' * bool(meaning)}."
        for task in tasks
        for name, (title, meaning) in task.meanings.items()
    )
    bases = (base for name in metrics if (base := name.partition("/")[0]) in known and known[base].summary)
    explained = (
        f"{name}: {known[name].summary.rstrip('.')}"
        + "; lower is better" * (scorer.higher_is_better(name) is False)
        + "."
        for name in bases
    )
    return list(dict.fromkeys([*stages, *explained]))


def by_party(series: Iterable[Series]) -> dict[tuple[str, str], list[Series]]:
    """By model and judge."""
    found = defaultdict(list)
    for each in series:
        found[each.model, each.judge].append(each)
    return found


def remarks(table: AnswerTable, own: Sequence[Series]) -> list[str]:
    """What a reader must know before trusting the scores of one model's series."""
    notes = [f"{each.model} judged its own replies." for each in own if each.self_judged]
    judges = {each.judge for each in own if each.store} - {NO_JUDGE}
    tallies = {party or own[0].model: each for party, each in table.tally(own).items() if party != JUDGE}
    for judge in sorted(judges):
        mine = own if len(judges) == 1 else [each for each in own if each.judge == judge]
        tallies[f"The judge {judge}"] = table.tally(mine)[JUDGE]
    for who, tally in tallies.items():
        notes += [f"{who} ran off the protocol: {deviation}." for deviation in tally.deviations]
        if len(tally.served_models) > 1:
            notes.append(f"Warning: {who} was served under several names: {listed(sorted(tally.served_models))}.")
    return list(dict.fromkeys(notes))


def habits(records: Records) -> list[str]:
    """Signs that a score says more about the form of the replies than about the model's ability."""
    series, notes = records.series, []
    who = f"the judge {series.judge}" if series.role == "reference" else f"{series.model} under {records.condition}"
    if series.role != "reference" and (series.role != "model" or series.judge != NO_JUDGE):
        return []
    if (probability := records.choice_probability) is not None:
        low = ": its answers are forced on it, and may not be what it would say" * (probability < _LOW_PROBABILITY)
        notes.append(
            f"{'Warning:' if low else 'On average,'} {who} gives the choices {probability:.2f} of its probability{low}."
        )
    answers = records.predicted[(records.predicted >= 0) & ~records.failed]
    if len(answers) >= _FEWEST_ANSWERS and (counts := np.bincount(answers)).max() >= _ONE_ANSWER * len(answers):
        answer, share = records.labels[int(counts.argmax())][:40], counts.max() / len(answers)
        if (records.gold == counts.argmax()).mean() < _ONE_ANSWER:
            notes.append(
                f"Warning: {who} gives nearly one answer throughout: '{answer}' in {share:.0%} of the samples."
            )
    return notes


def metric_remarks(scorer: Scorer, records: Sequence[Records], task_named: bool = False) -> Iterator[Remark]:
    """Those that the tasks' metrics make on each model."""
    found: dict[tuple[TaskRun, str], list[Records]] = defaultdict(list)
    for each in deciding([each for each in records if each.series.role == "model" and not is_derived(each.series)]):
        found[each.task, each.series.model].append(each)
    for (task, model), own in found.items():
        for name in task.metrics:
            with suppress(HarnessError):  # a metric that fails is reported with the scores
                if remark := scorer.remark(own, name):
                    who = model + f", on {task.title}," * task_named
                    yield Remark(f"{'Warning: ' * remark.warns}{who} {remark.text}.", remark.warns)


def warnings(scorer: Scorer, group: Group) -> list[str]:
    """Those of the metrics' remarks that a reader of the board must not miss."""
    records = [each for model in group.models for each in group.entrants[model]]
    return [each.text for each in metric_remarks(scorer, records, task_named=True) if each.warns]


def losses(table: AnswerTable, series: Sequence[Series]) -> list[str]:
    """Counts of the answers that were cut, shortened, not given or not made."""
    notes = []
    for (model, judge), own in by_party(series).items():
        counts = Counter(answer.status for each in own for answer in table.rows(each).values())
        total, tally = counts.total(), table.tally(own)["" if judge == NO_JUDGE else JUDGE]
        counts["cut at the token limit"] = max(tally.cut - counts["truncated"], 0)
        counts["with old turns dropped to fit"] = tally.shortened
        shown = {what: count for what, count in counts.items() if count and what not in ("ok", "skipped", UNANSWERED)}
        if shown:
            parts = ", ".join(f"{count:,} {what}" for what, count in shown.items())
            notes.append(f"{model if judge == NO_JUDGE else f'{judge} on {model}'}: {parts} (of {total:,}).")
        if judge == NO_JUDGE and (share := truncated_share(table, own)) > MAX_TRUNCATED:
            notes.append(
                f"Warning: {share:.0%} of the replies of {model} ran out of tokens before an answer; {MORE_TOKENS}."
            )
    return notes


def judge_warning(scorer: Scorer, reference: Records) -> list[str]:
    if not (metrics := reference.task.judge_metrics):
        return []
    found = scorer.average([reference], metrics[0])
    if found.value is None or (found.value >= _NEAR_CHANCE and (found.low is None or found.low > 0)):
        return []
    verdict = "is near chance" if found.value < _NEAR_CHANCE else "cannot be told from chance"
    return [
        f"Warning: the judge {reference.series.judge} {verdict} on the real utterances of {reference.task.title} "
        f"({metrics[0]} {found}), so its scores say little."
    ]


def interval_note(records: Sequence[Records]) -> str:
    fewest = min(records, key=lambda each: each.cluster_count)
    units = "dialogues" if fewest.samples[0].is_turn else "clusters"
    failures = " An answer that a model failed to give counts as its worst." * any(
        each.failure_rate for each in records
    )
    if fewest.cluster_count < MIN_CLUSTERS:
        return f"No intervals: they need {MIN_CLUSTERS} {units}, and this has {fewest.cluster_count}.{failures}"
    widened = ", widened because the run looked at its scores to decide when to stop" * (fewest.task.caution > 1)
    return f"Brackets are 95% intervals from resampling {units}{widened}.{failures}"
