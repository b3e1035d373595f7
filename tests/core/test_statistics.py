import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Estimate, Registry, cluster_means
from harness.scoring.statistics import holm
from helpers import gap, labels, one, results_of

TRIALS = 400


def simulated(chance, dialogues):
    """Dialogues of unequal length and difficulty, in which both conditions are right 30% of the time."""
    clusters = np.repeat(np.arange(dialogues), chance.integers(1, 10, dialogues))
    shared = chance.beta(3, 7, dialogues)
    rates = [np.clip(shared + chance.normal(0, 0.05, dialogues), 0, 1)[clusters] for _ in range(2)]
    return clusters, [labels(chance.random(len(clusters)) >= rate) for rate in rates]


@pytest.mark.parametrize("dialogues", [12, 60])
def test_intervals_cover_about_95_percent_and_tests_err_about_5_percent(dialogues):
    chance, registry, covered, rejected = np.random.default_rng(0), Registry(), 0, 0
    for _ in range(TRIALS):
        clusters, predictions = simulated(chance, dialogues)
        results = results_of(
            ["calm"] * len(clusters), *predictions, clusters=clusters, resamples=1000, registry=registry
        )
        found = results.scores.scorer.average(results.scores.records[:1], "accuracy")
        covered += found.low <= 0.3 <= found.high
        rejected += gap(results).p < 0.05
    assert 0.92 <= covered / TRIALS <= 0.98
    assert 0.02 <= rejected / TRIALS <= 0.08


def test_an_effect_of_the_detectable_size_is_found_about_four_times_in_five():
    chance, registry = np.random.default_rng(1), Registry()

    def trial(size):
        predictions = [labels(chance.random(300) >= rate) for rate in (0.4 + size, 0.4)]
        results = results_of(
            ["calm"] * 300, *predictions, clusters=np.arange(300) // 5, resamples=400, registry=registry
        )
        return gap(results)

    size = np.mean([trial(0).detectable for _ in range(20)])
    assert 0.7 <= np.mean([trial(size).p < 0.05 for _ in range(200)]) <= 0.9


def test_copying_each_turn_narrows_no_interval():
    clusters, (predicted, _) = simulated(np.random.default_rng(2), 30)
    once, thrice = (
        one(results_of(["calm"] * len(clusters) * k, predicted * k, clusters=list(clusters) * k)) for k in (1, 3)
    )
    assert (thrice["ci_low"], thrice["ci_high"]) == pytest.approx((once["ci_low"], once["ci_high"]))


def test_too_few_dialogues_give_no_interval():
    row = one(results_of(["calm"] * 90, labels(np.arange(90) % 2), clusters=np.arange(90) % 9))
    assert (row["value"], row["ci_low"], row["ci_high"]) == (0.5, None, None)


def test_a_paired_test_uses_only_samples_that_both_scored():
    results = results_of(["calm"] * 40, ["calm"] * 20 + ["sad"] * 20, ["calm"] * 20 + [None] * 20)
    assert gap(results).value == 0


def test_a_plain_function_gets_the_same_interval_as_the_fast_form():
    registry = Registry()
    registry.add("metric", "plain", lambda records: np.mean([each.gold == each.predicted for each in records]))
    clusters, (predicted, _) = simulated(np.random.default_rng(3), 25)
    fast, plain = results_of(["calm"] * len(clusters), predicted, clusters=clusters, registry=registry).score(
        ["accuracy", "plain"]
    )
    assert (plain["ci_low"], plain["ci_high"]) == pytest.approx((fast["ci_low"], fast["ci_high"]))


def test_holm_on_a_worked_case():
    assert holm([0.04, None, 0.01, 0.03]) == pytest.approx([0.06, None, 0.03, 0.06])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_lies_between_no_correction_and_bonferroni(values):
    assert all(
        p <= adjusted <= min(1, p * len(values)) + 1e-12 for p, adjusted in zip(values, holm(values), strict=True)
    )


def habits(chance, clusters, repeats=1):
    """Labels that know nothing. Each dialogue has its favourites, and a repeat mostly says the same again."""
    favourites = chance.dirichlet(np.full(4, 0.5), clusters.max() + 1)[clusters].cumsum(1)[:, :3]
    first, *more = (chance.random((1 + repeats, len(clusters), 1)) > favourites).sum(2)
    return np.concatenate([np.where(chance.random(len(clusters)) < 0.8, first, each) for each in more])


@pytest.mark.parametrize("repeats", [1, 3])
def test_tests_against_chance_and_in_pairs_err_about_5_percent_and_find_real_skill(repeats):
    chance, registry, found = np.random.default_rng(repeats), Registry(), []
    for _ in range(TRIALS):
        clusters = np.repeat(np.arange(30), chance.integers(1, 10, 30))
        start, gold = habits(chance, clusters), habits(chance, clusters)
        knows = [chance.random(len(gold)) < chance.beta(skill, 2 - skill, 30)[clusters] for skill in (0.8, 0.8)]
        blind = habits(chance, clusters, repeats)
        skilled = [
            np.where(np.tile(each, repeats), np.tile(gold, repeats), habits(chance, clusters, repeats))
            for each in knows
        ]
        scores = results_of(
            *map(labels, (gold, blind, *skilled)),
            previous=labels(start),
            clusters=clusters,
            resamples=200,
            registry=registry,
        ).scores
        (blind, first, second), scorer = scores.records, scores.scorer
        found.append(
            [next(scorer.rows(each, "direction_kappa"))["p"] for each in (blind, first)]
            + [scorer.difference([(each, first)], "macro_f1").p for each in (second, blind)]
        )
    false_chance, true_chance, false_pair, true_pair = (np.array(found) < 0.05).mean(0)
    assert 0.02 <= false_chance <= 0.08 and 0.02 <= false_pair <= 0.08
    assert true_chance > 0.85 and true_pair > 0.85


def test_means_by_cluster_have_the_interval_of_the_same_metric():
    clusters, (predicted, _) = simulated(np.random.default_rng(4), 40)
    right = [[each == "calm", 2] for each in predicted]
    row = one(results_of(["calm"] * len(clusters), predicted, clusters=clusters))
    share, constant = cluster_means(list(map(str, clusters)), right)
    assert (share.value, share.low, share.high) == pytest.approx(
        (row["value"], row["ci_low"], row["ci_high"]), abs=0.015
    )
    assert (str(constant), str(Estimate())) == ("2.000 [2.000, 2.000]", "-")
    assert str(cluster_means(["a", "a", "b"], [[0], [0], [1]])[0]) == "0.333"


def test_thousands_of_clusters_get_the_textbook_interval_in_little_memory():
    tracemalloc.start()
    (share,) = cluster_means([str(each) for each in range(10_000)], [[0], [1]] * 5000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (share.low, share.high) == pytest.approx((0.4902, 0.5098), abs=0.001) and peak < 120e6


def test_a_paired_test_of_single_samples_is_students():
    from scipy import stats

    first, second = np.random.default_rng(5).random((2, 14)) < [[0.8], [0.4]]
    found = gap(results_of(["calm"] * 14, labels(~first), labels(~second), resamples=20_000))
    expected = stats.ttest_rel(first * 1.0, second * 1.0)
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval(), abs=0.006)
    assert (found.p, found.p_above) == pytest.approx((expected.pvalue, expected.pvalue / 2), rel=0.08)
    worse = gap(results_of(["calm"] * 14, labels(~second), labels(~first), resamples=20_000))
    assert worse.p_above == pytest.approx(1 - found.p_above)


@pytest.mark.parametrize(("other", "p"), [("calm", 1), ("sad", 0)])
def test_a_difference_that_never_varies_is_certain(other, p):
    found = gap(results_of(["calm"] * 10, ["calm"] * 10, [other] * 10))
    assert (found.p, found.p_above, found.low, found.high) == (p, p, 1 - p, 1 - p)


@pytest.mark.parametrize(("resamples", "has_interval"), [(99, False), (100, True)])
def test_an_interval_needs_a_hundred_resamples(resamples, has_interval):
    row = one(results_of(["calm"] * 10, labels(np.arange(10) % 2), resamples=resamples))
    assert (row["ci_low"] is not None) == has_interval


def test_a_metric_that_some_resample_leaves_undefined_has_a_value_and_no_interval():
    registry = Registry()
    registry.add("metric", "odds", lambda records: len(records) / sum(each.predicted == "sad" for each in records))
    (row,) = results_of(["calm"] * 10, ["sad"] + ["calm"] * 9, registry=registry, resamples=200).score("odds")
    assert (row["value"], row["ci_low"]) == (10, None)


def test_repeats_are_paired_one_by_one():
    results = results_of(["calm"] * 2, ["calm", "sad", "sad", "sad"], ["calm", "calm", None, "calm"])
    assert gap(results).value == pytest.approx(-2 / 3)
