"""Tests the hypotheses that a task states, and says in plain words what came out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from harness.present import notes
from harness.present.tables import Table
from harness.scoring.comparison import Comparison, between_conditions
from harness.scoring.groups import Group, deciding
from harness.scoring.records import PAIRINGS
from harness.scoring.scorer import Scorer
from harness.scoring.series import Series
from harness.scoring.statistics import ALPHA, effective_dialogues, holm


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
    chosen: dict[tuple[str, str], list[Series]] = {}
    for group in groups:
        for model in group.models:
            for task in group.tasks:
                series = [each for each in group.entrants[model] if each.task is task]
                chosen[task.id, model] = max(chosen.get((task.id, model), []), series, key=len)
    return [verdict for series in chosen.values() for verdict in _verdicts(scorer, series)]


def _verdicts(scorer: Scorer, series: Sequence[Series]) -> list[Verdict]:
    task, present = series[0].task, {each.condition for each in series}
    tests: list[tuple[str, Comparison | _AgainstChance]] = []
    for name, each in task.hypotheses.items():
        if each["above"] == "chance" and each["condition"] in present:
            tests.append((name, _against_chance(scorer, deciding(series, [each["condition"]]), each)))
        elif present >= {each["condition"], *each["above"]}:
            tests += [
                (
                    name,
                    between_conditions(scorer, "", series, [each["condition"], other], each["metric"], each["pairing"]),
                )
                for other in each["above"]
            ]
    raw = [test.p for _, test in tests]
    findings: dict[str, list[tuple[int | None, str]]] = {}
    for (name, test), p in zip(tests, holm(raw), strict=True):
        if isinstance(test, Comparison):
            test.p_holm = p
            sign, text = test.sign * (-1 if scorer.metric(test.metric).higher_is_better is False else 1), test.verdict()
        else:
            sign, text = int(p is not None and p < ALPHA), test.text
        findings.setdefault(name, []).append((None, text) if p is None else (sign, f"{text} (Holm p = {p:.2g})"))
    found = []
    for name, results in findings.items():
        signs = {sign for sign, _ in results}
        outcome = (
            "untested"
            if None in signs
            else "contradicted"
            if -1 in signs
            else "not shown"
            if 0 in signs
            else "supported"
        )
        evidence = ". ".join(text for _, text in results)
        found.append(
            Verdict(
                task.name,
                series[0].sheet.model,
                name,
                task.hypotheses[name]["claim"],
                outcome,
                evidence,
                "†" in evidence,
            )
        )
    return found


def _against_chance(scorer: Scorer, series: Sequence[Series], hypothesis: dict[str, Any]) -> _AgainstChance:
    metric, pairing = hypothesis["metric"], hypothesis["pairing"] or PAIRINGS[0]
    rows = [
        row
        for each in series
        for row in scorer.rows(each, metric)
        if "chance" in row and row.get("pairing", pairing) == pairing
    ]
    if len(rows) < len(series):
        return _AgainstChance(None, f"{metric} has no chance level here")
    value, chance = (sum(row[key] for row in rows) / len(rows) for key in ("value", "chance"))
    text = f"{notes.condition_name(series[0])} has {metric} {value:.3f}, where shuffled labels give {chance:.3f}"
    enough = all(effective_dialogues(each.records.cluster) for each in series)
    return _AgainstChance(max(row["p"] for row in rows) if enough else None, text)


def verdict_tables(found: Sequence[Verdict]) -> list[Table]:
    grouped: dict[tuple[str, str], list[Verdict]] = {}
    for each in found:
        grouped.setdefault((each.model, each.task), []).append(each)
    return [
        Table(
            f"Hypotheses: {model} on {task}",
            notes=[
                *(f"{each.hypothesis}, {each.claim}: {each.headline.upper()}. {each.evidence}." for each in group),
                *notes.legend("†" * any(each.hindsight for each in group)),
            ],
        )
        for (model, task), group in grouped.items()
    ]
