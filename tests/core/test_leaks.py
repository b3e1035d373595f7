"""Gold reaches a prompt only through `sees_target`: any other way is refused, or shows nothing."""

import re

import pytest

import quiz
from harness import HarnessError, Procedure
from helpers import one
from quiz import FEELINGS, LABELLED, TALK, gold, prompts, rows, run, talk, validate, write_task

REVEALS = "reveals the target"


def secret(number):
    return f"SECRET{number}"


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("{{ correct }}", {}, REVEALS),
        ("correct", {}, REVEALS),
        ("{{ Correct }}", {}, REVEALS),
        ("{{ right_one }}", {"doc_to_target": "Right One"}, REVEALS),
        ("{% if false %}{{ correct }}{% endif %}", {}, REVEALS),
        ("{{ correct | default('') }}", {}, REVEALS),
        ("{% include 'inner.j2' %}", {}, r"inner.j2:1: 'correct' reveals"),
        ("{% extends 'inner.j2' %}", {}, r"inner.j2:1: 'correct' reveals"),
        ("{% include name %}", {"vars": {"name": "inner.j2"}}, "outright"),
        ("{{ story }}", {"stages": {"answer": {"system": "inner.j2"}}}, REVEALS),
        ("{{ target }}", {}, "sees_target"),
        ("{{ gold }}", {}, "sees_target"),
        ("{{ why }}", {"reveals_target": "why"}, REVEALS),
        ("{{ correct }}", {"doc_to_target": "{{ options.index(correct) }}"}, REVEALS),
        ("{{ correct }}", {"doc_to_choice": ["{{ correct }}", "none"]}, REVEALS),
        ("{% set correct = correct %}{{ correct }}", {}, "'correct' is undefined"),
        ("{{ correct }}{% for correct in [] %}{% endfor %}", {}, "'correct' is undefined"),
        ("{{ item.answer }}", {"doc_to_target": "item.answer"}, "no attribute 'answer'"),
        ("{{ text }}", {"stages": {"answer": {"input": "correct"}}}, REVEALS),
        ("{{ text }}", {"stages": {"answer": {"input": "CORRECT"}}}, REVEALS),
        (
            "{{ marked }}",
            {
                "doc_to_choice": "{{ marked | map(attribute='text') | list }}",
                "doc_to_target": "{{ (marked | selectattr('right') | first).text }}",
            },
            REVEALS,
        ),
        ("{{ scores }}", {"doc_to_choice": "{{ scores | list }}", "doc_to_target": "{{ scores | first }}"}, REVEALS),
    ],
    ids=str,
)
def test_a_template_that_reads_gold_fails_validation(write, text, keys, message):
    write("inner.j2", "{{ correct }}")
    more = {"Right One": gold, "why": secret, "item": lambda n: {"answer": gold(n)}}
    more["marked"] = lambda n: [{"text": each, "right": each == gold(n)} for each in FEELINGS]
    more["scores"] = lambda n: {gold(n): 1, gold(n + 1): 0}
    with pytest.raises(HarnessError, match=message):
        validate(rows(3, **more), doc_to_text=text, **keys)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("{{ item }}", {"doc_to_target": "item.answer"}),
        ("{{ item | tojson }}", {"doc_to_target": "{{ item['answer'] }}"}),
        ("{{ item.values() | list }}", {"doc_to_target": "{{ item.answer.strip() }}"}),
        ("{{ Item }}", {"doc_to_target": "item.answer"}),
        ("{{ text }}", {"doc_to_target": "item.answer", "stages": {"answer": {"input": "item"}}}),
        ("{{ deep }}", {"doc_to_target": "{{ deep.steps[0].answer }}"}),
        ("{{ deep }}", {"reveals_target": "deep.steps.answer"}),
        ("{% set correct = correct | default('kept') %}{{ correct }}", {}),
        ("{% set Correct = Correct | default('kept') %}{{ Correct }}", {"slice_by": "Correct"}),
    ],
    ids=str,
)
def test_a_value_is_shown_without_the_part_that_is_gold(text, keys):
    def item(number):
        return {"note": "kept", "answer": secret(number)}

    table = rows(3, correct=secret, item=item, deep=lambda n: {"steps": [item(n)]})
    write_task(table, doc_to_text="{{ story }} " + text, doc_to_choice=None, output="label", **keys)
    results = run({"m": lambda request: secret(quiz.number_in(request))})
    assert all("kept" in prompt and "SECRET" not in prompt for prompt in prompts().values())
    assert one(results, metric="accuracy")["value"] == 1


def test_options_stay_readable_where_gold_is_picked_from_them():
    table = rows(3, right=lambda n: n % 3)
    validate(table, doc_to_text="{{ options }}", doc_to_target="{{ options[right] }}")
    validate(doc_to_text="{{ story }}", doc_to_choice=["{{ story }}", "x"], doc_to_target="{{ story if right else 1 }}")


def test_sees_target_gives_gold_and_marks_all_that_follows(write):
    write("hint.j2", "{{ story }} {{ correct }} {{ target }} {{ gold }} {{ why }} {{ place }}")
    stages = {"hint": {"template": "hint.j2", "sees_target": True}, "answer": {"needs": ["hint"]}}
    write_task(rows(1, why=secret, place=lambda _: "Rome"), doc_to_text="hint", stages=stages, reveals_target="why")
    results = run({"m": lambda request: "A" if request.choices else request.messages[-1]["content"]})
    assert prompts()[0].startswith("Item 0 happened. glad glad glad SECRET0 Rome\n")
    assert one(results)["hindsight"] and "hindsight" in one(results.leaderboard())["unranked"]


@pytest.mark.parametrize("name", ["emotion", "label", "why", "Why"])
def test_history_lines_hold_neither_labels_nor_revealing_columns(name):
    text = f"{{% for line in history %}}{{{{ line.{name} }}}}{{% endfor %}}"
    with pytest.raises(HarnessError, match=f"no attribute '{name}'"):
        validate(talk(why=secret, mood=str), **TALK | {"doc_to_text": text}, reveals_target="why")


def test_a_dialogues_column_may_be_its_target_and_is_then_hidden():
    table = talk(2, intent=lambda n: "ask" if n else "tell")
    write_task(table, **TALK | {"doc_to_target": "intent"})
    assert one(run({"m": lambda _: "ask"}))["value"] == 0.75
    for text in ("{{ intent }}", "{% for line in history %}{{ line.intent }}{% endfor %}"):
        with pytest.raises(HarnessError, match="'intent'"):
            validate(table, **TALK | {"doc_to_target": "intent", "doc_to_text": text})


def test_a_judged_reply_that_draws_on_the_real_utterance_is_hindsight(write):
    write("text.j2", "{{ text }}")
    write("reply.j2", "{{ history }} {{ read }}")
    write("plain.j2", "{{ history }}")
    stages = {
        "read": {"template": "text.j2", "input": "utterance", "output": "label"},
        "informed": {"template": "reply.j2", "needs": ["read"]},
        "again": {"template": "reply.j2", "needs": ["read"], "output": "label"},
        "blind": {"template": "plain.j2"},
        "judge": {"template": "text.j2", "judges": "all"},
    }
    write_task(talk(2), **TALK | {"doc_to_text": None, "stages": stages})
    results = run({"m": lambda _: "glad"}, judge="s:m")
    marks = {row["condition"]: row["hindsight"] for row in results if row["model"] == "s:m"}
    assert marks == {"informed": True, "again": False, "blind": False}


def shown_with(size):
    """For each item that was asked: its group of `size` items, and the groups of its examples."""
    found = [[int(each) // size for each in re.findall(r"Item (\d+)", prompt)] for prompt in prompts().values()]
    return [(own, examples) for *examples, own in found]


@pytest.mark.parametrize("keys", [{"cluster_by": "story_id"}, {"cluster_by": "story_id"} | LABELLED, TALK], ids=str)
def test_examples_never_come_from_the_samples_own_cluster(keys):
    write_task(talk(3) if keys is TALK else rows(6), num_fewshot=4, **keys)
    run()
    assert [sorted(examples + [own] * 2) for own, examples in shown_with(2)] == [[0, 0, 1, 1, 2, 2]] * 6


@pytest.mark.parametrize("make", [rows, talk])
def test_examples_of_another_split_never_share_the_samples_cluster(make):
    columns = {"split": lambda n: "test" if n // 2 % 2 else "train", "show": lambda n: n // 4}
    keys = {"cluster_by": "show", "fewshot_split": "train", "num_fewshot": 4, "samples_kwargs": {"split": "test"}}
    write_task(make(12 if make is rows else 6, **columns), **keys | (TALK if make is talk else {}))
    run()
    assert set(prompts()) == {2, 3, 6, 7, 10, 11}
    assert all(own not in examples for own, examples in shown_with(4))


@pytest.mark.parametrize(
    ("stage", "text", "has_gold"),
    [({}, "", False), ({"input": "utterance"}, "Item 1", False), ({"sees_target": True}, "Item 1", True)],
)
def test_a_procedure_is_given_no_more_than_its_template_may_read(monkeypatch, stage, text, has_gold):
    given = {}

    class Look(Procedure):
        def most_calls(self, sample):
            return {"model": 0}

        async def run(self, sample, ask):
            given[sample.index] = sample
            return "sad"

    monkeypatch.setitem(quiz.plugins, ("procedure", "look"), Look)
    stages = {"answer": {"procedure": "look", **stage}}
    write_task(talk(1, 3, why=secret, mood=str), **TALK | {"doc_to_text": None, "stages": stages}, reveals_target="why")
    assert one(run())["value"] == pytest.approx(1 / 3)
    assert (given[1].turn.text, given[1].history[0].text, given[1].fields["mood"]) == (text, "Item 0", "1")
    assert [each in repr(given[1]) for each in ("SECRET", "glad", "sad", "Item 2")] == [has_gold] * 4
