"""Appraises every turn of a corpus. It runs as a task, so any appraiser serves and every answer is stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from harness import (
    Corpus,
    Dialogue,
    Files,
    HarnessError,
    Registry,
    Sample,
    Turn,
    cache_folder,
    parse_nested,
    say,
    seeded,
    unknown,
)
from harness.data.loading import check_corpus, corpus_loader
from harness.evaluation import run_tasks
from harness.present.notes import losses
from harness.run.config import read_config
from harness.store.sheets import Outcome
from harness.tasks.catalog import Catalog
from harness_corpora.crowd_envent import LABELS

_NAME = "annotate"


@dataclass(frozen=True)
class Annotations:
    name: str
    appraiser: str
    corpus: Corpus
    dimensions: Sequence[str]
    outcomes: Mapping[str, Outcome]
    """By sample id."""

    def of(self, dialogue: Dialogue, index: int) -> Outcome:
        return self.outcomes[Sample(dialogue, index).id]

    def rows(self) -> list[dict[str, Any]]:
        """One per turn. An empty text has the status `empty` and no values; an over-long one is marked `cut`."""
        return [
            {"dialogue_id": dialogue.id, "turn_id": dialogue.turn_id(index), "speaker": turn.speaker, "text": turn.text}
            | {"gold": turn.label, "status": outcome.status, "cut": outcome.cut, "emotion": outcome.label}
            | dict(zip_longest(self.dimensions, outcome.ratings or ()))
            for dialogue in self.corpus.dialogues
            for index, turn in enumerate(dialogue.turns)
            for outcome in [self.of(dialogue, index)]
        ]


def annotate(
    source: str | list[str],
    model: str = "appraiseplm",
    *,
    split: str | None = None,
    limit: int | None = None,
    corpus_args: str = "",
    device: str | None = None,
    data_dir: Path | None = None,
    include_path: Sequence[Path] = (),
) -> Annotations:
    """`source` is a corpus's name, a file's path, or a list of texts."""
    registry = Registry(include_path).warn()
    if isinstance(source, str):
        name = " ".join(filter(None, (Path(source).name, split, corpus_args)))
        corpus = corpus_loader(registry, source, parse_nested(corpus_args), source)(Files(data_dir))
    else:
        name, corpus = (
            "texts",
            Corpus([Dialogue(str(number), [Turn("A", text)]) for number, text in enumerate(source)], []),
        )
        check_corpus(name, corpus)
    corpus = replace(corpus, dialogues=_chosen(corpus.dialogues, split, limit))
    unlabelled = [
        replace(each, turns=[Turn(turn.speaker, turn.text, id=turn.id) for turn in each.turns])
        for each in corpus.dialogues
    ]
    registry.add("corpus", _NAME, lambda _: Corpus(unlabelled, LABELS))
    catalog = Catalog(registry)
    base = catalog.tasks["crowd_envent"]
    changes = {"task": _NAME, "corpus": _NAME, "samples_kwargs": {"labelled": False}, "baselines": []}
    catalog.tasks[_NAME] = replace(base, values=base.values | changes)
    settings = {"model": model, "tasks": _NAME, "device": device, "output_path": cache_folder() / "annotations"}
    results = run_tasks(read_config(None, settings), registry, catalog, keep_sheets=False)
    if results.problems:
        raise HarnessError("; ".join(results.problems))
    (sheet,) = results.sheets
    for note in losses([sheet]):
        say(note)
    return Annotations(
        name, sheet.model, corpus, results.tasks[0].dimensions, {each.sample: each for each in sheet.outcomes}
    )


def _chosen(dialogues: Sequence[Dialogue], split: str | None, limit: int | None) -> list[Dialogue]:
    within = [each for each in dialogues if split in (None, each.split)]
    if not within:
        raise HarnessError(unknown("split", str(split), {each.split for each in dialogues} - {""}))
    kept = set(sorted((each.id for each in within), key=seeded)[:limit])
    return [each for each in within if each.id in kept]
