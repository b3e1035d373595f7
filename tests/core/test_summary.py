"""What is said in words, and what goes into a paper or a notebook."""

import json
import pickle
import re
from pathlib import Path

import pytest

import harness
import quiz
from harness import HarnessError
from quiz import knows, load, rows, run, write_task


def said(results):
    return repr(results).rpartition("In short")[2]


def test_a_run_ends_with_who_leads_and_whether_that_is_clear():
    write_task(rows(120), baselines=["majority"])
    text = said(run({"best": knows(), "next": knows(range(40))}))
    assert "s:best leads with accuracy 1.000" in text and "clearly ahead of the next, s:next" in text
    assert "It beats the best baseline, majority" in text and "settle" not in text
    text = said(run({"bad": knows(range(120))}, output_path="bad"))
    assert "s:bad has accuracy 0.000" in text and "does worse than the best baseline" in text


def test_an_open_question_comes_with_a_size_that_settles_it():
    write_task(rows(2000))
    models = {"a": knows(range(0, 2000, 5)), "b": knows([*range(1, 2000, 5), *range(2, 2000, 10)])}
    text = said(run(models, limit=60))
    assert "cannot be told from the next" in text
    assert "clearly ahead" in said(run(models, limit=int(re.search(r"-L (\d+)", text)[1])))
    assert "raise -L" in said(run(models, limit=5, output_path="few"))


def test_where_lower_is_better_the_words_follow():
    rated = {"doc_to_choice": None, "doc_to_target": "level", "scale": [0, 4], "metric_list": ["mae"]}
    write_task(rows(40, level=lambda number: number % 5), baselines=["majority"], **rated)
    text = said(run({"m": lambda request: str(quiz.number_in(request) % 5)}))
    assert "mae 0.000 [0.000, 0.000], where lower is better" in text and "It beats the best baseline" in text


def test_the_cues_the_judge_and_the_conditions_are_explained(server):
    text = repr(harness.evaluate(server.spec(), "demo", judge=server.spec("judge"), resamples=200))
    assert "q4, Violation cue: it writes" in text and "macro_f1: Mean F1" in text
    assert "Not shown: H1, that an expectation helps; H3, that" in " ".join(text.split())
    assert "has no clear agreement with gold" in text


def test_an_alias_is_shown_but_is_no_part_of_the_model(server, cli):
    write_task()
    settings = {"tasks": "quiz.yaml", "output_path": "out"}
    harness.evaluate(server.spec("long-name"), **settings)
    results = harness.evaluate(server.spec("long-name", alias="Short"), **settings)
    assert len(server.asked) == 24
    assert {row["model"] for each in (results, load()) for row in each.rows} == {"Short"}
    assert "Short (openai:long-name)" in cli("cite", "out").stdout
    with pytest.raises(HarnessError, match="the alias 'X' is taken"):
        harness.evaluate([server.spec(name, alias="X") for name in "ab"], **settings)


def test_latex_has_a_column_per_task_and_the_best_in_bold(cli):
    write_task(task="one_a", baselines=["majority"])
    rated = {"doc_to_choice": None, "doc_to_target": "level", "scale": [0, 4], "metric_list": ["mae"]}
    write_task(rows(level=lambda _: 1), task="two", corpus="two.jsonl", **rated)
    models = {
        name: lambda request, own=own: own[request.place.task == "two"]
        for name, own in {"x": ("?", "1"), "y": ("A", "3")}.items()
    }
    run(models, "one_a,two")
    table = cli("leaderboard", "out", "--format", "latex").stdout.partition(r"\end{table}")[0]
    assert r"model & one\_a (accuracy) & two (mae) \\" in table
    assert r"s:x & 0.000 & \textbf{0.000} \\" in table and r"s:y & \textbf{0.333} & 2.000 \\" in table
    assert r"baseline:majority & 0.333 & - \\" in table


def test_cite_gives_the_entries_of_exactly_the_tasks_that_were_run(cli):
    Path("own.bib").write_text("@misc{mine, title={Mine}}\n\n@misc{unused, title={No}}\n")
    write_task(citation=["mine", "meld"], generation_kwargs={"temperature": 0.3})
    run(limit=12)
    text = cli("cite", "out").stdout
    assert re.findall(r"@\w+\{(\w+)", text) == ["mine", "meld"]
    assert r"quiz \cite{mine,meld} (12 samples of 24; temperature 0.3" in text
    with pytest.raises(HarnessError, match="Did you mean 'mine'"):
        quiz.validate(citation="mien")


def test_a_notebook_shows_results_and_boards_as_tables_of_text():
    write_task()
    results = run({"<i>m": knows(), "n": knows([1])})
    for shown in (results, results.leaderboard(), results.compare()):
        html = shown._repr_html_()
        assert "<table>" in html and "s:&lt;i&gt;m" in html and "<i>" not in html
    assert pickle.loads(pickle.dumps(results.leaderboard())) == json.loads(json.dumps(results.leaderboard()))


@pytest.mark.parametrize(
    ("arguments", "code", "advice"),
    [
        (["--use_cache", "x"], 2, "Every call is cached"),
        (["--write-out"], 2, "affect-eval preview"),
        (["-M", "local-chat-completions"], 1, "-M openai:NAME,base_url="),
        (["-M", "hf", "-a", "pretrained=x,parallelize=True"], 1, "device_map=auto"),
    ],
)
def test_lm_evals_flags_and_models_get_their_translation(cli, arguments, code, advice):
    assert advice in cli("run", *arguments, code=code).stderr


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"dataset_path": "org/name"}, "write `corpus:`"),
        ({"output_type": "multiple_choice"}, "write `output`"),
        ({"filter_list": []}, "an `output` type reads the reply"),
        ({"metric_list": [{"metric": "acc"}]}, "write accuracy"),
        ({"metric_list": [{"metric": "accuracy", "aggregation": "mean"}]}, "drop 'aggregation'"),
    ],
)
def test_lm_evals_keys_get_their_translation(keys, advice):
    with pytest.raises(HarnessError, match=advice):
        quiz.validate(**keys)
