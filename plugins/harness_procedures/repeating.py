"""Procedures that ask a stage's own question more than once."""

import json
import random
from collections import Counter
from dataclasses import replace
from string import ascii_uppercase
from typing import Any

from pydantic import Field

from harness import Answer, Ask, Options, Procedure, Sample


class VoteOptions(Options):
    times: int = Field(5, gt=0, le=100)
    shuffle: bool = True


class Vote(Procedure):
    Options = VoteOptions

    def most_calls(self, sample: Sample) -> dict[str, int]:
        return {self.roles[0]: self.options.times}

    async def run(self, sample: Sample, ask: Ask) -> Answer | None:
        chance, count = random.Random(ask.seed), len(sample.choices)
        orders = [
            chance.sample(range(count), count) if self.options.shuffle else range(count)
            for _ in range(self.options.times)
        ]
        asked = [ask(sample=replace(sample, choices=[sample.choices[at] for at in order])) for order in orders]
        votes = []
        for order, pending in zip(orders, asked, strict=True):
            if (answer := await pending).status == "ok":
                letters = {ascii_uppercase[shown]: ascii_uppercase[at] for shown, at in enumerate(order)}
                letter = letters.get(answer.label or "")
                votes.append(Answer("ok", letter, letter) if letter else answer._replace(scores=None))
        counts = Counter(json.dumps(each) for each in votes)
        return max(votes, key=lambda each: counts[json.dumps(each)], default=None)  # a tie goes to the first seen


class UntilParsedOptions(Options):
    tries: int = Field(3, gt=0, le=100)
    warming: float = Field(0.15, ge=0)
    """What each further try adds to the temperature."""


class UntilParsed(Procedure):
    Options = UntilParsedOptions

    def most_calls(self, sample: Sample) -> dict[str, int]:
        return {self.roles[0]: self.options.tries}

    async def run(self, sample: Sample, ask: Ask) -> Answer:
        return await until_read(ask, self.options.tries, self.options.warming)


async def until_read(ask: Ask, tries: int, warming: float = 0, call: str = "1", **how: Any) -> Answer:
    """Further tries are named `CALL#2` and so on. If all fail, it gives the last that holds part of an answer."""
    answer = await ask(call=call, **how)
    for attempt in range(1, tries):
        if answer.status != "ok":
            temperature = how.get("temperature", ask.settings.temperature) + attempt * warming
            again = await ask(call=f"{call}#{attempt + 1}", **how | {"temperature": temperature})
            answer = again if again.value is not None or answer.value is None else answer
    return answer
