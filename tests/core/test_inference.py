"""Intervals, ties and verdicts claim no more than the dialogues and the number of tests allow."""

import pytest

from invented import GOLDS, install, near_copies, rows_where, run_task

# Missing 5 of these 40 gives p of about 0.02 against missing none: enough for one test, but not for one of several.
FORTY = [[("Ann", GOLDS[number % 2], f"item {number} is {GOLDS[number % 2]}")] for number in range(40)]
PERFECT, POOR = "misses:0-0", "misses:0-30"
NEARLY = ["misses:0-5", "misses:5-10", "misses:10-15"]


@pytest.fixture(autouse=True)
def _plugins():
    install()


def ties(results, model):
    (row,) = rows_where(results.leaderboard(), model=model)
    return set(filter(None, row["tied_with"].split("; ")))


def test_a_narrow_lead_that_holds_between_two_models_is_a_tie_among_many():
    assert ties(run_task([PERFECT, NEARLY[0]], FORTY), PERFECT) == set()
    crowded = run_task([PERFECT, *NEARLY, POOR], FORTY)
    assert ties(crowded, PERFECT) == set(NEARLY)
    assert ties(crowded, POOR) == set()


def test_a_narrow_gain_that_supports_one_hypothesis_is_not_shown_among_many(write):
    spans = {"best": "0-0", "a": "0-5", "b": "5-10", "c": "10-15", "d": "15-20", "poor": "0-30"}
    for name, span in spans.items():
        write(f"{name}.j2", f"{span} {{{{ text }}}}")
    stages = {name: {"template": f"{name}.j2", "output": "label", "input": "utterance"} for name in spans}

    def outcomes(*rivals):
        claim = {"claim": "it is better", "metric": "accuracy", "condition": "best"}
        hypotheses = {name: claim | {"above": [name]} for name in rivals}
        results = run_task("misses", FORTY, stages=stages, hypotheses=hypotheses)
        return {row["hypothesis"]: row["outcome"] for row in results.compare()}

    assert outcomes("a") == {"a": "supported"}
    assert outcomes(*"abcd", "poor") == dict.fromkeys("abcd", "not shown") | {"poor": "supported"}


def stories(count, turns):
    """A model that misses an item misses it in every turn, so more turns add no evidence."""
    return [
        [
            ("Ann", GOLDS[turn % 2], f"at great length, in part {turn}, item {story} is {GOLDS[turn % 2]}")
            for turn in range(turns)
        ]
        for story in range(count)
    ]


def accuracy(dialogues, model="misses:0-6"):
    (row,) = rows_where(run_task(model, dialogues).rows, model=model, metric="accuracy")
    return row


def width(row):
    return row["ci_high"] - row["ci_low"]


def test_turns_of_one_dialogue_count_once_in_an_interval():
    together = accuracy(stories(12, 10))
    apart = accuracy([[turn] for story in stories(12, 10) for turn in story])
    assert (together["value"], together["n"]) == (apart["value"], apart["n"]) == (0.5, 120)
    assert width(together) > 0.5 and width(apart) < 0.22


def test_near_copies_of_a_dialogue_count_once_in_an_interval():
    row = accuracy(near_copies(stories(12, 4), 5))
    assert (row["value"], row["n"]) == (0.5, 240) and width(row) > 0.5


def test_near_copies_do_not_make_up_the_ten_dialogues_that_an_interval_needs():
    row = accuracy(near_copies(stories(9, 4), 3))
    assert (row["n"], row["ci_low"], row["ci_high"]) == (108, None, None)


@pytest.mark.parametrize(("turns", "copies"), [(10, 1), (4, 5)], ids=["long dialogues", "near copies"])
def test_a_lead_on_two_of_twelve_clusters_is_no_evidence_however_many_samples_they_hold(turns, copies):
    results = run_task([PERFECT, "misses:0-2"], near_copies(stories(12, turns), copies))
    (row,) = results.compare(PERFECT, "misses:0-2", metric="accuracy")
    assert row["difference"] == pytest.approx(1 / 6) and row["p"] > 0.1 and row["ci_low"] < 0
    assert ties(results, PERFECT) == {"misses:0-2"}
