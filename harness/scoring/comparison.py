"""Paired comparisons of two models or two conditions, with examples where they differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from harness.base.errors import HarnessError
from harness.base.hashing import seeded
from harness.present import notes
from harness.present.tables import Table
from harness.results import Results
from harness.scoring.groups import Group, comparable_groups, deciding, matched, pick
from harness.scoring.ranking import with_conditions
from harness.scoring.scorer import Estimate, Scorer, in_common
from harness.scoring.series import Series
from harness.scoring.statistics import ALPHA, MIN_DIALOGUES, Difference, holm

Pairs = list[tuple[Series, Series]]


@dataclass
class Comparison:
    scope: str
    first: str
    second: str
    metric: str
    pairs: Pairs
    difference: Difference | None
    p_holm: float | None = None

    @property
    def p(self) -> float | None:
        return self.difference.p if self.difference else None

    @property
    def n(self) -> int:
        """Samples that both sides scored."""
        scored: dict[str, set[int]] = {}
        for pair in self.pairs:
            scored.setdefault(pair[0].task.id, set()).update(in_common(*pair)[0].sample.tolist())
        return sum(map(len, scored.values()))

    @property
    def hindsight(self) -> bool:
        return any(each.marked("hindsight") for pair in self.pairs for each in pair)

    @property
    def sign(self) -> int:
        """1 or -1 if the first is clearly higher or lower, and 0 otherwise."""
        if self.difference is None or self.p_holm is None or self.p_holm >= ALPHA:
            return 0
        return 1 if self.difference.value > 0 else -1

    @property
    def gap(self) -> str:
        found = self.difference
        if found is None:
            return "-"
        return f"{found.value:+.3f}" + ("" if found.low is None else f" [{found.low:+.3f}, {found.high:+.3f}]")

    def verdict(self) -> str:
        if self.difference is None:
            return f"{self.first} and {self.second} have no {self.metric} in common"
        if self.p_holm is None:
            return f"no test of {self.first} against {self.second}: it needs {MIN_DIALOGUES} dialogues"
        if self.sign:
            return (
                f"{self.first} is {'above' if self.sign > 0 else 'below'} {self.second} in {self.metric}, by {self.gap}"
            )
        size = self.difference.detectable
        limit = f"; a true difference under {size:.3f} could go unseen at this size" if size else ""
        return f"{self.first} cannot be told from {self.second} in {self.metric}, at {self.gap}{limit}"

    def row(self) -> dict[str, Any]:
        found = self.difference
        return {
            "scope": self.scope,
            "first": self.first,
            "second": self.second,
            "metric": self.metric,
            "difference": found and found.value,
            "ci_low": found and found.low,
            "ci_high": found and found.high,
            "p": found and found.p,
            "p_holm": self.p_holm,
            "detectable": found and found.detectable,
            "n": self.n,
            "hindsight": self.hindsight,
            "verdict": self.verdict(),
        }


def between(
    scorer: Scorer, scope: str, names: Sequence[str], pairs: Pairs, metric: str, pairing: str | None = None
) -> Comparison:
    return Comparison(scope, names[0], names[1], metric, pairs, scorer.difference(pairs, metric, pairing))


def between_conditions(
    scorer: Scorer, scope: str, series: Sequence[Series], names: Sequence[str], metric: str, pairing: str | None = None
) -> Comparison:
    one, other = (deciding(series, [name]) for name in names)
    shown = [notes.condition_name(side[0]) for side in (one, other)]
    return between(scorer, scope, shown, matched(one, other, same_condition=False), metric, pairing)


def corrected(comparisons: list[Comparison]) -> list[Comparison]:
    """Apply Holm's correction over these comparisons."""
    adjusted = holm([each.p for each in comparisons])
    for each, p in zip(comparisons, adjusted, strict=True):
        each.p_holm = p
    return comparisons


def compare(
    results: Results,
    models: Sequence[str] = (),
    conditions: Sequence[str] = (),
    metric: str | None = None,
    tasks: Sequence[str] = (),
    judges: Sequence[str] = (),
) -> list[Comparison]:
    """Two models, over the given or the deciding conditions; or two conditions, for each given or stored model."""
    groups = with_conditions(comparable_groups(results.series, tasks, judges), conditions)
    names = [pick("model", name, (each for group in groups for each in group.entrants)) for name in models]
    if len(names) != 2 and len(conditions) != 2:
        raise HarnessError("give --model twice to compare two models, or --condition twice to compare two conditions")
    found = []
    for group in groups:
        if len(names) == 2 and all(name in group.entrants for name in names):
            found += _models(results.scorer, group, names, conditions, metric or group.tasks[0].rank_metric)
        elif len(names) != 2:
            found += [
                between_conditions(
                    results.scorer,
                    f"{name} on {group.title}",
                    group.entrants[name],
                    conditions,
                    metric or group.tasks[0].rank_metric,
                )
                for name in group.models
                if not names or name in names
            ]
    if not found:
        raise HarnessError(f"{' and '.join(names)} have no run with the same samples, prompts and judge in common")
    return corrected(found)


def _models(
    scorer: Scorer, group: Group, names: Sequence[str], conditions: Sequence[str], metric: str
) -> list[Comparison]:
    pairs = matched(*(deciding(group.entrants[name], conditions) for name in names))
    used = dict.fromkeys(notes.condition_name(each) for pair in pairs for each in pair if each.sheet.role == "model")
    return [between(scorer, f"{group.title}; over {', '.join(used)}", names, pairs, metric)]


def comparison_tables(scorer: Scorer, comparisons: Sequence[Comparison], examples: int) -> list[Table]:
    tables = []
    for each in comparisons:
        found = each.difference
        sides = [list({id(pair[side]): pair[side] for pair in each.pairs}.values()) for side in (0, 1)]
        rows = [
            [name, str(scorer.average(side, each.metric))]
            for name, side in zip((each.first, each.second), sides, strict=True)
        ]
        rows += [
            [f"paired difference on {each.n:,} samples", each.gap],
            ["p, after Holm's correction", "-" if each.p_holm is None else f"{each.p_holm:.3g}"],
            ["smallest effect detectable (80% power)", str(Estimate(found.detectable if found else None))],
        ]
        remarks = [f"Verdict: {each.verdict()}.", *notes.legend("†" * each.hindsight)]
        tables.append(Table(each.scope, ["", each.metric], rows, remarks))
        if shown := _examples(each, examples):
            tables.append(Table("Samples on which they differ", notes=shown))
    return tables


def _examples(comparison: Comparison, count: int) -> list[str]:
    """A seeded few of the samples on which exactly one side has the gold label."""
    differing = {}
    for one, other in comparison.pairs:
        theirs = {record.sample_id: record for record in other.records}
        for mine in one.records:
            their = theirs.get(mine.sample_id)
            if their and (mine.predicted == mine.gold) != (their.predicted == their.gold):
                differing[one.task.name, mine.sample_id] = (one, mine, their)
    lines = []
    for key in sorted(differing, key=seeded)[:count]:
        series, *records = differing[key]
        task, sample = series.task, key[1]
        lines.append(f"{task.name} {sample}, {notes.condition_name(series)}")
        lines += [f"    {speaker}: {_brief(text)}" for speaker, text in task.history(sample)[-2:]]
        lines.append(f"  real [{records[0].gold}] {task.target(sample)[0]}: {_brief(records[0].target)}")
        for name, record in zip((comparison.first, comparison.second), records, strict=True):
            lines.append(f"  {name} [{record.predicted}] {_brief(record.text or '')}")
    return lines


def _brief(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 200 else f"{text[:200]}..."
