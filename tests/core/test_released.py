"""What earlier releases wrote still opens whole, and is not paid for twice. Each fixture's make.py made it."""

import gzip
import json
from collections import defaultdict
from pathlib import Path

import pytest

import harness
from invented import calls, rows_where
from pinning import changed, scores
from released import APPRAISER, FORMAT_1, hosted_run, install_all, main_run

FORMAT_2 = FORMAT_1.with_name("format-2")
CALL = ("task", "model", "judge", "sample_id", "repeat", "stage", "condition")


@pytest.fixture(scope="module")
def old():
    return json.loads(gzip.decompress((FORMAT_1 / "expected.json.gz").read_bytes()))


@pytest.fixture(autouse=True)
def _stored(write):
    write("out/store.sqlite", gzip.decompress((FORMAT_1 / "store.sqlite.gz").read_bytes()))
    for path in FORMAT_1.glob("results-*.json"):
        write(f"out/{path.name}", path.read_bytes())


def lost(old_rows, rows):
    """The old `samples` rows that are gone or have changed. New rows and new fields are no loss."""
    found = defaultdict(list)
    for row in json.loads(json.dumps(list(rows))):
        found[tuple(map(row.get, CALL))].append(row)
    return [row for row in old_rows if not any(row.items() <= new.items() for new in found[tuple(map(row.get, CALL))])]


def clean_scores(rows, old):
    """Of the series in which the model never failed, since how a failure counts is no part of the format."""
    failed = {(row["task"], row["model"], row["stage"]) for row in old["samples"] if row["status"] != "ok"}
    return scores([row for row in rows if (row["task"], row["model"], row["condition"]) not in failed], ["value"])


def values(results):
    return scores(results.rows, ["value"])


def test_the_store_holds_every_kind_of_call(old):
    samples = old["samples"]
    assert {row["status"] for row in samples} == {"ok", "empty", "refused", "unparsed", "truncated", "error"}
    assert any(row["cost"] and row["input_tokens"] and row["sent"] for row in samples)
    assert any(row["text"] != row["raw_text"] for row in samples)
    assert all(any(row.get(field) for row in samples) for field in ("scores", "ratings", "cut"))
    assert rows_where(samples, condition="q3_donor") and rows_where(samples, model="calibration")


def test_every_stored_call_is_there_with_its_old_fields(old):
    assert lost(old["samples"], harness.load("out").samples()) == []


def test_a_series_without_failures_keeps_its_scores(old):
    pinned = clean_scores(old["rows"], old)
    assert len(pinned) > 0.8 * len(old["rows"])
    assert changed(pinned, values(harness.load("out"))) == {}


def test_the_results_file_agrees_with_the_store_and_is_left_as_it_is(old):
    (path,) = Path("out").glob("results-*.json")
    found = values(harness.load("out"))
    assert changed(clean_scores(json.loads(path.read_bytes())["rows"], old), found) == {}
    assert path.read_bytes() == (FORMAT_1 / path.name).read_bytes()


def test_the_report_shows_the_stored_section(cli):
    cli("report", "out")
    (page,) = (path.read_text(encoding="utf-8") for path in Path("out").glob("*.html"))
    for words in ("Affect flow in talk.csv", "Mean appraisals by gold emotion", "from least to most pleasant"):
        assert words in page


def test_the_trained_appraiser_gives_the_same_ratings_in_a_new_store(old):
    install_all()
    results = harness.evaluate(
        "steady:model", "talk", judge=APPRAISER, include_path=".", output_path="new", device="cpu", resamples=0
    )
    found = {tuple(map(row.get, CALL)): row for row in results.samples()}
    expected = rows_where(old["samples"], model="steady:model", judge=APPRAISER)
    assert expected
    for row in expected:
        new = found[tuple(map(row.get, CALL))]
        assert new["label"] == row["label"] and new["ratings"] == pytest.approx(row["ratings"], abs=1e-3)


@pytest.mark.slow
def test_the_trained_appraiser_annotates_texts_as_before(old, cli):
    install_all()
    texts = [part for row in old["ratings"] for part in ("--text", row["text"])]
    printed = cli("appraise", "annotate", "-M", APPRAISER, "--device", "cpu", "--format", "jsonl", *texts).stdout
    for expected, row in zip(old["ratings"], map(json.loads, printed.splitlines()), strict=True):
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-3)


def test_the_same_run_again_repeats_no_answered_call(old):
    def prompt(row):
        return [[each["role"], each["content"]] for each in row["messages"]]

    install_all()
    main_run()
    # Format 1 could not tell a hosted model's silence or refusal from its provider's failure.
    doubtful = [prompt(row) for row in old["samples"] if row["status"] in ("error", "empty", "refused")]
    assert doubtful and sorted(call["messages"] for call in rows_where(calls(), name="model")) == sorted(doubtful)
    judged = [prompt(row) for row in rows_where(old["samples"], judge="steady:judge")]
    assert judged and [call for call in rows_where(calls(), name="judge") if call["messages"] in judged] == []
    # A local judge is asked anew, since its reply is now begun with a cue.
    same = [row for row in old["samples"] if row["status"] != "error" and not row.get("judge", "").startswith("hf:")]
    stored = harness.load("out")
    # The hosted model was not run again, so its task's old results stay, beside the new and on a board of their own.
    assert {task.title for task in stored.tasks} == {"talk", "rated [format=1]", "rated [format=2]"}
    assert lost(same, [row | {"task": row["task"].partition(" [")[0]} for row in stored.samples()]) == []
    pinned = clean_scores([row for row in old["rows"] if not row["judge"].startswith(("hf:", "vote"))], old)
    rows = [row | {"task": row["task"].removesuffix(" [format=1]")} for row in stored.rows]
    assert changed(pinned, scores(rows, ["value"])) == {}
    Path("calls.log").unlink()
    main_run()
    assert len(calls()) == 1  # the error


def test_a_hosted_model_has_no_call_left_to_pay_for(old):
    """A dry run, since the address is part of the key, and that server is gone."""
    install_all()
    assert sum(row["calls"] for row in hosted_run(old["hosted"], dry_run=True).estimate) == 0
    Path("out/store.sqlite").unlink()
    assert sum(row["calls"] for row in hosted_run(old["hosted"], dry_run=True).estimate) > 0


@pytest.mark.parametrize("source", ["second", FORMAT_2 / "shared.json.gz"])
def test_a_store_and_a_shared_file_of_the_second_release_keep_their_scores(source, write):
    write("second/store.sqlite", gzip.decompress((FORMAT_2 / "store.sqlite.gz").read_bytes()))
    expected = json.loads(gzip.decompress((FORMAT_2 / "expected.json.gz").read_bytes()))
    assert len(expected) > 20
    assert changed(scores(expected), scores(harness.load(source).score("accuracy,macro_f1"))) == {}
