"""Spreads a local model over Ray actors. Workers only compute; the store stays with the driver."""

import logging
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from harness.base.console import say
from harness.base.errors import HarnessError, describe
from harness.model import LocalModel, Reply, Request, TooLong
from harness.plugin.files import user_modules

_DEATHS_PER_WORKER = 3
_START_SECONDS = 120
_AHEAD = 64  # requests that a worker holds beyond what its model has room for
Answers = Mapping[str, Reply | str | TooLong]


class _Actor:
    def __init__(self, model: LocalModel) -> None:
        self._model, self._loaded = model, False
        self._waiting: list[Request] = []

    def ping(self) -> None:
        pass

    def step(self, requests: Sequence[Request]) -> tuple[Answers, int]:
        """What finished, and how many requests are still waiting for room."""
        if not self._loaded:
            self._model.load()
            self._loaded = True
        self._waiting += requests
        room = self._model.room()
        taken, self._waiting = self._waiting[:room], self._waiting[room:]
        return self._model.step(taken), len(self._waiting)


@dataclass(eq=False)
class _Worker:
    actor: Any
    unfinished: dict[str, Request] = field(default_factory=dict)
    unsent: list[Request] = field(default_factory=list)
    waiting: int = 0
    running: Any = None

    @property
    def backlog(self) -> int:
        return len(self.unsent) + self.waiting


class Cluster(LocalModel):
    def __init__(self, model: Any, workers: int | None, address: str | None) -> None:
        super().__init__(model.name, model.options)
        self._model, self._count, self._address = model, workers, address
        self._workers: list[_Worker] = []
        self._homes: dict[str, _Worker] = {}
        self._deaths: Counter[_Worker] = Counter()
        self._started_ray = False

    def load(self) -> None:
        if self._address is None:
            # A cluster on this machine alone needs no address that other machines can reach.
            os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            import ray
        except ImportError:
            raise HarnessError(
                '--workers needs Ray: install this package with its extra, pip install ".[ray]"'
            ) from None
        self._ray = ray
        if not ray.is_initialized():
            local = {} if self._address else {"include_dashboard": False}
            ray.init(self._address or "local", logging_level=logging.ERROR, log_to_driver=False, **local)
            self._started_ray = True
        for module in user_modules():
            ray.cloudpickle.register_pickle_by_value(module)
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        gpus = 0 if getattr(self.options, "device", None) == "cpu" else int(sum(node.get("GPU", 0) for node in nodes))
        count = self._count or gpus or len(nodes)
        if gpus:
            self._resources = {
                "num_gpus": gpus // count if len(nodes) == 1 and gpus >= count else 1 / -(-count // gpus)
            }
        else:
            cpus = min(node["CPU"] for node in nodes if node.get("CPU")) / -(
                -count // sum("CPU" in node for node in nodes)
            )
            self._resources = {"num_cpus": int(cpus) or int(cpus * 1000) / 1000}
        self._workers = [_Worker(self._spawn()) for _ in range(count)]
        say(f"  on {count} Ray workers over {len(nodes)} node{'s' * (len(nodes) > 1)}")

    def unload(self) -> None:
        for worker in self._workers:
            self._ray.kill(worker.actor)
        if self._started_ray:
            self._ray.shutdown()

    def room(self) -> int:
        return max(0, _AHEAD - min(worker.backlog for worker in self._workers))

    def step(self, requests: Sequence[Request]) -> Answers:
        for request in requests:
            # Whole dialogues go to one worker, which then holds their prefixes.
            if request.group not in self._homes:
                self._homes[request.group] = min(self._workers, key=lambda each: (each.backlog, len(each.unfinished)))
            worker = self._homes[request.group]
            worker.unfinished[request.key] = request
            worker.unsent.append(request)
        for worker in self._workers:
            if worker.unfinished and worker.running is None:
                worker.running = worker.actor.step.remote(worker.unsent)
                worker.waiting, worker.unsent = worker.backlog, []
        busy = {worker.running: worker for worker in self._workers if worker.running}
        done, _ = self._ray.wait(list(busy), timeout=0.5)
        return self._collect(busy[done[0]]) if done else {}

    def _collect(self, worker: _Worker) -> Answers:
        running, worker.running = worker.running, None
        try:
            answers: Answers
            answers, worker.waiting = self._ray.get(running)
        except self._ray.exceptions.RayTaskError as error:
            raise HarnessError(describe(error.cause)) from None
        except self._ray.exceptions.RayError as error:
            self._deaths[worker] += 1
            if self._deaths[worker] > _DEATHS_PER_WORKER:
                raise HarnessError(f"a worker keeps dying, perhaps for lack of memory: {describe(error)}") from None
            say("A worker died; its unfinished calls go to a new one")
            self._ray.kill(worker.actor)
            worker.actor, worker.unsent, worker.waiting = self._spawn(), list(worker.unfinished.values()), 0
            return {}
        for key in answers:
            del worker.unfinished[key]
        return answers

    def _spawn(self) -> Any:
        actor = self._ray.remote(_Actor).options(scheduling_strategy="SPREAD", **self._resources).remote(self._model)
        if not self._ray.wait([actor.ping.remote()], timeout=_START_SECONDS)[0]:
            raise HarnessError(
                f"the Ray cluster found no room for a worker with {self._resources} in {_START_SECONDS} s"
            )
        return actor
