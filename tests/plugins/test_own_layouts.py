import json
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

from harness import Files, HarnessError, Registry
from harness.base.spec import parse_nested
from harness.data.loading import corpus_loader

TALKS = [
    [("Ada", "fear", "Is the ferry late?"), ("Ada", "anger", "It's late, again"), ("Kit", "neutral", "Sit down")],
    [("Kit", "joy", "I passed!"), ("Ada", "surprise", "Already?")],
]
FLAT = [(number, index, *turn) for number, turns in enumerate(TALKS) for index, turn in enumerate(turns)]


def load(name, args="", **options):
    return corpus_loader(Registry(), str(name), parse_nested(args) | options, "here")(Files())


def content(corpus):
    return [[(turn.speaker, turn.label, turn.text) for turn in each.turns] for each in corpus.dialogues]


def advised(name, cause, args=""):
    """The file as read with the first option that its message gives."""
    with pytest.raises(HarnessError, match=cause) as refusal:
        load(name, args)
    return load(name, re.search(r"-a ([\w.]+=[\w+]+)", str(refusal.value))[1])


def objects(keys="speaker emotion text"):
    return [[dict(zip(keys.split(), turn, strict=True)) for turn in turns] for turns in TALKS]


def tsv(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


ONE, TWO = objects()
NESTED = {
    "any-name": ([{"exchange": each} for each in (ONE, TWO)], "0 1"),
    "described": ([{"content": "A talk", "log": each} for each in (ONE, TWO)], "0 1"),
    "chat": ([{"messages": each} for each in objects("role label content")], "0 1"),
    "from-value": ([{"conversations": each} for each in objects("from label value")], "0 1"),
    "bare-lists": ([ONE, TWO], "0 1"),
    "summary-and-cast": ([{"text": "Talk", "speakers": ["Ada", "Kit"], "turns": each} for each in (ONE, TWO)], "0 1"),
    "keyed": ({"a": ONE, "b": TWO}, "a b"),
    "keyed-twice-listed": ({"a": [ONE], "b": [TWO]}, "a b"),
    "keyed-objects": ({"a": {"log": ONE, "goal": {}}, "b": {"log": TWO}}, "a b"),
    "keyed-turns": ({"a": {"log": dict(enumerate(ONE))}, "b": {"log": dict(enumerate(TWO))}}, "a b"),
    "keyed-shows": ({"show": [{"log": ONE}, {"log": TWO}]}, "show/0 show/1"),
    "splits": ({"dev": {"a": ONE}, "test": {"a": TWO}}, "dev/a test/a"),
    "wrapped": ({"version": 2, "data": [{"turns": ONE}, {"turns": TWO}]}, "0 1"),
    "scenes": ({"name": "x", "acts": [{"scenes": [{"lines": ONE}]}, {"scenes": [{"lines": TWO}]}]}, "0 1"),
    "object-of-lists": ([{"log": pd.DataFrame(each).to_dict("list")} for each in (ONE, TWO)], "0 1"),
    "pandas-columns": (pd.DataFrame(FLAT, columns=["dialog_id", "turn", "role", "label", "text"]).to_dict(), "0 1"),
}


@pytest.mark.parametrize("layout", NESTED)
def test_turns_are_found_however_json_nests_them(write, layout):
    value, ids = NESTED[layout]
    corpus = load(write("mine.json", json.dumps(value)))
    assert content(corpus) == TALKS
    assert [each.id for each in corpus.dialogues] == ids.split()


def test_a_list_on_each_line_is_a_dialogue(write):
    assert content(load(write("mine.jsonl", f"{json.dumps(ONE)}\n{json.dumps(TWO)}"))) == TALKS


def test_text_may_name_the_list_or_the_key_inside_it(write):
    write("usual.json", json.dumps([{"exchange": each} for each in objects()]))
    assert content(load("usual.json", "columns.text=exchange")) == TALKS
    write("odd.json", json.dumps([{"turns": each} for each in objects("speaker emotion said")]))
    with pytest.raises(HarnessError, match="no text among its keys speaker, emotion, said"):
        load("odd.json")
    assert content(load("odd.json", "columns.text=said")) == TALKS
    with pytest.raises(HarnessError, match="Did you mean 'emotion'"):
        load("odd.json", "columns.text=said,columns.label=emotoin")


def test_two_lists_of_turns_need_a_choice_and_the_other_is_no_field(write):
    write("mine.json", json.dumps([{"clean": each, "raw": each} for each in objects()]))
    with pytest.raises(HarnessError, match=r"clean, raw all hold turns.*columns\.turns"):
        load("mine.json")
    corpus = load("mine.json", "columns.turns=clean")
    assert (content(corpus), corpus.dialogues[0].turns[0].fields) == (TALKS, {})


def test_lists_as_numpy_prints_them(write):
    lists = [dict(zip(("speaker", "label", "dialog"), np.array(turns).T, strict=True)) for turns in TALKS]
    pd.DataFrame(lists).to_csv("lists.csv")
    pd.DataFrame({"conversation": [np.array(each) for each in objects()]}).to_csv("objects.csv")
    pd.DataFrame({"log": lists}).to_csv("arrays.csv")
    for name in ("lists.csv", "objects.csv", "arrays.csv"):
        assert content(load(name)) == TALKS


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '{"text": "Hi"}\n{"text": {"en": "Hi", "label": "joy"}}', "line 2: the text is an object"),
        ("a.json", '{"a": []}', "all its dialogues are empty"),
        ("a.jsonl", '{"text": 7, "label": "joy"}', "the text is a number"),
        ("a.jsonl", '{"turns": [["Ada", "Hi", "joy"]]}', "the text is a list"),
        ("a.jsonl", '{"text": "Hi", "labels": ["joy", "fear"]}', "the label is a list"),
        ("a.tsv", "dialog_id\tturn\ttext\n1\t1\t['a', 'b']", "the text is a list"),
        ("a.tsv", "text\nHi\nOh\n[{'text': 'Hi', 'emotion': 'joy'}, {'te", "line 4: the text is a record that holds"),
        ("a.tsv", "dialog\n['a' 'b']\n['c']\n['a' ... 'z']", "line 4: dialog is not a whole list"),
        ("a.tsv", "dialog\tlabel\n['a' 'b']\t[1 2 3]", "2 of text, 3 of label"),
    ],
)
def test_a_value_of_the_wrong_kind_is_refused_not_made_text(write, name, text, message):
    with pytest.raises(HarnessError, match=message):
        load(write(name, text))


def test_a_list_of_one_is_its_item_and_one_text_may_look_like_a_list(write):
    write("mine.tsv", "dialog_id\tspeaker\tlabel\ttext\n1\t['Ada']\t['joy']\t[1]\n1\t['Ada', 'Kit']\t[]\tOh")
    assert content(load("mine.tsv")) == [[("Ada", "joy", "[1]"), ("Ada, Kit", None, "Oh")]]


def test_a_role_is_the_speaker_only_if_it_changes_within_a_dialogue(write):
    write("talk.tsv", tsv(["dialog_id", "turn", "role", "label", "text"], *FLAT))
    assert content(load("talk.tsv")) == TALKS
    write("written.tsv", "dialog_id\tauthor\ttext\n1\tAda\tHi\n1\tAda\tOh\n2\tKit\tSo")
    turns = load("written.tsv").dialogues[0].turns
    assert [(turn.speaker, turn.fields["author"]) for turn in turns] == [("A", "Ada"), ("B", "Ada")]


def test_blank_lines_between_rows_with_no_ids_need_a_choice(write):
    write("mine.tsv", tsv(["speaker", "label", "text"], [], *TALKS[0], [], [], *TALKS[1], []))
    write("mine.jsonl", "\n\n".join("\n".join(map(json.dumps, each)) for each in objects()))
    for name in ("mine.tsv", "mine.jsonl"):
        assert content(advised(name, "blank line before")) == TALKS
        assert len(load(name, "group_by=rows").dialogues) == 5
    assert len(load(write("spaced.tsv", "text\n\nHi\n\nOh\n\nSo")).dialogues) == 3


def test_an_id_in_several_columns_is_pointed_out(write):
    rows = [(1, number + 7, *rest) for number, *rest in FLAT]
    write("mine.tsv", tsv(["Scene", "Episode", "turn", "speaker", "label", "text"], *rows))
    assert content(advised("mine.tsv", "no Dialogue_ID.*Scene.Episode")) == TALKS
    assert content(advised("mine.tsv", "duplicate ids", "columns.dialogue=Scene")) == TALKS
    assert content(load("mine.tsv", "group_by=runs")) == TALKS
    last = load("mine.tsv", columns={"dialogue": ["Episode", "Scene"]}).dialogues[1]
    assert (last.id, last.turns[0].fields) == ("8/1", {"Scene": "1", "Episode": "8"})


def test_an_id_that_comes_back_needs_a_choice(write):
    write("mine.csv", "dialog_id,text\n4,a\n4,b\n5,c\n4,d")
    assert [each.id for each in advised("mine.csv", "id 4 comes back on line 5").dialogues] == ["4", "4~2", "5"]
    assert [len(each.turns) for each in load("mine.csv", "group_by=id").dialogues] == [3, 1]


@pytest.mark.parametrize("order", ["-2 -1 0.125 0.25 0.5 2 10", "1,25 1,5 2", "1.2 1.9 1.10 1.11", "u2 u10"])
def test_turns_are_ordered_by_the_value_of_their_ids(write, order):
    write("mine.tsv", tsv(["dialog_id", "turn", "text"], *((1, each, "Hi") for each in order.split()[::-1])))
    assert [turn.id for turn in load("mine.tsv").dialogues[0].turns] == order.split()


def test_stray_quotes_swallow_no_rows(write):
    text = tsv(["dialog_id", "text", "label"], [1, '"Soon', "joy"], [1, "So", "fear"], [1, 'Cut 9"', "joy"])
    expected = [[("A", "joy", '"Soon'), ("B", "fear", "So"), ("A", "joy", 'Cut 9"')]]
    assert content(load(write("even.tsv", text))) == expected
    assert content(advised(write("commas.csv", text.replace("\t", ",")), "line 2: a quotation mark")) == expected
    assert len(advised(write("uneven.tsv", text + "1\tOh"), "line 2: a quotation mark").dialogues[0].turns) == 4
    assert len(load("even.tsv", "quoting=true").dialogues[0].turns) == 1


def test_a_spreadsheets_text_is_what_was_typed(write):
    def saved(*cells):
        book = openpyxl.Workbook()
        for cell in ("text", *cells):
            book.active.append([cell, "note" if cell == "text" else "=LEN(A2)"])
        book.save("mine.xlsx")
        return "mine.xlsx"

    assert [each.turns[0].text for each in load(saved("=)", "=D", 42)).dialogues] == ["=)", "=D", "42"]
    with pytest.raises(HarnessError, match="row 3: text is a formula with no saved result"):
        load(saved("Hi", "=A2"))
    with pytest.raises(HarnessError, match="row 2: the spreadsheet has made the text a date"):
        load(saved(pd.Timestamp(2027, 3, 4)))


def test_a_datasets_nested_class_labels_are_named(write):
    import datasets

    turn = {"text": datasets.Value("string"), "label": datasets.ClassLabel(names=["calm", "glad"])}
    turns = [{"text": "Hi", "label": 1}, {"text": "Oh", "label": -1}]
    datasets.Dataset.from_dict({"log": [turns]}, datasets.Features(log=datasets.List(turn))).save_to_disk("saved")
    assert content(load("datasets", path="saved")) == [[("A", "glad", "Hi"), ("B", None, "Oh")]]
