"""A request as token ids, and how its next token is drawn."""

import random
from dataclasses import dataclass, field

import torch
from torch import Tensor

from harness import Request


@dataclass(eq=False)
class Row:
    request: Request
    prompt: list[int]
    choices: list[list[int]]
    """The ids of each label to score. Empty for a row that generates."""
    limit: int
    """The most tokens to generate."""
    output: list[int] = field(default_factory=list)
    scores: list[float] | None = None
    ended: bool = False
    """It produced an end token or a stop string."""

    def draw(self) -> float:
        """This row's random number for its next token, which nothing else in the batch can affect."""
        return random.Random((self.request.seed << 20) + len(self.output)).random()


def choose_tokens(logits: Tensor, rows: list[Row]) -> list[int]:
    """Greedy or sampled, row by row, by inverting the distribution at the row's own random number."""
    chosen: list[int] = [0] * len(rows)
    by_settings: dict[tuple[float, float], list[int]] = {}
    for index, row in enumerate(rows):
        by_settings.setdefault((row.request.settings.temperature, row.request.settings.top_p), []).append(index)
    for (temperature, top_p), indices in by_settings.items():
        scores = (logits if len(indices) == len(rows) else logits[indices]).float()
        if temperature == 0:
            tokens = scores.max(-1).indices
        else:
            draws = torch.tensor([[rows[index].draw()] for index in indices], device=scores.device)
            tokens = _sample((scores / temperature).softmax(-1), top_p, draws)
        for index, token in zip(indices, tokens.tolist(), strict=True):
            chosen[index] = token
    return chosen


def _sample(probabilities: Tensor, top_p: float, draws: Tensor) -> Tensor:
    if top_p < 1:
        ordered, order = probabilities.sort(-1, descending=True)
        probabilities = probabilities.scatter(-1, order, ordered * (ordered.cumsum(-1) - ordered < top_p))
    totals = probabilities.cumsum(-1)
    return torch.searchsorted(totals, draws * totals[:, -1:], right=True).clamp(max=totals.shape[-1] - 1)[:, 0]
