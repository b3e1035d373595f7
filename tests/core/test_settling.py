"""`--until_settled` stops early, and claims no more than its looks allow."""

import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

import quiz
from harness import HarnessError
from harness.run.settling import LOOKS
from harness.scoring.statistics import caution_for, effective_clusters, holm, paired_test, resample_weights
from helpers import one
from quiz import gold, load, number_in, rows, run, write_task


def skilled(chance, name=""):
    return lambda request: gold((n := number_in(request)) + (random.Random(f"{name}{n}").random() > chance))


def calls():
    return Counter(name for name, _ in quiz.asked)


@pytest.fixture(autouse=True)
def _task():
    write_task(rows(960, story_id=lambda number: number // 3), cluster_by="story_id")


def test_a_model_stops_once_placed_while_close_rivals_go_on():
    models = {"a": skilled(0.8, "a"), "b": skilled(0.8, "a"), "poor": skilled(0.2)}
    results = run(models, until_settled=True)
    assert calls() == {"a": 960, "b": 960, "poor": 90}
    for found in (results, load()):
        ranks = [(row["model"], row["rank"], row["tied_with"]) for row in found.leaderboard()]
        assert len(ranks) == 5 and ranks[2] == ("s:poor", 3, "") and all(tied for *_, tied in ranks[3:])
    assert "widened because the run looked" in repr(results)


def test_it_takes_whole_clusters_and_a_plain_run_goes_on_from_there():
    write_task(rows(960, story_id=lambda number: number // 7), cluster_by="story_id")
    models = {"good": skilled(0.9), "poor": skilled(0.3)}
    (task,) = run(models, until_settled=True).tasks
    assert set(Counter(int(name) // 7 for name in task.scored if int(name) < 959).values()) == {7}
    assert 210 <= len(task.scored) < 300
    run(models)
    assert calls()["good"] == 960 - len(task.scored)
    assert [(len(each.scored), each.caution) for each in load().tasks] == [(960, 1)]


def test_its_intervals_and_tests_are_more_cautious_also_when_read_from_the_store():
    models = {"good": skilled(0.8), "poor": skilled(0.5)}
    (task,) = run(models, until_settled=True).tasks
    run(models, limit=len(task.scored), output_path="plain")
    for rows_of in (lambda results: results.compare(), lambda results: results.rows[:1]):
        looked, plain = (one(rows_of(load(folder))) for folder in ("out", "plain"))
        assert looked["ci_high"] - looked["ci_low"] > 1.2 * (plain["ci_high"] - plain["ci_low"])
    assert load("out").compare()[0]["p"] > 4 * load("plain").compare()[0]["p"]


def test_the_cost_cap_holds_over_all_the_looks(server):
    server.respond = lambda _: "A"
    specs = [server.spec(name, input_price=1000, output_price=0, num_concurrent=1) for name in "ab"]
    results = quiz.harness.evaluate(specs, "quiz", include_path=".", until_settled=True, max_cost=6)
    assert "--max_cost" in results.problems[0]
    assert len(server.asked) > 180 and sum(len(each.prompt) // 4 for each in server.asked) / 1000 <= 6


def test_one_model_has_no_place_to_settle():
    with pytest.raises(HarnessError, match="Name two or more"):
        run(until_settled=True)


def simulate(gaps, studies):
    """Models on 9,000 samples in unequal clusters. Returns the shares with a false order and of samples used.

    A cluster has its own difficulty, and suits each model more or less. Models agree on 4 in 5 of the samples.
    """
    chance = np.random.default_rng(0)
    cluster = np.repeat(np.arange(3000), chance.geometric(1 / 6, 3000))[:9000]
    looks = [int(cluster[int(9000 * share) - 1]) + 1 for share in LOOKS]
    sizes, pairs = np.bincount(cluster), list(combinations(range(len(gaps)), 2))
    weights, worth = ([each(count) for count in looks] for each in (
        lambda count: resample_weights(count, 400, 0), lambda count: effective_clusters(cluster[cluster < count])
    ))  # fmt: skip
    caution, false, used = caution_for([sizes[:count].sum() for count in looks], len(pairs)), 0, 0
    for _ in range(studies):
        shared, ease = chance.random(9000), chance.normal(0.5, 0.1, len(sizes))
        draws = np.where(chance.random((len(gaps), 9000)) < 0.2, chance.random((len(gaps), 9000)), shared)
        skill = ease + np.array(gaps)[:, None] + chance.normal(0, 0.03, (len(gaps), len(sizes)))
        hits = np.array([np.bincount(cluster, each) for each in draws < skill[:, cluster]])
        for count, weight, clusters in zip(looks, weights, worth, strict=True):
            scores = weight @ hits[:, :count].T / (weight @ sizes[:count])[:, None]
            tests = [paired_test(scores[:, a] - scores[:, b], clusters, caution) for a, b in pairs]
            found = [(gaps[a] - gaps[b]) * test.value > 0 for (a, b), test, p in
                     zip(pairs, tests, holm([each.p for each in tests]), strict=True) if p < 0.05]  # fmt: skip
            if len(found) == len(pairs) or not all(found):
                break
        false, used = false + (not all(found)), used + sizes[:count].sum()
    return false / studies, used / studies / 9000


@pytest.mark.parametrize("models", [2, 4])
def test_equal_models_are_put_in_order_at_most_one_time_in_twenty(models):
    assert 0.01 < simulate([0] * models, 500)[0] <= 0.05


def test_three_points_apart_are_settled_on_a_quarter_of_the_samples():
    false, used = simulate([0, 0.03], 300)
    assert false == 0 and used < 0.25
