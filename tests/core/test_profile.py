"""Groups with a profile, fixed subsets, and the chance baseline."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest

from harness import HarnessError
from helpers import one
from quiz import LABELLED, gold, knows, load, number_in, rows, run, write_task

RATED = {"doc_to_choice": None, "doc_to_target": "level", "scale": [0, 4], "metric_list": ["mae"]}


def write_group(name="suite", **keys):
    Path(f"{name}.yaml").write_text(json.dumps({"group": name, **keys}))
    return name


@pytest.fixture
def suite():
    table = rows(48, level=lambda number: [0, 2, 2, 4][number % 4])
    for name in ("quiz", "again", "third"):
        write_task(table, task=name, baselines=["chance"], cluster_by="story_id")
    write_task(task="rate", baselines=["chance", "majority"], floor="majority", **RATED)
    return write_group(profile={"know": ["quiz", ["again", "third"]], "gauge": ["rate"]})


def answers(rating=None, **wrong):
    """Right, but for the items that `wrong` gives for a task, and for one rating throughout if that is given."""

    def script(request):
        if request.place.task.startswith("rate"):
            return str([0, 2, 2, 4][number_in(request) % 4] if rating is None else rating)
        return knows(wrong.get(request.place.task, ()))(request)

    return script


def profile(results, model="s:m"):
    return {row["metric"]: row for row in results.rows if row["model"] == model and row["condition"] == "profile"}


def test_a_profile_runs_from_the_floor_to_gold_whichever_way_the_metric_points(suite):
    constant = lambda request: "2" if request.place.task == "rate" else "A"  # noqa: E731
    results = run({"m": answers(), "blind": constant, "worse": answers(rating=0)}, suite)
    for name, expected in (("s:m", 100), ("s:blind", 0)):
        assert [row["value"] for row in profile(results, name).values()] == pytest.approx([expected] * 3)
    assert [profile(results)["profile"][end] for end in ("ci_low", "ci_high")] == pytest.approx([100, 100])
    assert profile(results, "s:worse")["profile/gauge"]["value"] == pytest.approx(-100)


def test_abilities_count_equally_as_do_their_entries(suite):
    write_task(task="again", baselines=["chance"], doc_to_text="{{ story }} Again.")
    found = profile(run({"m": answers(again=range(32))}, suite))
    assert [found[name]["value"] for name in ("profile/know", "profile")] == pytest.approx([75, 87.5])
    assert found["profile/know"]["ci_low"] < 75 < found["profile/know"]["ci_high"]


def test_a_profile_is_printed_ranked_compared_and_reported(suite, cli):
    printed = repr(run({"m": answers(), "half": answers(rating=2)}, suite))
    assert "Profile on suite: 4 tasks, 192 samples" in printed and "50.0 [" in printed
    board = load().leaderboard()
    assert [(row["model"], row["rank"], row["tied_with"], row["gauge"]) for row in board] == [
        ("s:m", 1, "", 100), ("s:half", 2, "", 0)
    ]  # fmt: skip
    found = {row["metric"]: (row["difference"], row["p_holm"] < 0.05) for row in load().compare()}
    assert found == {"profile": (50, True), "profile/know": (0, False), "profile/gauge": (100, True)}
    assert {row["metric"] for row in load().leaderboard(tasks="rate")} == {"mae"}
    assert load().leaderboard(metric="profile/know")[1]["rank"] == 1
    cli("report", "out", "--include_path", ".", "--figures", "svg")
    assert Path("out/report-figures/1-profile.svg").exists()
    assert all(title in Path("out/report.html").read_text() for title in ("Profile on suite", "Results on rate"))


def test_a_profile_needs_every_task_of_its_group(suite):
    assert profile(run({"m": answers()}, "quiz,again,rate")) == {}
    with pytest.raises(HarnessError, match="no model has answered on all the tasks"):
        load().leaderboard(metric="profile")
    run({"m": answers()}, "third")
    assert profile(load())["profile"]["value"] == pytest.approx(100)


def test_a_profiles_interval_covers_the_truth_about_as_often_as_it_says(suite):
    def lucky(seed):
        def script(request):
            knew = random.Random(f"{seed} {number_in(request) // 2}").random() < 0.5
            return answers()(request) if knew else "2" if request.place.task == "rate" else "A"

        return script

    write_group(profile={"know": [["quiz", "again"]]})
    results = run({str(seed): lucky(seed) for seed in range(20)}, "suite")
    found = [row for row in results.rows if row["metric"] == "profile"]
    assert sum(row["ci_low"] <= 50 <= row["ci_high"] for row in found) >= 17
    # The two tasks have the same answers, so together they are no surer than one.
    assert 45 < sum(row["ci_high"] - row["ci_low"] for row in found) / 20 < 70


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"profile": {"know": ["bare"]}}, "the profile suite needs a baseline"),
        ({"profile": {"know": ["quizz"]}}, "Did you mean 'quiz'"),
        ({"profile": {"know": ["quiz"]}, "task": ["quiz"]}, "either `task`"),
        ({"task": ["quiz"], "subsets": {"rate": 5}}, "unknown task of this group 'rate'"),
        ({"task": ["quiz"], "subsets": {"quiz": {"repeats": 2}}}, "give the number of samples"),
    ],
)
def test_a_faulty_group_is_refused_before_any_call(suite, keys, problem):
    write_task(task="bare")
    with pytest.raises(HarnessError, match=problem):
        run(tasks=write_group(**keys))


def test_a_subset_is_stratified_and_the_same_under_any_seed():
    write_task(rows(90, kind=lambda number: "rare" if number < 30 else "usual"), slice_by=["kind"], subset=9)
    first, second = ([int(name) for name in run(seed=seed).tasks[0].scored] for seed in (0, 1))
    assert sorted(first) == sorted(second) and sum(number < 30 for number in first) == 3
    write_task(subset=12, **LABELLED)
    assert set(Counter(gold(int(name)) for name in run().tasks[0].scored).values()) == {4}


def test_a_group_of_subsets_has_its_own_profile_and_its_calls_serve_the_whole(suite):
    write_group("small", include="suite.yaml", subsets={"quiz": 12, "rate": {"subset": 16, "repeats": 2}})
    results = run({"m": answers()}, "small")
    assert [(task.name, len(task.scored)) for task in results.tasks] == [("quiz_12", 12), ("rate_16", 16)]
    assert one(results.rows, metric="profile")["task"] == "small"
    assert run(tasks="quiz", dry_run=True).estimate[0]["stored"] == 12


def test_chance_is_the_expected_score_of_a_guess_even_on_few_samples():
    table = rows(10, options=lambda number: ["glad", "sad", "calm", "odd"][: 3 + number % 2])
    write_task(table, baselines=["chance"])
    assert one(run().rows, model="baseline:chance")["value"] == pytest.approx((1 / 3 + 1 / 4) / 2)
    write_task(rows(12, correct=lambda number: "sad" if number % 4 else "glad"), baselines=["chance"], **LABELLED)
    assert one(run().rows, model="baseline:chance")["value"] == pytest.approx(0.75**2 + 0.25**2)
