"""Hosted models: a provider's failure is never taken for the model's answer."""

import json
import subprocess
import sys
import time

import pytest

from harness.testing import check_model
from helpers import one, stored_calls, wait_until
from server import FAULTS, PLUGINS, WITHIN_200, Answer, error, spoilt, usual


def to_model(server):
    return [asked for asked in server.asked if asked.model != "judge"]


@pytest.mark.parametrize("plugin", PLUGINS)
def test_passing_faults_change_no_score(run, server, plugin):
    spec = server.spec(plugin=plugin, timeout=0.5, num_concurrent=32, max_retries=20)
    check_model(spec)
    clean = run(spec, judge=spec, output_path="clean")
    server.fault_rate = 0.3
    assert run(spec, judge=spec).rows == clean.rows
    assert set(server.faults) == set(FAULTS)


@pytest.mark.parametrize("plugin", PLUGINS)
def test_retries_do_not_multiply_and_errors_are_tried_on_the_next_run(run, server, plugin):
    server.respond = lambda asked: error(500, "down") if asked.model == "m" else usual(asked)
    results = run(server.spec(plugin=plugin, max_retries=2), "demo_direct", limit=1)
    assert len(server.asked) == 3 and "ended in an error" in results.problems[0]
    server.respond = usual
    assert not run(server.spec(plugin=plugin), "demo_direct", limit=1).problems


@pytest.mark.parametrize(
    ("plugin", "response", "remedy"),
    [
        *((plugin, (401, "bad key"), "API key was refused") for plugin in PLUGINS),
        *((plugin, (404, "no such model"), "model's name") for plugin in PLUGINS),
        ("openai", (429, "insufficient_quota"), "credit"),
        ("openai", (402, "Insufficient credits"), "credit"),
        ("anthropic", (400, "Your credit balance is too low"), "credit"),
        ("gemini", (429, "quotaId: GenerateRequestsPerDayPerProject"), "credit"),
        ("gemini", (400, "API key not valid"), "API key was refused"),
    ],
)
def test_a_hopeless_model_stops_at_once_and_the_others_go_on(run, server, plugin, response, remedy):
    server.respond = lambda asked: error(*response) if asked.model == "bad" else usual(asked)
    results = run([server.spec("bad", plugin), server.spec()])
    assert remedy in results.problems[0]
    assert sum(asked.model == "bad" for asked in server.asked) <= 8
    assert one(results, model=server.spec(), condition="q5", metric="accuracy")["coverage"] == 1


def test_a_model_that_says_nothing_is_stopped_and_asked_again_next_time(run, server):
    server.respond = lambda asked: "" if asked.model == "m" else usual(asked)
    assert "all empty" in run(server.spec(num_concurrent=2)).problems[0]
    assert len(to_model(server)) <= 26
    server.respond = usual
    assert one(run(), condition="q5", metric="accuracy")["coverage"] == 1


@pytest.mark.parametrize(
    ("plugin", "answer", "status"),
    [
        *((plugin, Answer(None), "empty") for plugin in PLUGINS),
        *((plugin, Answer(None, refused=True), "refused") for plugin in PLUGINS),
        *((plugin, Answer(None, cut=True), "truncated") for plugin in PLUGINS),
        ("openai", {"error": {"message": "upstream failed"}}, "error"),
        ("gemini", {"promptFeedback": {"blockReason": "SAFETY"}}, "refused"),
    ],
)
def test_every_odd_reply_gets_a_status(run, server, plugin, answer, status):
    server.respond = lambda _: answer
    assert one(run(server.spec(plugin=plugin, max_retries=0), "demo_direct", limit=1).samples())["status"] == status


@pytest.mark.slow
def test_all_of_meld_survives_faults_and_three_kills(cli, server, data_dir):
    spec = server.spec(timeout=0.3, num_concurrent=256, max_retries=30)
    arguments = ["run", "-M", spec, "--judge", spec, "-t", "meld", "--data_dir", str(data_dir), "--json", "-o"]
    clean = json.loads(cli(*arguments, "clean").stdout)
    server.answered.clear()
    server.fault_rate = 0.2
    for threshold in (3000, 12_000, 24_000):
        with subprocess.Popen(
            [sys.executable, "-m", "harness", *arguments, "out"], stderr=subprocess.DEVNULL
        ) as process:
            wait_until(lambda threshold=threshold: time.sleep(0.2) or stored_calls("out") >= threshold, 600)
            process.kill()
    assert json.loads(cli(*arguments, "out").stdout) == clean
    assert server.faults.total() > 6000 and set(server.faults) == set(FAULTS)
    assert server.answered.total() - len(server.answered) <= 3 * 256


def openai_reply(content="Well, if y", **choice):
    return {"choices": [{"message": {"role": "assistant", "content": content}, **choice}]}


@pytest.mark.parametrize(
    ("plugin", "body"),
    [
        *((plugin, spoilt(kind, plugin, "")) for plugin in PLUGINS for kind in WITHIN_200),
        ("openai", {"choices": []}),
        ("openai", {"choices": [None]}),
        ("openai", {"choices": [{"finish_reason": "stop"}]}),
        ("openai", {"error": {"code": 400, "message": "the upstream gave up"}}),
        ("openai", openai_reply(finish_reason="insufficient_system_resource")),
        ("openai", openai_reply(finish_reason="abort")),
        ("openai", openai_reply(finish_reason="stop", native_finish_reason="MALFORMED_RESPONSE")),
        ("openai", openai_reply("", finish_reason=None)),
        ("anthropic", {"content": [{"type": "text", "text": "Well, if y"}], "stop_reason": None}),
        ("anthropic", {"content": [], "stop_reason": "schema_enforcement_failed"}),
        ("gemini", {"candidates": [{"content": {"parts": [{"text": "Well, if y"}]}}]}),
    ],
)
def test_a_failure_within_a_200_is_tried_again_and_never_kept(run, server, plugin, body):
    spec = server.spec(plugin=plugin, max_retries=1)
    server.respond = lambda _: body
    assert one(run(spec, "demo_direct", limit=1).samples())["status"] == "error" and len(server.asked) == 2
    server.respond = lambda _: "joy"
    assert one(run(spec, "demo_direct", limit=1).samples())["label"] == "joy"


@pytest.mark.parametrize("reason", [None, "eos", "a_word_of_its_own"])
def test_a_compatible_server_may_end_a_reply_in_its_own_way(run, server, reason):
    server.respond = lambda _: openai_reply("joy", finish_reason=reason)
    assert one(run(tasks="demo_direct", limit=1).samples())["label"] == "joy"


def test_the_error_for_a_spent_output_limit_is_a_cut_reply(run, server):
    server.respond = lambda _: error(400, "Could not finish: max_tokens or model output limit was reached.")
    call = one(run(tasks="demo_direct", limit=1).samples())
    assert (call["status"], call["cut"], len(server.asked)) == ("truncated", True, 1)


@pytest.mark.parametrize("plugin", PLUGINS)
def test_token_counts_may_come_as_text(run, server, plugin):
    server.respond = lambda _: spoilt("counts as text", plugin, "x" * 200, "joy")
    call = one(run(server.spec(plugin=plugin), "demo_direct", limit=1).samples())
    assert (call["label"], call["input_tokens"], call["output_tokens"]) == ("joy", 50, 1)


@pytest.mark.parametrize("counts", ["many", {"prompt_tokens": "many"}, {"prompt_tokens": -1}, {"total_tokens": 5}])
def test_senseless_token_counts_cost_no_answer_and_are_not_zero(run, server, counts):
    server.respond = lambda _: openai_reply("joy", finish_reason="stop") | {"usage": counts}
    call = one(run(tasks="demo_direct", limit=1).samples())
    assert (call["label"], call["input_tokens"]) == ("joy", None)
