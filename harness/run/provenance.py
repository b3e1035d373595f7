"""Describes a task as it was run: its samples, and hashes and versions of all that produced its results."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from importlib.metadata import PackageNotFoundError, requires, version
from typing import Any

import harness
from harness.base.errors import listed
from harness.base.hashing import digest
from harness.run.backends import Backend
from harness.run.plan import Plan
from harness.store.sheets import SampleRow, TaskSheet
from harness.tasks.dataset import Dataset


@cache
def versions() -> dict[str, str]:
    """Of Python, the harness, and each library that it requires."""
    found = {"python": platform.python_version(), "affect-harness": harness.__version__}
    for requirement in requires("affect-harness") or ():
        if "extra" not in requirement:
            name = requirement.partition(">")[0].partition("<")[0].partition("[")[0]
            with suppress(PackageNotFoundError):
                found[name] = version(name)
    return found


def describe_task(plan: Plan, file_hashes: Mapping[str, str], limit: int | None) -> TaskSheet:
    dataset, task = plan.dataset, plan.dataset.task
    config = task.config
    protocol = _protocol(plan)
    scored = [sample.id for sample in dataset.samples]
    involved = {cell.sample.id: cell.sample for cell in plan.cells} | {sample.id: sample for sample in dataset.samples}
    involved |= {entry.cells[0].sample.id: entry.cells[0].sample for each in plan.subjects for entry in each.own}
    selected = {(sample.dialogue.id, sample.index) for sample in dataset.all_samples}
    order = [
        list(dataset.corpus.dimensions).index(name) for name in config.ratings if name in dataset.corpus.dimensions
    ]
    samples = {}
    for name, sample in involved.items():
        turn, dialogue = sample.turn, sample.dialogue
        adjacent = sample.history[-1].label if (dialogue.id, sample.index - 1) in selected else None
        gold, previous, adjacent = map(dataset.fold, (turn.label, sample.previous_label, adjacent))
        rated = [turn.ratings[index] for index in order] if turn.ratings and len(order) == len(config.ratings) else []
        samples[name] = SampleRow(
            dialogue.id, sample.index, dataset.cluster(sample), gold, previous, adjacent, rated or None
        )
    dialogues = {sample.dialogue.id: sample.dialogue for sample in involved.values()}
    return TaskSheet(
        id=digest([protocol, sorted(scored)]),
        protocol=digest(protocol),
        name=task.name,
        labels=list(dataset.labels),
        valence={label: dataset.valence[label] for label in dataset.labels if label in dataset.valence},
        dimensions=list(config.ratings),
        conditions={
            name: {"hindsight": stage.hindsight, "control": stage.control, "judged": stage.judged}
            for name, stage in task.stages.items()
            if stage.is_condition
        },
        repeats=plan.repeats,
        scored=scored,
        samples=samples,
        dialogues={name: [(turn.speaker, turn.text) for turn in each.turns] for name, each in dialogues.items()},
        metrics=config.metric_list,
        judge_metrics=config.judge_metrics,
        rank_metric=config.rank_metric or config.metric_list[0],
        hypotheses={name: each.model_dump() for name, each in config.hypotheses.items()},
        published=task.published(),
        notes=_notes(dataset),
        provenance={**protocol, "corpus_name": config.corpus, "limit": limit, "files": dict(file_hashes)},
    )


def _protocol(plan: Plan) -> dict[str, Any]:
    dataset, task = plan.dataset, plan.dataset.task
    config = task.config
    stages = {
        name: stage.config.model_dump(exclude={"generation_kwargs", "origin"}, exclude_defaults=True)
        | {"settings": asdict(stage.settings)}
        for name, stage in task.stages.items()
    }
    for name, origin in plan.origins.items():
        stages[name]["from"] = origin.facts if isinstance(origin, Backend) else [task.origins[name], digest(origin)]
    return {
        "task": task.name,
        "version": config.metadata.version,
        "seed": dataset.seed,
        "repeats": plan.repeats,
        "corpus": dataset.corpus.fingerprint,
        "selector": config.samples,
        "selection": digest([sample.id for sample in dataset.all_samples]),
        "templates": {name: digest(source) for name, source in sorted(task.templates.sources.items())},
        "wording": digest([list(dataset.labels.items()), config.vars, config.ratings, config.scale]),
        "label_maps": digest([config.gold_map, config.label_map]),
        "stages": stages,
    }


def _notes(dataset: Dataset) -> list[str]:
    config, notes = dataset.task.config, []
    if dataset.dropped:
        counts = listed((f"{label} {count:,}" for label, count in dataset.dropped.most_common()), 12)
        notes.append(f"{dataset.dropped.total():,} samples are left out by their gold label: {counts}.")
    if config.label_map and not dataset.task.judging:
        golds = [dataset.fold(sample.turn.label) for sample in dataset.samples]
        for label in dataset.labels:
            if label not in config.label_map.values() and label in golds:
                notes.append(
                    f"No appraiser's emotion folds into {label}, the gold label of {golds.count(label):,} samples."
                )
    return notes
