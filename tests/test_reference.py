"""The committed reference results still follow from their config."""

import pandas as pd
import pytest

import harness
from helpers import ROOT

FOLDER = ROOT / "results/reference"
NAME = ["task", "model", "judge", "condition", "metric", "pairing"]


@pytest.mark.slow
def test_the_baselines_and_the_judge_give_the_reference_scores(server, data_dir):
    reference = pd.read_csv(FOLDER / "prediction.csv", keep_default_na=False, na_values={"value": ""})
    results = harness.evaluate(server.spec(), config=FOLDER / "prediction.yaml", output_path="out", data_dir=data_dir)
    ours = pd.DataFrame(results.score(list(reference.metric.unique()))).fillna({"pairing": ""})
    expected = reference[~reference.model.str.startswith("hf:")]
    both = expected.merge(ours, on=NAME)
    assert len(both) == len(expected) > 300
    assert both.value_y.tolist() == pytest.approx(both.value_x.tolist(), nan_ok=True)
