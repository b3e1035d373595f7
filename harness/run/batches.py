"""Sends calls through a provider's batch API, and picks up batches that an earlier run left there."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Sequence
from itertools import islice
from typing import Any

from harness.base.console import say
from harness.base.errors import describe
from harness.model import BatchGone, BatchModel, Reply
from harness.run.remote import Caller
from harness.run.work import Call

_KIND = "batch"
_TRIES = 3  # batches that an item may fail in before it is an error
_TRANSFER_SECONDS = 600
_LONGEST_POLL = 60.0


class Batcher:
    def __init__(self, caller: Caller) -> None:
        assert isinstance(caller.model, BatchModel)
        self._caller, self._model = caller, caller.model
        self._work, self.backend = caller.work, caller.backend
        self._failed: Counter[str] = Counter()
        self._probed: set[bool] = set()

    def open_batches(self) -> dict[str, dict[str, Any]]:
        """The record of each batch that has been paid for and not collected."""
        found = self._work.store.documents(_KIND)
        return {name: body for name, body in found if body["backend"] == self.backend.id}

    async def resume(self) -> None:
        """Collect the open batches that hold calls of this run."""
        batches = self.open_batches()
        ready = list(iter(lambda: self._work.take(self.backend, paid_for=True), None)) if batches else []
        calls = {call.request.key: call for call in ready}
        waits = []
        for name, record in batches.items():
            if mine := [calls.pop(key) for key in record["keys"] if key in calls]:
                say(f"{self.backend.label}: picking up batch {name}")
                waits.append(self._collect(name, mine, record))
        for call in calls.values():
            self._work.put_back(call)
        await self._until_done(waits)

    async def send(self) -> None:
        """Submit all that is ready, and wait for it."""
        ready = []
        for call in list(iter(lambda: self._work.take(self.backend), None)):
            # One live call of each kind finds out which settings the model takes, before thousands depend on them.
            if bool(call.request.choices) in self._probed:
                ready.append(call)
            else:
                self._probed.add(bool(call.request.choices))
                await self._caller.answer(call)
        waiting = iter(ready)
        groups = iter(lambda: list(islice(waiting, self._model.max_batch)), [])
        await self._until_done([self._submit_and_collect(group) for group in groups])

    async def _until_done(self, waits: Sequence[Awaitable[None]]) -> None:
        try:
            for error in await asyncio.gather(*waits, return_exceptions=True):
                if isinstance(error, Exception):
                    self.backend.stopped = self.backend.stopped or describe(error)
        finally:
            await self._model.close()

    async def _submit_and_collect(self, calls: list[Call]) -> None:
        record: dict[str, Any] = {"backend": self.backend.id, "keys": [call.request.key for call in calls]}

        async def submit() -> str:
            name, record["note"] = await self._caller.retrying(
                lambda: self._model.submit_batch([call.request for call in calls]), _TRANSFER_SECONDS
            )
            self._work.store.put(_KIND, name, record)
            return name

        submission = asyncio.ensure_future(submit())
        try:
            name = await asyncio.shield(submission)
        except asyncio.CancelledError:
            # Once the provider may have the batch, its id must reach the store, or it would be paid for twice.
            say("Waiting for a batch's id before stopping")
            await submission
            raise
        say(f"{self.backend.label}: submitted batch {name} with {len(calls):,} calls")
        await self._collect(name, calls, record)

    async def _collect(self, name: str, calls: list[Call], record: dict[str, Any]) -> None:
        requests, started = {call.request.key: call.request for call in calls}, time.monotonic()
        while True:
            try:
                replies = await self._caller.retrying(
                    lambda: self._model.collect_batch(name, record["note"], requests), _TRANSFER_SECONDS
                )
            except BatchGone:
                self._work.store.remove(_KIND, name)
                raise
            if replies is not None:
                break
            waited = time.monotonic() - started
            if waited > 30:
                say(f"{self.backend.label}: batch {name} is still running after {waited / 60:.0f} min")
            await asyncio.sleep(min(_LONGEST_POLL, 0.5 + waited / 2))
        self._work.attempts += 1
        price = self._model.price(batch=True)
        for call in calls:
            key = call.request.key
            reply = replies.get(key) or Reply(
                status="error", error=f"batch {name} ended without an answer to this call"
            )
            reply.cost = price.of(reply.usage) if price and reply.usage else None
            self._failed[key] += reply.status == "error"
            if reply.status == "error" and self._failed[key] < _TRIES:
                self._work.put_back(call)
            else:
                self._work.finish(call, reply)
        # A run with a smaller limit collects only its own part; the rest stays on record for a later one.
        if others := [key for key in record["keys"] if key not in requests and not self._work.store.reply(key)]:
            self._work.store.put(_KIND, name, record | {"keys": others})
        else:
            self._work.store.remove(_KIND, name)
