"""Decides which runs may share a ranking: those with the same tasks, prompts and judges."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product

import numpy as np

from harness.base.errors import HarnessError, listed, unknown
from harness.scoring.overlap import missing_share, on_the_same_samples
from harness.scoring.records import Records
from harness.scoring.votes import VOTE, is_derived, is_vote
from harness.store.runs import BASELINE, NO_JUDGE, TaskRun

PROFILE = "profile"
Footing = frozenset[tuple[str, str]]
"""Pairs of a task id and a judge id."""


@dataclass
class Group:
    tasks: list[TaskRun]
    judges: list[str]
    entrants: dict[str, list[Records]]
    """Each model's records, and then each baseline's, on the samples that count for every entrant that has enough."""
    references: list[Records]
    """The judges' verdicts on the real utterances."""
    checks: list[Records]
    """Their verdicts on the task's `judge_check`."""
    metric: str
    name: str = ""
    """Of the declared group, where there are several tasks."""
    profile: dict[str, list[list[str]]] = field(default_factory=dict)
    """For each ability its entries, each a list of tasks' names."""
    floors: dict[str, Records] = field(default_factory=dict)
    """For a profile, by task id."""

    @property
    def models(self) -> list[str]:
        return [name for name, records in self.entrants.items() if records[0].series.role == "model"]

    @property
    def title(self) -> str:
        if self.profile:
            return f"{self.name}: {len(self.tasks)} tasks, {sum(len(task.scored) for task in self.tasks):,} samples"
        tasks = ", ".join(f"{task.title} ({len(task.scored):,} samples)" for task in self.tasks)
        return (
            f"{self.name}: " * bool(self.name)
            + tasks
            + (f"; judged by {', '.join(self.judges)}" if self.judges else "")
        )

    @property
    def digits(self) -> int:
        return 1 if self.profile else max(task.digits for task in self.tasks)

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(name for task in self.tasks for name in task.conditions))

    def deciding(self, name: str, conditions: Sequence[str] = ()) -> list[Records]:
        """The records behind an entrant's score. A baseline stands once against each of the models', on its samples."""
        own = self.entrants[name]
        if own[0].series.role == "model":
            return deciding(own, conditions)
        fullest = min((deciding(self.entrants[model], conditions) for model in self.models), key=missing_share)
        pairs = matched(fullest, own)
        return [mine.where(np.isin(mine.sample, theirs.sample)) for theirs, mine in pairs] or list(own)


def pick(what: str, given: str, names: Iterable[str]) -> str:
    """The name that is `given`, or the only one that contains it."""
    known = sorted(set(names))
    matches = [given] if given in known else [name for name in known if given.lower() in name.lower()]
    if len(matches) > 1:
        raise HarnessError(f"the {what} '{given}' could be {listed(matches)}; give more of its name")
    if not matches:
        raise HarnessError(unknown(what, given, known))
    return matches[0]


def comparable_groups(
    records: Sequence[Records],
    tasks: Sequence[str] = (),
    judges: Sequence[str] = (),
    conditions: Sequence[str] = (),
    metric: str | None = None,
) -> list[Group]:
    """One group per footing that some model has, holding every model that has all of it."""
    records = _chosen(records, tasks, judges)
    held: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for each in records:
        if each.series.role == "model":
            held[each.series.model].add((each.task.id, each.series.judge_id))
    runs = {each.task.id: each.task for each in records}
    footings = {footing: about for pairs in held.values() for footing, about in _footings(pairs, runs)}
    wanted = (metric or "").partition("/")[0]
    if conditions or wanted:  # a profile has one metric and no conditions of its own
        footings = {each: about for each, about in footings.items() if (about[1] == PROFILE) == (wanted == PROFILE)}
        if not footings and wanted == PROFILE:
            raise HarnessError("no model has answered on all the tasks of a group with a profile")
    for (one, about), (other, same) in combinations(list(footings.items()), 2):
        # Models with different panels still meet on the judges that both have.
        if about == same and {task for task, _ in one & other} == {task for task, _ in one | other}:
            footings[one & other] = about
    members = {footing: [name for name in held if footing <= held[name]] for footing in footings}
    groups = [
        _group(footing, members[footing], records, conditions, *about)
        for footing, about in footings.items()
        # A declared group's board shows each of its tasks too.
        if not any(footing < other and members[footing] == members[other] and footings[other][0] for other in footings)
    ]
    if not groups:
        raise HarnessError("no model has a stored answer for these tasks and judges")
    known = {name for group in groups for name in group.conditions}
    if missing := [name for name in conditions if name not in known]:
        raise HarnessError(unknown("condition", missing[0], known))
    groups = [group for group in groups if all(task.conditions.keys() >= set(conditions) for task in group.tasks)]
    return sorted(
        groups, key=lambda group: (-len(group.models), -sum(len(task.scored) for task in group.tasks), group.title)
    )


def deciding(records: Sequence[Records], conditions: Sequence[str] = ()) -> list[Records]:
    """Those of the given conditions, or else all without hindsight that are not controls."""
    if conditions:
        return [each for each in records if each.condition in conditions]
    return [each for each in records if not each.marked("hindsight") and not each.marked("control")]


def matched(one: Sequence[Records], other: Sequence[Records]) -> list[tuple[Records, Records]]:
    """Pairs with the same task and judge, whatever their conditions."""
    return [
        (first, second)
        for first, second in product(one, other)
        if first.task is second.task and len({first.series.judge_id, second.series.judge_id} - {NO_JUDGE}) <= 1
    ]


def _chosen(records: Sequence[Records], tasks: Sequence[str], judges: Sequence[str]) -> list[Records]:
    def judge_names(each: Records) -> set[str]:
        return {each.series.judge, *[VOTE] * is_vote(each.series)}

    tasks = [pick("task", name, (name for each in records for name in each.task.names)) for name in tasks]
    judges = [pick("judge", name, (name for each in records for name in judge_names(each))) for name in judges]
    return [
        each
        for each in records
        if (not tasks or each.task.names.intersection(tasks))
        and (judge_names(each) & {*judges, NO_JUDGE} if judges else not is_derived(each.series))
    ]


def _footings(pairs: set[tuple[str, str]], runs: dict[str, TaskRun]) -> Iterator[tuple[Footing, tuple[str, str]]]:
    """Each with its declared group, if any, and its metric. Only a group's tasks are ever averaged."""
    mine = [task for task in runs.values() if any(task.id == each for each, _ in pairs)]
    for task in mine:
        own = sorted(pair for pair in pairs if pair[0] == task.id)
        votes = [pair for pair in own if pair[1].startswith(f"{VOTE}/")]
        for footing in [[pair] for pair in votes] if len(votes) > 1 else [own]:
            yield frozenset(footing), ("", task.rank_metric)
    for name, group in {name: group for task in runs.values() for name, group in task.groups.items()}.items():
        # A profile of some of its tasks would be another score under the same name.
        present = {task.name for task in runs.values()} & set(group["tasks"])
        present = set(group["tasks"]) if group.get(PROFILE) else present
        # Of each task's runs, one that was made with the same settings as the others'.
        for settings in dict.fromkeys(str(task.provenance.get("settings")) for task in mine):
            alike = [task for task in mine if task.name in present and str(task.provenance.get("settings")) == settings]
            chosen = {
                task.name: task
                for task in sorted(alike, key=lambda task: (len(task.scored), task.provenance.get("time", "")))
            }
            metrics = {
                PROFILE if group.get(PROFILE) else group["metric"] or task.rank_metric for task in chosen.values()
            }
            if len(chosen) == len(present) and len(metrics) == 1 and (len(present) > 1 or PROFILE in metrics):
                ids = {task.id for task in chosen.values()}
                yield frozenset(pair for pair in pairs if pair[0] in ids), (name, metrics.pop())


def _group(
    footing: Footing,
    models: Sequence[str],
    records: Sequence[Records],
    conditions: Sequence[str],
    name: str,
    metric: str,
) -> Group:
    ids = {task for task, _ in footing}
    entrants: dict[str, list[Records]] = {model: [] for model in models}
    fixed: dict[str, list[Records]] = defaultdict(list)
    for each in records:
        series = each.series
        shares = (series.task, series.judge_id) in footing
        if series.role == "model" and shares and series.model in entrants:
            entrants[series.model].append(each)
        elif series.role == "baseline" and (shares or (series.task in ids and series.judge == NO_JUDGE)):
            entrants.setdefault(series.model, []).append(each)
        elif shares:
            fixed[series.role].append(each)
    first = entrants[models[0]]
    complete = {entrant: found for entrant, found in entrants.items() if {each.task.id for each in found} == ids}
    floors = {
        each.task.id: each
        for found in entrants.values()
        for each in found
        if each.series.model == f"{BASELINE}:{each.task.floor}"
    }
    if metric == PROFILE:
        complete = {model: entrants[model] for model in models}
    return Group(
        sorted({each.task.id: each.task for each in first}.values(), key=lambda task: task.title),
        sorted({each.series.judge for each in first} - {NO_JUDGE}),
        on_the_same_samples(complete, {model: deciding(entrants[model], conditions) for model in models}),
        fixed["reference"],
        fixed["check"],
        metric,
        name,
        first[0].task.groups[name][PROFILE] if metric == PROFILE else {},
        floors,
    )
