import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import benchmark_files
from harness import HarnessError, testing
from harness.cli.scaffold import scaffold
from helpers import ROOT, one
from replying import row_of, write_task

PIP = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target"]


@pytest.mark.parametrize("kind", ["task", "model", "corpus", "evaluator", "appraiser", "metric", "output", "procedure"])
def test_each_example_conforms_untouched_and_overwrites_nothing(kind):
    scaffold(kind, "my-own", Path(), package=False)
    getattr(testing, f"check_{kind}")("my-own", ["."])
    with pytest.raises(HarnessError, match="already exists"):
        scaffold(kind, "my-own", Path(), package=False)


def test_the_examples_work_together_and_an_edited_plugin_is_called_anew(run):
    for kind in ("task", "model", "evaluator"):
        scaffold(kind, f"my{kind}", Path(), package=False)
    assert (
        one(run("mymodel", "mytask", judge="myevaluator"), model="mymodel", condition="q7", metric="accuracy")["n"]
        == 25
    )
    Path("mymodel.py").write_text(Path("mymodel.py").read_text().replace("turns[-1] if", "'Edited.' if"))
    assert {
        call["text"] for call in run("mymodel", "mytask", judge="myevaluator").samples() if call["stage"] == "q2"
    } == {"Edited."}


def test_a_forgotten_include_path_or_a_broken_plugin_is_named_as_the_cause(cli):
    for kind in ("task", "model", "corpus"):
        scaffold(kind, f"my{kind}", Path(), package=False)
    for command in (["run", "-M", "mymodel"], ["preview", "-t", "mytask"], ["data", "stats", "mycorpus"]):
        assert "add --include_path" in cli(*command, code=1).stderr
    Path("mycorpus.py").write_text("import not_installed\n" + Path("mycorpus.py").read_text())
    assert "mycorpus.py:1 is broken" in cli("data", "stats", "mycorpus", "--include_path", ".", code=1).stderr


def test_the_checks_fail_a_plugin_that_breaks_its_contract():
    for kind in ("model", "evaluator"):
        scaffold(kind, f"my{kind}", Path(), package=False)
    Path("mymodel.py").write_text(Path("mymodel.py").read_text().replace("turns[-1] if", "42 if"))
    Path("myevaluator.py").write_text(Path("myevaluator.py").read_text().replace("return max(", "return 'x' + max("))
    with pytest.raises(AssertionError, match="not int"):
        testing.check_model("mymodel", ["."])
    with pytest.raises(AssertionError, match="not all labels"):
        testing.check_evaluator("myevaluator", ["."])


@pytest.mark.parametrize(
    ("kind", "name", "options"),
    [
        *(("output", name, {}) for name in ("text", "label", "labels", "choice", "ratings", "json")),
        ("output", "ratings", {"together": True}),
        ("procedure", "vote", {"times": 2}),
        ("procedure", "until_parsed", {}),
    ],
)
def test_the_built_in_outputs_and_procedures_conform(kind, name, options):
    getattr(testing, f"check_{kind}")(name, **options)


@pytest.mark.parametrize(
    ("kind", "good", "bad", "problem"),
    [
        ("output", "found.pop() / 100", "found.pop()", "its own `example`"),
        ("output", "<= 100 else None", "<= 100 else float('nan')", "no NaN"),
        ("output", "<= 100 else None", "<= 100 else float(text)", "ValueError|could not convert"),
        ("output", "return 1.0 if", "return {1.0} if", "`worst`"),
        ("output", "float(sample.gold))", "float(sample.choices))", "give it a `sample`"),
        ("procedure", '"model": 3', '"model": 1', "most_calls"),
        ("procedure", "str(first.value)", "str(__import__('random').random())", "ask.seed"),
        ("procedure", "first = await ask()", "first = ask()", "failed on sample"),
        ("procedure", "async def run(", "def run(self, sample, ask): ...\n\n    async def _run(", "async def"),
    ],
)
def test_the_checks_fail_a_broken_output_or_procedure(kind, good, bad, problem):
    (path,) = scaffold(kind, "mine", Path(), package=False)
    path.write_text(path.read_text().replace(good, bad))
    with pytest.raises((AssertionError, HarnessError), match=problem):
        getattr(testing, f"check_{kind}")("mine", ["."])


def test_the_example_output_its_metric_and_the_example_procedure_work_together(run, server):
    for kind in ("output", "procedure"):
        scaffold(kind, f"my{kind}", Path(), package=False)
    stages = {"answer": {"procedure": "myprocedure"}}
    write_task(doc_to_target="{{ level / 10 }}", output="myoutput", stages=stages, metric_list=["myoutput_closeness"])
    server.respond = lambda asked: (
        "Yes." if "sure" in asked.prompt else f"{row_of(asked)['level']}0 %" * ("Story 4" not in asked.prompt)
    )
    assert one(run(tasks="own"), metric="myoutput_closeness")["value"] == pytest.approx(1 - 0.6 / 6)
    assert all("Story" in each.body["messages"][0]["content"] for each in server.asked)


@pytest.mark.slow
def test_installed_packages_reach_the_leaderboard(cli, server, monkeypatch):
    kinds = ("model", "metric", "task", "output", "procedure")
    for kind in kinds:
        cli("new", kind, f"my{kind}", "--package")
    subprocess.run([*PIP, "site", *(f"./my{kind}" for kind in kinds)], check=True)
    monkeypatch.setenv("PYTHONPATH", str(Path("site").resolve()))
    subprocess.run([sys.executable, "-m", "pytest", "-q", *(f"my{kind}/tests" for kind in kinds)], check=True)
    cli("run", "-M", "mymodel", "-t", "mytask", "--judge", server.spec())
    row = one(json.loads(cli("leaderboard", "--metric", "mymetric", "--json").stdout), model="mymodel")
    assert row["rank"] == 1 and row["ci_low"] < row["value"] <= row["ci_high"]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_outside_the_checkout(server, source):
    leave = shutil.ignore_patterns(".*", "build", "dist", "results", "*.egg-info", "__pycache__")
    copy = shutil.copytree(ROOT, Path("copy").resolve(), ignore=leave)
    shutil.copytree(ROOT / "results/reference", copy / "results/reference", ignore=leave)
    if source == "git":
        for command in (
            ["init", "-q"],
            ["add", "."],
            ["-c", "user.name=t", "-c", "user.email=t@localhost", "commit", "-qm", "copy"],
        ):
            subprocess.run(["git", "-C", copy, *command], check=True)
        wanted = f"git+{copy.as_uri()}"
    else:
        subprocess.run([sys.executable, "-m", "build", "-o", "dist", copy], check=True, capture_output=True)
        wanted = next(Path("dist").glob("*.whl"))
    subprocess.run([*PIP, "site", wanted], check=True)
    shutil.rmtree(copy)
    site = Path("site").resolve()
    assert not {"tasks", "plugins", "templates", "tests"} & {path.name for path in site.iterdir()}
    assert (site / "harness/py.typed").exists() and (site / "harness_reference/suite.json.gz").exists()
    environment = os.environ | {"PYTHONPATH": str(site)}
    where = [sys.executable, "-c", "import harness, harness_tasks; print(harness.__file__, harness_tasks.__file__)"]
    assert subprocess.check_output(where, env=environment, text=True).count(str(site)) == 2
    benchmark_files.ecf()
    for arguments in (
        ["run", "-M", server.spec(), "--judge", server.spec()],
        ["run", "-M", server.spec(), "-t", "ecf", "--data_dir", "data"],
        ["validate", "-t", "affect_quick"],
        ["report"],
        ["validate"],
        ["new", "task", "t"],
    ):
        subprocess.run(
            [sys.executable, site / "bin/affect-eval", *arguments], env=environment, check=True, capture_output=True
        )
    assert Path("results/runs/report.html").exists()
