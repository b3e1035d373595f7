"""Appraises every turn of a corpus. It runs as a task, so any appraiser serves and every answer is stored."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from harness import (
    Answer,
    Corpus,
    Dialogue,
    Files,
    HarnessError,
    Sample,
    Turn,
    cache_folder,
    load_corpus,
    run_task,
    say,
    seeded,
    unknown,
)
from harness_corpora.crowd_envent import LABELS

_TASK = {"task": "annotate", "include": "crowd_envent.yaml", "samples_kwargs": {"labelled": False}, "baselines": []}


@dataclass(frozen=True)
class Annotations:
    name: str
    appraiser: str
    corpus: Corpus
    dimensions: Sequence[str]
    outcomes: Mapping[str, Answer]
    """By sample id."""
    cut: Collection[str] = ()
    """The ids of the texts that were longer than the appraiser reads."""

    def of(self, dialogue: Dialogue, index: int) -> Answer:
        return self.outcomes[Sample(dialogue, index).id]

    def ratings(self, dialogue: Dialogue, index: int) -> Sequence[float | None] | None:
        """Only where all were given."""
        answer = self.of(dialogue, index)
        return answer.ratings if answer.status == "ok" else None

    def rows(self) -> list[dict[str, Any]]:
        """One per turn. An empty text has the status `empty` and no values; an over-long one is marked `cut`."""
        return [
            {"dialogue_id": dialogue.id, "turn_id": dialogue.turn_id(index), "speaker": turn.speaker, "text": turn.text}
            | {
                "gold": turn.label,
                "status": _status(outcome),
                "cut": Sample(dialogue, index).id in self.cut,
                "emotion": outcome.label,
            }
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
    if isinstance(source, str):
        name = " ".join(filter(None, (Path(source).name, split, corpus_args)))
        corpus = load_corpus(source, corpus_args, Files(data_dir), include_path)
    else:
        name, corpus = "texts", Corpus([Dialogue(str(at), [Turn("A", text)]) for at, text in enumerate(source)])
    corpus = replace(corpus, dialogues=_chosen(corpus.dialogues, split, limit))
    unlabelled = [
        replace(each, turns=[Turn(turn.speaker, turn.text, id=turn.id) for turn in each.turns])
        for each in corpus.dialogues
    ]
    settings = {"device": device, "include_path": list(include_path), "output_path": cache_folder() / "annotations"}
    results = run_task(model, _TASK, Corpus(unlabelled, LABELS), **settings)
    if results.problems:
        raise HarnessError("; ".join(results.problems))
    (series,) = results.table.series
    answers = {name: answer for (name, _), answer in results.table.rows(series).items()}
    cut = {name for name, *_, reply in results.table.links(series) if reply and reply.cut}
    counts = Counter(map(_status, answers.values())) + Counter(cut=len(cut))
    if unusual := [f"{count:,} {what}" for what, count in counts.items() if what != "ok"]:
        say(f"{series.model}: {', '.join(unusual)} (of {len(answers):,}).")
    return Annotations(name, series.model, corpus, results.tasks[0].dimensions, answers, cut)


def _status(answer: Answer) -> str:
    return "empty" if answer.status == "blank" else answer.status


def _chosen(dialogues: Sequence[Dialogue], split: str | None, limit: int | None) -> list[Dialogue]:
    within = [each for each in dialogues if split in (None, each.split)]
    if not within:
        raise HarnessError(unknown("split", str(split), {each.split for each in dialogues} - {""}))
    kept = set(sorted((each.id for each in within), key=seeded)[:limit])
    return [each for each in within if each.id in kept]
