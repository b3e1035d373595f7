"""Sends calls through a provider's batch API, and picks up batches that an earlier run left there."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Mapping, Sequence
from itertools import islice

from harness.base.console import say
from harness.base.errors import describe
from harness.base.hashing import digest
from harness.model import Again, BatchModel, Fatal, QueueFull, Reply, Retry, TooLong, Usage
from harness.run.ledger import Batch, Ledger
from harness.run.pacing import backoff
from harness.run.remote import Caller
from harness.run.work import Call

_TRIES = 3  # batches that an item may fail in before it is an error
_QUEUE_SECONDS = 25 * 3600  # whatever fills the provider's queue ends within a day


class Batcher:
    def __init__(self, caller: Caller) -> None:
        assert isinstance(caller.model, BatchModel)
        self._caller, self._model, self._ledger = caller, caller.model, Ledger(caller)
        self._work, self.backend = caller.work, caller.backend
        self._failed: Counter[str] = Counter()
        self._paid: defaultdict[str, float] = defaultdict(float)
        self._probed: set[str] = set()
        self._live: set[str] = set()
        """The keys of calls that need a quicker exchange with the server than batches allow."""
        self._room: int | None = None
        """Once the provider's queue has been full, one batch goes at a time, of this many calls."""
        self._turned_away: list[float] = []

    def open_batches(self) -> list[Batch]:
        """Those that may have been paid for, and have not been collected."""
        return self._ledger.open()

    async def resume(self) -> None:
        """Collect the open batches that hold calls of this run."""
        batches = self.open_batches()
        ready = list(iter(lambda: self._work.take(self.backend, paid_for=True), None)) if batches else []
        calls = {call.request.key: call for call in ready}
        waits = []
        for batch in batches:
            if mine := [calls.pop(key) for key in batch.keys if key in calls]:
                say(f"{self.backend.label}: picking up batch {batch.id or 'whose submission got no answer'}")
                waits.append(self._see_through(mine, batch))
        self._put_back(list(calls.values()))
        await self._until_done(waits)

    async def send(self) -> None:
        """Submit all that is ready, and wait for it."""
        ready = list(islice(iter(lambda: self._work.take(self.backend), None), self._room))
        probes = dict.fromkeys(call for call in ready if self._is_probe(call))
        if probes:
            # What a probe teaches can raise the most that the others cost, so they ask the budget again after it.
            self._put_back([call for call in ready if call not in probes])
            await self._until_done([self._probe(list(probes))])
        else:
            size = self._model.max_batch
            await self._until_done([self._see_through(ready[at : at + size]) for at in range(0, len(ready), size)])

    def _is_probe(self, call: Call) -> bool:
        """One live call of each kind finds out which settings the model takes, before thousands depend on them."""
        request = call.request
        kind = digest(request.schema) if request.schema else str(bool(request.choices))
        is_probe = kind not in self._probed or request.key in self._live
        self._probed.add(kind)
        self._live.discard(request.key)
        return is_probe

    async def _probe(self, calls: Sequence[Call]) -> None:
        self._work.attempts += 1
        for call in calls:
            await self._caller.answer(call)

    async def _until_done(self, waits: Sequence[Awaitable[None]]) -> None:
        try:
            for error in await asyncio.gather(*waits, return_exceptions=True):
                if isinstance(error, Exception):
                    self.backend.stopped = self.backend.stopped or describe(error)
        finally:
            await self._model.close()

    async def _see_through(self, calls: list[Call], batch: Batch | None = None) -> None:
        requests = {call.request.key: call.request for call in calls}
        self._work.attempts += 1
        try:
            if batch is None:
                batch = await self._ledger.submit(list(requests.values()))
            elif not batch.id and not await self._ledger.find(batch):
                self._put_back(calls)
                return
            outcomes = await self._ledger.collect(batch, requests)
        except QueueFull as refusal:
            self._put_back(calls)
            await self._make_room(len(calls), refusal)
            return
        self._turned_away.clear()
        self._room = self._room and min(2 * self._room, self._model.max_batch)
        self._settle(calls, outcomes, Retry(f"batch {batch.id} ended without an answer to this call"))
        self._ledger.close(batch, requests)

    async def _make_room(self, size: int, refusal: QueueFull) -> None:
        self._room = max(1, size // 2)
        self._turned_away.append(time.monotonic())
        if self._turned_away[-1] - self._turned_away[0] > _QUEUE_SECONDS:
            raise Fatal(f"the provider's queue has had no room for a day ({refusal})")
        wait = backoff(len(self._turned_away), None)
        say(f"{self.backend.label}: the provider's queue is full; trying {self._room:,} calls in {wait:.0f} s")
        await asyncio.sleep(wait)

    def _settle(self, calls: Sequence[Call], outcomes: Mapping[str, Reply | Exception], missing: Retry) -> None:
        price, probing = self._model.price(batch=True), False
        for call in calls:
            outcome = outcomes.get(key := call.request.key, missing)
            usage = outcome.usage if isinstance(outcome, Reply | Retry | Again) else Usage()
            cost = price.of(usage) if price and usage else None
            if isinstance(outcome, Reply) and outcome.status != "error":
                # The budget has had the earlier attempts' cost already, and gets it again with the reply's.
                self._work.budget.spent -= 0.0 if cost is None else self._paid[key]
                outcome.cost = None if cost is None else cost + self._paid.pop(key)
                self._work.finish(call, outcome)
                continue
            self._work.budget.release(key, cost)
            self._paid[key] += cost or 0.0
            if isinstance(outcome, TooLong) or (isinstance(outcome, Again) and not probing):
                # A model that thinks only sometimes did so here, so this call can find the settings for the rest.
                probing |= isinstance(outcome, Again)
                self._live.add(key)
            self._failed[key] += not isinstance(outcome, Again | TooLong)
            if self._failed[key] < _TRIES:
                self._work.put_back(call)
            else:
                error = outcome.error if isinstance(outcome, Reply) else describe(outcome)
                self._work.finish(call, Reply(status="error", error=error))

    def _put_back(self, calls: Sequence[Call]) -> None:
        for call in calls:
            self._work.put_back(call)
