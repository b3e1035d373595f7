"""Keeps a run's spending under its cap."""

import json

from harness.model import Model, Request, Usage
from harness.run.backends import Backend

_FRAMING_TOKENS = 300  # the provider's chat template, and what it says about a schema
_TURN_TOKENS = 8


def _most_cost(backend: Backend, request: Request) -> float:
    """An upper bound: no tokenizer makes more tokens than a text has bytes."""
    if backend.price is None or not isinstance(backend.plugin, Model):
        return 0.0
    size = sum(len(message["content"].encode(errors="replace")) + _TURN_TOKENS for message in request.messages)
    size += len(json.dumps(request.schema or request.choices, default=dict))
    return backend.price.of(Usage(size + _FRAMING_TOKENS, backend.plugin.output_limit(request)))


class Budget:
    """A call starts only if the cap holds even when it, and every call in flight, costs the most that it can."""

    def __init__(self, cap: float | None) -> None:
        self.cap = cap
        self.spent = 0.0
        self._held: dict[str, float] = {}
        self._total_held = 0.0

    def hold(self, backend: Backend, request: Request) -> bool:
        if self.cap is None or not (amount := _most_cost(backend, request)):
            return True
        if self.spent + self._total_held + amount > self.cap:
            return False
        self._held[request.key] = amount
        self._total_held += amount
        return True

    def release(self, key: str, cost: float | None) -> None:
        """A call whose cost is not known counts at the amount held for it."""
        held = self._held.pop(key, 0.0)
        self._total_held -= held
        self.spent += held if cost is None else cost
