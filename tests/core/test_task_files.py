"""Includes, variants, templates, stages and settings do what a task file says."""

import json

import pytest

import harness
import quiz
from harness import Corpus, HarnessError, LicensedDataMissing, Row, Settings
from helpers import one
from quiz import FEELINGS, LABELLED, QUIZ, TALK, gold, knows, prompts, rows, run, talk, validate, write_task


def settings_of(name):
    return {request.settings for model, request in quiz.asked if model == name}


def test_gen_kwargs_reach_the_models_label_stages_and_never_the_judge(write):
    write("story.j2", "{{ story }}")
    write("text.j2", "{{ text }}")
    stages = {
        "answer": {"output": "label"},
        "reply": {"template": "story.j2"},
        "judge": {"template": "text.j2", "judges": "all"},
    }
    write_task(rows(2), stages=stages, **LABELLED)
    run(others={"j": lambda _: "glad"}, judge="s:j", gen_kwargs=r"temperature=0.5,max_gen_toks=9,top_p=0.8,until=\n")
    assert len(quiz.asked) == 6 and settings_of("m") == {Settings(0.5, 9, 0.8, ("\n",))}
    assert settings_of("j") == {Settings(0, 64)}


@pytest.mark.parametrize(
    ("included", "own", "flag", "temperature"),
    [
        ({"do_sample": False}, {"temperature": 0.7}, "", 0.7),
        ({"do_sample": False}, {}, "temperature=0.7", 0.7),
        ({"temperature": 0.7}, {"do_sample": False}, "", 0),
        ({"temperature": 0.7}, {}, "do_sample=false", 0),
        ({"temperature": 0.7}, {"top_p": 0.5}, "do_sample=true", 0.7),
        ({"temperature": 0.7}, {"temperature": None}, "", 0),
        ({}, {}, "do_sample=true", 1),
    ],
)
def test_the_nearest_word_on_sampling_wins(write, included, own, flag, temperature):
    write("_base.yaml", f"generation_kwargs: {included}")
    write_task(rows(1), include="_base.yaml", generation_kwargs=own)
    run(gen_kwargs=flag)
    assert [each.temperature for each in settings_of("m")] == [temperature]


def test_a_new_line_as_the_stop_string_cuts_the_reply():
    write_task(rows(3), generation_kwargs={"until": [r"\n"]})
    assert one(run({"m": lambda request: f"{knows()(request)}\n{gold(0)} or {gold(1)}"}))["value"] == 1


def test_mappings_merge_over_an_include_and_null_or_replace_removes(write):
    write("_base.yaml", "vars: {a: 1, b: 2, c: {d: 3, e: 4}}\nvariants: {gone: {}, bare: {vars: {a: 5}}}")
    keys = {"include": "_base.yaml", "doc_to_text": "{{ story }} {{ a }} {{ c }}", "vars": {"c": {"d": None}}}
    variants = {"gone": None, "bare": {"vars": {"c": {"e": None}}}, "own": {"replace": ["vars"], "vars": {"c": 0}}}
    write_task(rows(1), variants=variants, **keys)
    for task, shown in (("quiz", "1 {'e': 4}"), ("quiz_bare", "5 {}")):
        run(tasks=task)
        assert prompts()[0].startswith(f"Item 0 happened. {shown}\n")
    for task, message in (("quiz_own", "unknown name 'a'"), ("quiz_gone", "unknown task")):
        with pytest.raises(HarnessError, match=message):
            run(tasks=task)


def test_a_task_without_its_licensed_corpus_is_skipped_only_in_a_tag_or_group(monkeypatch):
    def absent(files):
        raise LicensedDataMissing("ask its makers")

    monkeypatch.setitem(quiz.plugins, ("corpus", "absent"), absent)
    write_task(tag="mine")
    write_task(task="locked", corpus="absent", tag=["mine"])
    assert {row["task"] for row in run(tasks="mine")} == {"quiz"}
    for named in ("locked,mine", "mine,locked"):
        with pytest.raises(HarnessError, match="ask its makers"):
            run(tasks=named)


def test_a_task_and_its_rows_may_be_given_from_python():
    write_task()
    run()
    task = QUIZ | {"task": "given", "metric_list": [{"metric": "accuracy"}]}
    results = harness.run_task("s:m", task, Corpus(rows=[Row(each) for each in rows(3)]), include_path=".")
    assert (one(results)["task"], one(results)["value"]) == ("given", 1)
    with pytest.raises(HarnessError, match="row 2: the target 'x'"):
        harness.run_task(
            "s:m", task, Corpus(rows=[Row(rows(1)[0]), Row(rows(1)[0] | {"correct": "x"})]), include_path="."
        )


def test_a_template_folder_overrides_the_shared_templates_and_may_extend_them(write):
    write("templates/ask.j2", "{{ story }} {% block tone %}plain{% endblock %}")
    write("templates/warm/ask.j2", "{% extends 'shared/ask.j2' %}{% block tone %}{{ super() }}, warm{% endblock %}")
    write("None/ask.j2", "not this")
    for folder, tone in ((None, "plain"), ("warm", "plain, warm")):
        write_task(rows(1), doc_to_text="{% include 'ask.j2' %}", template_dir=folder)
        run()
        assert prompts()[0].startswith(f"Item 0 happened. {tone}\n")


def test_an_error_in_an_included_template_names_that_one(write):
    write("inner.j2", "Well,\n{{ story.teller }}")
    with pytest.raises(HarnessError, match=r"inner.j2:2: .*teller"):
        validate(doc_to_text="{% include 'inner.j2' %}")


def test_a_templates_own_names_are_no_columns():
    validate(
        doc_to_text="{% macro say(it) %}{{ it }}{% endmacro %}{% set x = 1 %}{% for y in [x] %}{{ say(y) }}{% endfor %}"
    )


def test_validation_stands_in_for_any_field_of_an_earlier_stage(write):
    write("story.j2", "{{ story }}")
    stages = {"facts": {"template": "story.j2", "output": "json"}, "answer": {"needs": ["facts"]}}
    validate(doc_to_text="{{ facts.who.name }}{% for each in facts.goals %}{{ each.why }}{% endfor %}", stages=stages)


def test_validation_names_an_absent_file_but_reads_no_named_corpus_without_need(monkeypatch, write):
    def absent(files):
        raise HarnessError("not here")

    monkeypatch.setitem(quiz.plugins, ("corpus", "absent"), absent)
    named = TALK | {"corpus": "absent", "num_fewshot": 1}
    validate(**named)
    for keys, message in ((named | {"doc_to_text": "speeker"}, "mean 'speaker'"), ({"corpus": "absent"}, "not here")):
        with pytest.raises(HarnessError, match=message):
            validate(**keys)
    write("lost.yaml", json.dumps(QUIZ | TALK | {"task": "lost", "corpus": "lost.csv", "doc_to_text": "mood"}))
    with pytest.raises(HarnessError, match=r"lost\.csv"):
        quiz.check_task("lost", ["."])


@pytest.mark.parametrize(
    ("stages", "conditions"),
    [
        ({}, {"answer"}),
        ({"answer": {"procedure": "until_parsed"}}, {"answer"}),
        ({"answer": {"needs": ["first"]}, "first": {"output": "label"}}, {"answer"}),
        ({"answer": {"needs": ["first"]}, "first": {"output": "label", "scored": True}}, {"answer", "first"}),
        ({"first": {"output": "label", "scored": False}}, {"answer"}),
        ({"first": {"output": "label"}}, {"answer", "first"}),
    ],
)
def test_a_stage_is_scored_if_nothing_reads_it_or_the_task_says_so(write, stages, conditions):
    write("story.j2", "{{ story }}")
    stages = {name: each | {"template": "story.j2"} for name, each in stages.items()}
    write_task(rows(3), output="text", stages=stages, **LABELLED)
    results = run()
    assert {row["condition"]: row["value"] for row in results} == dict.fromkeys(conditions, 1)
    assert {call["stage"] for call in results.samples()} == conditions | {*stages.get("answer", {}).get("needs", [])}


def test_a_donor_needs_a_second_cluster(write):
    write("story.j2", "{{ story }}")
    write_task(
        rows(2),
        cluster_by="story_id",
        stages={"hint": {"template": "story.j2"}, "answer": {"needs": ["hint"], "donor": True}},
    )
    with pytest.raises(HarnessError, match="a donor needs a second"):
        run()


@pytest.mark.parametrize(
    ("folds", "labels"), [(None, FEELINGS), ({"glad": "good", "sad": "bad"}, ["good", "bad", None])]
)
def test_a_judge_that_learns_gets_the_tasks_labels_and_no_further_columns(monkeypatch, write, folds, labels):
    seen = []

    class Learner(harness.Evaluator):
        def classify(self, utterances):
            seen.extend((turn.label, turn.fields) for each in self.corpus.dialogues for turn in each.turns)
            return [sorted(self.corpus.labels)[0]] * len(utterances)

    monkeypatch.setitem(quiz.plugins, ("evaluator", "learner"), Learner)
    write("go.j2", "Go on.")
    stages = {"reply": {"template": "go.j2"}, "judge": {"template": "go.j2", "judges": "all"}}
    write_task(talk(1, 3, mood=str), **TALK | {"doc_to_text": None, "stages": stages}, gold_map=folds)
    results = run({"m": lambda _: "Yes."}, judge="learner")
    assert seen[:3] == [(label, None) for label in labels] and one(results, model="s:m")["coverage"] == 1


def test_published_figures_are_marked_as_this_tasks_or_anothers(write):
    write("paper.csv", "task,model,judge,metric,answer,other\nquiz,a,j,accuracy,0.5,\nzoo,a,j,accuracy,0.25,")
    write_task(rows(1), published="paper.csv")
    assert [(row["value"], row["ours"]) for row in run().tasks[0].published] == [(0.5, True), (0.25, False)]
    write("paper.csv", "task,model,judge,metric,answer\nquiz,a,j,accuracy,half")
    with pytest.raises(HarnessError, match="must hold numbers"):
        validate(published="paper.csv")
