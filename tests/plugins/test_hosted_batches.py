"""Hosted models: no batch is paid for twice, and none loses a sample."""

import json
import sqlite3
import subprocess
import sys
import threading
import zlib
from contextlib import closing

import pytest

from helpers import one, wait_until
from server import Answer, error, spoilt, usual

WITH_BATCHES = ["openai", "anthropic"]


@pytest.mark.parametrize("plugin", WITH_BATCHES)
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


@pytest.mark.parametrize("plugin", WITH_BATCHES)
def test_a_killed_run_picks_its_batch_up_and_pays_once(run, server, plugin):
    spec, server.batches_end = server.spec(plugin=plugin), False
    command = [sys.executable, "-m", "harness", "run", "-M", spec, "-t", "demo_direct", "--batch", "-o", "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "submitted batch" in line)
        process.kill()
    server.batches_end = True
    assert one(run(spec, "demo_direct"), condition="direct", metric="accuracy")["coverage"] == 1
    assert (len(server.batches), len(server.asked)) == (1, 1)


def batched(run, spec, **settings):
    results = run(spec, "demo_direct", **{"batch": True} | settings)
    assert not results.problems
    assert one(results, condition="direct", metric="accuracy")["coverage"] == 1
    return results


@pytest.mark.parametrize("plugin", WITH_BATCHES)
@pytest.mark.parametrize("fates", [["unanswered"], ["lost"], ["lost", "unanswered"]])
def test_a_submission_whose_connection_breaks_is_paid_for_once(run, server, plugin, fates):
    batched(run, server.spec("other", plugin))
    server.submission_fates = list(fates)
    batched(run, server.spec(plugin=plugin, timeout=0.5))
    assert (len(server.batches), len(server.asked)) == (2, 2)


@pytest.mark.parametrize("plugin", WITH_BATCHES)
def test_a_run_killed_before_it_learns_the_id_finds_its_batch_among_others(run, server, plugin):
    spec, server.submission_fates = server.spec(plugin=plugin), ["silent"]
    command = [sys.executable, "-m", "harness", "run", "-M", spec, "-t", "demo_direct", "--batch", "-o", "out"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: server.batches)
        process.kill()
    server.respond = lambda _: "fear"
    for folder in ("a", "b"):
        batched(run, spec, output_path=folder)
    server.batches_end = False
    threading.Timer(1, setattr, (server, "batches_end", True)).start()
    assert len({call["label"] for call in batched(run, spec, batch=False).samples()}) > 2
    assert (len(server.batches), len(server.asked)) == (3, 3)


@pytest.mark.parametrize("plugin", WITH_BATCHES)
def test_a_batch_recorded_by_version_0_1_is_collected(run, server, plugin):
    spec, server.batches_end = server.spec(plugin=plugin), False
    command = [sys.executable, "-m", "harness", "run", "-M", spec, "-t", "demo_direct", "--batch", "-o", "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "submitted batch" in line)
        process.kill()
    with closing(sqlite3.connect("out/store.sqlite")) as db, db:
        record = json.loads(db.execute("SELECT body FROM documents WHERE kind = 'batch'").fetchone()[0])
        old = {"backend": record["backend"], "keys": record["keys"], "note": [None, [], 0]}
        db.execute("UPDATE documents SET id = 'batch-0', body = ? WHERE kind = 'batch'", [json.dumps(old)])
    server.files["batch-0-good"] = server.files["batch-0-good"].replace(record["note"].get("tag", "--"), "")
    server.batches_end = True
    assert sum("top_k" in call["sent"] for call in batched(run, spec).samples()) <= 1
    assert (len(server.batches), len(server.asked)) == (1, 1)


def test_a_full_queue_means_waiting_and_smaller_batches(run, server):
    server.queue_size = 7
    server.submission_fates = [error(429, "Enqueued token limit reached"), "full"]
    batched(run, server.spec())
    sent = [key for keys in server.batches.values() for key in keys]
    assert len(sent) == len(set(sent)) == 24 and len(server.asked) == 1


@pytest.mark.parametrize("plugin", WITH_BATCHES)
def test_a_model_that_thinks_only_sometimes_loses_no_sample(run, server, plugin):
    def respond(asked):
        if asked.prompt == server.asked[0].prompt or zlib.crc32(asked.prompt.encode()) % 3:
            return usual(asked)
        return Answer(usual(asked), thinking=400) if asked.body["max_tokens"] > 500 else Answer(None, True, 32)

    server.respond = respond
    spec = server.spec(plugin=plugin)
    labels = [call["label"] for call in batched(run, spec).samples()]
    assert len(server.batches) == 2 and len({asked.prompt for asked in server.asked}) == 2
    assert labels == [call["label"] for call in batched(run, spec, batch=False, output_path="live").samples()]


@pytest.mark.parametrize("plugin", WITH_BATCHES)
def test_a_prompt_too_long_for_a_batch_is_shortened(run, server, plugin):
    server.respond = lambda asked: "joy"
    longest = max(len(call["messages"][-1]["content"]) for call in batched(run, server.spec("roomy")).samples())
    server.respond = lambda asked: error(400, "maximum context length") if len(asked.prompt) == longest else "joy"
    assert any(call["dropped_turns"] for call in batched(run, server.spec(plugin=plugin), output_path="b").samples())


@pytest.mark.parametrize("plugin", WITH_BATCHES)
def test_a_failure_within_a_batchs_200_is_sent_again_and_counted(run, server, plugin):
    spec = server.spec(plugin=plugin, input_price=1000, output_price=0)
    clean = list(batched(run, spec, output_path="clean").samples())
    server.respond = lambda asked: (
        spoilt("broken off", plugin, asked.prompt) if not asked.headers and len(server.batches) == 1 else usual(asked)
    )
    calls = list(batched(run, spec).samples())
    assert [call["label"] for call in calls] == [call["label"] for call in clean]
    assert sum(call["cost"] for call in calls) > 1.8 * sum(call["cost"] for call in clean)


def test_failures_within_batches_count_against_the_cap(run, server):
    billed = []

    def respond(asked):
        billed.append(len(asked.prompt) // 4 / (1000 if asked.headers else 2000))
        return "joy" if asked.headers else spoilt("broken off", "openai", asked.prompt)

    server.respond = respond
    results = run(server.spec(input_price=1000, output_price=0), "demo_direct", batch=True, max_cost=3)
    assert "--max_cost" in results.problems[-1] and server.batches and sum(billed) <= 3
