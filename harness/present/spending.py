"""Tables of calls, tokens and cost: what results used, and what a dry run expects."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from harness.present.tables import Table, dollars
from harness.procedure import JUDGE
from harness.scoring.table import AnswerTable
from harness.store.runs import NO_JUDGE


def usage_table(table: AnswerTable) -> Table:
    """A call that several tasks or models share counts once."""
    models, judges = defaultdict(list), defaultdict(list)
    for each in table.series:
        models[each.model].append(each)
        judges[each.judge].append(each)
    tallies = {name: table.tally(own)[""] for name, own in models.items()}
    if any(party not in ("", JUDGE) for own in models.values() for party in table.tally(own)):
        tallies |= {
            f"{name} (standing in)": each for name, each in table.tally(table.series).items() if name not in ("", JUDGE)
        }
    tallies |= {f"{name} (judging)": table.tally(own)[JUDGE] for name, own in judges.items() if name != NO_JUDGE}
    rows = [
        [
            name,
            *(f"{count:,}" if count else "-" for count in (each.calls, each.input_tokens, each.output_tokens)),
            dollars(each.cost),
        ]
        for name, each in tallies.items()
        if each.calls
    ]
    columns = ["model", "calls", "tokens in", "tokens out", "cost"]
    return Table("Calls behind these results, whichever run made them", columns, rows)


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
        "Dry run: nothing was called",
        columns,
        rows,
        ["Tokens are estimated from the prompts' length, and leave out thinking."],
    )
