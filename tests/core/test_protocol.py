"""A task's keys decide what is asked and what is scored, and no answer leaks through a donor or a baseline."""

import pytest

from invented import GOLDS, calls, install, near_copies, rows_where, run_task

WITH_SYSTEM = {"system": "system.j2", "template": "text.j2", "output": "label", "input": "utterance"}


@pytest.fixture(autouse=True)
def _plugins():
    install()


def one_each(labels):
    return [[("Ann", label, f"item {number} is {label}")] for number, label in enumerate(labels)]


def test_gold_map_folds_gold_labels_and_drops_the_samples_that_it_omits():
    golds = ["joy", "pride", "anger", "fear", "neutral"]
    folded = {"joy": "good", "pride": "good", "anger": "bad", "fear": "bad"}
    results = run_task("constant:good", one_each(golds), gold_map=folded, baselines=["majority"])
    asked = {row["target"].split()[-1]: row["gold"] for row in results.samples()}
    assert asked == folded
    assert {tuple(call["choices"]) for call in calls()} == {("bad", "good")}
    (row,) = rows_where(results.rows, model="constant:good", metric="accuracy")
    assert (row["value"], row["n"]) == (0.5, 4)
    (row,) = rows_where(results.rows, model="baseline:majority", metric="accuracy")
    assert row["value"] == 0.5


def test_skipped_labels_are_neither_asked_nor_scored_but_stay_among_the_choices():
    results = run_task("constant:joy", one_each(["joy", "anger", "neutral", "neutral"]), skip_labels=["neutral"])
    assert sorted(row["gold"] for row in results.samples()) == ["anger", "joy"]
    assert [set(call["choices"]) for call in calls()] == [{"joy", "anger", "neutral"}] * 2
    (row,) = rows_where(results.rows, model="constant:joy", metric="accuracy")
    assert (row["value"], row["n"]) == (0.5, 2)


def test_the_system_message_is_rendered_and_reaches_the_model_first(write, server):
    write("system.j2", "You are listening to {{ speaker }}.")
    results = run_task(["constant:joy", server.spec()], one_each(["joy"]), stages={"answer": WITH_SYSTEM})
    expected = [
        {"role": "system", "content": "You are listening to Ann."},
        {"role": "user", "content": "item 0 is joy"},
    ]
    assert [call["messages"] for call in calls()] == [expected]
    assert [asked.body["messages"] for asked in server.asked] == [expected]
    assert [row["messages"] for row in results.samples()] == [expected] * 2


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("turns", "copies"), [(1, 1), (4, 1), (4, 3)], ids=["the sample", "its dialogue", "a near copy"]
)
def test_a_donor_is_never_from_the_cluster_of_its_sample(write, turns, copies, seed):
    """Each story has a speaker of its own, so the wish for the same speaker pulls towards the forbidden donors."""
    write("target.j2", "{{ target }}")
    write("given.j2", "{{ source }}")
    stories = [
        [(f"Speaker{story}", GOLDS[story % 2], f"story {story} goes on with its part {turn}") for turn in range(turns)]
        for story in range(3)
    ]
    stages = {
        "source": {"template": "target.j2", "sees_target": True},
        "control": {"template": "given.j2", "needs": ["source"], "donor": True, "output": "label"},
    }
    results = run_task("echo", near_copies(stories, copies), stages=stages, settings={"seed": seed})
    rows = rows_where(results.samples(), stage="control")
    assert len(rows) == 3 * turns * copies
    for row in rows:
        word, story, *_ = row["messages"][-1]["content"].split()
        assert word == "story" and story != row["target"].split()[1]


def transition_table_accuracy(moves, copies=1):
    stories = [
        [
            ("Ann", start, f"story {story} has a long opening"),
            ("Bob", start, f"story {story} has a long middle"),
            ("Ann", end, f"story {story} has a long ending"),
        ]
        for story, (start, end) in enumerate(moves)
    ]
    results = run_task(
        "echo",
        near_copies(stories, copies),
        samples="appraisal_driven",
        samples_kwargs={"min_emotions": 1, "min_transitions": 1},
        baselines=["transition_table"],
    )
    (row,) = rows_where(results.rows, model="baseline:transition_table", metric="accuracy")
    assert row["n"] == len(moves) * copies
    return row["value"]


def test_the_transition_table_learns_a_rule_that_other_dialogues_share():
    assert transition_table_accuracy([("fear", "relief"), ("joy", "anger")] * 15) == 1


@pytest.mark.parametrize("copies", [1, 3], ids=["its dialogue", "a near copy"])
def test_the_transition_table_never_learns_from_the_cluster_that_it_predicts(copies):
    """Each story has labels of its own, which only a leak could learn."""
    assert transition_table_accuracy([(f"start{story}", f"end{story}") for story in range(15)], copies) == 0
