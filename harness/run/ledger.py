"""Keeps each batch on record from before its submission until its collection, so that none is paid twice or lost."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar
from uuid import uuid4

from harness.base.console import say
from harness.model import BatchGone, BatchModel, QueueFull, Reply, Request, Retry
from harness.run.remote import Caller

T = TypeVar("T")
_KIND = "batch"
_TRANSFER_SECONDS = 600
_LONGEST_POLL = 60.0
_LISTING_SECONDS = 10.0  # a provider may still be taking in a submission whose connection has broken


@dataclass
class Batch:
    name: str
    backend: str
    keys: list[str]
    note: Any
    id: str | None = None
    """The provider's. None while it is not known whether the submission arrived."""
    sent_at: float = 0.0


class Ledger:
    def __init__(self, caller: Caller) -> None:
        assert isinstance(caller.model, BatchModel)
        self._caller, self._model = caller, caller.model
        self._store, self._backend = caller.work.store, caller.backend

    def open(self) -> list[Batch]:
        return [batch for batch in self._all() if batch.backend == self._backend.id]

    async def submit(self, requests: Sequence[Request]) -> Batch:
        note = await self._retrying(lambda: self._model.prepare_batch(requests))
        batch = Batch(uuid4().hex, self._backend.id, [request.key for request in requests], note)
        for tries in count():
            batch.sent_at = time.time()
            self._save(batch)
            try:
                batch.id = await self._caller.attempt(
                    lambda: self._model.submit_batch(requests, batch.note), _TRANSFER_SECONDS
                )
                break
            except QueueFull:
                self._store.remove(_KIND, batch.name)
                raise
            except Retry as failure:
                # A server that says it is busy has taken nothing, so its list needs no time to catch up.
                batch.sent_at = 0.0 if failure.overloaded and failure.usage else time.time()
                if await self.find(batch):
                    break
                await self._caller.wait_after(failure, tries)
        self._save(batch)
        say(f"{self._backend.label}: submitted batch {batch.id} with {len(requests):,} calls")
        return batch

    async def find(self, batch: Batch) -> bool:
        """Learn the id of a batch whose submission got no answer, or forget the batch if it never arrived."""
        patience = min(_LISTING_SECONDS, self._caller.options.timeout)
        deadline = min(batch.sent_at, time.time()) + patience
        while True:
            is_last_look = time.time() >= deadline
            try:
                batch.id = await self._poll(
                    lambda: self._model.find_batch(batch.note, {each.id for each in self._all() if each.id}),
                    "a batch that may be this run's is still running",
                )
            except BatchGone:
                if is_last_look:
                    self._store.remove(_KIND, batch.name)
                    return False
                await asyncio.sleep(patience / 10)
            else:
                self._save(batch)
                return True

    async def collect(self, batch: Batch, requests: Mapping[str, Request]) -> Mapping[str, Reply | Exception]:
        try:
            return await self._poll(
                lambda: self._model.collect_batch(str(batch.id), batch.note, requests),
                f"batch {batch.id} is still running",
            )
        except (BatchGone, QueueFull):
            self._store.remove(_KIND, batch.name)
            raise

    def close(self, batch: Batch, collected: Container[str]) -> None:
        """A run with a smaller limit collects only its own part; the rest stays on record for a later one."""
        batch.keys = [key for key in batch.keys if key not in collected and not self._store.reply(key)]
        if batch.keys:
            self._save(batch)
        else:
            self._store.remove(_KIND, batch.name)

    def _all(self) -> list[Batch]:
        # Version 0.1 named each record by its batch's id.
        return [Batch(**{"name": name, "id": name, **body}) for name, body in self._store.documents(_KIND)]

    def _save(self, batch: Batch) -> None:
        self._store.put(_KIND, batch.name, vars(batch))

    async def _retrying(self, action: Callable[[], Awaitable[T]]) -> T:
        tries = count()
        while True:
            try:
                return await self._caller.attempt(action, _TRANSFER_SECONDS)
            except Retry as failure:
                await self._caller.wait_after(failure, next(tries))

    async def _poll(self, ask: Callable[[], Awaitable[T | None]], state: str) -> T:
        started = time.monotonic()
        while (answer := await self._retrying(ask)) is None:
            waited = time.monotonic() - started
            if waited > 30:
                say(f"{self._backend.label}: {state} after {waited / 60:.0f} min")
            await asyncio.sleep(min(_LONGEST_POLL, 0.5 + waited / 2))
        return answer
