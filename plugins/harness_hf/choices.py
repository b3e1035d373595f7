"""Turns choices into the tokens to score, and those tokens' log-probabilities into one for each choice."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from harness_hf.rows import Stems, Tokens, Unanswerable

_BLOCK = 64  # the most places to take logits at in one row, which bounds memory however many choices there are
_LEAST_SHARE = 1e-7  # below this, a difference of probabilities is rounding


def spellings(choice: str) -> list[str]:
    """The choice, then with its first letter in the other case. A letter alone is a name, and has one spelling."""
    other = choice[:1].swapcase() + choice[1:]
    return [choice, other] if len(choice) > 1 and other != choice and not choice.isupper() else [choice]


class Choices:
    """Each continuation counts for one choice at most, so the probabilities never add up to more than 1."""

    def __init__(self, choices: Sequence[str], ids: Mapping[str, Tokens]) -> None:
        """`ids` has the tokens of every spelling."""
        owners: dict[Tokens, int] = {}
        for index, choice in enumerate(choices):
            if not ids[choice]:
                raise Unanswerable(f"the tokenizer has no tokens for the choice {choice!r}")
            if owners.setdefault(ids[choice], index) != index:
                raise Unanswerable(f"the tokenizer cannot tell {choices[owners[ids[choice]]]!r} from {choice!r}")
        for index, choice in enumerate(choices):
            for spelling in spellings(choice):
                owners.setdefault(ids[spelling] or ids[choice], index)
        self._count, self._owners = len(choices), owners
        self.longest = max(map(len, owners))
        # Each form with the next longer ones that it begins, as "1" does "10".
        self._longer: dict[Tokens, list[Tokens]] = {form: [] for form in owners}
        stems: dict[Tokens, set[int]] = {}
        for form in owners:
            for size, token in enumerate(form):
                stems.setdefault(form[:size], set()).add(token)
            if shorter := next((form[:size] for size in range(len(form) - 1, 0, -1) if form[:size] in owners), None):
                self._longer[shorter].append(form)
        ordered = [(stem, sorted(stems[stem])) for stem in sorted(stems)]
        self.blocks: list[Stems] = [dict(ordered[at : at + _BLOCK]) for at in range(0, len(ordered), _BLOCK)]

    def scores(self, found: Mapping[Tokens, float]) -> list[float]:
        """`found` has, for each beginning of a form, the log-probability of its last token."""

        def beyond(start: int, form: Tokens) -> float:
            return sum(found[form[: size + 1]] for size in range(start, len(form)))

        forms: list[list[float]] = [[] for _ in range(self._count)]
        for form, index in self._owners.items():
            goes_on = sum(math.exp(beyond(len(form), longer)) for longer in self._longer[form])
            forms[index].append(beyond(0, form) + math.log(max(1 - goes_on, _LEAST_SHARE)))
        if any(math.isnan(value) for value in found.values()):
            raise Unanswerable("the model's logits are not numbers; try dtype=float32")
        return [float(reduce(np.logaddexp, each)) for each in forms]
