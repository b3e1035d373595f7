"""`evaluate`: what `affect-eval run` does."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from harness.base.collector import rare_collections
from harness.base.console import say
from harness.base.errors import HarnessError
from harness.model import LocalModel, Model
from harness.plugin.registry import Registry
from harness.results import Results
from harness.run.backends import Backend
from harness.run.budget import Budget
from harness.run.cells import Cell
from harness.run.config import RunConfig, read_config
from harness.run.estimate import estimate
from harness.run.execute import execute
from harness.run.outcomes import fill_sheets
from harness.run.prepare import Prepared, prepare
from harness.run.provenance import versions
from harness.run.work import Work
from harness.store.database import FILE_NAME, Store
from harness.store.sheets import Sheet
from harness.tasks.catalog import Catalog

_DEFAULT_RUN = "_run.yaml"


@rare_collections()
def evaluate(
    model: str | Sequence[str] | None = None,
    tasks: str | Sequence[str] | None = None,
    *,
    config: str | Path | None = None,
    **settings: Any,
) -> Results:
    """Run every model on every task with every judge, and score them. Calls that are stored are not made again.

    `settings` are the long flags of `affect-eval run`, such as `judge`, `limit`, `output_path` and `data_dir`.
    What stopped short is in `Results.problems`; `HarnessError` is raised only if nothing could be started.
    """
    run = read_config(config, {"model": model, "tasks": tasks, **settings})
    registry = Registry(run.include_path).warn()
    run = _with_defaults(run, registry)
    results = run_tasks(run, registry, Catalog(registry))
    if not run.dry_run:
        results.save(run.output_path)
    return results


def run_tasks(run: RunConfig, registry: Registry, catalog: Catalog, keep_sheets: bool = True) -> Results:
    """Without `keep_sheets` the calls are stored, but the run appears on no leaderboard."""
    if not run.model or not run.tasks:
        raise HarnessError("name at least one model and one task")
    prepared = prepare(run, registry, catalog)
    cells = [cell for plan, _ in prepared.plans for cell in plan.cells]
    path = (run.output_path / FILE_NAME).resolve()
    with closing(Store(path if path.exists() else None) if run.dry_run else Store.create(run.output_path)) as store:
        work = Work(store, Budget(run.max_cost), cells)
        if run.dry_run:
            return Results(registry, [], [], estimate=estimate(cells))
        say(f"{len(cells) - work.left.total():,} of {len(cells):,} calls are already settled in {run.output_path}")
        _check_backends(run, cells)
        try:
            if work.left.total():
                execute(work, prepared.backends, _spread(run))
        finally:
            sheets = _sheets(prepared, store if keep_sheets else None)
    tasks = [task for _, task in prepared.plans]
    problems = _problems(prepared.backends, cells, work.budget)
    return Results(
        registry, tasks, sheets, dict.fromkeys((sheet.id for sheet in sheets), path), run.resamples, problems
    )


def _with_defaults(run: RunConfig, registry: Registry) -> RunConfig:
    files = (path for folder in registry.task_folders if (path := folder / _DEFAULT_RUN).is_file())
    given = {name: getattr(run, name) for name in run.model_fields_set}
    return read_config(next(files, None), {}).model_copy(update=given)


def _check_backends(run: RunConfig, cells: Sequence[Cell]) -> None:
    for backend in dict.fromkeys(cell.job.backend for cell in cells if cell.job and cell.status == "pending"):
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


def _sheets(prepared: Prepared, store: Store | None) -> list[Sheet]:
    sheets = [sheet for plan, task in prepared.plans for sheet in fill_sheets(plan, task.id)]
    stamp = {"time": datetime.now(UTC).isoformat(timespec="seconds"), "versions": versions()}
    if store:
        for _, task in prepared.plans:
            store.put("task", task.id, vars(task))
        for sheet in sheets:
            sheet.provenance |= stamp
            store.put("sheet", sheet.id, sheet.to_json(), sheet.progress)
    return sheets


def _problems(backends: Sequence[Backend], cells: Sequence[Cell], budget: Budget) -> list[str]:
    problems = [f"{backend.label} stopped: {backend.stopped}" for backend in backends if backend.stopped]
    failed = [
        (cell.job.backend, cell.reply.error) for cell in cells if cell.job and cell.reply and cell.status == "error"
    ]
    examples = dict(failed)
    for backend, count in Counter(backend for backend, _ in failed if not backend.stopped).items():
        problems.append(f"{backend.label}: {count:,} calls ended in an error, such as: {examples[backend]}")
    if budget.cap is not None and any(backend.has_work for backend in backends):
        problems.append(f"stopped at ${budget.spent:.4f}, before --max_cost {budget.cap:g} could be passed")
    return problems
