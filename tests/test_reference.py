"""The committed reference results still follow from their config."""

import pandas as pd
import pytest

import harness
from helpers import ROOT

FOLDER = ROOT / "results/reference"
NAME = ["task", "model", "judge", "condition", "metric", "pairing"]
SHARES = ["informed:0", "informed:0.5", "informed:1"]
ORACLE = """
from harness import Evaluator, hookimpl


class Oracle(Evaluator):
    def classify(self, utterances):
        gold = {turn.text: turn.label for each in self.corpus.dialogues for turn in each.turns}
        return [gold.get(each.text) for each in utterances]


@hookimpl
def register(registry):
    registry.add("evaluator", "oracle", Oracle)
"""


@pytest.mark.slow
def test_the_baselines_and_the_judge_give_the_reference_scores(server, data_dir):
    reference = pd.read_csv(FOLDER / "prediction.csv", keep_default_na=False, na_values={"value": ""})
    results = harness.evaluate(server.spec(), config=FOLDER / "prediction.yaml", output_path="out", data_dir=data_dir)
    ours = pd.DataFrame(results.score(list(reference.metric.unique()))).fillna({"pairing": ""})
    expected = reference[~reference.model.str.startswith("hf:")]
    both = expected.merge(ours, on=NAME)
    assert len(both) == len(expected) > 300
    assert both.value_y.tolist() == pytest.approx(both.value_x.tolist(), nan_ok=True)


def test_a_model_scores_in_step_with_the_share_of_real_replies_that_it_is_given(write):
    write("control.py", (FOLDER / "control.py").read_text())
    write("oracle.py", ORACLE)
    results = harness.evaluate(SHARES, "demo_blind", judge="oracle", include_path=".", output_path="out")
    scores = {row["model"]: row["accuracy"] for row in results.leaderboard()}
    assert scores["informed:0"] < 0.3 < scores["informed:0.5"] < 0.8 and scores["informed:1"] == 1


@pytest.mark.slow
def test_a_first_run_of_the_quick_suite_stands_beside_the_reference_models(server, data_dir):
    harness.evaluate(server.spec(), "affect_quick", output_path="out", data_dir=data_dir, resamples=0)
    board = harness.load("out", reference=True, resamples=0).leaderboard()
    found = {row["model"]: row["value"] for row in board if row["board"].startswith("affect_quick")}
    stated = pd.read_csv(FOLDER / "affect_quick.csv").query("metric == 'profile'").set_index("model").value
    assert len(stated) == 3 and found.keys() == {server.spec(), *stated.index}
    assert [found[name] for name in stated.index] == pytest.approx(stated.tolist())
