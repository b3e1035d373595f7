"""The F1 scores of emotion-cause pairs: per emotion, and weighted by each emotion's count of gold pairs."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from harness import Array, Metric, Records
from harness_benchmarks.ecf import EMOTIONS

_KINDS = ("proportional", "strict", "pair")
Spans = dict[tuple[str, str], list[range]]
"""By the emotional utterance with its emotion, and the utterance that caused it."""


def _spans(pairs: Sequence[Sequence[str]]) -> Spans:
    found: Spans = defaultdict(list)
    for emotion, cause in pairs:
        utterance, start, end = cause.split("_")
        found[emotion, utterance].append(range(int(start), int(end)))
    return found


def _overlap(one: range, other: range) -> int:
    return len(range(max(one.start, other.start), min(one.stop, other.stop)))


def _tally(given: Sequence[range], gold: Sequence[range]) -> list[list[int]]:
    """For each kind: the hits, the sizes of the answer and of gold, and the gold pairs that weigh the emotion."""
    matches = [
        (each, max(gold, key=lambda span: (_overlap(each, span) / max(len(span), 1), _overlap(each, span))))
        for each in (given if gold else ())
    ]
    matched = [span for each, span in matches if _overlap(each, span)]
    gold_tokens = sum(map(len, [*matched, *(span for span in gold if span not in matched)]))
    exact = sum((each.start, each.stop) in [(span.start, span.stop) for span in gold] for each in given)
    return [
        [sum(_overlap(*pair) for pair in matches), sum(map(len, given)), gold_tokens, len(gold)],
        [exact, len(given), len(gold), len(gold)],
        [bool(given and gold), bool(given), bool(gold), bool(gold)],
    ]


def _counts(records: Records) -> Array:
    counts = np.zeros((len(records), len(EMOTIONS), len(_KINDS), 4))
    for row, value, right in zip(counts, records.value, records.gold_value, strict=True):
        given, gold = _spans(value), _spans(right)
        for key in given.keys() | gold.keys():
            row[EMOTIONS.index(key[0].partition("_")[2])] += _tally(given[key], gold[key])
    return records.total(counts.reshape(len(records), -1))


def _values(sums: Array, _: Records) -> dict[str, Array]:
    hits, given, gold, weights = np.moveaxis(sums.reshape(len(sums), len(EMOTIONS), len(_KINDS), 4), -1, 0)
    each = np.nan_to_num(2 * hits / (given + gold))
    weighted, micro = (each * weights).sum(1) / weights.sum(1), 2 * hits.sum(1) / (given + gold).sum(1)
    return {
        "": weighted[:, 0],
        **dict(zip(_KINDS, weighted.T, strict=True)),
        **{f"micro_{kind}": values for kind, values in zip(_KINDS, micro.T, strict=True)},
        **dict(zip(EMOTIONS, each[:, :, 0].T, strict=True)),
    }


f1 = Metric(_counts, _values, needs=(), reads="ecf")
