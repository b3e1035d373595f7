"""A mistake in a task or its table is refused with its place, and so is what passes a limit."""

import tracemalloc

import pytest

import quiz
from harness import HarnessError
from harness.testing import check_task
from helpers import one
from quiz import LABELLED, TALK, rows, run, talk, validate, write_task

CLAIM = {"claim": "it is better", "metric": "accuracy", "condition": "answer", "above": ["answer"]}
DROPS = "task: a\ninclude: demo.yaml\nstages: {q4: null}\n"
STORY = {"template": "story.j2"}


def third(value, otherwise):
    return lambda number: value if number == 2 else otherwise


@pytest.mark.parametrize(
    ("columns", "keys", "message"),
    [
        ({}, {"doc_to_text": "{{ stroy }}"}, r"yaml:3: unknown name 'stroy'. Did you mean 'story'"),
        ({}, {"doc_to_text": "{{ story"}, r"yaml:3: unexpected end of template"),
        ({"The Story": str}, {"doc_to_text": "The Story"}, r"yaml:3: .*column.*\{\{ the_story \}\}"),
        ({}, {"doc_to_text": "{{ history }}"}, r"yaml:3: unknown name 'history'"),
        ({}, {"doc_to_choice": "optoins"}, r"yaml:4: .*Did you mean 'options'"),
        ({}, {"doc_to_choice": "person"}, r"yaml:4: quiz.jsonl, line 1: expected a list.*split"),
        ({"options": third(["a", "", "b"], quiz.FEELINGS)}, {}, r"yaml:4: quiz.jsonl, line 3: .*none empty"),
        ({"options": third([{}, {}], quiz.FEELINGS)}, {}, r"yaml:4: quiz.jsonl, line 3: expected a list"),
        ({"options": third(["calm"], quiz.FEELINGS)}, {}, r"line 3: .*from 2 to 26 options"),
        ({}, {"doc_to_target": "corect"}, r"yaml:5: .*Did you mean 'correct'"),
        ({}, {"doc_to_target": "{{ correct + }}"}, r"yaml:5: unexpected"),
        ({}, {"doc_to_target": "{{ correct.name }}"}, r"yaml:5: on quiz.jsonl, line 1: .*no attribute 'name'"),
        ({}, {"doc_to_target": None}, r"accuracy needs gold.*doc_to_target"),
        ({"correct": third("cross", "sad")}, {}, r"line 3: the target 'cross' is not"),
        ({"correct": third(None, "sad")}, {}, r"line 3: doc_to_target gives nothing"),
        ({"correct": third("cross", "sad")}, LABELLED, r"line 3: unknown label 'cross'"),
        ({"correct": third(["sad"], "sad")}, LABELLED, r"line 3: gold must be one label"),
        ({"correct": third(9, 1)}, {"doc_to_choice": None, "scale": [1, 5]}, r"line 3: gold must be a number"),
        ({"correct": lambda _: 1}, {"doc_to_choice": None, "scale": [1, 5]}, r"yaml:5: accuracy needs gold"),
        ({}, {"scale": [3, 3]}, r"yaml:7: .*lowest rating and then the highest"),
        ({}, {"scale": [0, 1001]}, r"yaml:7: .*at most 1,000 apart"),
        ({}, {"metric_list": "accuracy"}, r"yaml:6: 'metric_list'"),
        ({}, {"stages": {"answer": "x"}}, r"yaml:7: 'stages.answer'"),
        ({}, {"stages": {"answer": {"procedure": "vote", "roles": {"user": "s:m"}}}}, r"yaml:7: unknown role 'user'"),
        ({}, {"scale": [5, 1]}, r"yaml:7: .*lowest rating and then the highest"),
        ({}, {"cluster_by": "storyid2"}, r"yaml:7: .*Did you mean 'story_id'"),
        ({"story_id": third("", "s")}, {"cluster_by": "story_id"}, r"yaml:7: quiz.jsonl, line 3: 'story_id' is empty"),
        ({}, {"slice_by": "topics"}, r"yaml:7: .*Did you mean 'topic'"),
        ({}, {"reveals_target": "storey"}, r"yaml:7: .*Did you mean 'story'"),
        ({"item": lambda _: {"why": 1}}, {"reveals_target": "item.wyh"}, r"yaml:7: .*no field 'item.wyh'"),
        ({}, {"samples_kwargs": {"wher": {}}}, r"yaml:7: .*Did you mean 'where'"),
        ({}, {"samples_kwargs": {"where": {"topc": "work"}}}, r"yaml:7: .*Did you mean 'topic'"),
        ({}, {"samples_kwargs": {"where": {"topic": "wrok"}}}, r"yaml:7: .*Did you mean 'work'"),
        ({}, {"samples_kwargs": {"id": "story_id"}}, r"yaml:7: quiz.jsonl, line 1.*empty or repeats"),
        ({"split": third("train", "test")}, {"fewshot_split": "trian"}, r"yaml:7: .*Did you mean 'train'"),
        ({"split": lambda _: "test"}, {"fewshot_split": "test"}, r"yaml:7: .*none is left to score"),
        ({}, {"num_fewshot": 4}, r"yaml:7: 4 examples .* only 3"),
        ({}, LABELLED | {"skip_labels": ["sda"]}, r"unknown label 'sda'"),
        ({}, LABELLED | {"skip_labels": quiz.FEELINGS}, r"yaml:7: no sample is left"),
        ({}, {"gold_map": {"joy": "good"}}, r"yaml:7: no sample is left: .*glad"),
        ({}, {"replace": ["stage"]}, r"yaml:7: .*Did you mean 'stages'"),
        ({}, {"corpus": "demo"}, r"quiz.yaml:1: demo holds dialogues"),
        ({}, LABELLED | {"rank_metric": "inertia_bias"}, r"inertia_bias needs a valence for glad"),
        ({}, LABELLED | {"valence": {"gald": 1}}, r"Did you mean 'glad'"),
        ({}, {"rank_metric": "acuracy"}, r"yaml:7: .*Did you mean 'accuracy'"),
        ({}, {"rank_metric": "accuracy/topic=work"}, r"yaml:7: .*`slice_by`"),
        ({}, {"baselines": ["majorty"]}, r"yaml:7: .*Did you mean 'majority'"),
        ({}, {"default_judge": ["fited"]}, r"yaml:7: .*Did you mean 'fitted'"),
        ({}, {"output": "choise"}, r"yaml:7: .*Did you mean 'choice'"),
        ({}, {"output_kwargs": {"shwo": False}}, r"yaml:7: .*Did you mean 'show'"),
        ({}, {"vars": {"answer": 1}}, r"yaml:7: templates already use the name 'answer'"),
        ({}, {"template_dir": "medl"}, r"yaml:7: .*Did you mean 'meld'"),
        ({}, {"published": "none.csv"}, r"yaml:7: .*cannot be read"),
        ({}, {"published": "story.j2"}, r"yaml:7: .*with the columns task"),
        ({}, {"doc_to_text": None, "output": "label"}, r"yaml:6: `output` goes with `doc_to_text`"),
        ({}, {"doc_to_choice": None, "doc_to_target": None}, r"nothing is scored"),
        ({}, {"hypotheses": {"H": CLAIM | {"condition": "answr"}}}, r"yaml:7: .*Did you mean 'answer'"),
        ({}, {"hypotheses": {"H": CLAIM | {"above": ["other"]}}}, r"yaml:7: unknown condition 'other'"),
        ({}, {"hypotheses": {"H": CLAIM | {"above": []}}}, r"yaml:7: .*another condition"),
        ({}, {"hypotheses": {"H": CLAIM}}, r"yaml:7: .*another condition"),
        ({}, {"hypotheses": {"H": CLAIM | {"above": "chance"}}}, r"yaml:7: .*no chance level"),
        ({}, {"hypotheses": {"H": CLAIM | {"pairing": "speaker"}}}, r"yaml:7: unknown pairing"),
        ({}, {"stages": {"answer": {"donor": True}}}, r"this stage needs nothing"),
        ({}, {"stages": {"answer": {"from": "openai:m"}}}, r"`from` is for a stage that another reads"),
        ({}, {"stages": {"answer": {"roles": {"user": "openai:m"}}}}, r"need a `procedure`"),
        ({}, {"stages": {"answer": {"needs": ["hint"]}, "hint": STORY | {"from": "opnai:m"}}}, r"mean 'openai'"),
        ({}, {"stages": {"history": STORY}}, r"must be a plain word"),
        ({}, {"stages": {"other": {}}}, r"needs a `template` or a `procedure`"),
        ({}, {"stages": {"a": STORY | {"judges": "all"}, "b": STORY | {"judges": "all"}}}, r"one judging stage"),
        ({}, {"stages": {"a": STORY | {"judges": "all"}, "answer": {"needs": ["a"]}}}, r"'a' is the judge"),
        ({}, {"doc_to_text": "{% extends 'story.j2' %}{% block bdoy %}{% endblock %}"}, r"yaml:3: .*mean 'body'"),
        ({}, {"doc_to_text": "{% extends 'story.j2' %}Be kind."}, r"yaml:3: text outside a block.*body"),
        ({}, {"doc_to_text": "{{ options | random }}"}, r"yaml:3: No filter named 'random'"),
        ({}, {"samples": "utterances"}, r"quiz.jsonl"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_refused_with_its_place(write, columns, keys, message):
    write("story.j2", "{% block body %}\n{{ story }}{% endblock %}")
    with pytest.raises(HarnessError, match=message):
        validate(rows(4, **columns), **keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"labels": ["glad", "sad"]}, r"talk.jsonl, line 3.*: unknown label 'calm'"),
        ({"samples_kwargs": {"split": "tset"}}, r"yaml:\d: talk.jsonl: .*Did you mean 'test'"),
        ({"fewshot_split": "trian", "samples": "all_replies"}, r"Did you mean 'train'"),
        ({"doc_to_text": "{{ modo }}"}, r"yaml:3: .*Did you mean 'mood'"),
        ({"samples_kwargs": {"speaker": "C"}}, r"finds no samples"),
    ],
)
def test_a_mistake_in_a_task_on_dialogues_is_refused(keys, message):
    with pytest.raises(HarnessError, match=message):
        validate(talk(4, split=lambda n: "test" if n < 4 else "train", mood=str), **TALK | keys)


@pytest.mark.parametrize(
    "text",
    [
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}",
        "{% include 'circle.j2' %}",
        "{% extends 'circle.j2' %}",
        "{{ story * 10**6 }}",
        "{{ 9 ** (9 ** 9) }}",
    ],
)
def test_a_template_that_would_not_end_is_stopped(write, text):
    write("circle.j2", text)
    with pytest.raises(HarnessError, match=r"(yaml:3|circle.j2:1): .*(limit of 1,000,000 steps|recursion)"):
        validate(doc_to_text=text)


def test_the_limit_on_steps_is_for_each_prompt_and_each_expression():
    text, target = "{{ ('x' * 400000) | length }} {{ 2 ** 3 }}", "{{ ('x' * 400000) and correct }}"
    validate(rows(4), doc_to_text=text, doc_to_target=target)


def test_labels_slices_and_turns_are_allowed_up_to_their_limits():
    numbered = {"doc_to_choice": None, "output": "label"}
    validate(rows(1000, correct="l{}".format, kind=lambda n: n % 200), slice_by="kind", **numbered)
    with pytest.raises(HarnessError, match="1,001 labels, over the limit of 1,000"):
        validate(rows(1001, correct="l{}".format), **numbered)
    with pytest.raises(HarnessError, match="'story' has 201 values; the limit is 200"):
        validate(rows(201), slice_by="story")
    with pytest.raises(HarnessError, match="10,001 turns, over the limit"):
        validate(talk(1, 10_001), **TALK)


def test_five_hundred_labels_are_scored_in_modest_memory():
    metrics = ["macro_f1", "kappa", "confusion"]
    write_task(rows(500, correct="l{}".format), doc_to_choice=None, output="label")
    results = run({"m": lambda request: f"l{quiz.number_in(request) // 2 * 2}"})
    tracemalloc.start()
    found = results.score(metrics)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert one(found, metric="macro_f1")["value"] == pytest.approx(1 / 3) and peak < 50e6


def test_a_task_may_drop_an_included_stage_with_its_hypotheses(write):
    write("a.yaml", DROPS)
    check_task("a", ["."])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a": "group: a\ntask: [b]", "b": "group: b\ntask: [a]"}, r"b.yaml:2: the group 'a' contains itself"),
        ({"a": "group: a\ntask: [dmeo]"}, r"a.yaml:2: .*Did you mean 'demo'"),
        ({"a": "task: a\ninclude: dmeo.yaml"}, r"a.yaml:2: .*Did you mean 'demo.yaml'"),
        ({"a": "task: a\nvariants: {x: 3}"}, r"a.yaml:2: a variant is a mapping"),
        ({"a": "task: a\ninclude: demo.yaml\nvariants:\n  x:\n    repeats: 0", "_": "a_x"}, r"a.yaml:5: 'repeats'"),
        ({"a": "task: demo\ncorpus: demo", "_": "demo"}, r"a.yaml:1: the name 'demo' is already taken"),
        (
            {"a": "task: a\ninclude: demo.yaml\nstages: {q1: {template: b.yaml}}", "b": b"\xff"},
            r"a.yaml:3: .*not UTF-8",
        ),
        ({"a": "task: a\ninclude: demo.yaml\nnum_fewshot: 1"}, r"a.yaml:3: .*no stage that examples"),
        ({"a": f"{DROPS}hypotheses: {{H2: {{condition: q4}}}}"}, r"a.yaml:4: unknown condition 'q4'"),
        (
            {"a": "task: a\ninclude: z.yaml", "z": "include: demo.yaml\nhypotheses: {H2: {above: [q9]}}"},
            r"z.yaml:2: .*'q9'",
        ),
        ({"a": "task: [", "_": "a.yaml"}, r"a.yaml:\d: not valid YAML"),
        ({"a": "corpus: demo"}, r"Not loaded: .*a.yaml:1: 'task' is required"),
        ({"a": "vars: {}", "_": "a.yaml"}, r"a.yaml:1: 'task' is required"),
    ],
)
def test_a_mistake_among_task_files_is_refused_with_its_place(write, files, message):
    for name in files.keys() - {"_"}:
        write(f"{name}.yaml", files[name])
    with pytest.raises(HarnessError, match=message):
        check_task(files.get("_", "a"), ["."])
