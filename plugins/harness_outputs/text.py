"""The `text` output."""

from collections.abc import Mapping
from functools import partial

from harness import MAX_TURN_CHARS, Answer, Options, Output, Reply, Sample, Stop, Turn
from harness_outputs.turns import one_turn, turn_is_over


class TextOptions(Options):
    one_turn: bool | None = None
    """Keep only the next speaker's turn. By default, where a dialogue's reply is judged."""


class Text(Output):
    Options = TextOptions

    def read(self, text: str, sample: Sample) -> str | None:
        if not self._is_one_turn(sample):
            return text
        turn = one_turn(text[: 4 * MAX_TURN_CHARS], sample.turn.speaker, sample.dialogue.turns, sample.index)
        return turn[:MAX_TURN_CHARS]

    def stop(self, sample: Sample) -> Stop | None:
        if not self._is_one_turn(sample):
            return None
        # Of the turns from the target on, only the names are needed.
        speaker, names = sample.turn.speaker, sorted({turn.speaker for turn in sample.dialogue.turns})
        turns = [*(Turn(turn.speaker, turn.text) for turn in sample.history), *(Turn(name, "") for name in names)]
        return Stop(
            f"turn 1 {speaker} {names}", partial(turn_is_over, speaker=speaker, turns=turns, index=sample.index)
        )

    def answer(self, replies: Mapping[str, Reply], sample: Sample) -> Answer:
        answer = super().answer(replies, sample)
        return Answer("empty") if answer.value == "" else answer

    def gold(self, sample: Sample) -> Answer:
        """A structure stays as it is, for a procedure's value to be compared with."""
        gold = sample.gold
        return Answer("ok", gold if gold is None or isinstance(gold, list | dict) else str(gold).strip())

    def of(self, value: object) -> Answer:
        """A text is no label."""
        return Answer("ok", value) if isinstance(value, str) else super().of(value)

    def _is_one_turn(self, sample: Sample) -> bool:
        return sample.is_turn and (self.terms.judged if self.options.one_turn is None else self.options.one_turn)
