"""Paired comparisons of two models or two conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from harness.base.errors import HarnessError
from harness.scoring.groups import Group, deciding, matched, pick
from harness.scoring.profile import scorer_for
from harness.scoring.records import Records
from harness.scoring.scorer import Scorer, in_common
from harness.scoring.statistics import ALPHA, MIN_CLUSTERS, Difference, holm

Pairs = list[tuple[Records, Records]]


@dataclass
class Comparison:
    scope: str
    first: str
    second: str
    metric: str
    pairs: Pairs
    difference: Difference | None
    scorer: Scorer
    digits: int = 3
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
        found, form = self.difference, f"+.{self.digits}f"
        if found is None:
            return "-"
        return f"{found.value:{form}}" + ("" if found.low is None else f" [{found.low:{form}}, {found.high:{form}}]")

    def verdict(self) -> str:
        if self.difference is None:
            return f"{self.first} and {self.second} have no {self.metric} in common"
        if self.p_holm is None:
            return f"no test of {self.first} against {self.second}: it needs {MIN_CLUSTERS} dialogues or clusters"
        if self.sign:
            return (
                f"{self.first} is {'above' if self.sign > 0 else 'below'} {self.second} in {self.metric}, by {self.gap}"
            )
        size = self.difference.detectable
        limit = f"; a true difference under {size:.{self.digits}f} could go unseen at this size" if size else ""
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


def between_models(
    scorer: Scorer, group: Group, names: Sequence[str], conditions: Sequence[str], metric: str
) -> Comparison:
    """A baseline stands against every condition."""
    sides = [group.entrants[name] for name in names]
    one, other = (deciding(side, conditions) if side[0].series.role == "model" else side for side in sides)
    pairs = [
        (first, second)
        for first, second in matched(one, other)
        if first.condition == second.condition or first.series.role != second.series.role
    ]
    if not set(names) & set(group.models):  # two baselines meet on the models' samples, as they do on the board
        pairs = list(zip(*(group.deciding(name, conditions) for name in names), strict=False))
    used = dict.fromkeys(each.shown_as for pair in pairs for each in pair if each.series.role == "model")
    scope = group.title + f"; over {', '.join(used)}" * bool(used and not group.profile)
    weights = scorer.weights([first for first, _ in pairs], metric)
    pairs = [pair for pair in pairs if weights[pair[0].task.id]]
    return Comparison(scope, names[0], names[1], metric, pairs, scorer.difference(pairs, metric), scorer, group.digits)


def between_conditions(
    scorer: Scorer,
    scope: str,
    records: Sequence[Records],
    names: Sequence[str],
    metric: str,
    pairing: str | None = None,
) -> Comparison:
    one, other = (deciding(records, [name]) for name in names)
    pairs = matched(one, other)
    return Comparison(
        scope, one[0].shown_as, other[0].shown_as, metric, pairs, scorer.difference(pairs, metric, pairing), scorer
    )


def compare(
    scorer: Scorer, groups: Sequence[Group], models: Sequence[str], conditions: Sequence[str], metric: str | None
) -> list[Comparison]:
    """Two models, over the given or the deciding conditions; or two conditions, for each given or stored model."""
    names = [pick("model", name, (each for group in groups for each in group.entrants)) for name in models]
    if len(names) != 2 and len(conditions) != 2:
        raise HarnessError("give --model twice to compare two models, or --condition twice to compare two conditions")
    found = []
    for group in groups:
        own, everyone = scorer_for(scorer, group), [each for records in group.entrants.values() for each in records]
        column = own.columns(everyone, metric or group.metric)[0]
        if len(names) != 2:
            found += [
                between_conditions(scorer, f"{name} on {group.title}", group.entrants[name], conditions, column)
                for name in group.models
                if not names or name in names
            ]
        elif all(name in group.entrants for name in names):
            abilities = [f"{column}/{ability}" for ability in group.profile if not metric]
            found += [between_models(own, group, names, conditions, each) for each in (column, *abilities)]
    if not found:
        raise HarnessError(f"{' and '.join(names)} have no run with the same samples, prompts and judge in common")
    return with_holm(found)


def with_holm(family: list[Comparison]) -> list[Comparison]:
    for each, p in zip(family, holm([each.p for each in family]), strict=True):
        each.p_holm = p
    return family
