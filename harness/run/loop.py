"""Runs coroutines and blocking calls on threads of their own, so that Ctrl-C and notebooks both work."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


def in_thread(function: Callable[[], T]) -> Future[T]:
    """Unlike a pool's threads, this one does not keep an interrupted program from exiting."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


def run_coroutine(coroutine: Coroutine[Any, Any, T]) -> T:
    """Works whether or not the caller's thread has a running loop. Ctrl-C cancels the coroutine and waits for it."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(coroutine)

    def run() -> T:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.get_loop().run_until_complete(task)

    future = in_thread(run)
    try:
        return future.result()
    except KeyboardInterrupt:
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(task.cancel)
        future.exception()
        raise
