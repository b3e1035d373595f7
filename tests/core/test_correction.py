"""Corrected scores in simulated studies, where the raters' score is known."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from harness import Registry
from harness.scoring.correction import to_correct
from helpers import FAILED, labels, results_of

SHARES = [0.45, 0.25, 0.2, 0.1]
METRICS = ("accuracy", "macro_f1")


def world(chance, dialogues, series, fidelity):
    """Clusters, gold, and each series' true and judged labels. The judge's errors lean to the first label."""
    clusters = np.repeat(np.arange(dialogues), chance.integers(1, 10, dialogues))
    size = len(clusters)
    gold, ease, found = chance.choice(4, size, p=SHARES), chance.beta(3, 4, dialogues)[clusters], []
    for _ in range(series):
        true = np.where(chance.random(size) < ease, gold, chance.choice(4, size, p=SHARES))
        erring = np.where(chance.random(size) < 0.6, 0, chance.choice(4, size))
        found.append((true, np.where(chance.random(size) < fidelity, true, erring)))
    return clusters, gold, found


def simulate(series, fidelity, trials):
    """By metric: how often the judged and the corrected interval cover, and two equal series are told apart."""
    chance, registry = np.random.default_rng(0), Registry()
    _, gold, ((true, _),) = world(chance, 100_000, 1, 1)
    truth = {"accuracy": (gold == true).mean(), "macro_f1": f1_score(gold, true, average="macro")}
    outcomes = {name: [] for name in METRICS}
    for _ in range(trials):
        clusters, gold, found = world(chance, 200, series, fidelity)
        judged = (labels(each) for _, each in found)
        scores = results_of(labels(gold), *judged, clusters=clusters, resamples=400, registry=registry).scores
        rated = [np.where(chance.permutation(len(gold)) < 200 // series, true, -1) for true, _ in found]
        corrected = to_correct(list(zip(scores.records, rated, strict=True)))
        for name in METRICS:
            both = (scores.scorer.average(each, name) for each in (scores.records, corrected))
            halves = list(zip(corrected[::2], corrected[1::2], strict=False))
            is_told = bool(halves) and scores.scorer.difference(halves, name).p < 0.05
            outcomes[name].append([*(each.low <= truth[name] <= each.high for each in both), is_told])
    return {name: np.mean(each, axis=0) for name, each in outcomes.items()}


@pytest.mark.parametrize("series", [1, 2, pytest.param(10, marks=pytest.mark.slow)])
def test_with_200_labels_intervals_cover_where_the_judges_miss(series):
    for judged, corrected, told_apart in simulate(series, 0.5, 300).values():
        assert judged < 0.05 and 0.92 <= corrected <= 0.98 and told_apart <= 0.08


def scored(predicted, rated, gold, metric="macro_f1", registry=None):
    scores = results_of(gold, predicted, clusters=np.arange(len(gold)) // 3, resamples=400, registry=registry).scores
    return scores.scorer.average(to_correct([(scores.records[0], rated)]), metric)


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1", "kappa", "class_f1/sad", "confusion/calm>glad"])
def test_labels_on_every_reply_give_the_raters_score_and_a_failure_stays_one(metric):
    _, gold, ((true, judged),) = world(np.random.default_rng(1), 40, 1, 0.5)
    fails = np.arange(len(gold)) % 7 == 0
    true_labels, judged_labels = (np.where(fails, FAILED, labels(each)).tolist() for each in (true, judged))
    scores = results_of(labels(gold), true_labels).scores
    found = scored(judged_labels, np.where(fails, -1, true), labels(gold), metric)
    assert found.value == pytest.approx(scores.scorer.average(scores.records, metric).value)


def test_labels_that_agree_with_the_judge_keep_its_score_and_widen_its_interval():
    _, gold, ((true, _),) = world(np.random.default_rng(2), 600, 1, 1)
    few, many = (
        scored(labels(true), np.where(np.arange(len(gold)) % step == 0, true, -1), labels(gold), "accuracy")
        for step in (120, 2)
    )
    assert few.value == pytest.approx((gold == true).mean()) == many.value
    assert few.high - few.low > 2 * (many.high - many.low)


def test_a_judge_that_knows_nothing_costs_no_precision():
    _, gold, ((true, _),) = world(np.random.default_rng(3), 600, 1, 1)
    rated = np.where(np.arange(len(gold)) % 15 == 0, true, -1)
    found = scored(labels(np.random.default_rng(4).choice(4, len(gold))), rated, labels(gold), "accuracy")
    alone = 2 * 1.96 * (gold == true)[rated >= 0].std() / (rated >= 0).sum() ** 0.5
    assert found.high - found.low == pytest.approx(alone, rel=0.12)


def test_a_plain_function_is_corrected_too_and_nine_dialogues_give_no_interval():
    registry = Registry()
    registry.add("metric", "hits", lambda records: np.mean([each.gold == each.predicted for each in records]))
    _, gold, ((true, judged),) = world(np.random.default_rng(5), 100, 1, 0.3)
    found = scored(labels(judged), np.where(np.arange(len(gold)) % 2, true, -1), labels(gold), "hits", registry)
    assert found.low < (gold == true).mean() < found.high and not found.low < (gold == judged).mean()
    assert scored(labels(judged), np.where(np.arange(len(gold)) < 27, true, -1), labels(gold)).low is None


def test_twenty_wrong_replies_do_not_prove_a_score_of_zero_but_only_failures_do():
    gold, rated = labels([0] * 600), np.where(np.arange(600) % 30 == 0, 1, -1)
    found = scored(labels([2] * 600), rated, gold, "accuracy")
    assert found.value == 0 and 0.05 < found.high < 0.2
    assert scored([FAILED] * 600, np.full(600, -1), gold, "accuracy").high == 0
