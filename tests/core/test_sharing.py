"""A shared file gives a folder's scores, and holds neither text nor gold."""

import gzip
import json
from pathlib import Path

import pytest

import harness
from harness import HarnessError
from helpers import one
from quiz import LABELLED, knows, load, rows, run, write_task


@pytest.fixture
def share(cli):
    def write(folder="out", name="run.gz"):
        cli("share", folder, "-o", name, "--include_path", ".")
        return gzip.decompress(Path(name).read_bytes()).decode()

    return write


def ordered(found):
    return sorted(
        found, key=lambda row: json.dumps([row.get(key) for key in ("model", "judge", "condition", "metric")])
    )


def test_a_judged_run_keeps_every_score_and_loses_every_text(server, share):
    specs, judges = ([server.spec(name, input_price=1, output_price=2) for name in names] for names in ("ab", "xyz"))
    stored = harness.evaluate(specs, "demo_blind", judge=judges, output_path="out", resamples=200)
    text = share()
    texts = {each for row in stored.samples() for each in (row["target"], row["raw_text"]) if len(each) > 12}
    assert len(texts) > 100 and not any(json.dumps(each)[1:-1] in text for each in texts)
    assert "baseline:" not in text and '"gold"' not in text
    shared = load("run.gz")
    assert ordered(shared.rows) == ordered(load().rows)
    assert shared.leaderboard() == [pytest.approx(row) for row in load().leaderboard()]
    assert shared.compare() == load().compare()


def test_a_users_own_model_is_tested_against_a_shared_one(share, cli):
    write_task(rows(40), baselines=["majority"], slice_by=["topic"])
    run({"theirs": knows(range(20), refuses=[30], errs=[31])}, output_path="far", limit=36)
    share("far")
    run({"mine": knows()}, limit=36)
    assert load("out", "run.gz").compare() == load("out", "far").compare()
    assert [row["model"] for row in load("run.gz", "out", "far").leaderboard()] == [
        "s:mine",
        "s:theirs",
        "baseline:majority",
    ]
    assert "with -t quiz -L 36 --seed 0" in cli("leaderboard", "run.gz", "--include_path", ".").stdout
    assert "s:theirs" in cli("score", "run.gz", "--include_path", ".").stdout
    assert Path(cli("report", "run.gz", "--include_path", ".").stdout.strip()).exists()


def test_answers_in_words_are_scored_by_their_hash(share):
    write_task(rows(12, correct=lambda number: f"secret {number % 2}"), doc_to_choice=None)
    run({"m": lambda _: "secret 1"})
    assert "secret" not in share()
    assert one(load("run.gz").rows, metric="accuracy")["value"] == 0.5


def test_other_gold_is_refused(share):
    write_task(**LABELLED)
    run()
    share()
    write_task(rows(correct=lambda _: "sad"), **LABELLED)
    with pytest.raises(HarnessError, match=r"other samples or other gold than your quiz\.jsonl"):
        load("run.gz")


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"format":1', '"format":2', "is in format 2, and this version reads 1"),
        ('"kind":"', '"kind":"other ', "was not written by"),
        ('"name":"quiz"', '"name":"../quiz.yaml"', "unknown task"),
        ('"rows":[', '"rows":[0,', "do not fit the samples"),
        ('"rows":[0', '"rows":[99', "do not fit the samples"),
        ('"repeats":1,"gold_history"', '"repeats":[],"gold_history"', "is damaged: 'tasks.0.series.0.repeats'"),
        ('"tasks":[', '"tasks":', "nor a whole shared file"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(old, new, problem):
    from harness.sharing.writing import write_shared

    write_task()
    write_shared(run().table, path := Path("run.gz"))
    text = gzip.decompress(path.read_bytes()).decode()
    assert old in text
    path.write_bytes(gzip.compress(text.replace(old, new).encode()))
    with pytest.raises(HarnessError, match=problem):
        load(path)


def test_a_file_that_was_cut_short_is_refused_and_a_store_is_never_written_over(share, cli):
    write_task()
    run()
    share()
    Path("run.gz").write_bytes(Path("run.gz").read_bytes()[:-20])
    assert "get it again" in cli("leaderboard", "run.gz", code=1).stderr
    assert "is a store" in cli("share", "out", "-o", "out/store.sqlite", code=1).stderr


def test_reference_adds_the_installed_runs_of_the_same_tasks_only(share, cli, write):
    offer = "from harness import hookimpl\nfrom pathlib import Path\n@hookimpl\ndef register(registry):\n"
    write("offer.py", offer + "    registry.add_reference(Path('ours'))\n")
    write_task(rows(40))
    run({"theirs": knows(range(20))}, output_path="far")
    share("far", "ours/quiz.json.gz")
    run({"mine": knows()})
    said = cli("leaderboard", "out", "--reference", "--include_path", ".", "--json").stdout
    assert [row["model"] for row in json.loads(said)] == ["s:mine", "s:theirs"]
    assert [row["model"] for row in load("out").leaderboard()] == ["s:mine"]
    write_task(rows(40), task="other")
    run({"mine": knows()}, "other", output_path="apart")
    said = cli("report", "apart", "--reference", "--include_path", ".", code=1).stderr
    assert "no reference run is of other. There are some of: " in said
