"""Decides which runs may share a ranking: those with the same samples, prompts and judges."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from harness.base.errors import HarnessError, listed, unknown
from harness.base.hashing import digest
from harness.scoring.series import VOTE, Series
from harness.store.sheets import NO_JUDGE, TaskSheet

Footing = frozenset[tuple[str, str]]
"""Pairs of a task id and a judge id."""


@dataclass
class Group:
    tasks: list[TaskSheet]
    judges: list[str]
    entrants: dict[str, list[Series]]
    """Each model's series, and then each baseline's."""
    references: list[Series]

    @property
    def models(self) -> list[str]:
        return [name for name, series in self.entrants.items() if series[0].sheet.role == "model"]

    @property
    def title(self) -> str:
        tasks = ", ".join(f"{task.name} ({len(task.scored):,} samples)" for task in self.tasks)
        return tasks + (f"; judged by {', '.join(self.judges)}" if self.judges else "")


def pick(what: str, given: str, names: Iterable[str]) -> str:
    """The name that is `given`, or the only one that contains it."""
    known = sorted(set(names))
    matches = [given] if given in known else [name for name in known if given.lower() in name.lower()]
    if len(matches) > 1:
        raise HarnessError(f"the {what} '{given}' could be {listed(matches)}; give more of its name")
    if not matches:
        raise HarnessError(unknown(what, given, known))
    return matches[0]


def comparable_groups(series: Sequence[Series], tasks: Sequence[str] = (), judges: Sequence[str] = ()) -> list[Group]:
    """One group per footing that some model has, holding every model that has all of it."""
    task_names = {pick("task", name, (each.task.name for each in series)) for name in tasks}
    judge_names = {pick("judge", name, (each.sheet.judge for each in series)) for name in judges}
    series = [
        each
        for each in series
        if (not tasks or each.task.name in task_names)
        and (each.sheet.judge in {*judge_names, NO_JUDGE} if judges else each.sheet.judge != VOTE)
    ]
    sheets = {each.task.id: each.task for each in series}
    held: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for each in series:
        if each.sheet.role == "model":
            held[each.sheet.model].add((each.task.id, each.sheet.judge_id))
    footings = dict.fromkeys(footing for pairs in held.values() for footing in _footings(pairs, sheets))
    groups = [_group(footing, [name for name in held if footing <= held[name]], series) for footing in footings]
    return sorted(groups, key=lambda group: (-len(group.models), -sum(len(task.scored) for task in group.tasks)))


def _footings(pairs: set[tuple[str, str]], sheets: dict[str, TaskSheet]) -> Iterable[Footing]:
    """Tasks are averaged only if they are one experiment on different corpora."""
    experiments: dict[str, dict[str, list[TaskSheet]]] = defaultdict(lambda: defaultdict(list))
    held = {task for task, _ in pairs}
    for task in reversed([task for task in sheets.values() if task.id in held]):
        experiment = digest([task.rank_metric, task.conditions, task.provenance["selector"]])
        experiments[experiment][task.provenance["corpus_name"]].append(task)
    for corpora in experiments.values():
        versions = [sorted(tasks, key=lambda task: -len(task.scored)) for tasks in corpora.values()]
        for layer in zip_longest(*versions):
            ids = {task.id for task in layer if task}
            yield frozenset(pair for pair in pairs if pair[0] in ids)


def _group(footing: Footing, models: Sequence[str], series: Sequence[Series]) -> Group:
    ids = {task for task, _ in footing}
    entrants: dict[str, list[Series]] = {name: [] for name in models}
    references = []
    for each in series:
        sheet = each.sheet
        shares = (sheet.task, sheet.judge_id) in footing
        if sheet.role == "model" and shares and sheet.model in entrants:
            entrants[sheet.model].append(each)
        elif sheet.role == "baseline" and (shares or (sheet.task in ids and sheet.judge == NO_JUDGE)):
            entrants.setdefault(sheet.model, []).append(each)
        elif sheet.role == "reference" and shares:
            references.append(each)
    first = entrants[models[0]]
    return Group(
        sorted({each.task.id: each.task for each in first}.values(), key=lambda task: task.name),
        sorted({each.sheet.judge for each in first} - {NO_JUDGE}),
        {name: found for name, found in entrants.items() if {each.task.id for each in found} == ids},
        references,
    )


def deciding(series: Sequence[Series], conditions: Sequence[str] = ()) -> list[Series]:
    """The series behind a score: the given conditions, or else all without hindsight that are not controls."""
    if series[0].sheet.role != "model":
        return list(series)
    if conditions:
        return [each for each in series if each.condition in conditions]
    return [each for each in series if not each.marked("hindsight") and not each.marked("control")]


def matched(
    one: Sequence[Series], other: Sequence[Series], *, same_condition: bool = True
) -> list[tuple[Series, Series]]:
    """Pairs with the same task and judge. A baseline stands against every condition."""

    def fits(first: Series, second: Series) -> bool:
        judges, roles = {first.sheet.judge_id, second.sheet.judge_id}, {first.sheet.role, second.sheet.role}
        conditions = not same_condition or first.condition == second.condition or "baseline" in roles
        return first.task is second.task and len(judges - {NO_JUDGE}) <= 1 and conditions

    return [(first, second) for first in one for second in other if fits(first, second)]
