"""Makes a task's samples of a corpus's turns or rows, keeping what reveals gold apart from what templates read."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from harness.base.clusters import join
from harness.base.errors import HarnessError, listed, unknown
from harness.base.hashing import digest, seeded
from harness.sample import Corpus, Row, Sample
from harness.tasks.expressions import Expression, column_key, without
from harness.tasks.task import Task

PLACE = "place"
"""The key in `Sample.meta` that says where a sample stands in its file."""


def select(task: Task, corpus: Corpus) -> tuple[list[Sample], list[Sample]]:
    """Those that the task chooses, and those of its `fewshot_split`."""
    config, error = task.config, task.document.error
    if task.has_rows != bool(corpus.rows):
        has, wanted = ("dialogues", "a selector such as utterances") if task.has_rows else ("rows", "rows")
        raise error(("samples",), f"{config.corpus} holds {has}; set `samples` to {wanted}")
    turns = (turn.fields for each in corpus.dialogues for turn in each.turns if turn.fields)
    tables = [*(row.fields for row in corpus.rows), *turns]
    task.check_columns({name: None for fields in tables for name in fields})
    for name in config.reveals_target:
        if all(without(fields, tuple(name.split("."))) == fields for fields in tables):
            raise error(("reveals_target",), f"{config.corpus} has no field '{name}'")
    apart = config.fewshot_split
    splits = {each.split for each in corpus.dialogues} | {str(row.fields.get("split") or "") for row in corpus.rows}
    if apart and apart.lower() not in map(str.lower, splits):
        raise error(("fewshot_split",), f"{config.corpus}: {unknown('split', apart, splits - {''})}")
    if task.has_rows:
        return list(_rows(task, corpus.rows, task.rows.split)), list(_rows(task, corpus.rows, apart)) if apart else []
    chosen, pool = _turns(task, corpus, None), _turns(task, corpus, apart) if apart else []
    both = _joined([*chosen, *pool], config.cluster_by) if config.cluster_by else [*chosen, *pool]
    return both[: len(chosen)], both[len(chosen) :]


def subset(task: Task, found: Sequence[Sample]) -> Sequence[Sample]:
    """Evenly spaced along the samples sorted by stratum, so that each has its share. No seed changes it."""
    size, strata = task.config.subset, task.config.slice_by or ["gold"]
    if size is None or size >= len(found):
        return found
    ordered = sorted(found, key=lambda each: ([*map(each.groups, strata)], seeded("subset", each.cluster), each.id))
    return [ordered[(2 * step + 1) * len(found) // (2 * size)] for step in range(size)]


def visible(task: Task, fields: Mapping[str, Any]) -> Mapping[str, Any]:
    for column, *inner in task.hidden:
        for name in [name for name in fields if column_key(name) == column_key(column)]:
            fields = without(fields, (name, *inner))
    return fields


def place(sample: Sample) -> str:
    return str(sample.meta.get(PLACE) or f"sample {sample.id}")


def _turns(task: Task, corpus: Corpus, split: str | None) -> list[Sample]:
    keywords = task.selector_keywords | ({"split": split} if split and "split" in task.selector_keywords else {})
    try:
        chosen = [each for each in task.selector(corpus, **keywords) if split in (None, each.dialogue.split)]
    except HarnessError as problem:
        raise task.document.error(("samples",), f"{task.config.corpus}: {problem}") from None
    rated = list(task.config.ratings)
    order = [list(corpus.dimensions).index(each) for each in rated] if set(rated) <= set(corpus.dimensions) else []
    return [_turn(task, corpus, each, order) for each in chosen]


def _turn(task: Task, corpus: Corpus, chosen: Sample, order: Sequence[int]) -> Sample:
    turn = chosen.turn
    ratings = [turn.ratings[index] for index in order] if turn.ratings and order else None
    cluster = corpus.clusters[chosen.dialogue.id]
    sample = Sample(
        chosen.dialogue, chosen.index, chosen.id, cluster, gold=turn.label, ratings=ratings, meta=turn.meta or {}
    )
    return _filled(task, sample, turn.fields or {}) if turn.fields or task.target or task.choices else sample


def _rows(task: Task, rows: Sequence[Row], split: str | None) -> Iterator[Sample]:
    config = task.config
    samples = [
        Sample(id=name, fields=row.fields, meta={PLACE: row.place or f"row {number}"})
        for number, (name, row) in enumerate(zip(_ids(task, rows), rows, strict=True), 1)
    ]
    kept = samples
    for column, wanted in (task.rows.where | ({"split": split} if split else {})).items():
        if not any(column in row.fields for row in rows):
            raise task.document.error(
                ("samples_kwargs",), f"{config.corpus}: {unknown('column', column, rows[0].fields)}"
            )
        values = {str(each).lower() for each in (wanted if isinstance(wanted, list) else [wanted])}
        present = {value.lower() for each in samples for value in each.groups(column)}
        if missing := sorted(values - present):
            raise task.document.error(("samples_kwargs",), f"{config.corpus}: {unknown(column, missing[0], present)}")
        kept = [each for each in kept if values.intersection(map(str.lower, each.groups(column)))]
    for sample in kept:
        if empty := next((name for name in config.cluster_by if sample.fields.get(name) in (None, "")), None):
            raise task.document.error(("cluster_by",), f"{config.corpus}, {place(sample)}: '{empty}' is empty")
        cluster = digest([sample.groups(name) for name in config.cluster_by]) if config.cluster_by else sample.id
        yield _filled(task, replace(sample, cluster=cluster), sample.fields)


def _ids(task: Task, rows: Sequence[Row]) -> list[str]:
    column = task.rows.id or "id"
    ids = ["" if (value := row.fields.get(column)) is None else str(value) for row in rows]
    counts = Counter(ids)
    if not (wrong := [row.place for row, name in zip(rows, ids, strict=True) if not name or counts[name] > 1]):
        return ids
    if task.rows.id:
        problem = f"{task.config.corpus}, {listed(wrong)}: '{column}' is empty or repeats"
        raise task.document.error(("samples_kwargs", "id"), problem)
    return [str(number) for number in range(len(rows))]


def _filled(task: Task, sample: Sample, fields: Mapping[str, Any]) -> Sample:
    where = f"{task.config.corpus}, {place(sample)}"
    if isinstance(task.choices, Expression):
        choices = task.choices(fields, where)
    else:
        choices = [each if isinstance(each, str) else each(fields, where) for each in task.choices or ()]
    shown = visible(task, fields)
    meta = {name: each for name, each in sample.meta.items() if name not in fields}
    return replace(
        sample,
        fields=shown,
        choices=_options(task, choices, where),
        gold=task.target(fields, where) if task.target else sample.gold,
        meta=meta | {name: each for name, each in fields.items() if name not in shown or shown[name] is not each},
    )


def _options(task: Task, given: Any, where: str) -> tuple[str, ...]:
    """Empty cells at the end are no options, so that rows of one table may differ in how many they have."""
    options = list(given.values()) if isinstance(given, Mapping) else given
    if isinstance(options, list | tuple) and not any(isinstance(each, Mapping | list) for each in options):
        texts = ["" if each is None else str(each).strip() for each in options]
        while texts and not texts[-1]:
            texts.pop()
        if all(texts):
            return tuple(texts)
    problem = f"{where}: expected a list of options, none empty, not {str(given)[:60]!r}"
    hint = """. To split a text, write "{{ COLUMN.split('|') }}\"""" if isinstance(given, str) else ""
    raise task.document.error(("doc_to_choice",), problem + hint)


def _joined(samples: Sequence[Sample], columns: Sequence[str]) -> list[Sample]:
    """A column may join dialogues into larger clusters, but never splits one."""
    roots = join((sample.cluster, digest([sample.groups(name) for name in columns])) for sample in samples)
    return [replace(sample, cluster=roots[sample.cluster]) for sample in samples]
