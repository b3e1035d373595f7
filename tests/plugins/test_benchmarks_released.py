"""The authors' released answers, replayed on the real data, get the scores that were published for them."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import harness
from helpers import ROOT, one
from quiz import run

pytestmark = pytest.mark.slow


def released(data_dir, name):
    return [json.loads(line) for line in (data_dir / f"{name}.jsonl").read_text().split("\n") if line]


def replayed(lines, name="answers.jsonl"):
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return f"replay:{name}"


def score(task, lines, data_dir, **settings):
    results = harness.evaluate(replayed(lines), task, data_dir=data_dir, output_path="out", resamples=200, **settings)
    return {row["metric"]: row for row in results.rows if row["model"].startswith("replay")}


def assert_published(task, model, rows):
    """Each figure that the task lists for the model, to its last digit."""
    with (ROOT / "tasks/benchmarks/published.csv").open() as stream:
        figures = [row for row in csv.DictReader(stream) if (row["task"], row["model"]) == (task, model)]
    assert figures
    for figure in figures:
        digits = max(len(figure["answer"].partition(".")[2]), 4 * (task[:3] in ("emo", "aff", "ecf")))
        assert round(rows[figure["metric"]]["value"], digits) == float(figure["answer"]), figure


@pytest.mark.parametrize(
    ("task", "model"),
    [("eq_bench", "miqu-1-70b"), ("eq_bench_revise", "gpt-4-0613"), ("eq_bench_revise", "gpt-4-1106-preview")],
)
def test_eq_bench(task, model, data_dir):
    answers = {each["id"]: each["response"] for each in released(data_dir, f"eq_bench/oracle/{model}")}
    lines = [{"sample_id": number, "text": answers.get(str(number), "Hm.")} for number in range(1, 172)]
    rows = score(task, lines, data_dir)
    assert_published(task, model, rows)
    assert rows["eq_bench"]["coverage"] == len(answers) / 171
    assert rows["eq_bench_all"]["value"] < rows["eq_bench"]["value"] + 1e-9


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("part", ["EU", "EA"])
def test_emobench(part, language, data_dir):
    """The answers are older than some edits to the items, so each is given back the options that it was asked with."""
    shutil.copytree(data_dir / "emobench/2024", folder := Path("data/emobench/2024"), copy_function=shutil.copyfile)
    paths = [folder / part / f"data{f'_permute_{order}' * bool(order)}.json" for order in range(4)]
    orders, lines = [json.loads(path.read_text()) for path in paths], []
    for row in released(data_dir, f"emobench/oracle/gpt-4_{part}_{language}"):
        item = orders[row["order"]][int(row["id"]) - 1]
        for call, asked in {"": row}.items() if part == "EA" else [(name, row[name]) for name in ("emotion", "cause")]:
            question = item[call.title()] if call else item
            question["Choices"][language] = asked["choices"]
            question["Label"] = {language: asked["choices"][asked["label"]]} if call else asked["label"]
            lines += [
                {"sample_id": f"{row['id']}/{row['order']}", "call": f"{call}{number}", "text": text}
                for number, text in enumerate(asked["responses"], 1)
            ]
    for path, items in zip(paths, orders, strict=True):
        path.write_text(json.dumps(items))
    task = f"emobench_{'understanding' if part == 'EU' else 'application'}{'_zh' * (language == 'zh')}_2024"
    assert_published(task, "GPT-4", score(task, lines, "data"))


@pytest.mark.parametrize("variant", ["", "_cot"])
def test_affective_cognition(variant, data_dir):
    answers = released(data_dir, f"affective_cognition/oracle/gpt-4_0shot{variant}")
    lines = [{"sample_id": f"{each['condition']}/{each['row']}", "text": each["answer"]} for each in answers]
    task = f"affective_cognition{variant}"
    assert_published(task, "GPT-4", score(task, lines, data_dir))


def test_covidet(data_dir):
    lines = [
        {"sample_id": f"{each['id']}/{number}", "repeat": each["run"] - 1, "text": f"<likert>{answer}</likert>"}
        for each in released(data_dir, "covidet_appraisals/oracle/chatgpt")
        for number, answer in enumerate(each["answers"], 1)
    ]
    rows = score("covidet_appraisals", lines, data_dir)
    assert_published("covidet_appraisals", "ChatGPT", rows)
    assert rows["covidet_mae_all"]["value"] > rows["covidet/mae"]["value"]
    assert 0.99 < rows["covidet/mae"]["coverage"] < 1


def test_ecf(data_dir):
    answers = released(data_dir, "ecf/oracle/petkaz")
    lines = [{"sample_id": each["conversation_ID"], "text": each["emotion-cause_pairs"]} for each in answers]
    rows = score("ecf", lines, data_dir)
    assert_published("ecf", "PetKaz (trained)", rows)
    others = [round(rows[f"ecf/{part}"]["value"], 4) for part in ("micro_proportional", "micro_strict", "pair")]
    assert others == [0.2633, 0.1055, 0.3355]


@pytest.mark.parametrize(
    ("name", "model", "ends"), [("gpt-4.1", "GPT-4.1", [0.35, 0.13]), ("llama3.3-70b", "Llama-3.3-70B", [0.07, 0.47])]
)
def test_sage(name, model, ends, data_dir):
    lines = [
        {"sample_id": each["id"], "call": f"{call}{number}", "text": text}
        for each in released(data_dir, f"sage/oracle/{name}")
        for number, turn in enumerate(each["turns"], 1)
        for call, text in {"change": f"Change: {turn['change']:+}", "line": f"Response: {turn['user']}"}.items()
    ]
    results = run({"m": lambda _: "嗯。"}, "sage", judge=replayed(lines), data_dir=data_dir)
    rows = {row["metric"]: row for row in results.rows}
    assert not results.problems
    assert_published("sage", model, rows)
    assert [rows[f"sage/{end}"]["value"] for end in ("success", "failure")] == ends


def test_eq_bench3(data_dir):
    answers = released(data_dir, "eq_bench3/oracle/gemma-2-9b-it")
    lines = [{"sample_id": each["id"], "text": each["scores"] or "No grades."} for each in answers]
    results = run({"m": lambda _: "I would listen. " * 9}, "eq_bench3", judge=replayed(lines), data_dir=data_dir)
    row = one(results.rows, metric="eq_bench3")
    assert (round(row["value"], 2), row["n"], len(results.tasks[0].scored)) == (45.93, 43, 45)


def test_saying_yes_to_every_emotion_gets_brighters_known_scores(data_dir):
    tasks = ["brighter_presence", *(f"brighter_presence_{language}" for language in ("deu", "esp", "chn"))]
    rows = run({"m": lambda _: "Answer: yes"}, tasks, data_dir=data_dir, num_fewshot=0).rows
    for model in ("s:m", "baseline:all_present"):
        found = [one(rows, task=task, model=model, metric="brighter_f1") for task in tasks]
        assert [round(row["value"], 4) for row in found] == [0.4492, 0.3193, 0.3673, 0.2778]
        assert [row["n"] for row in found] == [2767, 2604, 1695, 2642]


def test_the_suite_gives_100_to_gold_and_nothing_to_a_model_that_never_answers(data_dir):
    """Gold is written out as each output type's own example, so this also reads back what each of them writes."""
    mute = run({"mute": lambda _: "?"}, "affect_quick", data_dir=data_dir)
    assert "unread" not in {row["status"] for row in mute.samples()} and not mute.problems
    lines = []
    for task in mute.tasks:
        for stage in task.conditions:
            output = mute.table.output(task, stage)
            lines += [
                {"task": task.name, "sample_id": sample.id, "call": question.part or None}
                | {"text": output.example(sample, question)}
                for sample in map(task.samples.get, task.scored)
                for question in output.questions(sample)
            ]
    results = harness.evaluate(replayed(lines), "affect_quick", data_dir=data_dir, output_path="out", resamples=200)
    found = {name: value for name, value in results.leaderboard()[0].items() if name.startswith("task_")}
    # These are rated by several people, whose mean is no point of the scale; or voted on, in orders that a file lacks.
    inexact = ("covidet", "tombench")
    assert [name for name, value in found.items() if not name[5:].startswith(inexact) and value < 99.999] == []
    assert len(found) == len(mute.tasks) > 15
    assert all(row["value"] < 0 for row in mute.rows if row["condition"] == "profile")


def test_the_recognition_tasks_take_the_whole_test_splits(data_dir):
    tasks = ["meld_erc", "emorynlp_erc", "dailydialog_erc"]
    results = run({"m": lambda _: "neutral"}, tasks, data_dir=data_dir)
    assert [len(task.scored) for task in results.tasks] == [2610, 1328, 7740]
    assert one(results.rows, task="meld_erc", model="s:m", metric="accuracy")["value"] == 1256 / 2610
    assert one(results.rows, model="s:m", metric="micro_f1_without_neutral")["value"] == 0
