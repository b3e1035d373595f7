"""Adds up what the calls behind some series used, and what was unusual about them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from harness.store.database import Store
from harness.store.runs import Series
from harness.store.schema import known_facts

_QUERY = """
SELECT party, status = 'error', facts, count(*), total(input_tokens), total(output_tokens), total(cost), count(cost),
    total(cut)
FROM (SELECT DISTINCT call, party FROM links WHERE series IN ({})) JOIN calls ON id = call GROUP BY 1, 2, 3
"""


@dataclass
class Tally:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """US dollars; None if any call's price is unknown."""
    cut: int = 0
    shortened: int = 0
    deviations: list[str] = field(default_factory=list)
    sent: list[Mapping[str, Any]] = field(default_factory=list)
    served_models: list[str] = field(default_factory=list)


def tally(series: Iterable[Series]) -> dict[str, Tally]:
    """By `Link.party`. A call that several of them share counts once."""
    stores = defaultdict(list)
    for each in series:
        stores[each.store].append(str(each.number))
    found: dict[str, Tally] = defaultdict(Tally)
    for path, numbers in stores.items():
        with Store(path) as store:
            rows = store.run(_QUERY.format(",".join(numbers))).fetchall()
        for party, failed, packed, calls, read, written, cost, priced, cut in rows:
            total, facts = found[party], known_facts(packed)
            total.calls += calls
            total.input_tokens += int(read)
            total.output_tokens += int(written)
            total.cut += int(cut)
            total.shortened += calls * ("dropped_turns" in facts)
            total.cost = None if total.cost is None or (priced < calls and not failed) else total.cost + cost
            _extend(total.deviations, facts.get("deviations", ()))
            _extend(total.sent, [facts.get("sent")])
            _extend(total.served_models, [facts.get("served_model")])
    return found


def _extend(known: list[Any], items: Iterable[Any]) -> None:
    known += [each for each in items if each and each not in known]
