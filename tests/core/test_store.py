"""The store keeps what models returned, and survives kills, other runs, other formats and other file systems."""

import gzip
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import harness
from harness import HarnessError
from harness.store import migration
from helpers import one, stored_calls, wait_until
from released import FORMAT_1
from server import usual


def start(server, *more):
    specs = ["-M", server.spec(num_concurrent=4), "--judge", server.spec("judge", num_concurrent=4)]
    command = [sys.executable, "-m", "harness", "run", *specs, "--json", "-o", "out", *more]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)


def pragma(name):
    with closing(sqlite3.connect("out/store.sqlite")) as db:
        return db.execute(f"PRAGMA {name}").fetchone()[0]


@pytest.fixture
def old_store(write):
    return write("out/store.sqlite", gzip.decompress((FORMAT_1 / "store.sqlite.gz").read_bytes()))


def test_a_reply_is_stored_as_it_came(run, server):
    raw = "<think>Surely anger.</think>\n  **Joy.**  "
    choice = {"message": {"content": raw, "reasoning": "Apart."}, "finish_reason": "stop"}
    server.respond = lambda _: {
        "model": "m-2027",
        "choices": [choice],
        "usage": {"prompt_tokens": 7, "completion_tokens": 3},
    }
    run(server.spec(thinking_tokens=50), "demo_direct", limit=1)
    expected = {"raw_text": raw, "reasoning": "Apart.", "text": "**Joy.**", "label": "joy", "finish_reason": "stop"}
    assert (
        one(harness.load("out").samples()).items() >= (expected | {"served_model": "m-2027", "input_tokens": 7}).items()
    )


def test_a_change_of_the_served_model_is_told(run, server):
    choices = [{"message": {"content": "joy"}, "finish_reason": "stop"}]
    server.respond = lambda _: {"model": "m-june", "choices": choices}
    assert "several names" not in repr(run(tasks="demo_direct", limit=2))
    server.respond = lambda _: {"model": "m-july", "choices": choices}
    assert "several names: m-july, m-june" in repr(run(tasks="demo_direct", limit=4))


def test_a_killed_run_is_scored_from_what_it_stored(server):
    server.latency = 0.02
    with start(server) as process:
        wait_until(lambda: stored_calls("out") >= 150)
        process.kill()
    stored = harness.load("out", resamples=0)
    calls = list(stored.samples())
    assert len({json.dumps(call["messages"]) + call["sample_id"] for call in calls}) == stored_calls("out") < 250
    judged = [call for call in calls if call.get("condition") == "q2"]
    row = one(stored, condition="q2", metric="accuracy")
    assert 0 < row["n"] == len(judged) < 25 and row["failure_rate"] == 0
    assert row["value"] == sum(call["label"] == call["gold"] for call in judged) / len(judged)


def test_two_runs_on_one_folder_pay_once_for_each_call(server):
    server.latency = 0.02
    first, second = (json.loads(each.communicate()[0]) for each in [start(server), start(server)])
    assert first == second and one(first, condition="q5", metric="accuracy")["coverage"] == 1
    assert set(server.answered.values()) == {1}
    assert not list(Path("out").glob(".run-*"))


def test_a_run_takes_over_the_calls_of_one_that_dies_beside_it(server):
    server.latency = 60
    with start(server, "-t", "demo_direct") as doomed:
        wait_until(lambda: server.in_flight == 4)
        server.latency = 0
        with start(server, "-t", "demo_direct") as heir:
            wait_until(lambda: stored_calls("out") == 21)
            doomed.kill()
            assert one(json.loads(heir.communicate()[0]), condition="direct", metric="accuracy")["n"] == 25


def test_an_unfinished_larger_run_does_not_hide_a_finished_smaller_one(run, server):
    priced = server.spec(input_price=100, output_price=100)
    run(priced, "demo_direct", limit=4)
    assert run(priced, "demo_direct", limit=20, max_cost=0.2).problems
    assert sorted(len(task.scored) for task in harness.load("out").tasks) == [4, 20]
    assert [row["model"] for row in harness.load("out").leaderboard() if row["rank"]] == [server.spec()]
    run(priced, "demo_direct", limit=20)
    assert [len(task.scored) for task in harness.load("out").tasks] == [20]


def test_a_second_judge_leaves_the_firsts_calibration_readable(run, server, tiny):
    local = f"hf:{tiny('llama')},dtype=float32"
    first = [row for row in run(judge=local, limit=2).rows if row["judge"] == local]
    run(limit=2)
    stored = harness.load("out", resamples=200)
    assert [row for row in stored.rows if row["judge"] == local] == first
    assert sum(call["model"] == "calibration" for call in stored.samples()) == 25


def test_a_read_only_store_of_format_1_is_read_and_left_untouched(old_store):
    before = old_store.read_bytes()
    old_store.chmod(0o444)
    rows = harness.load("out").rows
    assert old_store.read_bytes() == before and [path.name for path in Path("out").iterdir()] == ["store.sqlite"]
    with pytest.raises(HarnessError, match="read-only"):
        harness.evaluate("openai:m", "demo_direct", output_path="out")
    old_store.chmod(0o644)
    assert harness.load("out").rows == rows and pragma("user_version") == 2


def test_a_migration_that_fails_leaves_format_1_whole(old_store, monkeypatch):
    calls = stored_calls("out")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(migration, "_links", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        harness.load("out")
    assert (pragma("user_version"), stored_calls("out")) == (1, calls)
    assert harness.load("out").rows and stored_calls("out") == calls


@pytest.mark.parametrize(("file_system", "journal"), [("ext4", "wal"), ("nfs4", "delete"), ("lustre", "delete")])
def test_a_write_ahead_log_is_used_only_on_a_local_disk(run, monkeypatch, file_system, journal):
    run(limit=1)
    mounts = [
        SimpleNamespace(mountpoint="/", fstype="xfs"),
        SimpleNamespace(mountpoint=str(Path.cwd()), fstype=file_system),
    ]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    assert one(run(limit=2), condition="q2", metric="accuracy")["n"] == 2
    assert pragma("journal_mode") == journal


def test_a_reply_over_the_limit_is_an_error_and_broken_unicode_is_not(run, server):
    server.respond = lambda asked: (
        ["x" * 1_000_001, "joy \ud83d"][len(server.asked) - 1] if len(server.asked) < 3 else usual(asked)
    )
    results = run(server.spec(num_concurrent=1), "demo_direct", limit=3)
    assert "over the limit of 1,000,000" in results.problems[0]
    assert [call["raw_text"] for call in results.samples()][:2] == ["", "joy ?"]
    assert Path("out/store.sqlite").stat().st_size < 500_000
