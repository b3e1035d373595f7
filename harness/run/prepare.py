"""Checks a run's tasks, models and judges, loads its corpora, and plans every task. No model loads here."""

from collections.abc import Mapping
from dataclasses import dataclass

from harness.base.console import say
from harness.base.errors import HarnessError, LicensedDataMissing, unknown
from harness.base.hashing import digest
from harness.base.spec import Spec
from harness.data.files import Files
from harness.interfaces import Evaluator
from harness.model import BatchModel
from harness.plugin.registry import Registry
from harness.run.backends import Backend, Backends
from harness.run.config import RunConfig
from harness.run.plan import Plan
from harness.run.provenance import describe_task
from harness.sample import Corpus
from harness.store.sheets import TaskSheet
from harness.tasks.catalog import Catalog
from harness.tasks.dataset import Dataset
from harness.tasks.task import Task


@dataclass
class Prepared:
    plans: list[tuple[Plan, TaskSheet]]
    backends: list[Backend]
    """In the order in which local ones should load: what feeds a model first, and judges last."""


def prepare(config: RunConfig, registry: Registry, catalog: Catalog) -> Prepared:
    chosen = catalog.select(config.tasks)
    tasks = [Task(catalog.tasks[name], registry, config.gen_kwargs, config.stage_from) for name in chosen]
    stages = {name for task in tasks for name, stage in task.stages.items() if stage.output == "text"}
    if missing := [name for name in config.stage_from if name not in stages]:
        raise HarnessError(f"--stage_from: {unknown('text stage', missing[0], stages)}")
    defaults = {"device": config.device, "batch_size": config.batch_size}
    backends = Backends(registry, {key: value for key, value in defaults.items() if value is not None})
    models = [Spec.parse(text, config.model_args) for text in config.model]
    judges = [Spec.parse(text) for text in config.judge]
    for spec in (*models, *judges):
        backends.construct(spec)
    corpora: dict[str, tuple[Corpus, Files]] = {}
    plans = []
    for task in tasks:
        name = digest([task.config.corpus, task.config.corpus_kwargs, str(task.document.place(("corpus",))[0])])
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
        plan = _plan(config, Dataset(task, corpus, config.limit, config.seed), files, backends, models, judges)
        plans.append((plan, describe_task(plan, files.hashes, config.limit)))
    feeding = {origin for plan, _ in plans for origin in plan.origins.values() if isinstance(origin, Backend)}
    judging = {judge for plan, _ in plans for judge in plan.judges}
    ordered = sorted(backends.all, key=lambda backend: (backend not in feeding, backend in judging))
    for backend in ordered:
        backend.batched = config.batch and isinstance(backend.plugin, BatchModel)
        if config.batch and backend.is_remote and not backend.batched:
            say(f"{backend.label} has no batch API here, so its calls are made one by one at the full price")
    return Prepared(plans, ordered)


def _plan(
    config: RunConfig, dataset: Dataset, files: Files, backends: Backends, models: list[Spec], judges: list[Spec]
) -> Plan:
    task = dataset.task
    origins: dict[str, Backend | Mapping[str, str]] = {}
    for stage, origin in task.origins.items():
        if stage in task.stages and origin in task.registry.entries("source"):
            texts = origins[stage] = task.registry.get("source", origin).load(files, dataset.corpus)
            if not any(sample.id in texts for sample in dataset.samples):
                raise HarnessError(f"{task.name}: the source '{origin}' has no text for any of this task's samples")
        elif stage in task.stages:
            origins[stage] = backends.get(Spec.parse(origin), dataset)
    judges = (judges or [_default_judge(dataset, backends)]) if task.judging else []
    for spec in (*models, *judges):
        if reason := _unsuitable(spec, dataset, backends):
            raise HarnessError(f"{spec.label()} cannot be used on {task.name}: {reason}")
    model_backends, judge_backends = (
        list(dict.fromkeys(backends.get(spec, dataset) for spec in specs)) for specs in (models, judges)
    )
    plan = Plan(dataset, model_backends, judge_backends, origins, config.repeats or task.config.repeats)
    dialogues = len({sample.dialogue.id for sample in dataset.samples})
    judged_by = f", judged by {' and '.join(judge.label for judge in judge_backends)}" if judges else ""
    say(f"{task.name}: {len(dataset.samples):,} samples from {dialogues:,} dialogues{judged_by}")
    return plan


def _unsuitable(spec: Spec, dataset: Dataset, backends: Backends) -> str | None:
    plugin = backends.bind(spec, dataset)
    return plugin.unsuitable() if isinstance(plugin, Evaluator) else None


def _default_judge(dataset: Dataset, backends: Backends) -> Spec:
    specs = [Spec.parse(text) for text in dataset.task.config.default_judge]
    if spec := next((spec for spec in specs if not _unsuitable(spec, dataset, backends)), None):
        return spec
    raise HarnessError(f"{dataset.task.name} has no default judge that suits its corpus; name one with --judge")
