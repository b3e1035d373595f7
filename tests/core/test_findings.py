"""What `compare` says of two models, of two conditions and of a task's hypotheses."""

import pytest

import harness
from harness import HarnessError
from helpers import one
from quiz import LABELLED, TALK, gold, knows, load, number_in, rows, run, talk, write_task

CLAIM = {"claim": "it is better", "metric": "accuracy", "condition": "answer", "above": ["other"]}


@pytest.fixture
def two_ways(write):
    """Writes a task with the conditions `answer` and `other`."""
    write("other.j2", "Or {{ story }}")

    def task(table, output="label", **keys):
        write_task(table, stages={"other": {"template": "other.j2", "output": output}}, **keys)

    return task


def by_stage(answer, other):
    return lambda request: (answer if request.place.stage == "answer" else other)(request)


def test_a_comparison_gives_the_gap_its_interval_and_the_samples_behind_it():
    write_task(rows(40), **LABELLED)
    results = run({"good": knows(errs=[39]), "poor": knows(range(20), errs=[38]), "near": knows([0])}, repeats=2)
    row = one(results.compare("good", "poor"))
    assert (row["difference"], row["n"]) == (pytest.approx(20 / 38), 38)
    assert (
        row["verdict"] == f"s:good is above s:poor in accuracy, by +0.526 [{row['ci_low']:+.3f}, {row['ci_high']:+.3f}]"
    )
    assert row["scope"] == "quiz (40 samples); over answer"
    row = one(results.compare("near", "good"))
    assert "cannot be told" in row["verdict"] and f"under {row['detectable']:.3f} could go unseen" in row["verdict"]


def test_too_little_in_common_gives_no_test():
    write_task(rows(8), **LABELLED)
    results = run({"early": knows(errs=range(4, 8)), "late": knows(errs=range(4)), "whole": knows([0])})
    row = one(results.compare("early", "whole"))
    assert (row["difference"], row["p"], row["n"]) == (0.25, None, 4) and "it needs 10" in row["verdict"]
    assert "have no accuracy in common" in one(results.compare("early", "late"))["verdict"]


def test_a_choice_that_matches_nothing_is_refused(two_ways):
    two_ways(rows(2), **LABELLED)
    run({"x": knows(), "y": knows()})
    write_task(task="single", **LABELLED)
    run({"z": knows()}, "single")
    results = load()
    for models, choice, message in (
        (("s:x", "s:z"), {}, "no run with the same samples"),
        (("s:x", "s:y", "s:z"), {}, "give --model twice"),
        (("s:x", "s:w"), {}, "unknown model 's:w'"),
        ((), {"condition": "answer,ohter"}, "Did you mean 'other'"),
        ((), {"tasks": "quizz"}, "Did you mean 'quiz'"),
    ):
        with pytest.raises(HarnessError, match=message):
            results.compare(*models, **choice)
    assert [row["scope"][:3] for row in results.compare(condition="answer,other")] == ["s:x", "s:y"]
    assert one(results.compare("s:y", condition="answer,other"))["scope"].startswith("s:y on quiz")


def test_a_baseline_stays_on_the_board_of_its_own_task():
    write_task(rows(3), baselines=["majority"], **LABELLED)
    write_task(task="single", baselines=["majority", "random"], **LABELLED)
    board = run(tasks="quiz,single").leaderboard()
    assert sorted(row["model"] for row in board if row["board"].startswith("quiz")) == ["baseline:majority", "s:m"]
    assert all(row["value"] == pytest.approx(1 / 3) for row in board if row["model"] == "baseline:majority")


def test_a_hypothesis_is_supported_contradicted_not_shown_or_untested(two_ways):
    two_ways(rows(20), hypotheses={"H": CLAIM}, **LABELLED)
    good, poor = knows(), knows(range(15))
    models = {"up": by_stage(good, poor), "down": by_stage(poor, good), "flat": good, "few": knows(errs=range(15))}
    found = {row["model"]: row for row in run(models).compare()}
    assert [found[f"s:{name}"]["outcome"] for name in models] == ["supported", "contradicted", "not shown", "untested"]
    assert "Holm p" in found["s:up"]["evidence"] and "Holm p" not in found["s:few"]["evidence"]


def test_a_lower_error_supports_a_hypothesis(two_ways):
    keys = {
        "doc_to_choice": None,
        "scale": [1, 5],
        "metric_list": ["mae"],
        "hypotheses": {"H": CLAIM | {"metric": "mae"}},
    }
    two_ways(rows(12, correct=lambda _: 2), "ratings", **keys)
    assert one(run({"m": by_stage(lambda _: "2", lambda _: "4")}).compare())["outcome"] == "supported"


def test_only_real_skill_beats_chance():
    claim = CLAIM | {"metric": "direction_kappa", "above": "chance"}
    write_task(talk(12, 5), **TALK, valence={"glad": 1, "sad": -1, "calm": 0}, hypotheses={"H": claim})
    models = {"right": knows(range(9)), "wrong": knows(range(60)), "flat": lambda _: "calm"}
    found = {row["model"]: row for row in run(models).compare()}
    assert [found[f"s:{name}"]["outcome"] for name in models] == ["supported", "not shown", "not shown"]
    assert "where chance is 0." in found["s:right"]["evidence"]
    write_task(talk(12, 1), **TALK, valence={"glad": 1, "sad": -1, "calm": 0}, hypotheses={"H": claim})
    assert one(run().compare())["outcome"] == "untested"


def test_judges_agree_on_what_both_labelled_and_a_vote_without_verdicts_is_missing(write):
    write("reply.j2", "{{ n }}")
    write("judge.j2", "{{ text }}")
    stages = {"reply": {"template": "reply.j2"}, "judge": {"template": "judge.j2", "judges": "all"}}
    write_task(
        talk(4, n="Item {}".format), **TALK | {"doc_to_text": None, "stages": stages}, judge_metrics=["accuracy"]
    )
    judges = {"p": knows(refuses=[0, 1]), "q": knows([2], refuses=[0, 3]), "r": knows(refuses=[0])}

    def model(request):
        return harness.Reply(status="refused") if number_in(request) == 7 else f"Item {number_in(request)}, {gold(0)}"

    results = run({"m": model}, others=judges, judge=["s:p", "s:q", "s:r"])
    row = one(results, model="s:m", judge="vote")
    assert (row["value"], row["n"], row["failure_rate"]) == (pytest.approx(6 / 7), 7, 1 / 8)
    first, second = (
        each for each in results.scores.records if each.series.role == "model" and each.series.judge < "s:r"
    )
    assert results.scores.scorer.agreement(first, second, "accuracy").value == 0.75


def test_a_difference_needs_a_value_on_both_sides():
    write_task(rows(12), metric_list=["accuracy", "auc"], **LABELLED)
    scores = harness.Reply(scores=[-1.0, -2.0, -3.0])
    row = one(run({"scores": lambda _: scores, "writes": knows()}).compare("scores", "writes", metric="auc"))
    assert row["difference"] is None


def test_the_adjacent_pairing_starts_only_from_a_turn_that_is_a_sample():
    write_task(talk(1, 6), **TALK, skip_labels=["calm"], valence={"glad": 1, "sad": -1, "calm": 0})
    row = one(run().score("negativity_bias"), pairing="adjacent")
    assert row["n"] == 2
