"""Describes a task as it was run: its samples, and hashes and versions of all that produced its results."""

import json
import platform
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from importlib.metadata import PackageNotFoundError, requires, version
from typing import Any

from harness.base.errors import listed
from harness.base.hashing import digest
from harness.base.secrets import without_credentials
from harness.run.backends import Backend
from harness.sample import Sample
from harness.store.runs import TaskRun
from harness.tasks.citations import citations
from harness.tasks.dataset import Dataset


@cache
def versions() -> dict[str, str]:
    """Of Python, the harness, and each library that it requires."""
    found = {"python": platform.python_version(), "affect-harness": version("affect-harness")}
    for requirement in requires("affect-harness") or ():
        if "extra" not in requirement:
            name = requirement.partition(">")[0].partition("<")[0].partition("[")[0]
            with suppress(PackageNotFoundError):
                found[name] = version(name)
    return found


def describe_task(
    dataset: Dataset, origins: Mapping[str, Backend | Mapping[str, str]], repeats: int, provenance: dict[str, Any]
) -> TaskRun:
    task, config = dataset.task, dataset.task.config
    outputs = {
        name: {
            "name": output.name,
            "options": output.options.model_dump(mode="json", by_alias=True),
            "terms": asdict(output.terms),
        }
        | {"until": task.stages[name].settings.until}
        for name, output in dataset.outputs.items()
    }
    valence = {label: dataset.valence[label] for label in dataset.labels if label in dataset.valence}
    protocol = _protocol(dataset, origins, repeats) | {"valence": valence}
    scored = [sample.id for sample in dataset.samples]
    involved = [*dataset.samples, *dataset.calibration_samples, *dataset.check_samples]
    donors = dataset.samples
    for _ in (stage for stage in task.stages.values() if stage.config.donor):  # a donor may need a donor in turn
        involved += (donors := [dataset.donor(sample) for sample in donors])
    return TaskRun(
        id=digest([protocol, sorted(scored)]),
        name=task.name,
        protocol=json.loads(json.dumps(protocol, default=str)),
        samples={sample.id: sample for sample in involved},
        scored=scored,
        conditions={
            name: {"hindsight": stage.hindsight, "control": stage.control, "judged": stage.judged}
            for name, stage in task.stages.items()
            if stage.is_condition
        },
        metrics=config.metric_list,
        rank_metric=config.rank_metric or config.metric_list[0],
        labels=list(dataset.labels),
        valence=valence,
        dimensions=list(config.ratings),
        scale=config.scale,
        outputs=outputs,
        checked=[sample.id for sample in dataset.check_samples],
        check_metrics=[config.judge_check.metric] if config.judge_check else [],
        slices=config.slice_by,
        floor=config.floor_or_first,
        breakdown=config.breakdown,
        digits=config.digits,
        judge_metrics=config.judge_metrics,
        hypotheses={name: each.model_dump() for name, each in config.hypotheses.items()},
        original=config.original,
        published=task.published(),
        meanings={
            name: [each.title, each.meaning] for name, each in config.stages.items() if each.title or each.meaning
        },
        description=config.description,
        citations=citations(task),
        available=min(len(dataset.all_samples), config.subset or len(dataset.all_samples)),
        notes=_notes(dataset),
        provenance={"corpus_name": without_credentials(config.corpus), "target": config.doc_to_target, **provenance},
    )


def _protocol(dataset: Dataset, origins: Mapping[str, Backend | Mapping[str, str]], repeats: int) -> dict[str, Any]:
    task, config = dataset.task, dataset.task.config
    stages = {
        name: stage.config.model_dump(
            exclude={"generation_kwargs", "origin", "roles", "procedure_kwargs", "title", "meaning"},
            exclude_defaults=True,
        )
        | {"settings": asdict(stage.settings)}
        for name, stage in task.stages.items()
    }
    for name, origin in origins.items():
        facts = origin.facts if isinstance(origin, Backend) else [task.origins[name], digest(origin)]
        stages.setdefault(name, {})["from"] = facts
    procedures = {name: stage.procedure for name, stage in task.stages.items() if stage.procedure}
    turns = [turn.fields for dialogue in dataset.corpus.dialogues for turn in dialogue.turns if turn.fields]
    # A template may read a column of the earlier turns too.
    named = [
        name for name in (turns[0] if turns else ()) if any(name in each for each in task.templates.sources.values())
    ]
    columns = [_columns(task.wanted, each) for each in dataset.all_samples if task.has_rows or task.wanted]
    columns += [[turn.get(name) for name in named] for turn in turns if named]
    return {
        "task": task.name,
        "version": config.metadata.version,
        "seed": dataset.seed,
        "repeats": repeats,
        "corpus": dataset.corpus.fingerprint,
        "selector": config.samples,
        "selection": digest([sample.id for sample in dataset.all_samples]),
        **({"altered": digest(altered)} if (altered := _altered(dataset)) else {}),
        "templates": {name: digest(source) for name, source in sorted(task.templates.sources.items())},
        "wording": digest([list(dataset.labels.items()), config.vars, config.ratings, config.scale]),
        "label_maps": digest([config.gold_map, config.label_map]),
        "stages": stages,
        "columns": digest(columns),
        "num_fewshot": config.num_fewshot,
        "fewshot_split": config.fewshot_split if config.num_fewshot else None,
        "outputs": {output.name: output.version for output in dataset.outputs.values()},
        "procedures": {
            name: [
                task.registry.entries("procedure")[each.name].code,
                each.identity(),
                without_credentials(each.options.model_dump()),
                task.overrides.model_dump(),
            ]
            for name, each in procedures.items()
        },
    }


def _altered(dataset: Dataset) -> dict[str, list[tuple[str, str]]]:
    """The dialogues that the selector gave in another form than the corpus has them."""
    own = {each.id: each for each in dataset.corpus.dialogues}
    given = {each.dialogue.id: each.dialogue for each in dataset.all_samples if each.is_turn}
    changed = (each for name, each in given.items() if each is not own[name] and each != own[name])
    return {each.id: [(turn.speaker, turn.text) for turn in each.turns] for each in changed}


def _columns(wanted: Iterable[str], sample: Sample) -> list[Any]:
    return [sample.cluster, sample.gold, sample.choices, [sample.groups(name) for name in wanted]]


def _notes(dataset: Dataset) -> list[str]:
    config, notes = dataset.task.config, []
    if dataset.dropped:
        counts = listed((f"{label} {count:,}" for label, count in dataset.dropped.most_common()), 12)
        notes.append(f"{dataset.dropped.total():,} samples are left out by their gold label: {counts}.")
    if config.label_map and not dataset.task.judging:
        golds = [sample.gold for sample in dataset.samples]
        for label in dataset.labels:
            if label not in config.label_map.values() and label in golds:
                notes.append(
                    f"No appraiser's emotion folds into {label}, the gold label of {golds.count(label):,} samples."
                )
    return [*notes, *[config.note] * bool(config.note)]
