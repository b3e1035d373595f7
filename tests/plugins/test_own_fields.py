import datetime
import json
from pathlib import Path

import pandas as pd
import pytest

from harness import Files, HarnessError, Registry


def load(path, folder=None, **options):
    files = Files()
    if folder:
        files.folder = folder
    if Path(path).suffix:
        return Registry().get("corpus", f"*{Path(path).suffix}")(files, Path(path), **options)
    return Registry().get("corpus", "*/*")(files, path, **options)


def rows(path, *names, **options):
    return [row.fields for row in load(path, rows=list(names), **options).rows]


def fields(path, **options):
    return [turn.fields for each in load(path, **options).dialogues for turn in each.turns]


def test_a_plain_table_is_found_under_its_title_and_spelt_as_the_task_does(write):
    write("quiz.csv", 'My quiz, 2027\n\nSTORY TEXT;Story ID;Speaker\n" Cafe\u0301\r\nshut ";007;NA\nRain;2;\n')
    assert rows("quiz.csv", "story_text", "loop") == [
        {"story_text": "Café\nshut", "Story ID": "007", "story_id": "007", "Speaker": "NA"},
        {"story_text": "Rain", "Story ID": "2", "story_id": "2", "Speaker": ""},
    ]
    assert [row.place for row in load("quiz.csv", rows=["story_text"]).rows] == ["line 4", "line 6"]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ('["a", null, NaN]', ["a", None, None]),
        ("['a', \"b' 'c\"]", ["a", "b' 'c"]),
        ("['a' \"it's\"\n 'c']", ["a", "it's", "c"]),
        ("[ 1.  -2.5  nan]", [1.0, -2.5, None]),
        ("[[1]\n [2]]", [[1], [2]]),
        ("{'a': array(['x', 'y'], dtype=object), 'b': np.int64(2)}", {"a": ["x", "y"], "b": 2}),
        *((text, text) for text in ("[laughs]", "[1 - 2]", "[...]", "[1] and [2]", "{1, 2}", "[it's]")),
    ],
)
def test_only_a_cell_that_is_a_whole_list_or_object_becomes_one(write, cell, value):
    pd.DataFrame({"id": [1], "cell": [cell]}).to_csv("cells.csv", index=False)
    assert rows("cells.csv", "cell") == [{"id": "1", "cell": value}]


def test_typed_formats_keep_their_types(write):
    frame = pd.DataFrame({"q": ["[1]", "b"], "n": [2.0, None], "day": [datetime.date(2027, 1, 2)] * 2})
    frame.to_parquet("typed.parquet")
    frame.to_excel("typed.xlsx", index=False)
    last = {"q": "b", "n": None, "day": "2027-01-02"}
    assert json.dumps(rows("typed.parquet", "q")) == json.dumps([last | {"q": "[1]", "n": 2.0}, last])
    assert json.dumps(rows("typed.xlsx", "q")) == json.dumps([last | {"q": [1], "n": 2}, last])
    write("typed.jsonl", '{"q": {"a": [1, NaN]}}\n{"r": true}')
    assert rows("typed.jsonl") == [{"q": {"a": [1, None]}, "r": None}, {"q": None, "r": True}]


def test_a_plain_table_refuses_what_it_cannot_honour(write):
    write("quiz.csv", "Story ID,story-id\n1,2")
    with pytest.raises(HarnessError, match="could be Story ID or story-id"):
        rows("quiz.csv", "story_id")
    with pytest.raises(HarnessError, match="`columns` is for dialogues"):
        rows("quiz.csv", columns={"text": "Story ID"})


def test_a_dataset_beside_the_task_gives_rows_with_their_split_and_class_names(write):
    import datasets

    table = datasets.Dataset.from_dict({"q": ["a", "b"], "Gold": ["sad", "glad"], "topic": ["x", "y"]})
    datasets.DatasetDict(dev=table.class_encode_column("Gold").class_encode_column("topic")).save_to_disk("task/saved")
    corpus = load("saved", Path("task"), rows=["q", "gold"])
    assert corpus.rows[0].fields == {"q": "a", "gold": 1, "topic": 0, "split": "dev"}
    assert corpus.labels == ["glad", "sad"]
    assert not load("task/saved", Path("task"), rows=["gold", "topic"]).labels


def test_data_files_are_looked_for_beside_the_task_first(write, monkeypatch, tmp_path):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    for name in ("task/a1.txt", "a1.txt", "b.txt", "task/csv/other.txt"):
        write(name, f"q\n{name}")
    found = rows("csv", "q", folder=Path("task"), data_files={"dev": "a*.txt", "test": ["b.txt"]})
    assert found == [{"q": "task/a1.txt", "split": "dev"}, {"q": "b.txt", "split": "test"}]


def test_plain_rows_may_be_keyed_or_wrapped_in_one_object(write):
    assert rows(write("keyed.json", '{"7": {"q": "a"}}'), "q") == [{"id": "7", "q": "a"}]
    assert rows(write("wrapped.json", '{"version": 1, "quiz": [{"q": "a"}]}'), "q") == [{"q": "a"}]


def test_further_columns_become_fields_of_the_turn(write):
    write("mine.csv", ",Dialogue_ID,Utterance,Emotion,label,Age Group,Topic\n0,1,Hi,joy,3,old,\"['a', 'b']\"")
    assert fields("mine.csv") == [{"age_group": "old", "Topic": ["a", "b"]}]


def test_a_dialogues_lists_are_spread_and_its_other_values_shared(write):
    turns = [{"text": "Hi", "emotion": "joy", "loud": True}, {"text": "Oh", "emotion": "fear"}]
    write("mine.json", json.dumps([{"turns": turns, "act": [4, 5], "tags": ["x"]}]))
    assert fields("mine.json") == [{"act": 4, "tags": ["x"], "loud": True}, {"act": 5, "tags": ["x"], "loud": None}]


@pytest.mark.parametrize(
    "record", [{"Emotion": 3}, [{"vote": "Joy"}], {"joy": 2}, [["1_joy", "why"]], '{"label": 1}', {"next": ["Oh"]}]
)
def test_a_record_that_holds_a_label_or_a_later_turn_is_no_field(write, record):
    turns = [{"text": "Hi", "emotion": "joy", "more": record, "place": {"room": 2}}, {"text": "Oh", "more": {}}]
    write("mine.json", json.dumps([{"turns": turns}]))
    assert fields("mine.json") == [{"place": {"room": 2}}, {"place": None}]
