"""How many calls a remote model has in flight, how often they start, and how long a failed one waits."""

import asyncio
import random
import time

_START, _CAP = 8, 256
_LONGEST_BACKOFF = 30.0


class Pacer:
    """Concurrency doubles each round until the server first pushes back, and creeps up after that."""

    def __init__(self, num_concurrent: int | None, requests_per_minute: float | None) -> None:
        self.limit = float(num_concurrent or _START)
        self.in_flight = 0
        self._cap = num_concurrent or _CAP
        self._interval = 60 / requests_per_minute if requests_per_minute else 0.0
        self._next_start = 0.0
        self._lowered_at = 0.0

    @property
    def has_room(self) -> bool:
        return self.in_flight < int(self.limit)

    async def wait_for_turn(self) -> None:
        if self._interval:
            now = time.monotonic()
            start = max(now, self._next_start)
            self._next_start = start + self._interval
            await asyncio.sleep(start - now)

    def succeeded(self) -> None:
        # A limit that is not being reached has not been shown to be safe.
        if self.in_flight >= self.limit / 2:
            self.limit = min(self._cap, self.limit + (self.limit**-0.5 if self._lowered_at else 1))

    def overloaded(self, started: float) -> None:
        """Calls that were already out when the limit was last lowered do not lower it again."""
        if started > self._lowered_at:
            self.limit, self._lowered_at = max(1.0, self.limit * 0.7), time.monotonic()


def backoff(attempt: int, asked: float | None) -> float:
    """Never less than the server asked for; otherwise exponential, with jitter."""
    own = min(_LONGEST_BACKOFF, 0.1 * 2.0 ** min(attempt, 20)) * random.uniform(0.5, 1)
    return max(own, asked or 0)
