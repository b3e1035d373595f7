"""Works out what a run would still call and cost, without calling anything."""

from collections.abc import Sequence
from typing import Any

from harness.model import Model, Usage
from harness.run.backends import Backend
from harness.run.cells import Cell

_CHARS_PER_TOKEN = 3.7
_FRAMING_TOKENS = 8
_TYPICAL_TEXT, _TYPICAL_CHOICE = 40, 8  # output tokens


def estimate(cells: Sequence[Cell]) -> list[dict[str, Any]]:
    """One row per model. `most_cost` is the price if every reply runs to the token limit."""
    stand_in = "x" * int(_TYPICAL_TEXT * _CHARS_PER_TOKEN)
    totals: dict[Backend, list[int]] = {}
    seen = set()
    for cell in cells:
        assert cell.job is not None
        backend = cell.job.backend
        total = totals.setdefault(backend, [0] * 5)
        if cell.status != "pending":
            total[0] += cell.reply is not None
            continue
        ready = all(each.status == "ok" for each in cell.inputs.values())
        if not ready and not backend.reads_prompts:
            total[1] += 1
            continue
        request = cell.request(stand_in=stand_in)
        if ready:
            if request.key in seen:
                continue
            seen.add(request.key)
        total[1] += 1
        if backend.reads_prompts:
            limit = request.settings.max_gen_toks
            total[2] += (
                round(sum(len(each["content"]) for each in request.messages) / _CHARS_PER_TOKEN) + _FRAMING_TOKENS
            )
            total[3] += min(limit, _TYPICAL_CHOICE if request.choices else _TYPICAL_TEXT)
            total[4] += limit
    rows = []
    for backend, (stored, calls, tokens_in, tokens_out, most_out) in totals.items():
        price = backend.plugin.price(backend.batched) if isinstance(backend.plugin, Model) else backend.price
        rows.append(
            {
                "model": backend.label,
                "stored": stored,
                "calls": calls,
                "input_tokens": tokens_in,
                "output_tokens": tokens_out,
                "cost": price.of(Usage(tokens_in, tokens_out)) if price else None,
                "most_cost": price.of(Usage(tokens_in, most_out)) if price else None,
            }
        )
    return rows
