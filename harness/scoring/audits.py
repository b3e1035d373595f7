"""Sets raters' labels beside a judge's: their agreement, and the records from which scores are corrected."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from harness.base.hashing import seeded
from harness.sample import Sample
from harness.scoring.correction import to_correct
from harness.scoring.records import Array, Records
from harness.scoring.votes import CORRECTED, is_derived
from harness.store.audits import Rater, reply_id, source_of
from harness.store.runs import NO_JUDGE

AUDIT = "audit"


def is_auditable(records: Records) -> bool:
    """A judge gave one of the task's labels to texts that a model wrote."""
    series = records.series
    is_judged = series.role == "model" and series.judge != NO_JUDGE and records.marked("judged")
    has_labels = bool(records.task.labels) and bool(((records.predicted >= 0) & records.has_labels).all())
    is_single = not any(isinstance(each, list) for each in records.gold_value[:1])
    return is_judged and has_labels and is_single and series.store is not None and not is_derived(series)


class JudgedReply(NamedTuple):
    id: str
    source: str
    sample: Sample
    repeat: int
    text: str


def judged_replies(records: Sequence[Records]) -> Iterator[tuple[Records, list[JudgedReply]]]:
    """What can be audited: for each task, model and condition, the replies that a judge has labelled."""
    by_source = {
        source_of(each.task, each.series): each
        for each in sorted(filter(is_auditable, records), key=lambda each: (len(each.samples), len(each)))
    }
    for source, each in sorted(by_source.items()):
        given = each.where(~each.failed)
        rows = zip((given.samples[at] for at in given.sample), given.repeat.tolist(), given.text, strict=True)
        yield each, [JudgedReply(reply_id(source, row[0].id, *row[1:]), source, *row) for row in rows]


@dataclass
class _Labelled:
    records: Records
    by_rater: Mapping[str, Array]
    """A label's code for each row, or -1."""
    agreed: Array


class Audit:
    """Of one task."""

    def __init__(self, records: Sequence[Records], raters: Mapping[str, Rater]) -> None:
        names = Counter(each.name for each in raters.values())
        given: dict[str, list[tuple[str, str, str, int, str]]] = defaultdict(list)
        for rater in raters.values():
            shown = rater.name if names[rater.name] == 1 else rater.id
            for name, (source, sample, repeat, label) in rater.labels.items():
                given[source].append((shown, name, sample, repeat, label))
        self._by_judge: dict[str, list[_Labelled]] = defaultdict(list)
        for each in filter(is_auditable, records):
            self._by_judge[each.series.judge_id].append(_labelled(each, given[source_of(each.task, each.series)]))

    def corrected(self) -> list[Records]:
        """For each audited model and condition. Of several judges, the one nearest to the raters is built on."""
        audited = [each.records.series for among in self._by_judge.values() for each in among if each.by_rater]
        models, conditions = {each.model_id for each in audited}, {each.condition for each in audited}
        candidates = [
            each
            for among in self._by_judge.values()
            for each in to_correct([(one.records, one.agreed) for one in among])
            if each.series.model_id in models and each.condition in conditions
        ]
        found: dict[tuple[str, str], Records] = {}
        for each in candidates:
            name = each.series.model_id, each.condition
            found[name] = min(found.get(name, each), each, key=lambda one: (round(one.missing, 1), -one.trust))
        return [
            replace(
                each, series=replace(each.series, judge=CORRECTED, judge_id=CORRECTED, self_judged=False, store=None)
            )
            for each in found.values()
        ]

    def agreements(self) -> Iterator[Records]:
        """Each judge against the raters' majority, then each pair of raters. The series' `model` stands for gold."""
        for among in self._by_judge.values():
            yield from _agreement(among, "raters", "", [(each.agreed, each.records.predicted) for each in among])
        fullest = max(
            self._by_judge.values(), key=lambda among: sum((each.agreed >= 0).sum() for each in among), default=[]
        )
        for one, other in combinations(sorted({name for each in fullest for name in each.by_rater}), 2):
            both = [each for each in fullest if {one, other} <= each.by_rater.keys()]
            yield from _agreement(both, one, other, [(each.by_rater[one], each.by_rater[other]) for each in both])


def _labelled(records: Records, given: Sequence[tuple[str, str, str, int, str]]) -> _Labelled:
    by_rater: dict[str, Array] = defaultdict(lambda: np.full(len(records), -1))
    agreed, votes = np.full(len(records), -1), defaultdict(list)
    if given:
        source, texts = source_of(records.task, records.series), records.texts()
        rows = {name: at for at, name in enumerate(records.names)}
        for rater, name, sample, repeat, label in given:
            at = rows.get((sample, repeat))
            # A reply that now reads differently is not the one that was labelled.
            if at is not None and name == reply_id(source, sample, repeat, texts.get((sample, repeat), "")):
                by_rater[rater][at] = records.task.labels.index(label)
                votes[at, name].append(by_rater[rater][at])
    for (at, name), codes in votes.items():
        # A tie is settled by lot. Dropping it would leave out the replies that are hardest to judge.
        agreed[at] = max(codes, key=lambda code: (codes.count(code), seeded(name, int(code))))
    return _Labelled(records, dict(by_rater), agreed)


def _agreement(
    among: Sequence[_Labelled], first: str, second: str, sides: list[tuple[Array, Array]]
) -> Iterator[Records]:
    parts = [
        replace(each.records, gold=one).labelled(other).where((one >= 0) & (other >= 0))
        for each, (one, other) in zip(among, sides, strict=True)
    ]
    if not sum(map(len, parts)):
        return
    base = replace(parts[0], labels=parts[0].task.labels, scores=None, ratings=None, texts=dict)
    base = replace(base, gold_ratings=None, context_ratings=None)
    columns = {name: np.concatenate([getattr(each, name) for each in parts]) for name in base.columns}
    columns["gold_value"] = np.array(base.labels, dtype=object)[columns["gold"]]
    series = replace(base.series, role="check", model=first, judge=second or base.series.judge, condition=AUDIT)
    yield replace(base, series=series, statuses=Counter(ok=len(columns["gold"])), **columns)  # type: ignore[arg-type]
