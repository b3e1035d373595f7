"""What the commands do, as functions: run, load what is stored, and write its report."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from harness.base.collector import rare_collections
from harness.base.errors import HarnessError
from harness.plugin.registry import Registry
from harness.present.sections import stored_sections
from harness.results import Results
from harness.sample import Corpus
from harness.scoring.table import AnswerTable
from harness.sharing.format import is_shared
from harness.store.latest import NothingStored, find_stores, latest, tell_apart
from harness.tasks.catalog import Catalog

_DEFAULT_RUN = "_run.yaml"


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
    return _run(config, {"model": model, "tasks": tasks, **settings})


def run_task(model: str, task: Mapping[str, Any], corpus: Corpus, **settings: Any) -> Results:
    """As `evaluate`, for a task file's keys and a corpus that are both at hand. It writes no results file."""
    return _run(None, {"model": model, "tasks": task["task"], **settings}, (task, corpus))


@rare_collections()
def load(
    *folders: str | Path,
    include_path: Iterable[str | Path] = (),
    data_dir: str | Path | None = None,
    resamples: int = 2000,
    reference: bool = False,
) -> Results:
    """Everything stored in or under the folders, and in shared files. Only for the latter does it need the corpus.

    `reference` adds the runs that come with the package: those of the same tasks, or with no folder all of them.
    """
    shared = [path for path in map(Path, folders) if is_shared(path)]
    stored = [folder for folder in folders if Path(folder) not in shared]
    registry = Registry([include_path] if isinstance(include_path, str | Path) else include_path).warn()
    table, catalog = (
        AnswerTable(registry, *latest(stored) if stored or not (shared or reference) else ((), ())),
        cache(lambda: Catalog(registry)),
    )
    if shared or reference:
        from harness.sharing.reading import add_reference, add_shared

        for path in shared:
            add_shared(table, path, catalog(), data_dir)
        if reference:
            add_reference(table, catalog(), data_dir)
    tell_apart(tasks := list(table.tasks.values()), table.series)
    for task in tasks if len({task.name for task in tasks}) > 1 else ():
        task.groups |= catalog().groups.holding(task.name)
    return Results(table, resamples)


def write_report(
    folders: Sequence[Path],
    path: Path | None = None,
    figure_format: str | None = None,
    include_path: Sequence[Path] = (),
    data_dir: Path | None = None,
    reference: bool = False,
) -> Path:
    """One HTML file of all that is stored in the folders."""
    from harness.present.report.page import write_page

    sections = [section for store in find_stores(folders) if not is_shared(store) for section in stored_sections(store)]
    first = folders[0] if folders else Path()
    path = path or (first if first.is_dir() else first.parent) / "report.html"
    if path.suffix.lower() not in (".html", ".htm"):
        raise HarnessError(f"{path}: the report's name must end in .html")
    try:
        scores = load(*folders, include_path=include_path, data_dir=data_dir, reference=reference).scores
    except NothingStored:
        if not sections:
            raise
        scores = None
    write_page(path, scores, sections, figure_format)
    return path


@rare_collections()
def _run(
    config: str | Path | None, given: Mapping[str, Any], own: tuple[Mapping[str, Any], Corpus] | None = None
) -> Results:
    from harness.run.budget import Budget
    from harness.run.config import read_config
    from harness.run.prepare import load_tasks, prepare
    from harness.run.runner import run_tasks
    from harness.run.settling import run_until_settled

    run = read_config(config, given)
    registry = Registry(run.include_path).warn()
    defaults = next((path for folder in registry.task_folders if (path := folder / _DEFAULT_RUN).is_file()), None)
    run = read_config(defaults, {}).model_copy(update={name: getattr(run, name) for name in run.model_fields_set})
    catalog = Catalog(registry)
    if own:
        registry.add("corpus", name := f"{own[0]['task']} (given)", lambda _: own[1])
        catalog.add({**own[0], "corpus": name})
    if not run.model or not run.tasks:
        raise HarnessError("name at least one model and one task")
    entries, plan = load_tasks(run, registry, catalog), partial(prepare, run, registry, catalog)
    if run.until_settled and entries and not run.dry_run:
        ran = run_until_settled(run, registry, entries, plan)
    else:
        ran = run_tasks(run, plan(entries), Budget(run.max_cost))
    results = Results(AnswerTable(registry, ran.tasks, ran.series, ran.problems), run.resamples, ran.estimate)
    if not run.dry_run and not own:
        results.save(run.output_path)
    return results
