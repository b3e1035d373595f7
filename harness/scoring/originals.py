"""Paired tests of an altered task against the one that it names as its `original`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harness.scoring.comparison import Comparison, with_holm
from harness.scoring.groups import Group, deciding
from harness.scoring.records import Records
from harness.scoring.scorer import Scorer
from harness.scoring.votes import is_derived
from harness.store.runs import TaskRun


def against_originals(
    scorer: Scorer,
    records: Sequence[Records],
    groups: Sequence[Group] | None = None,
    metric: str | None = None,
    conditions: Sequence[str] = (),
) -> list[Comparison]:
    """One for each model that has run both. `groups` narrows the altered tasks, their models and their judges."""
    chosen = [each for each in records if not is_derived(each.series)]
    if groups is not None:
        chosen = [each for group in groups if not group.profile for own in group.entrants.values() for each in own]
    altered: dict[tuple[TaskRun, str], dict[str, Records]] = {}
    for each in deciding([each for each in chosen if each.task.original and each.series.role == "model"], conditions):
        altered.setdefault((each.task, each.series.model), {})[each.series.id] = each
    found = []
    for (task, model), own in altered.items():
        theirs = [each for each in records if each.series.model == model and _is_original(each.task, task)]
        original = max((each.task for each in theirs), key=lambda each: len(each.scored), default=task)
        pairs = [
            _aligned(one, other)
            for one in own.values()
            for other in theirs
            if other.task is original
            and (one.condition, one.series.judge_id) == (other.condition, other.series.judge_id)
        ]
        if pairs := [pair for pair in pairs if len(pair[0]) and len(pair[1])]:
            name = scorer.columns([pairs[0][0]], metric or task.rank_metric)[0]
            difference = scorer.difference(pairs, name)
            found.append(Comparison(model, task.title, original.title, name, pairs, difference, scorer, task.digits))
    return with_holm(found)


def _is_original(task: TaskRun, altered: TaskRun) -> bool:
    """A run at another temperature, say, would differ for that reason."""
    return task.name == altered.original and task.provenance.get("settings") == altered.provenance.get("settings")


def _aligned(one: Records, other: Records) -> tuple[Records, Records]:
    """Both on the samples that they share, numbered alike and resampled together."""
    shared = sorted({each.id for each in one.samples} & {each.id for each in other.samples})
    places = {name: at for at, name in enumerate(shared)}
    names, clusters = np.unique([one.task.samples[name].cluster for name in shared], return_inverse=True)

    def moved(records: Records) -> Records:
        place = np.array([places.get(each.id, -1) for each in records.samples])[records.sample]
        kept = replace(records, sample=place).where(place >= 0)
        samples = [records.task.samples[name] for name in shared]
        return replace(kept, samples=samples, cluster=clusters[kept.sample], cluster_count=len(names), seed=one.seed)

    return moved(one), moved(other)
