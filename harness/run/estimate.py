"""Works out what a run would still call and cost, without calling anything."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from harness.model import Model, Request, Usage
from harness.run.backends import Backend
from harness.run.cells import Cell, Job, plain_queries
from harness.run.work import Work
from harness.tasks.validation import StandIn, stand_ins

_CHARS_PER_TOKEN = 3.7
_FRAMING_TOKENS = 8
_TYPICAL_TEXT, _TYPICAL_CHOICE = 40, 8  # output tokens
_TEXT = StandIn("x" * int(_TYPICAL_TEXT * _CHARS_PER_TOKEN))


def estimate(work: Work, cells: Sequence[Cell]) -> list[dict[str, Any]]:
    """One row per model. `most_cost` is the price if every reply runs to the token limit."""
    totals: dict[Backend, Counter[str]] = defaultdict(Counter, {backend: Counter() for backend in work.left})
    seen: set[str] = set()
    for cell in cells:
        for backend, request, count in (
            _still_to_ask(work, cell, cell.job, seen) if cell.job and not cell.answer else ()
        ):
            total = totals[backend]
            total["calls"] += count
            if request and backend.reads_prompts:
                size, limit = sum(len(each["content"]) for each in request.messages), request.settings.max_gen_toks
                total["input_tokens"] += count * (round(size / _CHARS_PER_TOKEN) + _FRAMING_TOKENS)
                total["output_tokens"] += count * min(limit, _TYPICAL_CHOICE if request.choices else _TYPICAL_TEXT)
                total["most"] += count * limit
    rows = []
    for backend, total in totals.items():
        price = backend.plugin.price(backend.batched) if isinstance(backend.plugin, Model) else backend.price
        costs = [price and price.of(Usage(total["input_tokens"], total[name])) for name in ("output_tokens", "most")]
        counts = {name: total[name] for name in ("calls", "input_tokens", "output_tokens")}
        rows.append(
            {
                "model": backend.label,
                "stored": work.recalled[backend],
                **counts,
                "cost": costs[0],
                "most_cost": costs[1],
            }
        )
    return rows


def _still_to_ask(work: Work, cell: Cell, job: Job, seen: set[str]) -> Iterator[tuple[Backend, Request | None, int]]:
    """A procedure counts at its most calls, each as large as the latest that it has asked."""
    running, request = work.graph.running.get(cell), None
    for query in running.queries.values() if running else cell.queries:
        if running or not query.reply:
            request = query.request()
        if request and not query.reply and request.key not in seen:
            seen.add(request.key)
            yield query.backend, request, 1
    if running:
        yield from ((job.backends[role], request, count) for role, count in running.unused.items())
    elif not cell.queries and not job.backends[job.role].reads_prompts:
        yield job.backends[job.role], None, 1
    elif not cell.queries:
        made_up = stand_ins(job.prompter.dataset, job.stage, cell.sample)
        values = {name: _TEXT if isinstance(each, StandIn) else each for name, each in made_up.items()} | cell.values
        requests = [each.request(values=values) for each in plain_queries(cell, job) if job.stage.config.template]
        if job.stage.procedure:
            request = requests[0] if requests else Request([{"role": "user", "content": _TEXT}], job.stage.settings)
            yield from ((job.backends[role], request, count) for role, count in job.most_calls(cell.sample).items())
        else:
            yield from ((job.backends[job.role], each, 1) for each in requests)
