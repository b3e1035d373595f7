"""What is read from a model's scores for the choices, and what is said about a model's habits and about a judge."""

import math

import pytest

import quiz
from harness import HarnessError, LocalModel, Output, Reply
from helpers import one, results_of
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


def test_a_judge_that_scores_labels_is_corrected_for_its_preference(monkeypatch, write):
    class Biased(LocalModel):
        scores_choices = True

        def generate_batch(self, requests):
            return [Reply(scores=[self.score(request, each) for each in request.choices]) for request in requests]

        def score(self, request, label):
            return math.log(0.02 * (10 if label == "glad" else 1) * (2 if label == gold(number_in(request)) else 1))

    monkeypatch.setitem(quiz.plugins, ("model", "biased"), Biased)
    write("reply.j2", "{{ n }}")
    write("judge.j2", "{{ text }}")
    stages = {"reply": {"template": "reply.j2"}, "judge": {"template": "judge.j2", "judges": "all"}}
    write_task(talk(3, n="Item {}".format), **TALK | {"doc_to_text": None, "stages": stages})
    model = {"m": lambda request: f"Item {number_in(request)}."}
    raw, corrected = (one(run(model, judge=spec), model="s:m") for spec in ("biased:j,calibrate=false", "biased:j"))
    assert (raw["value"], corrected["value"]) == (pytest.approx(1 / 3), 1)
    assert corrected["choice_probability"] == pytest.approx(raw["choice_probability"])


def test_a_judges_ratings_of_a_reply_are_set_beside_those_of_the_real_one_and_of_the_turn_before(write):
    write("reply.j2", "{{ n }}")
    write("judge.j2", "{{ text }}")
    stages = {
        "reply": {"template": "reply.j2"},
        "judge": {"template": "judge.j2", "judges": "all", "output": "ratings"},
    }
    keys = {"doc_to_text": None, "stages": stages, "ratings": {"warmth": "It is warm."}, "scale": [0, 9]}
    keys |= {"samples_kwargs": {"speaker": "B"}, "metric_list": ["mae", "appraisal_shift"], "judge_metrics": []}
    write_task(talk(4, n="Item {}".format), **TALK | keys)

    def model(request):
        return Reply(status="refused") if number_in(request) == 1 else f"Item {number_in(request) + 1}."

    def judge(request):
        return "?" if number_in(request) == 7 else str(number_in(request))

    results = run({"m": model}, others={"j": judge}, judge="s:j")
    row = one(results, model="s:m", metric="mae")
    assert (row["value"], row["n"], row["coverage"], row["failure_rate"]) == (pytest.approx(10 / 3), 3, 0.5, 0.25)
    assert one(results, model="s:m", metric="appraisal_shift/warmth")["value"] == pytest.approx(13 / 3)


def test_a_plain_metric_is_given_the_reply_that_was_judged_and_the_real_one(monkeypatch, checked):
    seen = []
    monkeypatch.setitem(quiz.plugins, ("metric", "look"), lambda records: seen.append(records) or 0)
    checked([]).score("look")
    (record,) = [each for records in seen for each in records if each.text and each.sample_id == "1:1"]
    assert (record.text, record.target, record.gold, record.predicted) == ("Yes.", "Item 3", "glad", "sad")


def test_a_metric_that_fails_is_named_once_and_spares_the_others(monkeypatch):
    monkeypatch.setitem(quiz.plugins, ("metric", "broken"), lambda records: records[99])
    monkeypatch.setitem(quiz.plugins, ("metric", "number"), 3)
    write_task(rows(3), metric_list=["accuracy", "broken"], **LABELLED)
    results = run({"x": knows(), "y": knows()})
    assert [row["metric"] for row in results] == ["accuracy"] * 2
    assert len(results.problems) == 1 and "'broken' failed on quiz" in results.problems[0]
    for name, message in (("broken", "IndexError"), ("number", "must be a function")):
        with pytest.raises(HarnessError, match=message):
            results.score(name)


def test_replies_whose_output_type_is_gone_are_missing_and_named_once(monkeypatch):
    class Plain(Output):
        def read(self, text, sample):
            return text

    monkeypatch.setitem(quiz.plugins, ("output", "plain"), Plain)
    write_task(rows(3), output="plain")
    assert one(run())["value"] == 1
    monkeypatch.delitem(quiz.plugins, ("output", "plain"))
    results = load()
    row = one(results)
    assert (row["value"], row["n"], row["failure_rate"], len(results.problems)) == (None, 0, 0, 1)


def test_a_metric_is_left_out_where_the_answers_are_not_of_its_kind():
    write_task(rows(3, correct=lambda n: {"n": n}), doc_to_choice=None, output="json")
    results = run({"m": lambda _: '{"n": 1}'})
    assert [(row["metric"], row["value"]) for row in results.score("accuracy,macro_f1,mae,auc,direction_kappa")] == [
        ("accuracy", pytest.approx(1 / 3))
    ]
    unlabelled = results_of(["glad", None], ["glad", "glad"])
    assert unlabelled.score("accuracy") == []
