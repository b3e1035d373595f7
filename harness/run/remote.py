"""Keeps every remote model's calls in flight, with time-outs and retries. Stages overlap freely."""

import asyncio
import inspect
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from itertools import count
from typing import TypeVar

from harness.base.console import say
from harness.base.errors import describe
from harness.model import Again, Fatal, Model, ModelOptions, Reply, Request, Retry, TooLong, Usage
from harness.run.backends import Backend
from harness.run.loop import in_thread
from harness.run.pacing import Pacer, backoff
from harness.run.work import Call, Work

T = TypeVar("T")
_LONGEST_WAIT = 3600.0
_SLOW_TOKENS_PER_SECOND = 25


class Caller:
    """Makes one backend's calls."""

    def __init__(self, work: Work, backend: Backend) -> None:
        assert isinstance(backend.plugin, Model)
        self.work, self.backend, self.model = work, backend, backend.plugin
        given = {name: value for name, value in self.model.options if name in ModelOptions.model_fields}
        self.options = ModelOptions.model_construct(**given)
        self._is_async = inspect.iscoroutinefunction(self.model.generate)
        # A plain `def generate` may not be safe on several threads, so it gets one unless the user asks for more.
        self.pacer = Pacer(
            self.options.num_concurrent or (None if self._is_async else 1), self.options.requests_per_minute
        )
        self._warned_at = 0.0
        self._loaded = False

    async def answer(self, call: Call) -> None:
        if (reply := await self.reply_to(call)) is not None:
            self.work.finish(call, reply)

    async def reply_to(self, call: Call) -> Reply | str | None:
        """None if the call has ended otherwise: too long, or put back for want of budget or of a working backend."""
        try:
            if not self._loaded:
                self._loaded = True
                self._load()
            return await self._reply(call)
        except Again as again:
            return await self.reply_to(call) if self._repeat(call, again.usage) else None
        except TooLong as overflow:
            return await self.reply_to(call) if self.work.shorten(call, overflow) else None
        except (Fatal, NotImplementedError) as error:
            self.backend.stopped = self.backend.stopped or describe(error)
            self.work.put_back(call)
            return None
        except Exception as error:
            return Reply(status="error", error=describe(error))

    async def _reply(self, call: Call) -> Reply | str | None:
        """None if the budget allows no further attempt, and the call has been put back."""
        for tries in count():
            try:
                return await self.attempt(lambda: self._generate(call.request), self._timeout(call.request))
            except Retry as failure:
                if not self._repeat(call, failure.usage):
                    break
                await self.wait_after(failure, tries)
        return None

    def _timeout(self, request: Request) -> float:
        """Unless the user has set it, a long reply gets the time that it needs: cut off, it is paid for and lost."""
        if "timeout" in self.model.options.model_fields_set:
            return self.options.timeout
        return max(self.options.timeout, self.model.output_limit(request) / _SLOW_TOKENS_PER_SECOND)

    def _repeat(self, call: Call, billed: Usage | None) -> bool:
        if billed is None:
            self.work.budget.release(call.request.key, None)
        return self.work.repeat(call, billed)

    async def attempt(self, action: Callable[[], Awaitable[T]], seconds: float) -> T:
        """Try once, in turn. Every passing failure comes out as a `Retry`."""
        await self.pacer.wait_for_turn()
        if self.backend.stopped:
            raise Fatal(self.backend.stopped)
        started = time.monotonic()
        try:
            async with asyncio.timeout(seconds):
                result = await action()
        except TimeoutError:
            failure = Retry(f"no answer within {seconds:g} s (the option `timeout`)", overloaded=True, usage=None)
        except ConnectionError as error:
            failure = Retry(describe(error), usage=Usage() if isinstance(error, ConnectionRefusedError) else None)
        except Retry as error:
            failure = error
        else:
            # A server that queues calls shows overload as delay, long before any time-out.
            if time.monotonic() - started < seconds / 4:
                self.pacer.succeeded()
            return result
        if failure.overloaded:
            self.pacer.overloaded(started)
        raise failure

    async def wait_after(self, error: Retry, tries: int) -> None:
        """Wait until it is time for the next try, or raise if there is to be none."""
        asked = error.after
        if asked and asked > _LONGEST_WAIT:
            raise Fatal(f"the server asks for a pause of {asked / 3600:.1f} hours; run the same command after that")
        if tries >= self.options.max_retries:
            raise error
        wait = backoff(tries, asked)
        if wait > 3 and time.monotonic() - self._warned_at > 30:
            self._warned_at = time.monotonic()
            say(f"{self.backend.label}: trying again in {wait:.0f} s after {describe(error)}")
        # The call keeps its place while it waits, so a server that refuses everything soon receives nothing.
        await asyncio.sleep(wait)

    def _load(self) -> None:
        try:
            self.model.load()
        except Exception as error:
            raise Fatal(describe(error)) from error

    async def _generate(self, request: Request) -> Reply | str:
        if self._is_async:
            answer = self.model.generate(request)
        else:
            answer = await asyncio.wrap_future(in_thread(partial(self.model.generate, request)))
        reply = await answer if isinstance(answer, Awaitable) else answer
        if not isinstance(reply, Reply | str | None):
            raise Fatal(f"generate() must return a str or a Reply, not {type(reply).__name__}")
        return reply or ""


async def drain_remote(work: Work, callers: Sequence[Caller]) -> None:
    """Return when no call is in flight and none can start. Replies that arrive together are stored together."""
    arrived: deque[tuple[Caller, Call, Reply | str | None]] = deque()
    news = asyncio.Event()

    async def serve(caller: Caller, call: Call) -> None:
        arrived.append((caller, call, await caller.reply_to(call)))
        news.set()

    def store_arrived() -> None:
        while arrived:
            caller, call, reply = arrived.popleft()
            caller.pacer.in_flight -= 1
            if reply is not None:
                work.finish(call, reply)

    try:
        async with asyncio.TaskGroup() as group:
            while True:
                with work.store.together(writing=True):
                    store_arrived()
                    for caller in callers:
                        while caller.pacer.has_room and (call := work.take(caller.backend)):
                            caller.pacer.in_flight += 1
                            group.create_task(serve(caller, call))
                if not any(caller.pacer.in_flight for caller in callers):
                    break
                await news.wait()
                news.clear()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    finally:
        for caller in callers:
            await caller.model.close()
        store_arrived()
