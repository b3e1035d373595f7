"""A corpus as counts, and as one row per turn."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from harness import Corpus
from harness_prediction.shifts import kept_dialogues


def corpus_stats(corpus: Corpus) -> dict[str, Any]:
    """Transitions, and those that are appraisal-driven, are counted within the kept dialogues."""
    kept = list(kept_dialogues(corpus))
    shifts = [shift for _, found in kept for shift in found]
    labels = Counter(turn.label for dialogue in corpus.dialogues for turn in dialogue.turns)
    return {
        "dialogues": len(corpus.dialogues),
        "utterances": labels.total(),
        "labelled_utterances": labels.total() - labels[None],
        "kept_dialogues": len(kept),
        "kept_utterances": len(shifts),
        "transitions": sum(shift.is_transition for shift in shifts),
        "appraisal_driven": sum(shift.is_appraisal_driven for shift in shifts),
        "splits": dict(sorted(Counter(each.split for each in corpus.dialogues if each.split).items())),
        "labels": {label: labels[label] for label in sorted(corpus.labels) if labels[label]},
    }


def export_rows(corpus: Corpus, *, everything: bool = False) -> Iterator[dict[str, Any]]:
    """The kept dialogues, or `everything`, in the fields of Table 1 of Wang et al. (2026)."""
    chosen = kept_dialogues(corpus, 0, 0) if everything else kept_dialogues(corpus)
    turns = ((dialogue, index, shift) for dialogue, found in chosen for index, shift in enumerate(found))
    for number, (dialogue, index, shift) in enumerate(turns):
        turn = dialogue.turns[index]
        yield {
            "Sr No.": number,
            "Is_Transition": int(shift.is_transition),
            "Is_Appraisal_Driven": int(shift.is_appraisal_driven),
            "Utterance": turn.text,
            "Speaker": turn.speaker,
            "Emotion": turn.label,
            "Compare_With_Emotion": shift.previous,
            "Dialogue_ID": dialogue.id,
            "Utterance_ID": dialogue.turn_id(index),
        }
