import csv
import itertools
import json
from collections import Counter

import pytest

import harness
from harness import Registry
from harness.present.published import contrast
from harness.present.spending import usage_table
from harness.tasks.catalog import Catalog
from harness.tasks.task import Task
from helpers import ROOT, one
from server import usual

TURNS = list(csv.DictReader((ROOT / "plugins/harness_corpora/demo.csv").read_text().splitlines()))
NEXT = {before["Utterance"]: after["Emotion"] for before, after in itertools.pairwise(TURNS)}


def scripted(asked):
    """The judge reads a label out of the reply. Each model knows the next label under some conditions."""
    if asked.model == "judge":
        said = asked.prompt.rpartition("says: ")[2].split()[0]
        return said if said in NEXT.values() else "neutral"
    if " expecting?" in asked.prompt:
        return "Something."
    right = NEXT[asked.prompt.split("\n\n")[1].rpartition("\n")[2].partition(": ")[2]]
    knows = {"good": True, "twin": True, "seer": "had expected" in asked.prompt, "patchy": True}.get(asked.model)
    return "" if asked.model == "patchy" and right == "surprise" else right if knows else "neutral"


@pytest.fixture
def stored(run, server):
    server.respond = scripted
    run([server.spec(name) for name in ("good", "twin", "seer", "dull", "patchy")])
    return harness.load("out")


def named(board):
    return {each["model"].partition(",")[0].partition(":")[2]: each for each in board}


def sizes(board):
    """How many models each board has."""
    return list(Counter(row["board"] for row in board if not row["model"].startswith("baseline")).values())


def test_ranks_ties_and_what_is_left_unranked(stored, cli):
    found = named(stored.leaderboard())
    assert [found[name]["rank"] for name in ("good", "twin", "patchy", "seer", "dull", "majority")] == [
        1,
        1,
        3,
        4,
        4,
        None,
    ]
    assert found["twin"]["model"] in found["good"]["tied_with"] and "dull" not in found["good"]["tied_with"]
    assert found["seer"]["q3_hindsight"] == 1 and found["seer"]["value"] == found["dull"]["value"]
    assert (
        found["patchy"]["failure_rate"]
        == pytest.approx(1 - found["patchy"]["coverage"])
        == 1 - found["patchy"]["accuracy"]
    )
    assert "near chance" in cli("leaderboard", "out").stdout
    assert not any(each["rank"] for each in stored.leaderboard(condition="q3"))


def test_comparisons_and_verdicts(stored):
    (models,) = stored.compare("good", "dull", metric="accuracy")
    assert "is above" in models["verdict"] and not models["hindsight"]
    assert models["difference"] == 1 - one(stored, model=models["second"], condition="q2", metric="accuracy")["value"]
    (conditions,) = stored.compare("seer", condition="q2,q3")
    assert "is below" in conditions["verdict"] and conditions["hindsight"]
    found = {each["hypothesis"]: each for each in stored.compare("seer")}
    assert [found[name]["outcome"] for name in ("H1", "H2", "H3")] == ["supported", "not shown", "not shown"]
    assert found["H1"]["hindsight"] and not found["H2"]["hindsight"]


def test_every_format_works_from_the_store_alone(stored, cli, server):
    server.asked.clear()
    rows = json.loads(cli("leaderboard", "out", "--json").stdout)
    assert (
        len(list(csv.DictReader(cli("leaderboard", "out", "--format", "csv").stdout.splitlines()))) == len(rows) == 10
    )
    assert "| rank | model |" in cli("leaderboard", "out", "--format", "markdown").stdout
    assert r"macro\_f1" in cli("leaderboard", "out", "--format", "latex").stdout
    assert "Samples on which they differ" in cli("compare", "out", "-M", "good", "-M", "dull").stdout
    assert "H4" in cli("compare", "out").stdout
    assert "confusion/joy>joy" in cli("score", "out", "--metric", "confusion").stdout
    assert not server.asked


def test_the_python_api_gives_the_commands_rows(stored, cli):
    printed = cli("leaderboard", "out", "--json", "--metric", "accuracy", "--condition", "q2,q4", "--judge", "judge")
    assert stored.leaderboard(metric="accuracy", condition="q2,q4", judge="judge") == json.loads(printed.stdout)
    assert stored.compare("good", "dull") == json.loads(cli("compare", "out", "--json", "-Mgood", "-Mdull").stdout)
    assert {row["metric"] for row in stored.score("kappa")} == {"kappa"}


def test_a_call_that_two_tasks_share_is_billed_once(run, server):
    results = run(server.spec(input_price=1e4, output_price=1e4), "demo,demo_blind")
    (_, calls, *_, cost), _ = usage_table(results.table).rows
    paid = {json.dumps(call["messages"]): call["cost"] for call in results.samples() if "judge" not in call}
    assert int(calls) == sum(asked.model == "m" for asked in server.asked) == len(paid)
    assert float(cost.lstrip("$")) == pytest.approx(sum(paid.values()), abs=0.01)


def test_rows_rebuilt_from_the_store_equal_the_runs_and_a_smaller_limit_is_superseded(run):
    run(limit=4)
    assert run().rows == harness.load("out", resamples=200).rows


def test_other_judges_prompts_or_samples_never_share_a_ranking(run, server, write):
    write("mine.yaml", "task: mine\ninclude: demo.yaml")
    run([server.spec("a"), server.spec("b")], "mine", limit=4)
    run(server.spec("judged"), "mine", limit=4, judge=server.spec("other"))
    run(server.spec("fewer"), "mine", limit=3)
    run(server.spec("hotter"), "mine", limit=4, gen_kwargs="temperature=1")
    write("q2_baseline.j2", "{{ history }}")
    run(server.spec("edited"), "mine", limit=4)
    assert sizes(harness.load("out").leaderboard()) == [2, 1, 1, 1, 1]


def test_corpora_count_equally_and_the_control_is_not_ranked(run, write):
    write("few.csv", "\n".join((ROOT / "plugins/harness_corpora/demo.csv").read_text().splitlines()[:13]))
    write("few.yaml", "task: few\ninclude: demo.yaml\ncorpus: few.csv\nmetric_list: [accuracy]")
    write("both.yaml", "group: both\ntask: [demo_blind, few_blind]")
    results = run(tasks="both")
    board = results.leaderboard(metric="accuracy")
    values = [
        row["value"] for row in results if row["metric"] == "accuracy" and row["condition"] in ("q2", "q3", "q4", "q5")
    ]
    assert named(board)["m"]["value"] == pytest.approx(sum(values) / 8)
    assert sizes(board) == [1] and board[0]["conditions"] == "q2 q3 q4 q5"


def test_the_vote_ignores_judge_order_and_counts_ties(run, server, cli):
    server.respond = lambda asked: (
        {"a": "joy", "b": "unsure", "c": "anger", "d": "joy"}.get(asked.model) or usual(asked)
    )
    for order in itertools.permutations("abc"):
        results = run(limit=2, judge=[server.spec(name) for name in order])
        assert one(results, judge="vote", condition="q2", metric="accuracy")["coverage"] == 0
        assert "8 tie" in repr(results)
    rows = run(judge=[server.spec(name) for name in "cad"]).rows
    assert (
        one(rows, judge="vote", condition="q2", metric="accuracy")["value"]
        == one(rows, judge=server.spec("a"), condition="q2", metric="accuracy")["value"]
    )
    assert "Agreement between judges" in cli("leaderboard", "out").stdout


def test_the_summary_reproduces_the_papers_counts():
    registry = Registry()
    rows = Task(Catalog(registry).tasks["meld"], registry).published()
    found = [contrast(rows, "accuracy", *pair) for pair in (("q3", "q2"), ("q4", "q2"), ("q5", "q3"))]
    assert (found[0].higher, found[1].lower, found[2].higher, found[0].cells) == (98, 102, 26, 128)
    assert [round(100 * each.mean, 2) for each in found] == [0.96, -1.44, -1.21]
