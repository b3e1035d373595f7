"""Tables of calls, tokens and cost: what results used, and what a dry run expects."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from harness.results import Results
from harness.sheets import NO_JUDGE, Tally
from harness.tables import Table, dollars


def usage_table(results: Results) -> Table:
    tallies: dict[str, list[Tally]] = defaultdict(list)
    for sheet in results.sheets:
        if sheet.tally.calls:
            tallies[sheet.model if sheet.judge == NO_JUDGE else f"{sheet.judge} (judging)"].append(sheet.tally)
    rows = [
        [
            name,
            *(
                f"{total:,}" if (total := sum(getattr(each, count) for each in group)) else "-"
                for count in ("calls", "input_tokens", "output_tokens")
            ),
            dollars(total_cost(group)),
        ]
        for name, group in tallies.items()
    ]
    return Table(
        "Calls behind these results; a stored or shared call counts for each result that uses it",
        ["model", "calls", "tokens in", "tokens out", "cost"],
        rows,
    )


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
