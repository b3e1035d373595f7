"""Moves cells through the graph: answers them from the store, queues the rest, and stores each new reply."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from harness.base.console import Progress
from harness.base.errors import listed
from harness.model import Reply, Request, TooLong, Usage
from harness.run.answers import settle
from harness.run.backends import Backend
from harness.run.budget import Budget
from harness.run.cells import Cell
from harness.store.database import Store

_GIVE_UP_AFTER = 24  # calls in a row without a usable answer
_KEPT_PROMPTS = 16_000  # the rest are rendered again when their turn comes, which bounds memory
_NO_ANSWER = {"error", "empty", "truncated"}


@dataclass(eq=False, slots=True)
class Call:
    backend: Backend
    request: Request
    cells: list[Cell]
    """Every cell that asks this very question."""
    dropped: int = 0
    wasted: Usage = field(default_factory=Usage)


class Work:
    def __init__(self, store: Store, budget: Budget, cells: Sequence[Cell]) -> None:
        """Whatever the store can answer is answered here, before any model is touched."""
        self.store, self.budget = store, budget
        self._shown: tuple[Progress, Sequence[Backend], int] | None = None
        self.attempts = 0
        """Batches that ended, whether or not they answered anything."""
        self._flying: dict[str, Call] = {}
        self._rendered: dict[Cell, Request] = {}
        with store.together():
            # Cells come after their inputs, so one pass settles all that the store knows.
            for cell in cells:
                if cell.status == "pending" and self._is_ready(cell):
                    self._recall_or_queue(cell)
        self.left = Counter(cell.job.backend for cell in cells if cell.job and cell.status == "pending")
        """How many cells each backend has still to answer."""

    def take(self, backend: Backend, paid_for: bool = False) -> Call | None:
        """The backend's next call, if it has one that the budget allows."""
        while backend.has_work:
            queue = backend.follow_ups or backend.queue
            cell = queue.popleft()
            request = self._rendered.pop(cell, None) or cell.request()
            if request.key in self._flying:
                self._flying[request.key].cells.append(cell)
            elif self._recall(cell, request):
                self._advance(cell)
            elif paid_for or self.budget.hold(backend, request):
                call = self._flying[request.key] = Call(backend, request, [cell])
                return call
            else:
                queue.appendleft(cell)
                break
        return None

    def put_back(self, call: Call) -> None:
        """The call was not made after all."""
        self.budget.release(call.request.key, 0.0)
        del self._flying[call.request.key]
        call.backend.queue.extend(call.cells)

    def repeat(self, call: Call, wasted: Usage | None) -> bool:
        """Charge an attempt that is thrown away. The next may cost more, so the budget is asked again."""
        backend = call.backend
        self.budget.release(call.request.key, backend.price.of(wasted) if backend.price and wasted else 0.0)
        call.wasted += wasted or Usage()
        if not (allowed := self.budget.hold(backend, call.request)):
            self.put_back(call)
        return allowed

    def shorten(self, call: Call, overflow: TooLong) -> bool:
        """Drop whole old turns from the prompt, never the last. If that cannot help, the call ends in an error."""
        cell = call.cells[0]
        history, size = cell.sample.history, sum(len(message["content"]) for message in call.request.messages)
        excess, before = size * (1 - overflow.fits), call.dropped
        while call.dropped < len(history) - 1 and (excess > 0 or call.dropped == before):
            excess -= len(history[call.dropped].speaker) + len(history[call.dropped].text) + 3
            call.dropped += 1
        if call.dropped == before:
            error = "the prompt and max_gen_toks overflow the model's context even with one turn of history"
            self.finish(call, Reply(status="error", error=error))
            return False
        call.request = replace(cell.request(call.dropped), key=call.request.key)
        return True

    def finish(self, call: Call, answer: Reply | str) -> None:
        backend, key = call.backend, call.request.key
        reply = settle(call.request, answer)
        reply.dropped_turns = call.dropped
        if reply.cost is None and backend.price and (reply.usage or not backend.price.output):
            reply.cost = backend.price.of(reply.usage) if reply.usage else 0.0
        self.budget.release(key, 0.0 if reply.status == "error" and not reply.usage else reply.cost)
        if reply.usage and call.wasted.input_tokens:
            reply.usage += call.wasted
            reply.cost = backend.price.of(reply.usage) if backend.price else None
        reply = self.store.add(key, call.request.messages, reply)
        del self._flying[key]
        for cell in call.cells:
            cell.accept(key, reply)
            self._advance(cell)
        self._watch(backend, key, reply)

    @contextmanager
    def showing(self, backends: Sequence[Backend]) -> Iterator[None]:
        """Show the progress of these backends alone: their pace says nothing of how long the others will take."""
        total = sum(self.left[each] for each in backends)
        progress = Progress(listed((each.label for each in backends if self.left[each]), 2), total, "calls")
        self._shown = progress, backends, total
        yield
        progress.close()

    def show_progress(self) -> None:
        if self._shown:
            progress, backends, total = self._shown
            progress.update(total - sum(self.left[each] for each in backends))

    def _recall_or_queue(self, cell: Cell) -> None:
        if not self._recall(cell, request := cell.request()):
            assert cell.job is not None
            cell.job.backend.queue.append(cell)
            if len(self._rendered) < _KEPT_PROMPTS:
                self._rendered[cell] = request

    def _recall(self, cell: Cell, request: Request) -> bool:
        if reply := self.store.reply(request.key):
            assert cell.job is not None
            cell.accept(request.key, reply)
            cell.job.backend.answered |= reply.status == "ok"
        return reply is not None

    def _is_ready(self, cell: Cell) -> bool:
        """A cell with an input that has failed is marked as skipped."""
        statuses = {each.status for each in cell.inputs.values()}
        if statuses - {"ok", "pending"}:
            cell.status = "skipped"
        return statuses <= {"ok"}

    def _advance(self, cell: Cell) -> None:
        assert cell.job is not None
        self.left[cell.job.backend] -= 1
        for each in cell.dependents:
            if each.status == "pending":
                assert each.job is not None
                if self._is_ready(each):
                    each.job.backend.follow_ups.append(each)
                elif each.status != "pending":
                    self._advance(each)
        self.show_progress()

    def _watch(self, backend: Backend, key: str, reply: Reply) -> None:
        """Stop a paid model that only fails, or that has never said anything."""
        if reply.status not in _NO_ANSWER:
            backend.answered = True
            backend.failures.clear()
        elif backend.is_remote and (reply.status == "error" or not backend.answered):
            backend.failures.append(key)
        if len(backend.failures) >= _GIVE_UP_AFTER:
            # Unlike a chance empty reply, these say nothing about the samples, so the next run asks again.
            self.store.mark_as_errors(backend.failures[-1:] if backend.stopped else backend.failures)
            backend.stopped = backend.stopped or (
                f"{_GIVE_UP_AFTER} calls in a row failed, the last with: {reply.error}"
                if reply.status == "error"
                else f"its first {_GIVE_UP_AFTER} replies were all empty. If it thinks before it answers, "
                "raise the limit with --gen_kwargs max_gen_toks=4096"
            )
