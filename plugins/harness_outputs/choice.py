"""The `choice` output."""

import re
from collections.abc import Iterator, Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from harness import Answer, Options, Question, Reply, Sample, listed
from harness_outputs.labels import Picking
from harness_outputs.picking import Picker, plain


class ChoiceOptions(Options):
    cue: str = "Answer:"
    show: bool = True
    """Add the lettered options and the instruction to the prompt."""
    instruction: str = "Answer with the letter only."


class _Letters(Picker):
    """An option is given by its letter or by its text. "A" and "I" are words too, so a mention needs more."""

    def __init__(self, options: Sequence[str]) -> None:
        self._letters, plains = ascii_uppercase[: len(options)], [plain(each) for each in options]
        texts = {text: letter for text, letter in zip(plains, self._letters, strict=True) if plains.count(text) == 1}
        both = {f"{letter}{mark} {text}": letter for text, letter in texts.items() for mark in (")", ".", ":", "")}
        super().__init__(texts | both | {letter: letter for letter in self._letters})
        self._texts = Picker(texts)

    def mentions(self, text: str) -> Iterator[tuple[str, int]]:
        if whole := self._texts.leading(text) or self.bare(text.partition(".")[0]):
            yield whole, 0
        for found in re.finditer(rf"(?<![A-Za-z\d])(?<!\w['’])[{self._letters}](?![A-Za-z\d]|['’]\w)", text):
            if found[0] not in "AI" or not re.match(r" (?!or\b|and\b|is\b)\w", text[found.end() :]):
                yield found[0], found.start()


class Choice(Picking):
    Options = ChoiceOptions

    def questions(self, sample: Sample) -> Sequence[Question]:
        if not 2 <= len(sample.choices) <= len(ascii_uppercase):
            raise ValueError(f"`doc_to_choice` must give from 2 to 26 options, and gives {len(sample.choices)}")
        letters = tuple(ascii_uppercase[: len(sample.choices)])
        shown = "\n".join(f"{letter}) {option}" for letter, option in zip(letters, sample.choices, strict=True))
        ending = f"\n\n{shown}\n\n{self.options.instruction}".rstrip() if self.options.show else ""
        return [Question(ending=ending, choices=letters, cue=self.options.cue)]

    def answer(self, replies: Mapping[str, Reply], sample: Sample) -> Answer:
        reply, letters = replies[""], list(ascii_uppercase[: len(sample.choices)])
        if reply.text in letters and reply.status == "ok":
            return self.of(reply.text)
        return self.picked(reply, letters, _Letters(sample.choices))

    def gold(self, sample: Sample) -> Answer:
        """From the option's text, its index from 0, or its letter."""
        if sample.gold in (None, ""):
            return Answer()
        gold, letters = str(sample.gold).strip(), ascii_uppercase[: len(sample.choices)]
        same = [at for at, option in enumerate(sample.choices) if option == gold]
        same = same or [at for at, option in enumerate(sample.choices) if plain(option) == plain(gold)]
        index = int(found[1]) if (found := re.fullmatch(r"(\d+)(?:\.0+)?", gold)) else letters.find(plain(gold).upper())
        is_position = (found or len(plain(gold)) == 1) and 0 <= index < len(letters)
        if len(same) > 1 or (same and is_position and index not in same and not isinstance(sample.gold, str)):
            raise ValueError(
                f"the target '{gold}' could be more than one option; give its letter, or its text as a text"
            )
        if not same and not is_position:
            options = listed((f"'{each[:40]}'" for each in sample.choices), 8)
            raise ValueError(
                f"the target '{gold[:60]}' is not the text, the index from 0 or the letter of one of {options}"
            )
        return self.of(letters[same[0] if same else index])

    def guess(self, sample: Sample, draw: float) -> str:
        return ascii_uppercase[int(draw * len(sample.choices))]

    def specimen(self, sample: Sample) -> Any:
        return "A"
