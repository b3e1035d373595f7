"""Alternates between remote calls, local models and batches until nothing more can be done."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from typing import Any

from harness.model import BatchModel, LocalModel
from harness.run.backends import Backend
from harness.run.batches import Batcher
from harness.run.local import LocalRunner
from harness.run.loop import run_coroutine
from harness.run.remote import Caller, drain_remote
from harness.run.work import Work


def execute(work: Work, backends: Sequence[Backend], spread: Callable[[Backend], LocalModel] | None) -> None:
    """Local backends load in the order given."""
    callers = [Caller(work, backend) for backend in backends if backend.is_remote]
    batchers = [Batcher(caller) for caller in callers if isinstance(caller.model, BatchModel)]
    live = [caller for caller in callers if not caller.backend.batched]
    local = LocalRunner(work, spread)

    def remotely(who: Sequence[Caller | Batcher], job: Coroutine[Any, Any, None]) -> None:
        with work.showing([each.backend for each in who]):
            run_coroutine(job)

    try:
        while True:
            before = _state(work, backends)
            if waiting := [batcher for batcher in batchers if batcher.backend.has_work and batcher.open_batches()]:
                remotely(waiting, _together(batcher.resume() for batcher in waiting))
            if any(caller.backend.has_work for caller in live):
                remotely(live, drain_remote(work, live))
            if not work.elsewhere and work.graph.release():
                continue
            if backend := local.choose(backends):
                with work.showing([backend]):
                    local.drain(backend)
            elif waiting := [batcher for batcher in batchers if batcher.backend.batched and batcher.backend.has_work]:
                remotely(waiting, _together(batcher.send() for batcher in waiting))
            if _state(work, backends) != before:
                continue
            if not any(not query.backend.stopped for query in work.elsewhere):
                break
            _wait_for_other_runs(work)
    finally:
        local.unload()
        for caller in callers:
            caller.model.unload()


def _wait_for_other_runs(work: Work) -> None:
    time.sleep(0.3)
    work.claims.drop_dead()
    for query in work.elsewhere:
        query.backend.queue.append(query)
    work.elsewhere.clear()


def _state(work: Work, backends: Sequence[Backend]) -> tuple[int, ...]:
    return work.left.total(), work.attempts, sum(bool(backend.stopped) for backend in backends)


async def _together(waits: Iterable[Awaitable[None]]) -> None:
    await asyncio.gather(*waits)
