"""Runs share a board only if nothing that can change a score differs, and their titles show what does."""

import random

import pytest

from quiz import FEELINGS, LABELLED, TALK, boards, knows, load, rows, run, talk, write_task


def changed(number, **more):
    return [row | more if at == number else row for at, row in enumerate(talk(4, mood=str))]


@pytest.mark.parametrize(
    ("table", "keys"),
    [
        (None, {"valence": {"glad": -1, "sad": 1, "calm": 0}}),
        (None, {"gold_map": {"glad": "glad", "sad": "calm", "calm": "sad"}}),
        (None, {"skip_labels": ["calm"]}),
        (None, {"labels": FEELINGS}),
        (None, {"cluster_by": "speaker"}),
        (None, {"num_fewshot": 1}),
        (None, {"scale": [0, 5]}),
        (None, {"repeats": 2}),
        (None, {"reveals_target": "mood"}),
        (None, {"output_kwargs": {"cue": "It is"}}),
        (changed(0, emotion="sad"), {}),
        (changed(0, mood="other"), {}),
    ],
    ids=lambda value: str(value)[:30],
)
def test_whatever_can_change_a_score_parts_the_boards_in_any_order_of_folders(table, keys):
    text = "{% for line in history %}{{ line.mood | default('') }}{% endfor %} {{ text }}"
    base = TALK | {"doc_to_text": text, "valence": {"glad": 1, "sad": -1, "calm": 0}}
    write_task(talk(4, mood=str), **base)
    run({"x": knows([1])}, output_path="one")
    write_task(table, **base | keys)
    run({"y": knows([1])}, output_path="two")
    assert [len(models) for models in boards(load("one", "two")).values()] == [1, 1]
    assert load("one", "two").leaderboard() == load("two", "one").leaderboard()


def test_a_board_with_ties_and_gaps_is_the_same_in_any_order_of_folders():
    write_task(rows(40), baselines=["majority"], **LABELLED)
    for name in "xyz":
        draw = random.Random(name).sample
        run({name: knows(draw(range(40), 12), errs=draw(range(40), 2))}, output_path=name)
    assert load(*"xyz").leaderboard() == load(*"zxy").leaderboard() == load(*"yzx").leaderboard()


def test_a_sweep_gives_titles_that_show_what_differs():
    write_task(rows(4), variants={"terse": {"doc_to_text": "story"}})
    run(tasks="quiz,quiz_terse")
    run(gen_kwargs="temperature=0.5")
    run(num_fewshot=1)
    titles = list(boards(load()))
    assert len(titles) == 4 and "quiz_terse (4 samples)" in titles
    assert [sum(part in title for title in titles) for part in ("temperature=0.5", "num_fewshot=1")] == [1, 1]
    assert len({row["task"] for row in load()}) == 4
