"""A piece of work for an engine, as token ids: how its next token is drawn, and how its continuations are scored."""

import random
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import torch
from torch import Tensor

from harness import Request

Tokens = tuple[int, ...]
Stems = Mapping[Tokens, Sequence[int]]
"""Continuations of a row, each with the tokens to score after it."""

NO_MEMORY = "memory ran out on this request alone; lower max_length, or use a smaller dtype"
_STRETCH = 128
LOGIT_BLOCK = 32  # logits are widened to float32 in blocks of this many rows


class Unanswerable(Exception):
    """This request cannot be answered, though others can."""


@dataclass(eq=False)
class Row:
    """It generates, or else scores `stems`."""

    request: Request
    prompt: list[int]
    written: list[int]
    """The model's turn so far. An encoder-decoder gives it to the decoder."""
    limit: int = 0
    """The most tokens to generate."""
    end_tokens: Collection[int] = ()
    ends: Callable[[list[int]], bool] = lambda output: False
    stems: Stems = field(default_factory=dict)
    output: list[int] = field(default_factory=list)
    ended: bool = False
    """Something other than its limit finished it."""
    scores: dict[Tokens, float] = field(default_factory=dict)
    """By a stem and a token after it, the log-probability of that token."""
    error: str | None = None

    @cached_property
    def tokens(self) -> list[int]:
        return [*self.prompt, *self.written]

    @cached_property
    def slots(self) -> int:
        """The size of the least pool that holds it, with the slot that padding reads."""
        beginnings = {branch[: size + 1] for branch in branches(self.stems) for size in range(len(branch))}
        return 1 + len(self.tokens) + self.limit + len(beginnings)

    def draw(self) -> float:
        """This row's random number for its next token, which nothing else in the batch can affect."""
        return random.Random((self.request.seed << 20) + len(self.written) + len(self.output)).random()

    def extend(self, token: int) -> bool:
        """Add a generated token, and say whether the row is finished."""
        self.ended = token in self.end_tokens
        if not self.ended:
            self.output.append(token)
            self.ended = self.ends(self.output)
        return self.ended or len(self.output) >= self.limit


def branches(stems: Stems) -> dict[Tokens, list[Tokens]]:
    """The stems that begin no other, each with those that one pass over it serves."""
    served: dict[Tokens, list[Tokens]] = {}
    branch = None
    for stem in sorted(stems, reverse=True):
        if branch is None or branch[: len(stem)] != stem:
            branch = stem
        served.setdefault(branch, []).append(stem)
    return served


def record_scores(logits: Tensor, wanted: Sequence[tuple[Row, Tokens]], places: Iterable[int]) -> None:
    """Fill in the rows' scores. `places` says which row of `logits` follows each wanted stem."""
    scored = [
        (row, (*stem, token), place)
        for (row, stem), place in zip(wanted, places, strict=True)
        for token in row.stems[stem]
    ]
    if scored:
        at, tokens = torch.tensor([(place, form[-1]) for _, form, place in scored], device=logits.device).T
        totals = torch.cat([block.float().logsumexp(-1) for block in logits.split(LOGIT_BLOCK)])
        for (row, form, _), value in zip(scored, (logits[at, tokens].float() - totals[at]).tolist(), strict=True):
            row.scores[form] = value


def choose_tokens(logits: Tensor, rows: list[Row]) -> list[int]:
    """Greedy or sampled, row by row, by inverting the distribution at the row's own random number."""
    chosen: list[int] = [0] * len(rows)
    by_settings: dict[tuple[float, float], list[int]] = {}
    for index, row in enumerate(rows):
        by_settings.setdefault((row.request.settings.temperature, row.request.settings.top_p), []).append(index)
    for (temperature, top_p), indices in by_settings.items():
        own = logits if len(indices) == len(rows) else logits[indices]
        if temperature == 0:
            tokens = own.float().max(-1).indices
        else:
            draws = torch.tensor([[rows[index].draw()] for index in indices], device=own.device)
            tokens = _sample(own.to(torch.float32, copy=True).div_(temperature).softmax(-1), top_p, draws)
        for index, token in zip(indices, tokens.tolist(), strict=True):
            chosen[index] = token
    return chosen


def _sample(probabilities: Tensor, top_p: float, draws: Tensor) -> Tensor:
    if top_p < 1:
        ordered, order = probabilities.sort(-1, descending=True)
        probabilities = probabilities.scatter(-1, order, ordered * (ordered.cumsum(-1) - ordered < top_p))
    # A running sum over the whole vocabulary is slow, so the draw finds its stretch first and then its token there.
    size = probabilities.shape[-1]
    padded = torch.nn.functional.pad(probabilities, (0, -size % _STRETCH)) if size % _STRETCH else probabilities
    stretches = padded.unflatten(-1, (-1, _STRETCH))
    stretch, rest = _inverted(stretches.sum(-1), draws)
    token, _ = _inverted(stretches[torch.arange(len(stretch)), stretch], rest)
    return stretch * _STRETCH + token


def _inverted(weights: Tensor, draws: Tensor) -> tuple[Tensor, Tensor]:
    """Which of each row's weights its draw falls in, and how far into it."""
    totals = weights.cumsum(-1)
    place = draws.clamp(0, 1 - 1e-7) * totals[:, -1:]
    index = torch.searchsorted(totals, place, right=True).clamp(max=totals.shape[-1] - 1)
    weight = weights.gather(1, index)
    return index[:, 0], (place - totals.gather(1, index) + weight) / weight
