"""`--until_settled`: runs growing parts of the tasks, and drops each model once its place on the board is clear."""

from collections.abc import Callable, Sequence
from math import ceil, comb

from harness.base.console import say
from harness.base.errors import HarnessError, listed
from harness.base.spec import Spec
from harness.plugin.registry import Registry
from harness.run.budget import Budget
from harness.run.config import RunConfig
from harness.run.prepare import Entry, Prepared
from harness.run.runner import Ran, run_tasks
from harness.scoring.scores import Scores
from harness.scoring.statistics import caution_for
from harness.scoring.table import AnswerTable
from harness.store.latest import tell_apart

LOOKS = tuple(parts / 32 for parts in (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 32))
"""Shares of the largest task. They lie closest where a stop saves most."""
_FEWEST_CLUSTERS = 30


def run_until_settled(
    run: RunConfig, registry: Registry, entries: Sequence[Entry], prepare: Callable[[Sequence[Entry]], Prepared]
) -> Ran:
    """The result holds each look at which some model stopped, with all the models that were still in it."""
    models = entries[0][2]
    if len(set(run.model)) < 2 or not run.resamples:
        raise HarnessError(
            "--until_settled tests models against each other. Name two or more; stored ones cost nothing"
        )
    sizes, budget, whole = _sizes(entries), Budget(run.max_cost), Ran()
    caution = caution_for(sizes, comb(len(models), 2))
    for number, size in enumerate(sizes, 1):
        say(f"Look {number} of {len(sizes)}")
        prepared = prepare([(dataset.first(size), files, active) for dataset, files, active in entries])
        for _, task in prepared.plans:
            task.caution = caution
        ran = run_tasks(run, prepared, budget)
        unsettled = {} if ran.problems or size == sizes[-1] else _unsettled(run, registry, ran, prepared)
        going_on = [(dataset, files, unsettled.get(dataset.task.name, [])) for dataset, files, _ in entries]
        ended = {new[0].task.name for old, new in zip(entries, going_on, strict=True) if len(new[2]) < len(old[2])}
        _keep(whole, ran, ended)
        if not (entries := [entry for entry in going_on if entry[2]]):
            break
    tell_apart(whole.tasks, whole.series)
    return whole


def _sizes(entries: Sequence[Entry]) -> list[int]:
    """Samples per task at each look. They depend on the data alone, never on the scores."""
    datasets = [dataset for dataset, _, _ in entries]
    largest = max(len(dataset.samples) for dataset in datasets)

    def is_enough(size: int) -> bool:
        clusters = [[len({each.cluster for each in part}) for part in (d.samples[:size], d.samples)] for d in datasets]
        return all(found >= min(_FEWEST_CLUSTERS, most) for found, most in clusters)

    return sorted({size for share in LOOKS if is_enough(size := ceil(share * largest))})


def _unsettled(run: RunConfig, registry: Registry, ran: Ran, prepared: Prepared) -> dict[str, list[Spec]]:
    """By task, the models that its board cannot yet place. One that is left alone has its place too."""
    specs = {backend.id: backend.spec for backend in prepared.backends}
    found: dict[str, dict[str, Spec]] = {}
    for board in Scores(AnswerTable(registry, ran.tasks, ran.series), run.resamples).boards():
        models = [each for each in board.standings if each.is_model]
        unplaced = [each for each in models if each.tied_with or each.unranked]
        if placed := [each.model for each in models if each not in unplaced]:
            say(f"Settled on {board.group.title}: {listed(placed)}")
        for task in board.group.tasks if len(unplaced) > 1 else ():
            found.setdefault(task.name, {}).update({each.model: specs[each.own[0].model_id] for each in unplaced})
    return {task: list(models.values()) for task, models in found.items()}


def _keep(whole: Ran, ran: Ran, names: set[str]) -> None:
    """A task that was already whole at an earlier look is there once, with everyone who answered it."""
    known = {task.id for task in whole.tasks}
    tasks = [task for task in ran.tasks if task.name in names and task.id not in known]
    whole.tasks += tasks
    whole.series += [each for each in ran.series if any(each.task == task.id for task in tasks)]
    whole.problems += ran.problems
