"""Who shares a board, on which samples, and in what order."""

import itertools
from pathlib import Path

import pytest

import harness
import quiz
from harness import HarnessError, Reply, seeded
from helpers import one
from quiz import FEELINGS, LABELLED, TALK, boards, gold, knows, load, number_in, rows, run, talk, write_task


@pytest.fixture
def judged(write):
    """Writes a task whose judge is given the number of the item and the reply."""
    write("a.j2", "a {{ n }}")
    write("b.j2", "b {{ n }}")
    write("judge.j2", "{{ n }} {{ text }}")
    stages = {"a": {"template": "a.j2"}, "b": {"template": "b.j2"}, "judge": {"template": "judge.j2", "judges": "all"}}
    keys = TALK | {"doc_to_text": None, "stages": stages}
    return lambda dialogues, **more: write_task(talk(dialogues, n="Item {}".format), **keys | more)


def reads(request):
    return request.messages[-1]["content"].split()[-1]


@pytest.mark.parametrize("repeats", [1, 2])
def test_ranks_and_comparisons_agree_with_verdicts_missing_at_random(judged, repeats):
    def model(name):
        return lambda request: f"{name} {gold(number_in(request) + seeded(name, request.key) % 2)}"

    def judge(request):
        said = reads(request)
        return (
            "?" if seeded(request.messages) % 30 == 0 else said if said in FEELINGS else gold(seeded(request.messages))
        )

    judged(40, baselines=["majority", "random", "constant_reply"], metric_list=["accuracy", "macro_f1"])
    results = run({name: model(name) for name in "xyz"}, others={"j": judge}, judge="s:j", repeats=repeats)
    for choice in ({}, {"metric": "macro_f1", "condition": "b"}):
        board = results.leaderboard(**choice)
        assert [row["rank"] for row in board if row["model"].startswith("s:")] == [1, 2, 3]
        assert len(board) == 6 and one(board, model="baseline:constant_reply")["coverage"] < 1
        for first, second in itertools.combinations(board, 2):
            found = one(results.compare(first["model"], second["model"], **choice))
            assert found["difference"] == pytest.approx(first["value"] - second["value"])
            assert found["difference"] > -1e-9
        assert one(results.compare(board[-1]["model"], board[0]["model"], **choice))["difference"] < 0


def test_the_conditions_asked_for_decide_who_is_ranked_and_on_what(judged):
    def patchy(request):
        lacking = {"a": range(1), "b": range(10)}[request.place.stage]
        return knows(errs=lacking)(request)

    judged(10)
    results = run({"patchy": patchy, "whole": knows([0, 5])}, others={"j": reads}, judge="s:j")
    for condition, rank, value in (("a", 1, 18 / 19), ("b", None, 0.9)):
        board = results.leaderboard(condition=condition)
        assert (one(board, model="s:patchy")["rank"], one(board, model="s:whole")["value"]) == (rank, value)


def test_one_models_gaps_in_another_condition_take_nothing_from_the_rest(judged):
    judged(10)
    patchy = {"patchy": lambda request: knows(errs=range(15 * (request.place.stage == "b")))(request)}
    board = run(patchy | {"whole": knows([0, 5])}, others={"j": reads}, judge="s:j").leaderboard(condition="a")
    assert one(board, model="s:patchy")["rank"] == 1 and one(board, model="s:whole")["b"] == 0.9


def test_a_score_on_other_samples_stands_below_those_that_can_be_compared():
    write_task(talk(10), **TALK, baselines=["mirror", "majority"])
    board = run({"patchy": knows(errs=range(5)), "poor": knows(range(20))}).leaderboard()
    assert [row["model"] for row in board] == ["baseline:majority", "s:poor", "s:patchy", "baseline:mirror"]
    assert "missing" in board[-1]["unranked"]


@pytest.fixture
def two_tasks():
    write_task(rows(20), **LABELLED)
    write_task(rows(10), task="small", corpus="small.jsonl", **LABELLED)


def test_tasks_are_averaged_only_in_a_declared_group(two_tasks, write):
    run({"m": knows(range(5))}, "quiz,small")
    assert boards(load()) == {"quiz (20 samples)": {"m": 0.75}, "small (10 samples)": {"m": 0.5}}
    write("both.yaml", "group: both\ntask: [quiz, small]")
    assert boards(load()) == {"both: quiz (20 samples), small (10 samples)": {"m": 0.625}}
    assert one(load().leaderboard())["task_small"] == 0.5
    assert boards(load(), tasks="small") == {"small (10 samples)": {"m": 0.5}}


def test_a_group_averages_only_one_metric_and_runs_with_the_same_settings(two_tasks, write):
    write_task(task="small", corpus="small.jsonl", metric_list=["kappa"], **LABELLED)
    write("both.yaml", "group: both\ntask: [quiz, small]")
    assert len(boards(run(tasks="both"))) == 2
    write("both.yaml", "group: both\ntask: [quiz, small]\nrank_metric: macro_f1")
    assert one(run(tasks="both").leaderboard())["metric"] == "macro_f1"
    run(tasks="quiz", output_path="mixed")
    run(tasks="small", output_path="mixed", gen_kwargs="temperature=1")
    assert len(boards(load("mixed"))) == 2


def test_models_that_share_one_task_of_a_group_get_a_common_board(two_tasks, write):
    write("both.yaml", "group: both\ntask: [quiz, small]")
    run({"all": knows()}, "both")
    run({"some": knows(range(5))}, "small")
    assert list(boards(load()).items()) == [
        ("small (10 samples)", {"all": 1, "some": 0.5}),
        ("both: quiz (20 samples), small (10 samples)", {"all": 1}),
    ]


JUDGES = {"p": reads, "q": reads, "r": lambda _: "glad", "t": lambda _: "glad", "u": lambda _: "glad"}


def test_models_that_share_one_judge_get_a_common_board_and_votes_are_never_mixed(judged):
    judged(3)
    run({"x": knows()}, others=JUDGES, judge=["s:p", "s:q", "s:r"])
    run({"y": knows()}, others=JUDGES, judge=["s:p", "s:t", "s:u"])
    assert boards(load())["quiz (6 samples); judged by s:p"] == {"x": 1, "y": 1}
    assert boards(load(), judge="vote") == {
        "quiz (6 samples); judged by vote of s:p + s:q + s:r": {"x": 1},
        "quiz (6 samples); judged by vote of s:p + s:t + s:u": {"y": pytest.approx(1 / 3)},
    }
    with pytest.raises(HarnessError, match="could be s:p, s:q"):
        load().leaderboard(judge="s:")


def test_a_vote_needs_three_judges_and_charges_the_models_failures(judged):
    judged(3)
    model = {"x": knows(refuses=[0, 1, 2])}
    assert not [row for row in run(model, others=JUDGES, judge=["s:p", "s:q"]) if row["judge"] == "vote"]
    row = one(run(model, judge=["s:p", "s:q", "s:r"]), model="s:x", judge="vote", condition="a")
    assert (row["value"], row["n"], row["failure_rate"]) == (0.5, 6, 0.5)


def test_a_stand_ins_cost_is_not_the_models(write):
    write("hint.j2", "{{ story }}")
    write_task(rows(4), doc_to_text="hint", stages={"hint": {"template": "hint.j2"}, "answer": {"needs": ["hint"]}})
    models = {name: lambda _, cost=cost: Reply("A", cost=cost) for name, cost in (("x", 1), ("y", 2))}
    helper = {"helper": lambda request: Reply(request.messages[-1]["content"], cost=100)}
    results = run(models, others=helper, stage_from={"hint": "s:helper"})
    assert [row["cost"] for row in results.leaderboard()] == [4, 8]
    assert repr(results).count("$400.00") == 1


def test_a_metric_that_returns_a_dict_works_in_every_table(monkeypatch, capsys):
    def both(records):
        right = sum(each.gold == each.predicted for each in records) / len(records)
        return {"right": right, "wrong": 1 - right}

    monkeypatch.setitem(quiz.plugins, ("metric", "both"), both)
    write_task(rows(20), metric_list=["both"], slice_by="topic", baselines=["majority"], **LABELLED)
    results = run({"x": knows(range(5)), "y": knows(range(15))})
    assert results.problems == [] and "both/wrong" in repr(results)
    assert one(results, model="s:x", metric="both/wrong/topic=work")["value"] == 0.5
    assert [(row["metric"], row["value"]) for row in results.leaderboard() if row["rank"]] == [
        ("both/right", 0.75),
        ("both/right", 0.25),
    ]
    assert results.leaderboard()[0]["model"] == "s:x"
    assert one(results.compare("s:x", "s:y", metric="both/wrong"))["difference"] == -0.5
    with pytest.raises(HarnessError, match="Did you mean 'both/wrong'"):
        results.leaderboard(metric="both/wrnog")
    assert "both/right" in harness.write_report([Path("out")], include_path=["."]).read_text()


def test_an_error_ranks_from_the_lowest_and_a_description_not_at_all():
    write_task(rows(12, correct=lambda _: 2), doc_to_choice=None, scale=[1, 5], metric_list=["mae"])
    results = run({"far": lambda _: "5", "near": lambda _: "3"})
    assert [(row["rank"], row["model"], row["value"]) for row in results.leaderboard()] == [
        (1, "s:near", 1),
        (2, "s:far", 3),
    ]
    assert "has no value" in results.leaderboard(metric="kappa")[0]["unranked"]
    write_task(rows(12), **LABELLED)
    assert "no better or worse" in one(run().leaderboard(metric="confusion"))["unranked"]


def test_coverage_is_that_of_the_worst_task_and_a_group_names_the_one_with_gaps(two_tasks, write):
    write("both.yaml", "group: both\ntask: [quiz, small]")
    row = one(run({"m": knows(errs=[0, 1])}, "both").leaderboard())
    assert (row["coverage"], row["rank"]) == (0.8, None) and row["unranked"].endswith("missing on small")


def test_an_average_over_tasks_has_an_interval_only_if_each_task_has_one(two_tasks, write):
    write("both.yaml", "group: both\ntask: [quiz, small]")
    assert one(run({"m": knows(range(5))}, "both").leaderboard())["ci_low"] is not None
    write_task(rows(9), task="small", corpus="small.jsonl", **LABELLED)
    assert one(run({"m": knows(range(5))}, "both").leaderboard())["ci_low"] is None


def test_a_board_names_its_conditions_and_a_judge_that_judged_itself(judged):
    judged(2)
    results = run({"m": lambda request: "glad"}, judge="s:m")
    row = one(results.leaderboard(condition="a,b"))
    assert (row["conditions"], row["self_judged"], row["a"], row["b"]) == ("a b", True, 0.5, 0.5)


def test_models_are_compared_judge_by_judge(judged):
    judged(12)
    row = one(run({"x": knows(), "y": knows(range(12))}, others=JUDGES, judge=["s:p", "s:r"]).compare("s:x", "s:y"))
    assert row["difference"] == pytest.approx(0.25)
