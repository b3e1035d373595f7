"""Checks a run's tasks, models and judges, loads its corpora, and plans every task. No model loads here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from harness.base.console import say
from harness.base.errors import HarnessError, LicensedDataMissing, unknown
from harness.base.hashing import digest
from harness.base.spec import Spec
from harness.data.files import Files
from harness.interfaces import Evaluator
from harness.model import BatchModel
from harness.plugin.registry import Registry
from harness.procedure import JUDGE
from harness.run.backends import Backend, Backends
from harness.run.config import RunConfig
from harness.run.plan import Plan
from harness.run.provenance import describe_task, versions
from harness.sample import Corpus
from harness.store.runs import TaskRun
from harness.tasks.catalog import Catalog
from harness.tasks.dataset import Dataset
from harness.tasks.task import Task

Entry = tuple[Dataset, Files, Sequence[Spec]]
"""A task's samples, with the models that are to answer them."""


@dataclass
class Prepared:
    plans: list[tuple[Plan, TaskRun]]
    backends: list[Backend]
    """In the order in which local ones should load: what feeds a model first, and judges last."""


def load_tasks(config: RunConfig, registry: Registry, catalog: Catalog) -> list[Entry]:
    """Everything that can be checked without a corpus is checked first."""
    chosen = catalog.select(config.tasks)
    documents = [catalog.tasks[name] for name in chosen]
    if config.num_fewshot is not None:
        documents = [replace(each, values=each.values | {"num_fewshot": config.num_fewshot}) for each in documents]
    tasks = [Task(each, registry, config.gen_kwargs, config.stage_from) for each in documents]
    for task in tasks:
        _check_floor(task, catalog, config.tasks)
    places = {name for task in tasks for name in task.open_to_others}
    if missing := [name for name in config.stage_from if name not in places]:
        raise HarnessError(f"--stage_from: {unknown('unscored stage or role', missing[0], places)}")
    models = [Spec.parse(text, config.model_args) for text in config.model]
    backends = _backends(config, registry)
    for spec in (*models, *map(Spec.parse, config.judge)):
        backends.construct(spec)
    corpora: dict[str, tuple[Corpus, Files]] = {}
    entries: list[Entry] = []
    for task in tasks:
        name = digest(
            [task.config.corpus, task.config.corpus_kwargs, str(task.document.place(("corpus",))[0]), task.columns]
        )
        try:
            if name not in corpora:
                files = Files(config.data_dir)
                corpora[name] = task.load_corpus(files), files
        except LicensedDataMissing as error:
            if chosen[task.name] or len(tasks) == 1:
                raise
            say(f"Skipping {task.name}: {error}")
            continue
        corpus, files = corpora[name]
        entries.append((Dataset(task, corpus, config.limit, config.seed), files, models))
    return entries


def prepare(config: RunConfig, registry: Registry, catalog: Catalog, entries: Sequence[Entry]) -> Prepared:
    backends, judges = _backends(config, registry), [Spec.parse(text) for text in config.judge]
    plans = [_plan(config, dataset, files, backends, models, judges) for dataset, files, models in entries]
    for _, run in plans:
        run.groups = catalog.groups.holding(run.name)
    feeding = {origin for plan, _ in plans for origin in plan.origins.values() if isinstance(origin, Backend)}
    judging = {judge for plan, _ in plans for judge in plan.judges}
    ordered = sorted(backends.all, key=lambda backend: (backend not in feeding, backend in judging))
    for backend in ordered:
        backend.batched = config.batch and isinstance(backend.plugin, BatchModel)
        if config.batch and backend.is_remote and not backend.batched:
            say(f"{backend.label} has no batch API here, so its calls are made one by one at the full price")
    return Prepared(plans, ordered)


def _backends(config: RunConfig, registry: Registry) -> Backends:
    defaults = {"device": config.device, "batch_size": config.batch_size}
    return Backends(registry, {key: value for key, value in defaults.items() if value is not None})


def _plan(
    config: RunConfig, dataset: Dataset, files: Files, backends: Backends, models: Sequence[Spec], judges: list[Spec]
) -> tuple[Plan, TaskRun]:
    task = dataset.task
    origins: dict[str, Backend | Mapping[str, str]] = {}
    for stage, origin in task.origins.items():
        if origin in task.registry.entries("source"):
            texts = origins[stage] = task.registry.get("source", origin).load(files, dataset.corpus)
            if not any(sample.id in texts for sample in dataset.samples):
                raise HarnessError(f"{task.name}: the source '{origin}' has no text for any of this task's samples")
        else:
            origins[stage] = backends.get(Spec.parse(origin), dataset)
    judges = (
        (judges or [_default_judge(dataset, backends)])
        if any(JUDGE in stage.roles for stage in task.stages.values())
        else []
    )
    for spec in (*models, *judges):
        if reason := _unsuitable(spec, dataset, backends):
            raise HarnessError(f"{spec.label()} cannot be used on {task.name}: {reason}")
    model_backends, judge_backends = (
        list(dict.fromkeys(backends.get(spec, dataset) for spec in specs)) for specs in (models, judges)
    )
    repeats, stamp = (
        config.repeats or task.config.repeats,
        {"time": datetime.now(UTC).isoformat(timespec="milliseconds")},
    )
    settings = digest(
        [config.gen_kwargs.model_dump(), config.seed, config.repeats, config.num_fewshot, sorted(config.stage_from)]
    )
    run = describe_task(
        dataset, origins, repeats, {"limit": config.limit, "files": dict(files.hashes), "settings": settings, **stamp}
    )
    plan = Plan(run.id, dataset, model_backends, judge_backends, origins, repeats)
    for series in plan.series:
        series.provenance |= stamp | {"versions": versions()}
    kind = "clusters" if task.has_rows else "dialogues"
    units = len({sample.dialogue.id or sample.cluster for sample in dataset.samples})
    judged_by = f", judged by {' and '.join(judge.label for judge in judge_backends)}" if judges else ""
    say(f"{task.name}: {len(dataset.samples):,} samples from {units:,} {kind}{judged_by}")
    return plan, run


def _check_floor(task: Task, catalog: Catalog, named: Sequence[str]) -> None:
    """Or the calls would be paid for, and give no profile."""
    config = task.config
    for name, group in catalog.groups.holding(task.name).items():
        if name in named and group["profile"] and config.floor_or_first not in config.baselines:
            problem = f"the profile {name} needs a baseline to call 0. List one, such as chance, under `baselines`"
            raise task.document.error(("floor" if config.floor else "baselines",), problem)


def _unsuitable(spec: Spec, dataset: Dataset, backends: Backends) -> str | None:
    plugin = backends.bind(spec, dataset)
    return plugin.unsuitable() if isinstance(plugin, Evaluator) else None


def _default_judge(dataset: Dataset, backends: Backends) -> Spec:
    specs = [Spec.parse(text) for text in dataset.task.config.default_judge]
    judging = dataset.task.judging
    if not judging or judging.procedure or not judging.output.closed:
        specs = [spec for spec in specs if spec.plugin in dataset.task.registry.entries("model")]
    if spec := next((spec for spec in specs if not _unsuitable(spec, dataset, backends)), None):
        return spec
    note = f". {note}" if (note := dataset.task.config.note) else ""
    raise HarnessError(f"{dataset.task.name} has no default judge that suits it; name one with --judge{note}")
