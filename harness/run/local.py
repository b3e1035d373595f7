"""Runs local models, one loaded at a time."""

import gc
from collections.abc import Callable, Sequence
from itertools import islice

from harness.base.console import say
from harness.base.errors import describe
from harness.model import LocalModel, Reply, TooLong
from harness.run.backends import Backend
from harness.run.readers import TextReader
from harness.run.work import Call, Work


class LocalRunner:
    def __init__(self, work: Work, spread: Callable[[Backend], LocalModel] | None = None) -> None:
        """`spread` gives a stand-in that runs a language model on several workers."""
        self._work, self._spread = work, spread
        self._backend: Backend | None = None
        self._model: LocalModel | None = None

    def choose(self, backends: Sequence[Backend]) -> Backend | None:
        """The loaded backend while it has work, else the first that does."""
        waiting = [backend for backend in backends if not backend.is_remote and backend.has_work]
        return self._backend if self._backend in waiting else next(iter(waiting), None)

    def drain(self, backend: Backend) -> None:
        """Work until the backend has nothing left, including the calls that its own answers make ready."""
        work = self._work
        flying: dict[str, Call] = {}
        unsent: list[Call] = []
        while not backend.stopped:
            loaded = self._model if backend is self._backend else None
            room = loaded.room() if loaded else 1
            with work.store.together():
                calls, unsent = [*unsent, *islice(iter(lambda: work.take(backend), None), room)], []
            flying |= {call.request.key: call for call in calls}
            if not flying:
                return
            try:
                if loaded is None:
                    self._load(backend)
                    unsent = calls
                    continue
                answers = loaded.step([call.request for call in calls])
            except Exception as error:
                backend.stopped = describe(error)
                return
            work.show_progress()
            unsent = self._finish([(flying.pop(key), answer) for key, answer in answers.items()])

    def unload(self) -> None:
        if self._model:
            self._model.unload()
        self._backend = self._model = None

    def _load(self, backend: Backend) -> None:
        if self._model:
            self.unload()
            gc.collect()
        say(f"Loading {backend.label}")
        plugin = backend.plugin
        if isinstance(plugin, LocalModel):
            model = self._spread(backend) if self._spread else plugin
        else:
            model = TextReader(plugin)
        self._backend, self._model = backend, model
        model.load()

    def _finish(self, answered: list[tuple[Call, Reply | str | TooLong]]) -> list[Call]:
        """Store the answers, and return the calls that must be made again with shorter prompts."""
        work, again = self._work, []
        with work.store.together(writing=bool(answered)):
            for call, answer in answered:
                if not isinstance(answer, TooLong):
                    work.finish(call, answer)
                elif work.shorten(call, answer):
                    again.append(call)
        return again
