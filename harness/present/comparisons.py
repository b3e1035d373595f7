"""Comparisons and verdicts as tables, with examples where two sides differ."""

from collections.abc import Callable, Sequence

from harness.base.hashing import seeded
from harness.present import notes
from harness.present.tables import Table
from harness.scoring.comparison import Comparison
from harness.scoring.groups import PROFILE
from harness.scoring.scorer import in_common
from harness.scoring.statistics import Estimate
from harness.scoring.verdicts import Verdict


def comparison_tables(comparisons: Sequence[Comparison], examples: int) -> list[Table]:
    tables = []
    for each in comparisons:
        found, pairs = each.difference, [in_common(*pair) for pair in each.pairs]
        rows = [
            [name, each.scorer.average([pair[side] for pair in pairs], each.metric).shown(each.digits)]
            for side, name in enumerate((each.first, each.second))
        ]
        rows += [
            [f"paired difference on {each.n:,} samples", each.gap],
            ["p, after Holm's correction", "-" if each.p_holm is None else f"{each.p_holm:.3g}"],
            [
                "smallest effect detectable (80% power)",
                Estimate(found.detectable if found else None).shown(each.digits),
            ],
        ]
        remarks = [f"Verdict: {each.verdict()}.", *notes.legend("†" * each.hindsight)]
        tables.append(Table(each.scope, ["", each.metric], rows, remarks))
        if examples and each.metric.partition("/")[0] != PROFILE and (shown := _examples(each, examples)):
            tables.append(Table("Samples on which they differ", notes=shown))
    return tables


def original_tables(comparisons: Sequence[Comparison], name: Callable[[str], str] = str) -> list[Table]:
    """A table for each altered task, with a row for each model."""
    grouped: dict[tuple[str, str, str], list[list[str]]] = {}
    for each in comparisons:
        pairs = [in_common(*pair) for pair in each.pairs]
        sides = (each.scorer.average(side, each.metric).shown(each.digits) for side in zip(*pairs, strict=True))
        outcome = "untested" if each.p_holm is None else {1: "higher", 0: "not shown to differ", -1: "lower"}[each.sign]
        p = "-" if each.p_holm is None else f"{each.p_holm:.3g}"
        row = [name(each.scope), *sides, each.gap, f"{each.n:,}", p, outcome]
        grouped.setdefault((each.first, each.second, each.metric), []).append(row)
    return [
        Table(
            f"{altered} against its original: {metric}, paired",
            ["model", altered, original, "difference", "samples", "Holm p", "verdict"],
            rows,
        )
        for (altered, original, metric), rows in grouped.items()
    ]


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


def _examples(comparison: Comparison, count: int) -> list[str]:
    """A seeded few of the samples on which exactly one side has gold."""
    differing = {}
    for one, other in (pair for pair in comparison.pairs if all(each.audited is None for each in pair)):
        right = [
            dict(zip(each.sample.tolist(), (each.value == each.gold_value).tolist(), strict=True))
            for each in (one, other)
        ]
        for index in right[0].keys() & right[1].keys():
            if right[0][index] != right[1][index]:
                differing[one.task.title, one.samples[index].id] = index, one, other
    lines = []
    for key in sorted(differing, key=seeded)[:count]:
        index, *sides = differing[key]
        records = [list(each.where(each.sample == index))[-1] for each in sides]
        sample = sides[0].samples[index]
        lines.append(f"{key[0]} {sample.id}, {sides[0].shown_as}")
        shown = [(turn.speaker, turn.text) for turn in sample.history[-2:]] if sample.is_turn else sample.fields.items()
        lines += [f"    {name}: {_brief(text)}" for name, text in shown]
        real = f"{sample.turn.speaker}: {_brief(sample.turn.text)}" if sample.is_turn else ""
        lines.append(f"  {'real' if real else 'gold'} [{_brief(records[0].gold)}] {real}")
        for name, record in zip((comparison.first, comparison.second), records, strict=True):
            lines.append(f"  {name} [{_brief(record.predicted)}] {_brief(record.text or '')}")
    return lines


def _brief(value: object) -> str:
    text = " ".join(str(value).split())
    return text if len(text) <= 200 else f"{text[:200]}..."
