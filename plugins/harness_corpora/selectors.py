"""The selector that takes turns as they come."""

from harness import Corpus, HarnessError, Sample, unknown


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
