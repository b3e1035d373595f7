"""Carries out a planned run: records what it is, and gets its calls made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from harness.base.console import say
from harness.base.errors import HarnessError
from harness.model import LocalModel, Model
from harness.run.backends import Backend
from harness.run.budget import Budget
from harness.run.config import RunConfig
from harness.run.estimate import estimate
from harness.run.execute import execute
from harness.run.prepare import Prepared
from harness.run.work import Work
from harness.store.database import FILE_NAME, Store
from harness.store.runs import Series, TaskRun


@dataclass
class Ran:
    tasks: list[TaskRun] = field(default_factory=list)
    series: list[Series] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    estimate: list[dict[str, Any]] = field(default_factory=list)


def run_tasks(run: RunConfig, prepared: Prepared, budget: Budget) -> Ran:
    cells = [cell for plan, _ in prepared.plans for cell in plan.cells]
    if run.dry_run:
        path = (run.output_path / FILE_NAME).resolve()
        with Store(path if path.exists() else None) as store:
            return Ran(estimate=estimate(Work(store, budget, cells), cells))
    ran = Ran([task for _, task in prepared.plans], [each for plan, _ in prepared.plans for each in plan.series])
    with Store.create(run.output_path) as store:
        store.number(ran.series)
        work = Work(store, budget, cells)
        stored, left = work.recalled.total(), work.left.total()
        say(f"{stored:,} of {stored + left:,} calls are already stored in {run.output_path}")
        _check_backends(run, [backend for backend in prepared.backends if work.left[backend]])
        with store.together(writing=True):
            for task in ran.tasks:
                store.put("task", task.id, task.to_json())
            store.begin(ran.series)
            work.save_links()
        try:
            with work.claims:
                execute(work, prepared.backends, _spread(run))
        finally:
            work.save_links()
    ran.problems = _problems(prepared.backends, work.budget)
    return ran


def _check_backends(run: RunConfig, backends: Sequence[Backend]) -> None:
    for backend in backends:
        if run.max_cost is not None and backend.price is None:
            raise HarnessError(
                f"--max_cost cannot be kept, since the price of {backend.label} is unknown. Add its dollars per "
                "million tokens to the SPEC: input_price=...,output_price=..."
            )
        if isinstance(backend.plugin, Model):
            backend.plugin.check()


def _spread(run: RunConfig) -> Callable[[Backend], LocalModel] | None:
    if run.workers is None and run.ray_address is None:
        return None
    from harness.run.cluster import Cluster

    return lambda backend: Cluster(backend.plugin, run.workers, run.ray_address)


def _problems(backends: Sequence[Backend], budget: Budget) -> list[str]:
    problems = [f"{backend.label} stopped: {backend.stopped}" for backend in backends if backend.stopped]
    problems += [
        f"{backend.label}: {len(backend.errors):,} calls ended in an error, such as: {backend.errors[-1]}"
        for backend in backends
        if backend.errors and not backend.stopped
    ]
    if budget.cap is not None and any(backend.has_work for backend in backends):
        problems.append(f"stopped at ${budget.spent:.4f}, before --max_cost {budget.cap:g} could be passed")
    return problems
