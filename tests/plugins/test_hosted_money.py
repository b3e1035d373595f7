"""Hosted models: prices and the cap."""

import socket
from pathlib import Path

import pytest
from aiohttp import web

from harness import HarnessError
from server import PLUGINS, error, spoilt


def test_a_dry_run_calls_nothing_and_an_unknown_price_is_not_zero(run, server):
    results = run(server.spec("gpt-4o"), dry_run=True)
    known, unknown = results.estimate
    assert (known["calls"], unknown["calls"], unknown["cost"]) == (125, 125, None)
    assert known["cost"] == pytest.approx((2.5 * known["input_tokens"] + 10 * known["output_tokens"]) / 1e6)
    assert "unknown" in repr(results) and not server.asked and not Path("out").exists()
    with pytest.raises(HarnessError, match="input_price"):
        run(max_cost=1)


def test_max_cost_stops_under_the_cap_and_resumes(run, server):
    spec = server.spec(input_price=100, output_price=100)
    capped = run(spec, judge=spec, max_cost=0.5)
    assert "--max_cost" in capped.problems[0]
    assert 0.3 < sum(call["cost"] for call in capped.samples()) <= 0.5
    assert not run(spec, judge=spec).problems
    assert set(server.answered.values()) == {1}


@pytest.mark.parametrize("fault", ["time-out", "half a body", "gateway", "nothing", "broken off"])
def test_attempts_that_may_have_been_billed_count_against_the_cap(run, server, fault):
    server.latency = 60 * (fault == "time-out")
    server.respond = lambda asked: (
        error(504, "gateway time-out")
        if fault == "gateway"
        else web.Response(text='{"choices": [')
        if fault == "half a body"
        else spoilt(fault, "openai", asked.prompt)
    )
    spec = server.spec(input_price=1000, output_price=0, timeout=0.3, max_retries=3, num_concurrent=16)
    results = run(spec, "demo_direct", max_cost=4)
    assert "--max_cost" in results.problems[-1]
    assert 0 < sum(len(asked.prompt) // 4 for asked in server.asked) / 1000 <= 4


def test_attempts_that_were_turned_away_are_free(run, server):
    server.respond = lambda _: error((429, 500, 503)[len(server.asked) % 3], "busy") if len(server.asked) < 4 else "joy"
    assert not run(server.spec(input_price=1000, output_price=0), "demo_direct", limit=1, max_cost=2).problems


@pytest.mark.parametrize("plugin", PLUGINS)
def test_attempts_that_never_connect_are_free(run, plugin):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        spec = f"{plugin}:m,base_url=http://127.0.0.1:{deaf.getsockname()[1]},input_price=1000,output_price=0"
        (problem,) = run(f"{spec},max_retries=3", "demo_direct", limit=1, max_cost=2).problems
    assert "ended in an error" in problem


@pytest.mark.parametrize("plugin", PLUGINS)
def test_no_sdk_sends_again_by_itself_when_a_connection_breaks(run, server, plugin):
    server.fault_rate, server.fault_kinds = 1, ["reset"]
    run(server.spec(plugin=plugin, max_retries=0), "demo_direct", limit=1)
    assert len(server.asked) == 1
