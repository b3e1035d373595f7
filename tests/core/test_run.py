import asyncio
import json
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import harness
from harness import HarnessError
from helpers import one, stored_calls, wait_until
from server import Answer, usual

MINE = "task: mine\ninclude: demo.yaml\n"


def start(server, *more):
    specs = ["-M", server.spec(num_concurrent=4), "--judge", server.spec("judge", num_concurrent=4)]
    command = [sys.executable, "-m", "harness", "run", *specs, "--json", *more]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_the_command_line_keeps_its_contract(cli, server):
    done = cli(
        "run",
        "--model",
        "openai",
        "-a",
        f"model=m,base_url={server.url}/v1",
        "--apply_chat_template",
        "--log_samples",
        "--judge",
        server.spec("j"),
        "--json",
        "-o",
        "out",
    )
    rows = json.loads(done.stdout)
    names = [
        tuple(row.get(key) for key in ("task", "model", "judge", "condition", "metric", "pairing")) for row in rows
    ]
    assert len(set(names)) == len(names)
    scored = [row for row in rows if row["model"].startswith("openai:m") and row["metric"] == "accuracy"]
    assert {row["condition"]: row["hindsight"] for row in scored} == {"q2": False, "q3": True, "q4": False, "q5": True}
    assert all(
        row["ci_low"] <= row["value"] <= row["ci_high"] and (row["n"], row["coverage"]) == (25, 1) for row in scored
    )
    assert one(rows, model="reference", condition="reference", metric="kappa")["n"] == 25
    assert one(rows, model="baseline:previous", metric="accuracy")["gold_history"]
    calls = [json.loads(line) for line in cli("samples", "out").stdout.splitlines()]
    judged = [call for call in calls if call.get("condition") == "q2"]
    assert len(calls) == 250
    assert sum(call["label"] == call["gold"] for call in judged) / 25 == one(scored, condition="q2")["value"]
    saved = json.loads(next(Path("out").glob("results-*.json")).read_text())
    assert saved["tasks"][0]["files"]["demo.csv"] and saved["tasks"][0]["templates"]["q6_judge.j2"]
    assert saved["runs"][0]["provenance"]["versions"]["torch"] and saved["runs"][0]["sent"][0]["temperature"] == 0.7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-t", "mled"], "Did you mean 'meld'"),
        (["-M", "opnai:x"], "Did you mean 'openai'"),
        (["-M", "hf:x,dtyp=float32"], "Did you mean 'dtype'"),
        (["--gen_kwargs", "temprature=1"], "Did you mean 'temperature'"),
        (["-L", "0"], "greater than 0"),
        (["-M", "openai:x", "--judge", "openai:x"], "set OPENAI_API_KEY"),
        (["-t", "iemocap"], "sail.usc.edu"),
        (["-C", "run.yaml"], "run.yaml:2: unknown key 'limt'"),
    ],
)
def test_bad_input_gives_one_message_before_any_model_loads(cli, write, arguments, message):
    write("run.yaml", "tasks: demo\nlimt: 3")
    log = cli("run", *arguments, code=1).stderr
    assert message in log and "Loading" not in log


def test_only_a_stage_that_sees_the_target_is_given_it(run):
    calls = list(run(tasks="demo,demo_blind,demo_direct").samples())
    leaking = {
        (call["task"], call["stage"])
        for call in calls
        if call["model"] != "reference" and call["target"] in call["messages"][0]["content"]
    }
    assert leaking == {("demo", "q1")}
    assert not any("expect" in call["messages"][0]["content"] for call in calls if call["stage"] == "q6")


def test_model_text_is_never_template_source(run, server):
    server.respond = lambda asked: "{{ 7 * 7 }}\n\n{% raw %}" if asked.model == "m" else "joy"
    run(limit=1)
    assert sum("{{ 7 * 7 }}\n\n{% raw %}" in asked.prompt for asked in server.asked) == 3


def test_the_cache_key_covers_what_can_change_an_answer_and_nothing_else(run, server):
    def new_calls(model=None, **settings):
        before = len(server.asked)
        run(model, limit=1, **settings)
        return sum(asked.model != "judge" for asked in server.asked[before:])

    assert new_calls() == 5
    assert new_calls(server.spec(num_concurrent=2, api_key="another-key-entirely", timeout=9)) == 0
    assert new_calls(judge=[server.spec("judge"), server.spec("judge", "anthropic")]) == 0
    assert new_calls(server.spec("other")) == new_calls(server.spec(base_url=f"http://localhost:{server.port}/v1")) == 5
    for change in ("temperature=0.1", "max_gen_toks=9", "top_p=0.5", "until=END"):
        assert new_calls(gen_kwargs=change) == 5
    assert new_calls(seed=1) == new_calls(repeats=2) == 5
    assert len({asked.body["seed"] for asked in server.asked if asked.model == "m"}) == 3


def test_editing_one_template_reruns_only_its_stage_and_its_judging(run, server, write):
    write("mine.yaml", MINE)
    run(tasks="mine", limit=3)
    write("q4_violation.j2", "{{ history }} Edited.")
    server.asked.clear()
    run(tasks="mine", limit=3)
    assert (
        sorted((asked.model, "Edited" in asked.prompt) for asked in server.asked)
        == [("judge", False)] * 3 + [("m", True)] * 3
    )


def test_q1_can_come_from_another_model(run, server):
    run([server.spec("a"), server.spec("b")], limit=2, stage_from={"q1": server.spec("writer")})
    assert [
        asked.model for asked in server.asked if "was expecting" in asked.prompt or " expecting?" in asked.prompt
    ] == ["writer"] * 2


def test_a_judges_failure_lowers_coverage_and_not_the_score(run, server):
    calls = [call for call in run(limit=10, output_path="first").samples() if call["stage"] == "q2"]
    gold = {call["text"]: call["gold"] if index >= 2 else "hmm, hard to say" for index, call in enumerate(calls)}
    server.respond = lambda asked: next(
        (label for text, label in gold.items() if f"says: {text}" in asked.prompt), usual(asked)
    )
    row = one(run(limit=10), condition="q2", metric="accuracy")
    assert (row["value"], row["coverage"], row["n"]) == (1.0, 0.8, 8)


def test_a_truncated_reply_is_not_judged_and_counts_as_wrong(run, server):
    server.respond = lambda asked: Answer(None, cut=True) if "hoped for" in asked.prompt else usual(asked)
    results = run(limit=4)
    row = one(results, condition="q4", metric="accuracy")
    assert (row["value"], row["coverage"], row["failure_rate"]) == (0, 0, 1)
    assert sum(asked.model == "judge" for asked in server.asked) == 4 * 3
    assert {call["status"] for call in results.samples() if call["stage"] == "q4"} == {"truncated"}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_resumes_and_repeats_only_calls_in_flight(server, stop):
    server.latency = 0.03
    for threshold in (20, 130):
        process = start(server, "-o", "out")
        wait_until(lambda threshold=threshold: stored_calls("out") >= threshold)
        process.send_signal(stop)
        log = process.communicate(timeout=10)[1]
        assert process.returncode == (130 if stop == signal.SIGINT else -9) and "Traceback" not in log
    resumed = start(server, "-o", "out").communicate()[0]
    assert server.answered.total() - len(server.answered) <= 2 * 8
    server.latency = 0
    assert json.loads(resumed) == json.loads(start(server, "-o", "clean").communicate()[0])


def test_two_runs_share_an_output_path(server):
    server.latency = 0.01
    processes = [start(server, "-o", "out", "-t", task) for task in ("demo", "demo_blind")]
    assert [bool(json.loads(each.communicate()[0])) and each.returncode for each in processes] == [0, 0]
    assert {task.name for task in harness.load("out").tasks} == {"demo", "demo_blind"}


def test_results_work_in_a_running_loop_and_go_into_pandas(run):
    async def notebook():
        return run(limit=3)

    results = asyncio.run(notebook())
    assert len(pd.DataFrame(results).query("metric == 'accuracy' and condition == 'q2'")) == 1
    assert len(pd.DataFrame(results.samples())) == 30


def test_a_group_skips_a_missing_licensed_corpus_with_a_notice(run, write, capsys):
    write("both.yaml", "group: both\ntask: [iemocap, demo]")
    assert [task.name for task in run(tasks="both", limit=1).tasks] == ["demo"]
    assert "Skipping iemocap" in capsys.readouterr().err


def test_a_store_of_another_format_is_refused_untouched(run):
    run(limit=1)
    sqlite3.connect("out/store.sqlite").execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(HarnessError, match="format 99"):
        run(limit=1)
    assert stored_calls("out") == 10


def test_a_long_reply_gets_more_time_than_the_default_unless_the_user_has_set_one(write):
    write("slow.py", SLOW)
    settings = {"judge": "slow,timeout=9", "include_path": ".", "limit": 1, "gen_kwargs": "max_gen_toks=100"}
    assert not harness.evaluate("slow", **settings).problems
    assert "no answer within 0.01 s" in harness.evaluate("slow,timeout=0.01", output_path="b", **settings).problems[0]


SLOW = """
import asyncio
from harness import Model, hookimpl

class Slow(Model):
    class Options(Model.Options):
        timeout: float = 0.01
        max_retries: int = 0

    async def generate(self, request):
        await asyncio.sleep(0.05)
        return "joy"

@hookimpl
def register(registry):
    registry.add("model", "slow", Slow)
"""
