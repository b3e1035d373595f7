"""A task over a plain table, written in the shorthand."""

from pathlib import Path

import pytest

import harness
import quiz
from harness import Registry
from helpers import one
from quiz import FEELINGS, LABELLED, TALK, gold, knows, prompts, rows, run, talk, write_task

FIRST = "Item 0 happened.\nHow does Ann feel?\n\nA) glad\nB) sad\nC) calm\n\nAnswer with the letter only."


def value(results, metric="accuracy", model="s:m"):
    return one(results, model=model, metric=metric)["value"]


def test_the_quiz_gives_slices_intervals_and_a_board_for_a_hosted_and_a_local_model(server, tiny):
    def respond(asked):
        return knows(range(0, 20, 2))(harness.Request(asked.body["messages"]))

    server.respond = respond
    write_task(rows(40), cluster_by="story_id", slice_by=["topic"])
    local = f"hf:{tiny('llama')}"
    results = harness.evaluate([server.spec(), local], "quiz.yaml", output_path="out", resamples=200)
    assert FIRST in [asked.prompt for asked in server.asked]
    found = {row["metric"]: row for row in results if row["model"] == server.spec()}
    assert {name: (row["value"], row["n"]) for name, row in found.items()} == {
        "accuracy": (0.75, 40),
        "accuracy/topic=home": (1, 20),
        "accuracy/topic=work": (0.5, 20),
    }
    assert 0.6 < found["accuracy"]["ci_low"] < 0.75 < found["accuracy"]["ci_high"] < 0.9
    assert found["accuracy/topic=work"]["ci_low"] == 0.5  # each story has one right answer and one wrong
    assert 0 < one(results, model=local, metric="accuracy")["choice_probability"] < 1
    assert [(row["rank"], row["model"]) for row in results.leaderboard()] == [(1, server.spec()), (2, local)]
    assert "topic=work" in repr(results)


def test_the_quiz_needs_only_a_model_a_reader_an_output_and_a_metric(monkeypatch):
    add, kept = Registry.add, {"s", "*.jsonl", "choice", "accuracy"}
    monkeypatch.setattr(Registry, "add", lambda self, kind, name, *rest: name in kept and add(self, kind, name, *rest))
    monkeypatch.setattr(Registry, "add_tasks", lambda *_: None)
    monkeypatch.setattr(Registry, "add_templates", lambda *_: None)
    write_task(slice_by="topic")
    quiz.validate()
    assert "accuracy" in repr(run({"m": knows(range(6))}))
    assert one(quiz.load().leaderboard())["value"] == 0.75
    assert harness.write_report([Path("out")], include_path=["."]).exists()


@pytest.mark.parametrize(
    ("columns", "keys"),
    [
        ({"correct": lambda n: n % 3}, {}),
        ({"correct": lambda n: "ABC"[n % 3]}, {}),
        ({"correct": lambda n: n % 3}, {"corpus": "quiz.csv"}),
        ({"right": lambda n: n % 3 + 1}, {"doc_to_target": "{{ right - 1 }}"}),
        ({"right": lambda n: n % 3}, {"doc_to_target": "{{ options[right] }}"}),
        ({"key": lambda n: {"letter": "ABC"[n % 3]}}, {"doc_to_target": "key.letter"}),
        ({"key": lambda n: gold(n)[1:], "initial": lambda n: gold(n)[0]}, {"doc_to_target": "{{ initial }}{{ key }}"}),
        ({"Right One": gold}, {"doc_to_target": "Right One", "corpus": "quiz.csv"}),
        ({}, {"doc_to_choice": FEELINGS}),
        ({"a": lambda _: "glad", "d": lambda _: ""}, {"doc_to_choice": ["{{ a }}", "sad", "calm", "{{ d }}"]}),
        ({"options": lambda _: "glad| sad|calm"}, {"doc_to_choice": "{{ options.split('|') }}"}),
        ({"options": lambda _: dict(zip("ABC", FEELINGS, strict=True))}, {}),
    ],
)
def test_options_and_gold_may_be_given_in_many_ways(columns, keys):
    write_task(rows(6, **columns), **keys)
    assert value(run({"m": knows([1, 2])})) == pytest.approx(4 / 6)
    assert prompts()[0] == FIRST


def test_a_number_as_the_target_is_the_same_option_in_every_row():
    write_task(rows(6), doc_to_target=1)
    assert value(run({"m": lambda _: "B"})) == 1


@pytest.mark.parametrize(
    ("text", "prompt"),
    [
        ("story", "Item 0 happened."),
        ("more.story", "Item 0 is nested."),
        ("{{ story }}{{ note }}", "Item 0 happened."),
        ("{{ story }} {{ ending }} {{ choices | join('/') }}", "Item 0 happened. Well? glad/sad/calm"),
    ],
)
def test_the_prompt_is_a_column_or_jinja_and_an_empty_cell_is_no_text(text, prompt):
    table = rows(3, more=lambda n: {"story": f"Item {n} is nested."}, note=lambda n: "!" if n else None)
    write_task(table, doc_to_text=text, vars={"ending": "Well?"}, output_kwargs={"show": False})
    run()
    assert prompts()[0] == prompt


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ({"topic": "Work"}, {0, 1, 2}),
        ({"level": [0, 2]}, {0, 2, 3, 5}),
        ({"hard": True, "topic": "home"}, {4}),
        ({"tags": "odd"}, {1, 3, 5}),
    ],
)
def test_rows_are_chosen_by_their_columns(where, kept):
    more = {"level": lambda n: n % 3, "hard": lambda n: n % 2 == 0, "tags": lambda n: ["any"] + ["odd"] * (n % 2)}
    write_task(rows(6, **more), samples_kwargs={"where": where})
    run()
    assert set(prompts()) == kept


@pytest.mark.parametrize(
    ("columns", "options", "ids"),
    [
        ({"id": "q{}".format}, {}, {"q0", "q1"}),
        ({"id": lambda _: "same"}, {}, {"0", "1"}),
        ({"id": lambda n: n or None}, {}, {"0", "1"}),
        ({"key": "k{}".format}, {"id": "key"}, {"k0", "k1"}),
    ],
)
def test_a_row_is_named_by_its_id_or_else_by_its_number(columns, options, ids):
    write_task(rows(2, **columns), samples_kwargs=options)
    assert {call["sample_id"] for call in run().samples()} == ids


def test_rows_of_one_cluster_count_once_and_a_limit_takes_them_together():
    def width(cluster_by):
        write_task(rows(96, story_id=lambda n: n // 8), cluster_by=cluster_by)
        row = one(run({"m": knows(range(48))}))
        return row["ci_high"] - row["ci_low"]

    assert width(None) < 0.25 and width("story_id") > 0.5
    run(limit=16, output_path="few")
    assert len({number // 8 for number in prompts()}) == 2


def test_slices_come_from_any_column_a_list_or_gold():
    table = rows(6, tags=lambda n: [["a/b", "c"], ["c"], None][n // 2], hard=lambda n: n < 1)
    write_task(table, slice_by=["tags", "hard", "gold"])
    results = run({"m": knows([0])})
    assert [(row["metric"].removeprefix("accuracy/"), row["value"], row["n"]) for row in results][1:] == [
        ("tags=(none)", 1, 2),
        ("tags=a/b", 0.5, 2),
        ("tags=c", 0.75, 4),
        ("hard=false", 1, 5),
        ("hard=true", 0, 1),
        ("gold=calm", 1, 2),
        ("gold=glad", 0.5, 2),
        ("gold=sad", 1, 2),
    ]
    assert one(results.leaderboard(metric="accuracy/tags=a/b"))["value"] == 0.5
    with pytest.raises(harness.HarnessError, match="unknown slice 'tags=d'"):
        results.leaderboard(metric="accuracy/tags=d")


def test_examples_are_solved_rows_and_the_flag_overrides_the_task():
    write_task(num_fewshot=1, stages={"answer": {"system": "system.j2"}})
    Path("system.j2").write_text("Be brief.")
    assert value(run(num_fewshot=2)) == 1
    for _, request in quiz.asked:
        system, *shots, _ = request.messages
        assert [each["role"] for each in (system, *shots)] == ["system", *["user", "assistant"] * 2]
        for question, answer in zip(shots[::2], shots[1::2], strict=True):
            assert answer["content"] == "ABC"[quiz.number_in(harness.Request([question])) % 3]
    run(num_fewshot=0)
    assert {len(request.messages) for _, request in quiz.asked} == {2}


def test_further_columns_of_a_dialogue_reach_templates_metrics_and_slices(monkeypatch):
    def indoors(records):
        return sum(each.fields["place"] == "in" for each in records) / len(records)

    monkeypatch.setitem(quiz.plugins, ("metric", "indoors"), indoors)
    text = "{% for line in history %}{{ line.speaker }} was {{ line.place }}. {% endfor %}{{ place }}: {{ text }}"
    keys = {"doc_to_text": text, "slice_by": ["place", "speaker"], "metric_list": ["accuracy", "indoors"]}
    write_task(talk(2, place=lambda n: "out" if n else "in"), **TALK | keys)
    results = run({"m": knows([0])})
    assert prompts()[1] == "A was in. out: Item 1"
    names = ("indoors", "accuracy/place=in", "accuracy/place=out", "accuracy/speaker=A")
    assert [value(results, name) for name in names] == [0.25, 0, 1, 0.5]


def test_a_column_joins_dialogues_into_larger_clusters():
    def has_interval(cluster_by):
        write_task(talk(12, show=lambda n: n // 4), **TALK, cluster_by=cluster_by)
        return one(run({"m": knows(range(9))}))["ci_low"] is not None

    assert has_interval(None) and not has_interval("show")


@pytest.mark.parametrize(
    ("keys", "column", "metric", "expected"),
    [
        ({}, lambda n: "glad" if n else "sad", "accuracy", 0.75),
        (LABELLED | {"output": "labels"}, lambda n: ["glad", "sad"] if n else [], "accuracy", 0.75),
        ({"doc_to_choice": None, "scale": [0, 10]}, lambda n: 8 if n else 0, "mae", 2),
    ],
    ids=["choice", "labels", "ratings"],
)
def test_the_majority_baseline_answers_in_any_output_type(keys, column, metric, expected):
    write_task(rows(4, correct=column), baselines=["majority", "random"], metric_list=[metric], **keys)
    results = run()
    assert value(results, metric, "baseline:majority") == expected
    assert one(results, model="baseline:random", metric=metric)["coverage"] == 1
