"""Hosted models: pacing, the shipped configs and a real server."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from helpers import ROOT, wait_until
from server import error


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


@pytest.mark.parametrize("name", ["paper", "current"])
def test_the_shipped_configs_name_valid_plugins(name):
    from harness import Registry
    from harness.base.spec import Spec
    from harness.run.backends import Backends
    from harness.run.config import read_config

    config, backends = read_config(ROOT / f"configs/{name}.yaml", {}), Backends(Registry(), {})
    built = [backends.construct(Spec.parse(spec)) for spec in config.model + config.judge]
    assert len(built) == {"paper": 12, "current": 8}[name]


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
