"""What is read from a model's scores for the choices, and what is said about a model's habits and about a judge."""

import math

import pytest

import quiz
from harness import Reply
from helpers import one
from quiz import FEELINGS, LABELLED, TALK, gold, knows, load, number_in, rows, run, talk, write_task


def scoring(total):
    """Gives gold half of the probability that the labels get."""

    def script(request):
        right = gold(number_in(request))
        return Reply(scores=[math.log(total * (0.5 if each == right else 0.25)) for each in request.choices])

    return script


@pytest.mark.parametrize(("total", "warns"), [(0.9, False), (0.1, True)])
def test_the_probability_of_the_choices_is_kept_and_a_low_one_is_a_warning(total, warns):
    write_task(metric_list=["accuracy", "auc"], **LABELLED)
    results = run(
        {"m": lambda request: knows(refuses=[0])(request) if not number_in(request) else scoring(total)(request)}
    )
    assert one(results, metric="accuracy")["choice_probability"] == pytest.approx(total)
    assert 0.9 < one(results, metric="auc")["value"] < 1
    assert ("Warning" in repr(results)) == warns and f"{total:.2f} of its probability" in repr(results)


def test_a_model_that_only_writes_has_no_probability_and_no_auc():
    write_task(metric_list=["accuracy", "auc"], **LABELLED)
    assert "choice_probability" not in one(run())


@pytest.mark.parametrize(
    ("golds", "others", "warns"), [(gold, 1, True), (gold, 6, False), (lambda _: "glad", 0, False)]
)
def test_one_answer_throughout_is_a_warning_unless_gold_is_like_that(golds, others, warns):
    write_task(rows(24, correct=golds), **LABELLED)
    results = run({"m": lambda request: "sad" if number_in(request) < others else "glad"})
    assert ("nearly one answer throughout: 'glad'" in repr(results)) == warns


def test_a_model_that_scores_the_points_gets_the_same_ratings_as_one_that_writes_them():
    write_task(rows(6, correct=lambda _: 3), doc_to_choice=None, scale=[1, 5], metric_list=["mse"])
    spread = Reply(scores=[math.log(each) for each in (0.2, 0.2, 0.1, 0.1, 0.4)])
    board = run({"scores": lambda _: spread, "writes": lambda _: "5"}).leaderboard()
    assert [(row["rank"], row["value"]) for row in board] == [(1, 4), (1, 4)]


@pytest.fixture
def checked(write):
    write("reply.j2", "Go on.")
    write("judge.j2", "{{ text }}")
    stages = {"reply": {"template": "reply.j2"}, "judge": {"template": "judge.j2", "judges": "all"}}
    keys = {"doc_to_text": None, "stages": stages, "judge_check": {"file": "plain.csv", "metric": "balanced_accuracy"}}

    def check(lines):
        write("plain.csv", "text,label\n" + "\n".join(lines))
        write_task(talk(2), **TALK | keys)
        judge = {
            "j": lambda request: next((each for each in FEELINGS if each in request.messages[-1]["content"]), "sad")
        }
        return run({"m": lambda _: "Yes."}, others=judge, judge="s:j")

    return check


def test_a_judge_is_scored_on_the_plain_replies_whose_labels_the_task_has(checked):
    results = checked(["so glad,joy|Glad", "hooray,glad", "so sad,sad", "how odd,surprise"])
    row = one(results, model="check")
    assert (row["metric"], row["value"], row["n"]) == ("balanced_accuracy", 0.75, 3)
    assert "On 3 plain replies, the judge has balanced_accuracy 0.750" in repr(results)
    assert one(load(), model="check") == row and len(load().leaderboard()) == 1


def test_plain_replies_of_one_label_check_nothing(checked):
    assert "check" not in {row["model"] for row in checked(["so glad,glad", "how odd,surprise"])}
    assert not any("so glad" in str(request.messages) for _, request in quiz.asked)
