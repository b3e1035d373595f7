"""Moves cells from their inputs to their answers, and says which links the store must get for them."""

from collections import Counter, deque
from collections.abc import Callable, Sequence

from harness.model import Reply
from harness.output import Answer, may_be_thinking, read_answer
from harness.run.backends import Backend
from harness.run.cells import Cell, Query, plain_queries
from harness.run.procedures import Running
from harness.store.runs import Link
from harness.store.schema import to_json

_UNREAD = Answer()


class Graph:
    def __init__(self, cells: Sequence[Cell], ask: Callable[[Query], None]) -> None:
        """`ask` is given each query as it arises, and sees to it that `accept` is called."""
        self.links: list[Link] = []
        """Not yet stored."""
        self.left: Counter[Backend] = Counter()
        """The most calls that each backend has still to answer."""
        self.running: dict[Cell, Running] = {}
        self._ask = ask
        self._ready: deque[Cell] = deque()
        self._doubtful: list[Query] = []
        for cell in cells:
            if job := cell.job:
                for role, count in job.most_calls(cell.sample).items():
                    self.left[job.backends[role]] += count

    def start(self, cells: Sequence[Cell]) -> None:
        for cell in cells:
            if not cell.job:
                self._end(cell, cell.answer or _UNREAD)
            elif not cell.inputs:
                self._ready.append(cell)
            self.advance()

    def accept(self, query: Query, call: int, reply: Reply) -> None:
        cell, backend = query.cell, query.backend
        assert cell.series is not None
        parts = 0 if query.job.stage.procedure else len(cell.queries)
        party = query.job.party(query.role)
        self.links.append(Link(cell.series.number, cell.sample.id, cell.repeat, query.part, parts, call, party))
        self.left[backend] -= 1
        query.reply = reply
        is_read = cell.dependents or not parts
        if is_read and reply.cut and not backend.thinks and may_be_thinking(reply):
            self._doubtful.append(query)
        else:
            self._deliver(query)

    def release(self) -> bool:
        """Read the replies that may be unmarked reasoning, once their model has shown all it can of its ways.

        Until then they wait, so that the order in which replies arrive decides nothing.
        """
        held, self._doubtful = self._doubtful, []
        free = {
            backend
            for backend in {each.backend for each in held}
            if backend.thinks or not (backend.queue or backend.follow_ups)
        }
        for query in held:
            self._deliver(query) if query.backend in free else self._doubtful.append(query)
        self.advance()
        return bool(free)

    def advance(self) -> None:
        while self._ready:
            cell = self._ready.popleft()
            job = cell.job
            assert job is not None
            if cell.answer:
                continue
            if cell not in self.running and (obstacle := cell.obstacle()):
                self._end(cell, obstacle, Counter(job.most_calls(cell.sample)))
                continue
            if job.stage.procedure:
                running = self.running[cell] = self.running.get(cell) or Running(cell, job)
                queries, answer = running.advance()
                if answer:
                    self._end(cell, answer, self.running.pop(cell).unused)
            else:
                queries = cell.queries = plain_queries(cell, job)
            for query in queries:
                self._ask(query)

    def _deliver(self, query: Query) -> None:
        cell, until, thinks = query.cell, query.settings.until, query.backend.thinks
        assert query.reply is not None
        if query.job.stage.procedure:
            query.answer = read_answer(query.output, {query.question.part: query.reply}, query.sample, until, thinks)
            self._ready.append(cell)
            return
        query.answer = _UNREAD
        if all(each.answer for each in cell.queries):
            replies, cell.queries = {each.part: each.reply for each in cell.queries if each.reply}, ()
            # An answer that no other cell reads is read only when it is scored.
            cell.answer = read_answer(query.output, replies, cell.sample, until, thinks) if cell.dependents else _UNREAD
            self._wake(cell)

    def _end(self, cell: Cell, answer: Answer, unused: Counter[str] | None = None) -> None:
        """With an answer that no stored reply holds. An error is left out, since the next run goes on from there."""
        cell.answer = answer
        if cell.series and answer.status != "error":
            self.links.append(Link(cell.series.number, cell.sample.id, cell.repeat, given=to_json(answer)))
        for role, count in unused.items() if unused else ():
            assert cell.job is not None
            self.left[cell.job.backends[role]] -= count
        self._wake(cell)

    def _wake(self, cell: Cell) -> None:
        self._ready += [each for each in cell.dependents if all(one.answer for one in each.inputs.values())]
