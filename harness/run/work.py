"""Gets a graph's queries answered: from the store where it can, and otherwise by calls, whose replies it stores."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from harness.base.console import Progress
from harness.base.errors import listed
from harness.model import Reply, Request, TooLong, Usage
from harness.reasoning import closes_unopened
from harness.run.backends import Backend
from harness.run.budget import Budget
from harness.run.cells import Cell, Query
from harness.run.graph import Graph
from harness.run.replies import keepable, watch
from harness.store.claims import Claims
from harness.store.database import THINKER, Store

_KEPT_CHARS = 24_000_000  # of rendered prompts; the rest are rendered again when their turn comes


@dataclass(eq=False, slots=True)
class Call:
    backend: Backend
    request: Request
    queries: list[Query]
    """All that ask this very question."""
    dropped: int = 0
    wasted: Usage = field(default_factory=Usage)


class Work:
    def __init__(self, store: Store, budget: Budget, cells: Sequence[Cell]) -> None:
        """Whatever the store can answer is answered here, before any model is touched. Nothing is written."""
        self.store, self.budget, self.claims = store, budget, Claims(store)
        self.attempts = 0
        """Batches that ended, whether or not they answered anything."""
        self.elsewhere: list[Query] = []
        """Those that another run is asking."""
        self.recalled: Counter[Backend] = Counter()
        self._shown: tuple[Progress, Sequence[Backend], int] | None = None
        self._made = 0
        self._flying: dict[str, Call] = {}
        self._rendered: dict[Query, Request] = {}
        self._room, self._opening = _KEPT_CHARS, True
        self.graph = Graph(cells, self._ask)
        self.left = self.graph.left
        with store.together():
            thinkers = dict(store.documents(THINKER))
            for backend in self.left:
                backend.thinks = backend.id in thinkers
            self.graph.start(cells)
            while self.graph.release():
                pass
        self._opening = False

    def take(self, backend: Backend, paid_for: bool = False) -> Call | None:
        """The backend's next call, if it has one that the budget allows."""
        while backend.has_work:
            queue = backend.follow_ups or backend.queue
            query = queue.popleft()
            request = self._rendered.pop(query, None) or query.request()
            if request.key in self._flying:
                self._flying[request.key].queries.append(query)
                continue
            with self.store.together(writing=backend.is_remote):
                if self._recall(query, request):
                    self.graph.advance()
                elif not (paid_for or self.budget.hold(backend, request)):
                    queue.appendleft(query)
                    break
                elif not backend.is_remote or self.claims.take(request.key):
                    call = self._flying[request.key] = Call(backend, request, [query])
                    return call
                else:
                    self.budget.release(request.key, 0.0)
                    self.elsewhere.append(query)
        return None

    def put_back(self, call: Call) -> None:
        """The call was not made after all."""
        self.budget.release(call.request.key, 0.0)
        self._land(call)
        call.backend.queue.extend(call.queries)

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
        query, before = call.queries[0], call.dropped
        history = () if query.messages else query.sample.history
        excess = _size(call.request) * (1 - overflow.fits)
        while call.dropped < len(history) - 1 and (excess > 0 or call.dropped == before):
            excess -= len(history[call.dropped].speaker) + len(history[call.dropped].text) + 3
            call.dropped += 1
        if call.dropped == before:
            error = "the prompt and max_gen_toks overflow the model's context"
            self.finish(call, Reply(status="error", error=error + " even with one turn of history" * bool(history)))
            return False
        call.request = replace(query.request(call.dropped), key=call.request.key)
        return True

    def finish(self, call: Call, answer: Reply | str) -> None:
        backend, key, reply = call.backend, call.request.key, keepable(answer)
        reply.dropped_turns = call.dropped
        if reply.cost is None and backend.price and (reply.usage or not backend.price.output):
            reply.cost = backend.price.of(reply.usage) if reply.usage else 0.0
        self.budget.release(key, 0.0 if reply.status == "error" and not reply.usage else reply.cost)
        if reply.usage and call.wasted.input_tokens:
            reply.usage += call.wasted
            reply.cost = backend.price.of(reply.usage) if backend.price else None
        with self.store.together(writing=True):
            number, reply = self.store.add(key, call.request.messages, reply)
            if not backend.thinks and closes_unopened(reply.text):
                backend.thinks = True
                self.store.put(THINKER, backend.id, backend.label)
            self._land(call)
            try:
                for query in call.queries:
                    self.graph.accept(query, number, reply)
                self.graph.advance()
            finally:
                self.save_links()
            self.store.mark_as_errors(watch(backend, key, reply))
        self._made += 1
        self.show_progress()

    def save_links(self) -> None:
        with self.store.together(writing=True):
            self.store.link(self.graph.links)
        self.graph.links.clear()

    @contextmanager
    def showing(self, backends: Sequence[Backend]) -> Iterator[None]:
        """Show the progress of these backends alone: their pace says nothing of how long the others will take."""
        total = sum(self.left[each] for each in backends)
        progress = Progress(listed((each.label for each in backends if self.left[each]), 2), total, "calls")
        self._shown, self._made = (progress, backends, total), 0
        yield
        progress.close(self._made)

    def show_progress(self) -> None:
        if self._shown:
            progress, backends, total = self._shown
            progress.update(total - sum(self.left[each] for each in backends))

    def _ask(self, query: Query) -> None:
        if not self._opening:
            query.backend.follow_ups.append(query)
        elif not self._recall(query, request := query.request()):
            query.backend.queue.append(query)
            if self._room > 0:
                self._rendered[query] = request
                self._room -= 500 + _size(request) + 100 * len(request.utterance.history if request.utterance else ())

    def _recall(self, query: Query, request: Request) -> bool:
        if found := self.store.find(request.key) or (self.store.find(request.whole_key) if request.complete else None):
            self.recalled[query.backend] += 1
            query.backend.answered |= bool(found[1].text)
            self.graph.accept(query, *found)
        return found is not None

    def _land(self, call: Call) -> None:
        del self._flying[call.request.key]
        if call.backend.is_remote:
            self.claims.release(call.request.key)


def _size(request: Request) -> int:
    return sum(len(message["content"]) for message in request.messages)
