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

    def add(self, other: "Tally") -> None:
        for name in ("calls", "input_tokens", "output_tokens", "cut", "shortened"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.cost = None if self.cost is None or other.cost is None else self.cost + other.cost
        for name in ("deviations", "sent", "served_models"):
            _extend(getattr(self, name), getattr(other, name))


def tally(series: Iterable[Series], known: Mapping[Series, Mapping[str, Tally]]) -> dict[str, Tally]:
    """By `Link.party`. A stored call that several of them share counts once. `known` has those of no store."""
    stores = defaultdict(list)
    found: dict[str, Tally] = defaultdict(Tally)
    for each in series:
        for party, own in known.get(each, {}).items():
            found[party].add(own)
        if each.store:
            stores[each.store].append(str(each.number))
    for path, numbers in stores.items():
        with Store(path) as store:
            rows = store.run(_QUERY.format(",".join(numbers))).fetchall()
        for party, failed, packed, calls, read, written, cost, priced, cut in rows:
            facts, cost = known_facts(packed), None if priced < calls and not failed else cost
            lists: tuple[Any, Any, Any] = facts.get("deviations", []), [facts.get("sent")], [facts.get("served_model")]
            shortened = calls * ("dropped_turns" in facts)
            found[party].add(Tally(calls, int(read), int(written), cost, int(cut), shortened, *lists))
    return found


def _extend(known: list[Any], items: Iterable[Any]) -> None:
    known += [each for each in items if each and each not in known]
