import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import HarnessError
from harness.testing import check_model
from harness_hosted.openai_chat import OpenAI
from helpers import ROOT, one, stored_calls, wait_until
from server import FAULTS, Answer, error, usual

PLUGINS = ["openai", "anthropic", "gemini"]
KEY = "sk-test-0123456789abcdef"


def to_model(server):
    return [asked for asked in server.asked if asked.model != "judge"]


@pytest.mark.parametrize("plugin", PLUGINS)
def test_passing_faults_change_no_score(run, server, plugin):
    spec = server.spec(plugin=plugin, timeout=0.5, num_concurrent=32)
    check_model(spec)
    clean = run(spec, judge=spec, output_path="clean")
    server.fault_rate = 0.2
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
        ("openai", {"choices": None}, "empty"),
        ("openai", {"error": {"message": "upstream failed"}}, "error"),
        ("gemini", {"promptFeedback": {"blockReason": "SAFETY"}}, "refused"),
    ],
)
def test_every_odd_reply_gets_a_status(run, server, plugin, answer, status):
    server.respond = lambda _: answer
    assert one(run(server.spec(plugin=plugin, max_retries=0), "demo_direct", limit=1).samples())["status"] == status


def test_concurrency_rises_with_success_and_backs_off_under_429(run, server):
    server.latency = 0.1
    run(tasks="demo_blind", repeats=2, judge=server.spec())
    assert server.peak > 32
    server.latency, server.capacity = 0.01, 5
    assert not run(output_path="tight", judge=server.spec()).problems
    assert 0 < server.faults["full"] < 125


def test_given_limits_and_retry_after_are_kept(run, server):
    server.latency = 0.02
    run(server.spec(num_concurrent=3), "demo_direct")
    assert server.peak == 3
    times = []
    server.respond = lambda _: (
        times.append(time.monotonic()) or (error(429, "wait", {"retry-after": "1"}) if len(times) == 1 else "joy")
    )
    run(server.spec("a"), "demo_direct", limit=1)
    assert times[1] - times[0] >= 1
    started = time.monotonic()
    run(server.spec("b", requests_per_minute=600), "demo_direct", limit=6)
    assert times[-1] - started >= 0.5


def thinks_unless(off):
    def respond(asked):
        return (
            usual(asked)
            if asked.model == "judge" or off in json.dumps(asked.body).lower()
            else Answer(None, cut=True, thinking=32)
        )

    return respond


@pytest.mark.parametrize(
    ("plugin", "off"), [("openai", '"none"'), ("anthropic", "between_tools"), ("gemini", "minimal")]
)
def test_thinking_is_switched_off_by_default(run, server, plugin, off):
    server.respond = thinks_unless(off)
    results = run(server.spec(plugin=plugin), limit=3)
    assert one(results, condition="q5", metric="accuracy")["coverage"] == 1
    assert off in json.dumps(next(results.samples())["sent"]).lower()
    assert ("off the protocol" in repr(results)) == (plugin == "gemini")


def test_a_model_that_must_think_and_takes_no_temperature_answers_and_is_flagged(run, server):
    def respond(asked):
        body = asked.body
        if asked.model == "judge":
            return usual(asked)
        if "max_tokens" in body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if body.get("reasoning_effort", "low") != "low" or body.keys() & {"thinking", "chat_template_kwargs"}:
            return error(400, "Unsupported value for reasoning_effort or thinking")
        if "temperature" in body:
            return error(400, "Unsupported value: 'temperature'")
        return Answer("Fine." if body["max_completion_tokens"] > 500 else None, thinking=400)

    server.respond = respond
    results = run(limit=3)
    assert one(results, condition="q5", metric="accuracy")["coverage"] == 1
    assert next(results.samples())["sent"] == {
        "max_completion_tokens": 4128,
        "reasoning_effort": "low",
        "seeded": True,
        "structured": False,
    }
    assert "does not take temperature" in repr(results) and "/v1*" in repr(results)


@pytest.mark.parametrize("plugin", PLUGINS)
def test_judges_use_structured_output_where_the_server_has_it(run, server, plugin):
    server.respond = lambda asked: '{"label": "joy"}' if '"enum"' in json.dumps(asked.body) else "anger"
    assert one(run(server.spec("a", plugin), "demo_direct", limit=1).samples())["label"] == "joy"
    server.respond = lambda asked: (
        error(400, "json_schema is unavailable") if '"enum"' in json.dumps(asked.body) else "anger"
    )
    assert one(run(server.spec("b", plugin), "demo_direct", limit=1).samples())["label"] == "anger"


def test_a_server_with_a_short_context_gets_fewer_turns(run, server):
    server.respond = lambda asked: (
        error(400, "maximum context length")
        if asked.model == "m" and asked.prompt.split("\n\n")[1].count("\n") > 1
        else usual(asked)
    )
    results = run()
    assert not results.problems and any(call["dropped_turns"] for call in results.samples())


def test_a_dry_run_calls_nothing_and_an_unknown_price_is_not_zero(run, server):
    results = run(server.spec("gpt-4o"), dry_run=True)
    known, unknown = results.estimate
    assert (known["calls"], unknown["calls"], unknown["cost"]) == (125, 125, None)
    assert known["cost"] == pytest.approx((2.5 * known["input_tokens"] + 10 * known["output_tokens"]) / 1e6)
    assert "unknown" in repr(results) and not server.asked and not Path("out").exists()
    with pytest.raises(HarnessError, match="input_price"):
        run(max_cost=1)


@pytest.mark.parametrize("name", ["paper", "current"])
def test_the_shipped_configs_name_valid_plugins(name):
    from harness import Registry
    from harness.base.spec import Spec
    from harness.run.backends import Backends
    from harness.run.config import read_config

    config, backends = read_config(ROOT / f"configs/{name}.yaml", {}), Backends(Registry(), {})
    built = [backends.construct(Spec.parse(spec)) for spec in config.model + config.judge]
    assert len(built) == {"paper": 12, "current": 8}[name]


def test_max_cost_stops_under_the_cap_and_resumes(run, server):
    spec = server.spec(input_price=100, output_price=100)
    capped = run(spec, judge=spec, max_cost=0.5)
    assert "--max_cost" in capped.problems[0]
    assert 0.3 < sum(call["cost"] for call in capped.samples()) <= 0.5
    assert not run(spec, judge=spec).problems
    assert set(server.answered.values()) == {1}


@pytest.mark.parametrize("plugin", ["openai", "anthropic"])
def test_batches_cost_half_and_failed_items_are_sent_again_one_by_one(run, server, plugin):
    spec, seen = server.spec(plugin=plugin, input_price=2, output_price=2), set()

    def fate(asked):
        first = asked.prompt not in seen
        seen.add(asked.prompt)
        return ("errored", "expired", *["ok"] * 8)[len(seen) % 10] if first else "ok"

    server.batch_fate = fate
    batched = run(spec, judge=spec, batch=True)
    assert len(server.asked) == 2
    assert 0 < sum(map(len, server.batches.values())) - len(seen) < len(seen) / 4
    live = run(spec, judge=spec, output_path="live")
    assert batched.rows == live.rows
    costs = [sum(call["cost"] for call in each.samples()) for each in (batched, live)]
    assert costs[0] / costs[1] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("plugin", ["openai", "anthropic"])
def test_a_killed_run_picks_its_batch_up_and_pays_once(run, server, plugin):
    spec, server.batches_end = server.spec(plugin=plugin), False
    command = [sys.executable, "-m", "harness", "run", "-M", spec, "-t", "demo_direct", "--batch", "-o", "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "submitted batch" in line)
        process.kill()
    server.batches_end = True
    assert one(run(spec, "demo_direct"), condition="direct", metric="accuracy")["coverage"] == 1
    assert (len(server.batches), len(server.asked)) == (1, 1)


@pytest.mark.parametrize(
    ("plugin", "way"),
    [
        ("openai", "argument"),
        ("openai", "user"),
        ("openai", "query"),
        ("anthropic", "variable"),
        ("gemini", "variable"),
    ],
)
def test_a_key_is_in_no_file_and_no_message(cli, server, monkeypatch, plugin, way):
    address = f"127.0.0.1:{server.port}/v1"
    options = {
        "argument": {"api_key": KEY},
        "user": {"base_url": f"http://me:{KEY}@{address}"},
        "query": {"base_url": f"http://{address}?key={KEY}"},
    }
    if way == "variable":
        monkeypatch.setenv(f"{plugin.upper()}_API_KEY", KEY)
    server.respond = lambda asked: [f"Your key is {KEY}", error(400, f"Bad {KEY}"), error(401, f"Bad {KEY}")][
        min(len(server.asked) - 1, 2)
    ]
    done = cli(
        "run",
        "-M",
        server.spec(plugin=plugin, num_concurrent=1, **options.get(way, {})),
        "-t",
        "demo_direct",
        "-o",
        "out",
        code=1,
    )
    assert "[redacted]" in done.stderr
    assert way in ("user", "query") or any(KEY in value for value in server.asked[0].headers.values())
    assert KEY not in done.stdout + done.stderr
    assert not [path for path in Path().rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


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
    assert server.faults.total() > 6000
    assert server.answered.total() - len(server.answered) <= 3 * 256


@pytest.mark.slow
def test_a_real_third_party_server(run):
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        name,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with subprocess.Popen([*command, "--dtype", "float32"]) as process:
        try:
            wait_until(listening, 300)
            results = run(
                f"openai:{name},base_url=http://127.0.0.1:{port}/v1,num_concurrent=1",
                limit=1,
                gen_kwargs="max_gen_toks=8",
            )
        finally:
            process.kill()
    calls = [call for call in results.samples() if call["stage"] in ("q1", "q2")]
    assert not results.problems and len(calls) == 2
    assert all(call["raw_text"] and 0 < call["output_tokens"] <= 8 for call in calls)


def test_a_providers_key_goes_to_another_server_only_on_request(monkeypatch):
    def key(**options):
        model = OpenAI("m", OpenAI.Options(base_url="https://elsewhere.invalid/v1", **options))
        return model.client.api_key

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert key() != KEY
    assert key(api_key_env="OPENAI_API_KEY") == KEY
