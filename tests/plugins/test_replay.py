"""Replies from a file, as a model or a judge."""

import json
import zlib

import pytest

from harness import HarnessError
from helpers import one
from replying import ROWS, write_task
from server import Answer

FEELINGS = ["glad", "sad", "calm"]
LABELLED = {"doc_to_target": "feeling", "labels": FEELINGS}
RATED = {"doc_to_target": "level", "scale": [0, 5], "metric_list": ["mae"]}
TASKS = {
    "repeats": LABELLED | {"repeats": 2, "generation_kwargs": {"temperature": 1}},
    "judged": LABELLED | {"stages": {"grade": {"template": "grade.j2", "judges": "all"}}},
    "procedure": {"doc_to_choice": "options", "doc_to_target": "feeling", "stages": {"answer": {"procedure": "vote"}}},
    "ratings": RATED
    | {"doc_to_text": "{{ story }} {{ statement }}", "ratings": {"a": "Rate", "b": "Rate it"}}
    | {"doc_to_target": "{{ [level, 1] }}"},
}


def erratic(asked):
    number = zlib.crc32(f"{asked.model}{asked.prompt}{asked.body.get('seed')}".encode()) % 11
    usual = str(number % 6) if "Rate" in asked.prompt else FEELINGS[number % 3]
    odd = {0: Answer(None, refused=True), 1: Answer("<think>glad", cut=True), 2: f"<think></think>{usual}"}
    return odd.get(number, usual)


def values(results, model=""):
    rows = (row for row in results if model in row["model"])
    return {(row["condition"], row["metric"]): (row["value"], row["n"]) for row in rows}


@pytest.fixture
def replay(run, write):
    def replayed(lines, spec="", start="", **settings):
        write("lines.jsonl", start + "".join(json.dumps(each) + "\r\n\n" for each in lines))
        return run(tasks="own", **{"model": f"replay:lines.jsonl{spec}", "output_path": "again"} | settings)

    return replayed


@pytest.fixture
def judged(server, write):
    write("grade.j2", "{{ story }} Judge: {{ text }}")
    write_task(**TASKS["judged"])
    server.respond = erratic


@pytest.mark.parametrize("kind", TASKS)
def test_replaying_what_samples_prints_gives_each_models_scores_with_no_call(run, server, replay, judged, kind):
    write_task(**TASKS[kind])
    first = run([server.spec("checkpoint-1"), server.spec("checkpoint-2")], "own")
    asked, lines = len(server.asked), list(first.samples())
    assert values(first, "checkpoint-1") != values(first, "checkpoint-2")
    for name in ("checkpoint-1", "checkpoint-2"):
        assert values(replay(lines, f",of={name}", judge="replay:lines.jsonl")) == values(first, name)
    assert len(server.asked) == asked


def test_a_file_of_several_models_needs_a_choice(replay):
    write_task(**LABELLED)
    lines = [{"model": f"m{row['level'] % 2}", "sample_id": row["id"], "text": "glad"} for row in ROWS]
    assert "m0, m1; choose with of=NAME" in replay(lines).problems[0]
    assert "m3" in replay(lines, ",of=m3").problems[0]


def test_a_verdict_is_not_replayed_for_another_text(run, server, replay, judged):
    server.respond = lambda asked: "glad" if asked.model == "judge" else f"I am {asked.model}."
    lines = list(run(tasks="own").samples())
    results = replay(lines, model=server.spec("other"), judge="replay:lines.jsonl")
    assert {row["status"] for row in results.samples() if row["stage"] == "grade"} == {"error"}


@pytest.mark.parametrize(
    "keys",
    [
        LABELLED,
        LABELLED | {"stages": {"answer": {"procedure": "until_parsed"}}},
        RATED,
    ],
)
def test_hand_made_lines_may_have_a_bom_and_numbers_and_one_that_is_absent_is_missing(replay, keys):
    write_task([row | {"id": row["level"]} for row in ROWS], **keys)
    lines = [{"sample_id": row["level"], "stage": "answer", "text": row[keys["doc_to_target"]]} for row in ROWS[1:]]
    lines[0]["sample_id"] = 1.0
    results = replay(lines, start="\ufeff")
    row = one(results, metric=keys.get("metric_list", ["accuracy"])[-1])
    assert (row["value"], row["n"]) == (0 if "scale" in keys else 1, 5)
    assert "no line for sample 0, stage answer" in one(results.samples(), sample_id="0")["error"]


def test_an_edited_file_is_read_anew(replay):
    write_task(**LABELLED)
    for text, accuracy in ((None, 0), ("glad", 1 / 3)):
        results = replay([{"sample_id": row["id"], "text": text} for row in ROWS])
        assert values(results)["answer", "accuracy"] == (pytest.approx(accuracy), 6)


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("{oops", "line 1 is not JSON"),
        ("[1]", "line 1 must be an object"),
        ("null", "line 1 must be an object"),
        ('{"sample_id": "r0"}', "line 1 must be an object"),
        ('{"sample_id": "r0", "text": "glad", "scores": "high"}', "line 1.*scores"),
        ('{"sample_id": "r0", "text": "sad"}', "lines 1, 2 give different replies for sample r0"),
    ],
)
def test_a_bad_line_is_named(replay, line, problem):
    write_task(**LABELLED)
    with pytest.raises(HarnessError, match=problem):
        raise HarnessError(*replay([{"sample_id": "r0", "text": "glad"}], start=f"{line}\n").problems)


@pytest.mark.parametrize("closer", [0, 3, 5])
def test_cut_off_thinking_reaches_no_later_stage_whichever_reply_shows_the_mark(run, server, write, closer):
    write("then.j2", "{{ story }} Go on from: {{ answer }}")
    then = {"template": "then.j2", "needs": ["answer"], "output": "label"}
    write_task(doc_to_target="feeling", stages={"answer": {"output": "text"}, "then": then})
    lines = [{"sample_id": row["id"], "stage": "answer", "text": "Privately", "cut": True} for row in ROWS]
    lines[closer] |= {"text": "Hm.</think>Oh.", "cut": False}
    write("lines.jsonl", "\n".join(map(json.dumps, lines)))
    run(tasks="own", stage_from={"answer": "replay:lines.jsonl"})
    assert [asked.prompt for asked in server.asked] == [f"Story {closer}. Go on from: Oh."]
