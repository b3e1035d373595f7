"""What the benchmarks with a short list of answers share: a reader for text, and scores from local models."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from harness import Answer, Options, Output, Question, Reply, Sample


class PickedOptions(Options):
    reasons: bool = False
    """The prompt asks for reasons first, so a local model writes its reply too."""


class Picked(Output):
    """A right reply is `cue`, one of the `candidates`, and `closing`."""

    Options = PickedOptions
    wordless = True
    cue, closing = "", ""

    def candidates(self, sample: Sample) -> Mapping[str, Any]:
        """Each as it is written after the cue, with its value, or None if it is no answer.

        Those of one value count together. Stored scores are in this order, so a new one goes last.
        """
        return {letter: letter for letter in letters(sample.choices)}

    def questions(self, sample: Sample) -> Sequence[Question]:
        choices = () if self.options.reasons else tuple(self.candidates(sample))
        return [Question(choices=choices, cue=self.cue, binding=False)]

    def answer(self, replies: Mapping[str, Reply], sample: Sample) -> Answer:
        return self.picked(replies[""], sample)

    def picked(self, reply: Reply, sample: Sample) -> Answer:
        if reply.scores and reply.status == "ok":
            shares, top = defaultdict[Any, float](float), max(reply.scores)
            for score, each in zip(reply.scores, self.candidates(sample).values(), strict=False):
                shares[each] += math.exp(score - top)
            value = max(shares, key=shares.__getitem__)
            return Answer("unparsed") if value is None else self.of(value)._replace(scores=reply.scores)
        return self.reading(reply, lambda text: self.read(text, sample))

    def example(self, sample: Sample, question: Question) -> str:
        right = self.gold(sample).value
        return next(self.cue + text + self.closing for text, value in self.candidates(sample).items() if value == right)

    def guess(self, sample: Sample, draw: float) -> Any:
        values = [value for value in dict.fromkeys(self.candidates(sample).values()) if value is not None]
        return values[int(draw * len(values))]


def letters(options: Sequence[str]) -> str:
    return ascii_uppercase[: len(options)]
