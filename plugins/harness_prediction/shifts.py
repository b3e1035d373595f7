"""Marks where a speaker's label changes, and which dialogues change enough to study."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness import Corpus, Dialogue

MIN_EMOTIONS = 4
MIN_TRANSITIONS = 2


@dataclass(frozen=True, slots=True)
class Shift:
    previous: str | None
    """The label of the speaker's latest labelled turn."""
    is_reply: bool
    """The turn is labelled, has such an earlier turn, and directly follows another speaker's labelled turn."""
    is_transition: bool

    @property
    def is_appraisal_driven(self) -> bool:
        return self.is_transition and self.is_reply


def shifts(dialogue: Dialogue) -> list[Shift]:
    """One entry per turn."""
    latest: dict[str, str] = {}
    found = []
    for index, turn in enumerate(dialogue.turns):
        previous, before = latest.get(turn.speaker), dialogue.turns[index - 1]
        comparable = turn.label is not None and previous is not None
        answers = before.label is not None and before.speaker != turn.speaker
        found.append(Shift(previous, comparable and answers, comparable and turn.label != previous))
        if turn.label is not None:
            latest[turn.speaker] = turn.label
    return found


def kept_dialogues(
    corpus: Corpus, min_emotions: int = MIN_EMOTIONS, min_transitions: int = MIN_TRANSITIONS
) -> Iterator[tuple[Dialogue, list[Shift]]]:
    """Dialogues with enough distinct labels, and enough transitions summed over their speakers."""
    for dialogue in corpus.dialogues:
        if len({turn.label or turn.invalid_label for turn in dialogue.turns} - {None}) >= min_emotions:
            found = shifts(dialogue)
            if sum(shift.is_transition for shift in found) >= min_transitions:
                yield dialogue, found
