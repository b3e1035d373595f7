"""Tests the hypotheses that a task states, and says in plain words what came out."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from harness.scoring.comparison import Comparison, between_conditions
from harness.scoring.groups import Group, deciding
from harness.scoring.records import Records
from harness.scoring.scorer import Scorer
from harness.scoring.statistics import ALPHA, holm

_OUTCOMES = {None: "untested", -1: "contradicted", 0: "not shown", 1: "supported"}
"""By the sign of a hypothesis's tests. The first that any of them has decides."""


@dataclass(frozen=True)
class Verdict:
    task: str
    model: str
    hypothesis: str
    claim: str
    outcome: str
    evidence: str
    hindsight: bool

    @property
    def headline(self) -> str:
        """A gain that draws on the real next utterance may only be a copy of it."""
        return self.outcome + ", with hindsight" * (self.hindsight and self.outcome == "supported")


@dataclass(frozen=True)
class _AgainstChance:
    p: float | None
    """The largest over the judges: every one of them must find it."""
    text: str


def verdicts(scorer: Scorer, groups: Sequence[Group]) -> list[Verdict]:
    """Per task and model, with Holm's correction over that pair's tests."""
    chosen: dict[tuple[str, str], list[Records]] = {}
    for group in groups:
        for model in group.models:
            for task in group.tasks:
                records = [each for each in group.entrants[model] if each.task is task]
                chosen[task.id, model] = max(chosen.get((task.id, model), []), records, key=len)
    return [verdict for records in chosen.values() for verdict in _verdicts(scorer, records)]


def _verdicts(scorer: Scorer, records: Sequence[Records]) -> list[Verdict]:
    task, present = records[0].task, {each.condition for each in records}
    tests: list[tuple[str, Comparison | _AgainstChance]] = []
    for name, each in task.hypotheses.items():
        condition, metric, pairing = each["condition"], each["metric"], each["pairing"]
        if each["above"] == "chance" and condition in present:
            tests.append((name, _against_chance(scorer, deciding(records, [condition]), metric, pairing)))
        elif present >= {condition, *each["above"]}:
            tests += [
                (name, between_conditions(scorer, "", records, [condition, other], metric, pairing))
                for other in each["above"]
            ]
    findings: dict[str, list[tuple[int | None, str]]] = {}
    for (name, test), p in zip(tests, holm([test.p for _, test in tests]), strict=True):
        if isinstance(test, Comparison):
            test.p_holm = p
            sign, text = test.sign * (-1 if scorer.metric(test.metric).higher_is_better is False else 1), test.verdict()
        else:
            sign, text = int(p is not None and p < ALPHA), test.text
        findings.setdefault(name, []).append((None, text) if p is None else (sign, f"{text} (Holm p = {p:.2g})"))
    found = []
    for name, results in findings.items():
        outcome = next(outcome for sign, outcome in _OUTCOMES.items() if sign in dict(results))
        claim, evidence = task.hypotheses[name]["claim"], ". ".join(text for _, text in results)
        found.append(Verdict(task.title, records[0].series.model, name, claim, outcome, evidence, "†" in evidence))
    return found


def chance_rows(scorer: Scorer, records: Sequence[Records], metric: str, pairing: str | None) -> list[dict[str, Any]]:
    """The metric's overall row for each, where it has a chance level."""
    pairing = pairing or next(iter(scorer.metric(metric).pairings), None)
    rows = (row for each in records for row in scorer.rows(each, metric))
    return [row for row in rows if "chance" in row and row["metric"] == metric and row.get("pairing") == pairing]


def _against_chance(scorer: Scorer, records: Sequence[Records], metric: str, pairing: str | None) -> _AgainstChance:
    if len(rows := chance_rows(scorer, records, metric, pairing)) < len(records):
        return _AgainstChance(None, f"{metric} has no chance level here")
    value, chance = (fmean(row[key] for row in rows) for key in ("value", "chance"))
    p_values = [row["p"] for row in rows]
    text = f"{records[0].shown_as} has {metric} {value:.3f}, where chance is {chance:.3f}"
    return _AgainstChance(None if None in p_values else max(p_values), text)
