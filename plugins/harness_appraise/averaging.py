"""An exponential moving average of the weights that are being trained."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn


class MovingAverage:
    """It looks back over about `span` steps. With a span of one or less it is the weights themselves."""

    def __init__(self, parameters: Sequence[nn.Parameter], span: float) -> None:
        self._parameters, self._span, self._steps = list(parameters) if span > 1 else [], span, 0
        self._means = [each.detach().clone() for each in self._parameters]

    @torch.no_grad()
    def update(self) -> None:
        self._steps += 1
        share = (1 / self._span) / (1 - (1 - 1 / self._span) ** self._steps) if self._parameters else 0
        for mean, parameter in zip(self._means, self._parameters, strict=True):
            mean.lerp_(parameter, share)

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """Meanwhile, the network has the averaged weights."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def state_dict(self) -> dict[str, Any]:
        return {"steps": self._steps, "means": self._means}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._steps = state["steps"]
        for mean, stored in zip(self._means, state["means"], strict=True):
            mean.copy_(stored)

    def _swap(self) -> None:
        for at, parameter in enumerate(self._parameters):
            parameter.data, self._means[at] = self._means[at], parameter.data
