"""Whose failure it is: the model's counts as its worst answer, and anyone else's leaves the sample out."""

from functools import partial

import numpy as np
import pytest

import quiz
from harness import NO_ANSWER, Answer, Registry, Reply
from helpers import FAILED, VALENCE, labels, one, results_of
from quiz import LABELLED, gold, knows, number_in, rows, run, write_task

REGISTRY = Registry()
METRICS = {name: REGISTRY.get("metric", name) for name in REGISTRY.entries("metric")}
RANKING = [name for name, each in METRICS.items() if each.higher_is_better is not None and not each.reads]
scored = partial(results_of, resamples=0, registry=REGISTRY)


def with_scores(chance, size):
    shares = chance.dirichlet(np.ones(4), size)
    return [
        Answer("ok", best, best, None, np.log(row).tolist())
        for best, row in zip(labels(shares.argmax(1)), shares, strict=True)
    ]


KINDS = {
    "label": (lambda chance, size: labels(chance.choice(4, size, p=chance.dirichlet(np.ones(4)))), {}),
    "choice": (
        lambda chance, size: chance.choice(list("ABCD"), size, p=chance.dirichlet(np.ones(4))).tolist(),
        {"choices": ("w", "x", "y", "z"), "output": "choice"},
    ),
    "labels": (
        lambda chance, size: [labels(np.flatnonzero(row)) for row in chance.random((size, 4)) < 0.4],
        {"output": "labels"},
    ),
    "ratings": (
        lambda chance, size: chance.integers(1, chance.integers(2, 7), (size, 2)).tolist(),
        {"ratings": ["a", "b"]},
    ),
    "grades": (lambda chance, size: chance.integers(1, 6, size).tolist(), {}),
    "passes": (lambda chance, size: [{"kind": bool(each)} for each in chance.random(size) < 0.9], {}),
}


def twins(kind, seed):
    """Gold, a model that is often right, and its twin that fails on some samples."""
    chance, (draw, keys) = np.random.default_rng(seed), KINDS.get(kind, KINDS["label"])
    size = int(chance.integers(3, 12))
    golds, guesses = draw(chance, size), (with_scores if kind == "scores" else draw)(chance, size)
    skill = 0 if kind == "scores" else chance.random()
    answers = [own if chance.random() < skill else guess for own, guess in zip(golds, guesses, strict=True)]
    fails = [FAILED if at == 0 or chance.random() < 0.2 else each for at, each in enumerate(answers)]
    return scored(golds, answers, fails, previous=labels(chance.integers(4, size=size)), **keys)


def test_failing_never_beats_answering_in_any_ranking_metric():
    compared = set()
    for kind in (*KINDS, "scores"):
        is_number = kind in ("grades", "passes")
        names = ["mean"] if is_number else [name for name in RANKING if name != "mean" or kind == "ratings"]
        for seed in range(60):
            found = {}
            for row in twins(kind, seed).score(names):
                found.setdefault((row["metric"], row.get("pairing")), []).append(row["value"])
            for (name, _), values in found.items():
                if len(values) == 2 and None not in values:
                    compared.add(base := name.partition("/")[0])
                    lead = (values[1] - values[0]) * (1 if REGISTRY.get("metric", base).higher_is_better else -1)
                    assert lead <= 1e-9, (kind, seed, name)
    assert compared == set(RANKING)


def test_a_failure_is_the_worst_answer_and_no_worse():
    def values(gold, answers, metric, **keys):
        return [row["value"] for row in scored(gold, answers, **keys).score(metric) if row["metric"] == metric]

    assert values([[2], [4], [3]], [FAILED, FAILED, [3]], "mae", ratings=["a"]) == [2]
    assert values([0] * 3, [5, 3, FAILED], "mean") == [3]
    assert values([0] * 3, [5, 4, FAILED], "mean", scale=[0, 10]) == [3]
    assert values([0] * 4, [True, True, True, FAILED], "mean") == [0.75]
    assert values([0] * 3, [4, -2, FAILED], "mean") == [0]
    for metric in ("macro_f1", "weighted_f1", "weighted_precision", "kappa"):
        pair = ["sad", "glad", "calm", "proud"] * 10
        (failed,), (wrong,) = (values(pair, [first, *pair[1:]], metric) for first in (FAILED, "glad"))
        assert wrong - 0.005 < failed <= wrong
    assert values(["sad", "sad"], [FAILED, FAILED], "accuracy") == [0]
    line = [[1], [2], [4], [5]] * 25
    assert 0.88 < values(line, [*line[:-1], FAILED], "correlation", ratings=["a"])[0] < 0.98


def test_a_plain_metric_sees_failures_and_is_spared_what_is_missing():
    seen, registry = [], Registry()
    registry.add("metric", "look", lambda records: seen.extend(records) or 0)
    (row,) = scored(["sad"] * 4, ["glad", FAILED, None, None], registry=registry).score("look")
    assert [(each.gold, each.predicted, each.failed) for each in seen] == [
        ("sad", "glad", False),
        ("sad", NO_ANSWER, True),
    ]
    assert (row["n"], row["coverage"], row["failure_rate"]) == (2, 0.25, 0.25)
    assert NO_ANSWER not in VALENCE


def test_a_model_that_refuses_the_hard_samples_ranks_below_one_that_tries_them():
    """On the samples that it answers the refuser has 0.778, and the other 0.750 on all."""
    write_task(rows(40), **LABELLED)
    results = run({"tries": knows(range(10)), "refuser": knows(range(12), refuses=range(4))})
    assert [(row["rank"], row["model"], row["value"], row["failure_rate"]) for row in results.leaderboard()] == [
        (1, "s:tries", 0.75, 0),
        (2, "s:refuser", 0.7, 0.1),
    ]
    assert one(results.compare("refuser", "tries"))["difference"] == pytest.approx(-0.05)


@pytest.fixture
def chain(write):
    """A hint feeds a reply, which a judge labels."""
    write("hint.j2", "hint {{ story }}")
    write("reply.j2", "reply {{ story }} {{ hint }}")
    write("judge.j2", "{{ story }} {{ text }}")
    stages = {"hint": {"template": "hint.j2"}, "reply": {"template": "reply.j2", "needs": ["hint"]}}
    stages["judge"] = {"template": "judge.j2", "judges": "all"}
    write_task(rows(20), doc_to_text=None, samples="rows", stages=stages, **LABELLED)

    def outcome(model, judge, helper=None):
        settings = {"stage_from": {"hint": "s:helper"}} if helper else {}
        results = run({"m": model}, others={"j": judge, "helper": helper}, judge="s:j", **settings)
        assert results.rows == quiz.load().rows
        row = one(results)
        return row["value"], row["n"], row["failure_rate"]

    return outcome


def only_at(stage, script):
    return lambda request: script(request) if request.place.stage == stage else gold(number_in(request))


@pytest.mark.parametrize("stage", ["hint", "reply"])
@pytest.mark.parametrize("how", ["refuses", "cuts"])
def test_the_models_failure_at_any_stage_counts_against_it(chain, stage, how):
    assert chain(only_at(stage, knows(**{how: range(2)})), knows()) == (0.9, 20, 0.1)
    assert len(quiz.prompts("j")) == 18


@pytest.mark.parametrize("stage", ["hint", "reply"])
def test_a_providers_failure_leaves_the_sample_out(chain, stage):
    assert chain(only_at(stage, knows(errs=range(2))), knows()) == (1, 18, 0)


@pytest.mark.parametrize("how", ["refuses", "cuts", "errs"])
def test_the_failure_of_a_judge_or_a_stand_in_is_never_the_models(chain, how):
    assert chain(knows(), knows(**{how: [0, 1]}), knows(**{how: [2]})) == (1, 17, 0)
    assert "tokens" not in one(quiz.load().leaderboard())["unranked"]


@pytest.mark.parametrize(("cut", "rank"), [(1, 1), (2, None)])
def test_over_five_percent_out_of_tokens_is_unranked_with_the_remedy(cut, rank):
    write_task(rows(20), **LABELLED)
    results = run({"m": knows(cuts=range(cut))})
    row = one(results.leaderboard())
    assert (row["rank"], row["value"]) == (rank, 1 - cut / 20)
    if not rank:
        assert "10% of its replies" in row["unranked"] and "max_gen_toks" in row["unranked"]
    assert ("max_gen_toks" in repr(results)) == (not rank)


@pytest.mark.parametrize(("missing", "rank", "others"), [(2, 1, 1), (3, None, 0.9)])
def test_what_one_model_lacks_is_left_out_for_all_unless_it_lacks_over_a_tenth(missing, rank, others):
    write_task(rows(20), **LABELLED)
    board = run({"patchy": knows(errs=range(missing)), "whole": knows([0, 1])}).leaderboard()
    assert (one(board, model="s:patchy")["rank"], one(board, model="s:whole")["value"]) == (rank, others)


def test_a_cut_text_is_a_failure_once_the_model_is_known_to_think_unmarked(chain):
    def model(request):
        replies = {0: Reply("Hm, maybe glad", cut=True), 19: Reply(f"Hm.</think>{gold(19)}")}
        return replies.get(number_in(request), gold(number_in(request)))

    assert chain(only_at("reply", model), knows()) == (0.95, 20, 0.05)
