from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from harness import Answer, HarnessError, Registry
from harness.testing import check_baseline, check_metric, check_selector
from helpers import FAILED, VALENCE, labels, one, results_of

REGISTRY = Registry()
ORACLES = {
    "accuracy": metrics.accuracy_score,
    **{
        f"{average}_{name}": partial(getattr(metrics, f"{name}_score"), average=average, zero_division=0)
        for average in ("macro", "weighted")
        for name in ("f1", "precision", "recall")
    },
}
scored = partial(results_of, resamples=0, registry=REGISTRY)


def directions(starts, ends):
    return [np.sign(VALENCE[end] - VALENCE[start]) for start, end in zip(starts, ends, strict=True)]


@given(st.lists(st.tuples(st.sampled_from([0, 0, 0, 0, 1, 2]), st.integers(0, 3)), min_size=1, max_size=30))
def test_label_metrics_equal_scikit_learn(pairs):
    gold, predicted = (labels(side) for side in zip(*pairs, strict=True))
    for row in scored(gold, predicted).score(list(ORACLES)):
        assert row["value"] == pytest.approx(ORACLES[row["metric"]](gold, predicted))


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_f1_per_class_and_without_neutral_equal_scikit_learn_and_a_failure_never_raises_them(pairs):
    names = ["glad", "neutral", "sad", "proud"]
    gold, predicted = ([names[at] for at in side] for side in zip(*pairs, strict=True))
    f1 = partial(metrics.f1_score, gold, predicted, average="micro", zero_division=0)
    expected = {f"class_f1/{name}": f1(labels=[name]) for name in ("glad", "sad", "proud")}
    expected["micro_f1_without_neutral"] = f1(labels=["glad", "sad", "proud"])
    rows = scored(gold, predicted, [FAILED, *predicted[1:]]).score(["class_f1", "micro_f1_without_neutral"])
    for name, value in expected.items():
        assert one(rows, metric=name, condition="c0")["value"] == pytest.approx(value)
        assert one(rows, metric=name, condition="c1")["value"] <= value + 1e-9


def test_kappas_confusion_and_chance_equal_their_oracles():
    chance = np.random.default_rng(0)
    start, gold, predicted = (labels(chance.choice(4, 200, p=[0.5, 0.2, 0.1, 0.2])) for _ in range(3))
    rows = scored(gold, predicted, previous=start, resamples=1000).score(
        ["kappa", "confusion", "direction_kappa", "transition_matrix"]
    )
    assert one(rows, metric="kappa")["value"] == pytest.approx(metrics.cohen_kappa_score(gold, predicted))
    table = partial(metrics.confusion_matrix, labels=list(VALENCE), normalize="all")
    assert one(rows, metric="confusion/calm>sad")["value"] == table(gold, predicted)[0, 3]
    assert (
        one(rows, metric="transition_matrix/predicted/glad>calm", pairing="speaker")["value"]
        == table(start, predicted)[1, 0]
    )
    row, true = one(rows, metric="direction_kappa", pairing="speaker"), directions(start, gold)
    assert row["value"] == pytest.approx(metrics.cohen_kappa_score(true, directions(start, predicted)))
    shuffled = np.array(
        [metrics.cohen_kappa_score(true, directions(start, chance.permutation(predicted))) for _ in range(500)]
    )
    assert row["chance"] == pytest.approx(shuffled.mean(), abs=0.01) and row["chance"] > 0.1
    assert row["p"] == pytest.approx((shuffled >= row["value"]).mean(), abs=0.07)


def test_transition_metrics_on_a_case_worked_on_paper():
    # True directions: up, up, down, stable. Predicted: up, stable, stable, stable.
    results = scored(
        ["glad", "glad", "sad", "proud"], ["proud", "calm", "glad", "proud"], previous=["calm", "calm", "glad", "glad"]
    )
    rows = results.score(
        ["direction_recall", "inertia_bias", "positivity_bias", "negativity_bias", "accuracy_by_transition"]
    )
    assert {row["metric"]: (row["value"], row["n"]) for row in rows if row["pairing"] == "speaker"} == {
        "direction_recall/up": (0.5, 2),
        "direction_recall/down": (0, 1),
        "direction_recall/stable": (1, 1),
        "inertia_bias": (0.5, 4),
        "positivity_bias": (-0.25, 4),
        "negativity_bias": (-0.25, 4),
        "accuracy_by_transition/neutral_to_positive": (0, 2),
        "accuracy_by_transition/positive_to_negative": (0, 1),
        "accuracy_by_transition/positive_to_positive": (1, 1),
        "accuracy_by_transition/shift": (0.25, 4),
    }


def test_rating_metrics_equal_their_oracles_and_a_constant_aligns_with_nothing():
    gold, predicted = np.random.default_rng(0).uniform(1, 5, (2, 50, 2))
    rows = scored(gold, predicted, np.full((50, 2), 3.3), ratings=["a", "b"]).score(["mse", "mae", "rmse", "alignment"])
    found = {row["metric"]: row["value"] for row in rows if row["condition"] == "c0"}
    assert found["mse/b"] == pytest.approx(metrics.mean_squared_error(gold[:, 1], predicted[:, 1]))
    assert found["mae"] == pytest.approx(metrics.mean_absolute_error(gold, predicted))
    assert found["rmse"] == pytest.approx(metrics.root_mean_squared_error(gold, predicted))
    assert found["alignment"] == pytest.approx(
        np.mean([np.corrcoef(gold[:, at], predicted[:, at])[0, 1] for at in (0, 1)])
    )
    assert one(rows, condition="c1", metric="alignment")["value"] == 0


@pytest.mark.parametrize(
    "name", [name for name in REGISTRY.entries("metric") if not REGISTRY.get("metric", name).reads]
)
def test_built_in_metrics_conform(name):
    check_metric(name)


def test_a_metric_made_for_one_output_type_passes_other_answers_by():
    assert scored(["glad"], ["glad"]).score(["eq_bench", "ecf", "sage"]) == []


@pytest.mark.parametrize("name", REGISTRY.entries("selector"))
def test_built_in_selectors_conform(name):
    check_selector(name)


@pytest.mark.parametrize(
    "name",
    ["majority", "random", "previous", "mirror", "transition_table", "constant_reply", "echo_reply", "shuffled_reply"],
)
def test_built_in_baselines_conform(name):
    check_baseline(name, "demo")


@pytest.mark.parametrize("keys", [{}, {"choices": ("w", "x", "y", "z"), "output": "choice"}], ids=["labels", "options"])
def test_auc_equals_scikit_learn_also_with_ties(keys):
    chance, names = np.random.default_rng(0), list("ABCD" if keys else VALENCE)
    gold = chance.choice(4, 120, p=[0.5, 0.2, 0.1, 0.2])
    shares = np.array([chance.permutation([1, 1, 2, 4]) for _ in gold]) / 8
    shares[:30] = (1 + 4 * np.eye(4)[gold[:30]]) / 8
    answers = [Answer("ok", names[0], names[0], None, np.log(row / 2).tolist()) for row in shares]
    row = one(scored([names[each] for each in gold], answers, resamples=200, **keys).score("auc"))
    assert row["value"] == pytest.approx(metrics.roc_auc_score(gold, shares, multi_class="ovr"))
    assert row["value"] - 0.1 < row["ci_low"] < row["value"] < row["ci_high"] < row["value"] + 0.1


def test_metrics_of_several_labels_equal_scikit_learn():
    gold, predicted = np.random.default_rng(0).random((2, 60, 4)) < [0.6, 0.3, 0.1, 0.3]
    sets = ([labels(np.flatnonzero(row)) for row in side] for side in (gold, predicted))
    rows = scored(*sets, output="labels").score([*ORACLES, "kappa", "confusion"])
    assert {row["metric"]: row["value"] for row in rows} == pytest.approx(
        {name: oracle(gold, predicted) for name, oracle in ORACLES.items()}
    )


def test_the_mean_is_of_numbers_of_the_numeric_fields_of_objects_or_of_ratings():
    def means(answers, gold=0, **keys):
        return {row["metric"]: row["value"] for row in scored([gold] * 2, answers, **keys).score("mean")}

    assert means([2, 5]) == {"mean": 3.5}
    graded = [{"warm": 2, "apt": 4, "why": "...", "rare": 1}, {"warm": 4, "apt": 5, "why": "..."}]
    assert means(graded) == {"mean": 3.75, "mean/warm": 3, "mean/apt": 4.5}
    assert means([[1, 2], [3, 5]], [1, 1], ratings=["a", "b"]) == {"mean": 2.75, "mean/a": 2, "mean/b": 3.5}
    with pytest.raises(HarnessError, match="it needs answers that are numbers"):
        means(["glad", "sad"])
