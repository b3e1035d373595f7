"""A tree of the token prefixes whose keys and values are in memory. Each node owns one slot of the pool."""

from collections.abc import Iterable, Sequence

import numpy as np

_ROOT = -1


class PrefixTree:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        # Slot 0 is never handed out: padding reads it.
        self._free = list(range(capacity - 1, 0, -1))
        self._children: dict[tuple[int, int], int] = {}
        self._edges: dict[int, tuple[int, int]] = {}
        self._last_used = np.zeros(capacity, dtype=np.int64)
        self._clock = 0

    @property
    def free(self) -> int:
        return len(self._free)

    def known(self, tokens: Sequence[int], start: Sequence[int] = ()) -> list[int]:
        """The slots of the longest stored prefix of `tokens`, whose first slots are known to be `start`."""
        path = list(start)
        node = path[-1] if path else _ROOT
        for token in tokens[len(path) :]:
            child = self._children.get((node, token))
            if child is None:
                break
            path.append(node := child)
        return path

    def grow(self, path: list[int], tokens: Sequence[int]) -> None:
        """Extend `path` with new nodes until it covers `tokens`."""
        for token in tokens[len(path) :]:
            edge = (path[-1] if path else _ROOT, token)
            path.append(slot := self._free.pop())
            self._children[edge], self._edges[slot] = slot, edge
        self.touch([path])

    def touch(self, paths: Iterable[Sequence[int]]) -> None:
        """A parent is touched whenever its child is, so evicting by age never strands a node."""
        self._clock += 1
        for path in paths:
            self._last_used[path] = self._clock

    def take(self) -> int:
        """A slot outside the tree, for a generated token."""
        return self._free.pop()

    def give_back(self, slots: Iterable[int]) -> None:
        self._free.extend(slots)

    def evict(self, wanted: int, in_use: Iterable[Sequence[int]]) -> None:
        """Drop the least recently used nodes until `wanted` slots are free, or only those in use remain."""
        self.touch(in_use)
        slots = np.fromiter(self._edges, dtype=np.int64, count=len(self._edges))
        ages = self._last_used[slots]
        if wanted > self.free and len(slots):
            newest = min(np.sort(ages)[min(wanted - self.free, len(slots)) - 1], self._clock - 1)
            for slot in slots[ages <= newest].tolist():
                del self._children[self._edges.pop(slot)]
                self._free.append(slot)
