"""Tables of calls, tokens and cost: what results used, and what a dry run expects."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from harness.model import Reply
from harness.present.tables import Table, dollars
from harness.results import Results
from harness.store.database import Store
from harness.store.sheets import NO_JUDGE, Sheet, Tally

_COUNTS = ("calls", "input_tokens", "output_tokens")


def usage_table(results: Results) -> Table:
    users: dict[str, list[Sheet]] = defaultdict(list)
    for sheet in results.sheets:
        if sheet.tally.calls:
            users[sheet.model if sheet.judge == NO_JUDGE else f"{sheet.judge} (judging)"].append(sheet)
    rows = []
    for name, sheets in users.items():
        tallies, shared = [sheet.tally for sheet in sheets], Tally.of(_counted_again(results, sheets))
        counts = [sum(getattr(each, count) for each in tallies) - getattr(shared, count) for count in _COUNTS]
        cost = total_cost(tallies)
        rows.append(
            [name, *(f"{count:,}" if count else "-" for count in counts), dollars(cost and cost - (shared.cost or 0))]
        )
    columns = ["model", "calls", "tokens in", "tokens out", "cost"]
    return Table("Calls behind these results, whichever run made them", columns, rows)


def _counted_again(results: Results, sheets: Sequence[Sheet]) -> Iterator[Reply]:
    """Tasks that ask the same question share one call, which is then in the tally of each."""
    seen: dict[Path, set[str]] = defaultdict(set)
    for sheet in sheets:
        path = results.stores[sheet.id]
        keys = {key for outcome in sheet.outcomes if outcome.status != "error" for key in outcome.keys}
        if shared := keys & seen[path]:
            with closing(Store(path)) as store, store.together():
                yield from filter(None, map(store.reply, shared))
        seen[path] |= keys


def total_cost(tallies: Sequence[Tally]) -> float | None:
    costs = [each.cost for each in tallies if each.cost is not None]
    return sum(costs) if len(costs) == len(tallies) else None


def estimate_table(estimate: Sequence[dict[str, Any]]) -> Table:
    counts, prices = ("stored", "calls", "input_tokens", "output_tokens"), ("cost", "most_cost")
    total: dict[str, Any] = {"model": "total"}
    for key in (*counts, *prices):
        values = [row[key] for row in estimate]
        total[key] = None if None in values else sum(values)
    rows = [
        [row["model"], *(f"{row[key]:,}" for key in counts), *(dollars(row[key]) for key in prices)]
        for row in (*estimate, total)
    ]
    columns = ["model", "stored", "calls to make", "tokens in", "tokens out", "likely cost", "at the token limit"]
    return Table(
        "Dry run: nothing was called", columns, rows, ["Tokens are estimated from characters, and leave out thinking."]
    )
