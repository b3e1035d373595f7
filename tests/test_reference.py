"""A user's run joins the reference runs, whose stated scores still follow from their files."""

import pandas as pd
import pytest

import harness
from helpers import ROOT

FOLDER = ROOT / "results/reference"
MODELS = {"SmolLM2-135M", "SmolLM2-360M", "SmolLM2-1.7B"}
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


def assert_beside_the_reference_models(spec, group, file):
    board = harness.load("out", reference=True, resamples=0).leaderboard()
    found = {row["model"]: row["value"] for row in board if row["board"].startswith(f"{group}:")}
    stated = pd.read_csv(FOLDER / file)
    stated = stated[stated.board.str.startswith(f"{group}:")].set_index("model").value
    assert set(stated.index) >= MODELS and found.keys() == {spec, *stated.index}
    assert [found[name] for name in stated.index] == pytest.approx(stated.tolist())


@pytest.mark.slow
@pytest.mark.parametrize("group", ["affect_quick", "affect_medium"])
def test_a_first_run_of_the_suite_stands_beside_the_reference_models(server, data_dir, group):
    harness.evaluate(server.spec(), group, output_path="out", data_dir=data_dir, resamples=0)
    assert_beside_the_reference_models(server.spec(), group, "suite.csv")


@pytest.mark.slow
def test_a_first_blind_run_stands_beside_the_reference_models_and_has_their_judge(server, data_dir):
    ours = harness.evaluate(server.spec(), "leaderboard", limit=240, output_path="out", data_dir=data_dir, resamples=0)
    assert_beside_the_reference_models(server.spec(), "leaderboard", "leaderboard.csv")
    fresh, shipped = (
        {row["task"]: row["value"] for row in each.score("kappa") if row["condition"] == "reference"}
        for each in (ours, harness.load(FOLDER / "leaderboard.json.gz", data_dir=data_dir, resamples=0))
    )
    assert len(fresh) == 3 and fresh == pytest.approx(shipped)


def test_a_model_scores_in_step_with_the_share_of_real_replies_that_it_is_given(write):
    write("control.py", (FOLDER / "control.py").read_text())
    write("oracle.py", ORACLE)
    results = harness.evaluate(SHARES, "demo_blind", judge="oracle", include_path=".", output_path="out")
    scores = {row["model"]: row["accuracy"] for row in results.leaderboard()}
    assert scores["informed:0"] < 0.3 < scores["informed:0.5"] < 0.8 and scores["informed:1"] == 1
