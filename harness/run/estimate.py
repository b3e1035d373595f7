"""Works out what a run would still call and cost, without calling anything."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from harness.model import Model, Request, Usage
from harness.run.backends import Backend
from harness.run.cells import Cell, Job, plain_queries
from harness.run.work import Work
from harness.tasks.validation import StandIn, stand_ins

_BYTES_PER_TOKEN = 3.7
_FRAMING_TOKENS = 8
_TYPICAL_TEXT, _TYPICAL_CHOICE = 40, 8  # output tokens
_TYPICAL_SHARE = 8  # a task that allows long replies gets about an eighth of its limit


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
                size, limit = sum(_bytes(each["content"]) for each in request.messages), request.settings.max_gen_toks
                total["input_tokens"] += count * (round(size / _BYTES_PER_TOKEN) + _FRAMING_TOKENS)
                total["output_tokens"] += count * (min(limit, _TYPICAL_CHOICE) if request.choices else _typical(limit))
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
    """A procedure counts at its most calls, each as large as its templates make it, or else as its latest."""
    running, request = work.graph.running.get(cell), None
    for query in running.queries.values() if running else cell.queries:
        if running or not query.reply:
            request = query.request()
        if request and not query.reply and request.key not in seen:
            seen.add(request.key)
            yield query.backend, request, 1
    if running:
        yield from _further(cell, job, request, running.unused)
    elif not cell.queries and not job.backends[job.role].reads_prompts:
        yield job.backends[job.role], None, 1
    elif not cell.queries:
        made_up = stand_ins(job.prompter.dataset, job.stage, cell.sample)
        values = {
            name: _text(cell.inputs.get(name)) if isinstance(each, StandIn) else each for name, each in made_up.items()
        } | cell.values
        requests = [each.request(values=values) for each in plain_queries(cell, job) if job.stage.config.template]
        if job.stage.procedure:
            yield from _further(cell, job, next(iter(requests), None), job.most_calls(cell.sample))
        else:
            yield from ((job.backends[job.role], each, 1) for each in requests)


def _further(
    cell: Cell, job: Job, latest: Request | None, calls: Mapping[str, int]
) -> Iterator[tuple[Backend, Request, int]]:
    assert job.stage.procedure is not None
    sources = [job.prompter.dataset.task.templates.sources[name] for name in job.stage.procedure.templates]
    prompt = max(sources, key=len) + str(cell.sample.fields) if sources else _text(None)
    made_up = Request([{"role": "user", "content": prompt}], job.stage.settings)
    for role, count in calls.items():
        yield job.backends[role], latest if latest and (role == job.role or not sources) else made_up, count


def _text(source: Cell | None) -> StandIn:
    """As long as all that the cell's calls are likely to write."""
    job, tokens = source and source.job, _TYPICAL_TEXT
    if source and job:
        tokens = _typical(job.stage.settings.max_gen_toks) * job.most_calls(source.sample).get(job.role, 1)
    return StandIn("x" * int(tokens * _BYTES_PER_TOKEN))


def _typical(limit: int) -> int:
    return min(limit, max(_TYPICAL_TEXT, limit // _TYPICAL_SHARE))


def _bytes(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))
