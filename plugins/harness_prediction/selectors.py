"""The paper's two choices of samples, and the first of them under other names."""

from collections.abc import Iterator

from harness import Corpus, HarnessError, Sample
from harness_prediction.renaming import Renamer
from harness_prediction.shifts import MIN_EMOTIONS, MIN_TRANSITIONS, Shift, kept_dialogues


def appraisal_driven(
    corpus: Corpus, min_emotions: int = MIN_EMOTIONS, min_transitions: int = MIN_TRANSITIONS
) -> list[Sample]:
    return [sample for sample, shift in _kept(corpus, min_emotions, min_transitions) if shift.is_appraisal_driven]


def renamed_shifts(
    corpus: Corpus,
    min_emotions: int = MIN_EMOTIONS,
    min_transitions: int = MIN_TRANSITIONS,
    names: dict[str, str] | None = None,
    keep: list[str] | None = None,
) -> list[Sample]:
    """`names` gives some words their new names, and `keep` lists words of speakers' that are no names."""
    samples = appraisal_driven(corpus, min_emotions, min_transitions)
    rename = Renamer(corpus, names or {}, keep or [])
    renamed = {name: rename(each) for name, each in {each.dialogue.id: each.dialogue for each in samples}.items()}
    return [Sample(renamed[each.dialogue.id], each.index) for each in samples]


def all_replies(
    corpus: Corpus, min_emotions: int = MIN_EMOTIONS, min_transitions: int = MIN_TRANSITIONS
) -> list[Sample]:
    return [sample for sample, shift in _kept(corpus, min_emotions, min_transitions) if shift.is_reply]


def _kept(corpus: Corpus, min_emotions: int, min_transitions: int) -> Iterator[tuple[Sample, Shift]]:
    kept = list(kept_dialogues(corpus, min_emotions, min_transitions))
    if not kept:
        raise HarnessError(
            f"none of the {len(corpus.dialogues):,} dialogues has at least {min_emotions} distinct emotions and "
            f"{min_transitions} transitions. Loosen the rule with `samples_kwargs: {{min_emotions: 2, "
            "min_transitions: 1}`"
        )
    return ((Sample(dialogue, index), shift) for dialogue, found in kept for index, shift in enumerate(found))
