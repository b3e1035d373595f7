"""How often each model gave no answer, and why."""

from collections import Counter
from collections.abc import Callable

from harness.present.tables import Table
from harness.scoring.ranking import Board
from harness.scoring.table import AnswerTable
from harness.store.runs import NO_JUDGE

_MEANINGS = {
    "refused": "it declined",
    "empty": "it said nothing, or nothing as the speaker",
    "unparsed": "no answer could be read from its reply",
    "truncated": "it met the token limit first",
    "error": "the provider failed, which is not counted against it",
}


def failure_table(table: AnswerTable, board: Board, name: Callable[[str], str] = str) -> Table:
    counts = {
        each.model: Counter(
            answer.status
            for series in each.own
            if series.judge == NO_JUDGE and not series.provenance.get("stands_in")
            for answer in table.rows(series).values()
        )
        for each in board.standings
        if each.is_model
    }
    kinds = [
        kind for kind in _MEANINGS if kind in ("refused", "unparsed") or any(kind in each for each in counts.values())
    ]
    rows = [
        [name(model), f"{each.total():,}", *(f"{each[kind] / each.total():.1%}" for kind in kinds)]
        for model, each in counts.items()
        if each
    ]
    note = " ".join(f"{kind.capitalize()}: {_MEANINGS[kind]}." for kind in kinds)
    return Table("Replies with no answer", ["model", "replies", *kinds], rows, [note])
