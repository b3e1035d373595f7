import random

import pytest

import harness
from harness import Corpus, Dialogue, HarnessError, Options, Turn, Utterance
from harness.testing import check_evaluator
from harness_judges.fitted import Fitted
from helpers import one


def test_the_fitted_judge_never_sees_the_dialogue_that_it_judges():
    """Each dialogue's label is random and marked by a word of its own, which only a leak could learn."""
    chance = random.Random(0)
    marked = [("".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=10)), chance.choice("xy")) for _ in range(200)]
    corpus = Corpus([Dialogue(word, [Turn("A", word, label)] * 6) for word, label in marked], ["x", "y"])
    judge = Fitted("", Options())
    judge.corpus, judge.labels = corpus, {"x": "", "y": ""}
    judge.load()

    def accuracy(cluster):
        found = judge.classify([Utterance(word, cluster=cluster(word)) for word, _ in marked])
        return sum(ours == label for ours, (_, label) in zip(found, marked, strict=True)) / len(marked)

    assert accuracy(lambda word: word) < 0.62
    assert accuracy(lambda word: "elsewhere") > 0.8


def test_built_in_evaluators_conform(tiny):
    for spec in (
        "fitted",
        f"zeroshot:{tiny('entailment')}",
        f"classifier:{tiny('classifier')},label_map=positive:up/negative:down",
    ):
        check_evaluator(spec)


def test_a_classifier_needs_a_whole_label_map(run, tiny):
    spec = f"classifier:{tiny('classifier')}"
    with pytest.raises(HarnessError, match="no label negative, positive"):
        run(judge=spec)
    results = run(judge=f"{spec},label_map=POSITIVE:joy/negative:anger", limit=3)
    assert {call["label"] for call in results.samples() if call["stage"] == "q6"} <= {"joy", "anger"}
    assert one(results, condition="q2", metric="accuracy")["coverage"] == 1


def test_the_fitted_judge_refuses_a_small_corpus(run):
    with pytest.raises(HarnessError, match="fitting needs 1,000"):
        run(judge="fitted")


@pytest.mark.slow
def test_the_default_judge_reaches_its_kappa_on_meld(run, data_dir, write):
    write("one.yaml", "task: one\ninclude: meld.yaml\nstages: {q6: {judges: [q2]}}")
    row = one(run(tasks="one", judge=None, data_dir=data_dir), model="reference", metric="kappa")
    assert (row["judge"], row["n"]) == ("fitted", 3148) and row["value"] >= 0.35


@pytest.mark.slow
def test_the_bare_run_uses_a_real_model_and_a_judge_that_means_something():
    results = harness.evaluate(limit=8)
    row = one(results, model="reference", metric="kappa")
    assert row["judge"].startswith("zeroshot:") and row["value"] > 0.4
    assert one(results, condition="q2", metric="accuracy")["n"] >= 6
