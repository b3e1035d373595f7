"""Selectors: a corpus in, samples out."""

from collections.abc import Iterator

from harness import Corpus, HarnessError, Sample, unknown
from harness.data.shifts import MIN_EMOTIONS, MIN_TRANSITIONS, Shift, kept_dialogues


def appraisal_driven(
    corpus: Corpus, min_emotions: int = MIN_EMOTIONS, min_transitions: int = MIN_TRANSITIONS
) -> list[Sample]:
    return [sample for sample, shift in _kept(corpus, min_emotions, min_transitions) if shift.is_appraisal_driven]


def all_replies(
    corpus: Corpus, min_emotions: int = MIN_EMOTIONS, min_transitions: int = MIN_TRANSITIONS
) -> list[Sample]:
    return [sample for sample, shift in _kept(corpus, min_emotions, min_transitions) if shift.is_reply]


def utterances(
    corpus: Corpus, split: str | None = None, speaker: str | None = None, labelled: bool = True
) -> list[Sample]:
    splits = {dialogue.split for dialogue in corpus.dialogues}
    if split is not None and split not in splits:
        raise HarnessError(unknown("split", split, splits - {""}))
    return [
        Sample(dialogue, index)
        for dialogue in corpus.dialogues
        if split in (None, dialogue.split)
        for index, turn in enumerate(dialogue.turns)
        if speaker in (None, turn.speaker) and (turn.label or not labelled)
    ]


def _kept(corpus: Corpus, min_emotions: int, min_transitions: int) -> Iterator[tuple[Sample, Shift]]:
    kept = list(kept_dialogues(corpus, min_emotions, min_transitions))
    if not kept:
        raise HarnessError(
            f"none of the {len(corpus.dialogues):,} dialogues has at least {min_emotions} distinct emotions and "
            f"{min_transitions} transitions. Loosen the rule with `samples_kwargs: {{min_emotions: 2, "
            "min_transitions: 1}`"
        )
    return ((Sample(dialogue, index), shift) for dialogue, found in kept for index, shift in enumerate(found))
