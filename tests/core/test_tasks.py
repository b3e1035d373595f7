import json
import re
import subprocess
import sys

import jsonschema
import pytest
import yaml

from harness import Files, HarnessError, Registry
from harness.tasks.catalog import Catalog
from harness.tasks.dataset import Dataset
from harness.tasks.task import Task
from harness.testing import check_task
from helpers import ROOT

HEAD = "task: mine\ninclude: demo.yaml\n"
BOMB = "a: &a [1,1,1,1,1,1,1,1,1]\n" + "".join(
    f"{b}: &{b} [{','.join([f'*{a}'] * 9)}]\n" for a, b in zip("abcdefg", "bcdefgh", strict=True)
)


def dataset(name, limit=None, seed=0):
    registry = Registry(["."])
    task = Task(Catalog(registry).tasks[name], registry)
    return Dataset(task, task.load_corpus(Files()), limit, seed)


def test_every_built_in_task_validates(cli):
    assert {"meld_blind: ok", "iemocap_direct: ok", "epitome_agent: ok"} <= set(cli("validate").stdout.splitlines())


def test_built_in_task_files_match_the_published_schema(cli):
    schema = json.loads(cli("schema").stdout)
    assert schema == json.loads((ROOT / "docs/task.schema.json").read_text())
    for path in (ROOT / "tasks").rglob("*.yaml"):
        if path.name != "_run.yaml":
            jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"stages": {"q7": {"templte": "x"}}}, schema)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("metric_lst: [accuracy]", r"mine.yaml:3: unknown key 'metric_lst'. Did you mean 'metric_list'"),
        ("stages:\n  q7:\n    templte: x.j2", r"mine.yaml:5: .*Did you mean 'template'"),
        ("metric_list:\n  - accuracy\n  - macro_f2", r"mine.yaml:5: .*Did you mean 'macro_f1'"),
        ("corpus: melt", r"mine.yaml:3: .*Did you mean 'meld'"),
        ("samples_kwargs: {min_emotion: 2}", r"mine.yaml:3: .*Did you mean 'min_emotions'"),
        ("stages:\n  q1: {needs: [q3]}", r"cycle of stages: q[13] needs q[13] needs q[13]"),
        ("stages:\n  q3: {needs: [q11]}", r"mine.yaml:4: .*Did you mean 'q1'"),
        ("stages:\n  q2: {template: q2_baselin.j2}", r"mine.yaml:4: .*Did you mean 'q2_baseline.j2'"),
        ("stages:\n  q2: {template: typo.j2}", r"typo.j2:2: unknown name 'speeker'. Did you mean 'speaker'"),
        ("stages:\n  q2: {template: q1_expectation.j2}", r"'target' reveals the target.*sees_target"),
        ("stages:\n  q2: {template: gold.j2}", r"gold.j2:1: .*no attribute 'label'"),
        ("stages:\n  q2: {template: escape.j2}", r"escape.j2:1: SecurityError"),
        ("stages:\n  q2: {input: utterance}", r"must output a label or ratings"),
        ("stages:\n  q6: {needs: [q1]}", r"judging stage sees only"),
        ("repeats: 1\nrepeats: 2", r"mine.yaml:4: the key 'repeats' appears twice"),
        ("stages:\n\tq2: x", r"mine.yaml:4: not valid YAML"),
        ("vars: " + "[" * 30 + "]" * 30, r"nested deeper than the limit"),
        (BOMB, r"more than the limit"),
        ("#" * 1_000_001, r"larger than the limit"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_task_is_refused_with_its_place(write, body, message):
    write("mine.yaml", HEAD + body)
    write("typo.j2", "Hello\n{% if false %}{{ speeker }}{% endif %}")
    write("gold.j2", "{{ history[-1].label }}")
    write("escape.j2", "{{ history.__class__.__mro__ }}")
    with pytest.raises(HarnessError, match=message):
        check_task("mine", ["."])


def test_an_include_cycle_is_refused(write):
    write("a.yaml", "task: a\ninclude: b.yaml")
    write("b.yaml", "include: a.yaml")
    with pytest.raises(HarnessError, match="leads back"):
        check_task("a", ["."])


def test_hindsight_passes_down_the_graph_condition_by_condition():
    def marked(name):
        return {stage.name for stage in dataset(name).task.stages.values() if stage.hindsight}

    assert marked("demo") == {"q1", "q3", "q5"}
    assert marked("demo_blind") == marked("demo_recognition") == set()
    registry = Registry()
    released = Task(Catalog(registry).tasks["meld_blind"], registry, origins={"q1": "gpt4o_expectations"})
    assert [released.stages[name].hindsight for name in ("q2", "q3", "q3_donor")] == [False, True, True]


def test_a_larger_limit_extends_a_smaller_one_with_the_same_donors():
    small, large = dataset("demo_blind", 5), dataset("demo_blind", 12)
    assert [each.id for each in small.samples] == [each.id for each in large.samples[:5]]
    assert len(large.samples) == 12
    assert [each.id for each in dataset("demo_blind", 12, seed=1).samples] != [each.id for each in large.samples]
    for sample in small.samples:
        assert small.donor(sample).id == large.donor(sample).id
        assert small.donor(sample).dialogue.id != sample.dialogue.id


def test_a_broken_plugin_or_task_is_named_and_spares_the_rest(cli, write):
    write("plugins/bad.py", "from harness import hookimpl\n@hookimpl\ndef register(registry):\n    1 / 0")
    write("script.py", "open('ran', 'w')")
    write("tasks/bad.yaml", "task: [")
    done = cli("ls", "--include_path", ".")
    assert "bad.py:4" in done.stderr and "bad.yaml" in done.stderr
    assert "meld_blind" in done.stdout and "anthropic" in done.stdout
    assert not write("x", "").with_name("ran").exists()


@pytest.mark.parametrize("command", ["--help", "ls"])
def test_help_and_ls_import_no_heavy_library(command):
    log = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "harness", command], capture_output=True, text=True
    ).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not imported & {"torch", "transformers", "openai", "anthropic", "numpy", "pydantic", "datasets"}


def test_the_core_names_no_plugin_provider_corpus_label_or_metric():
    registry = Registry()
    names = {
        name for kind in ("model", "corpus", "metric", "evaluator", "appraiser") for name in registry.entries(kind)
    }
    names |= {"neutral", "joy", "anger", "sadness"}
    names -= {"mean", "*/*"}  # a plain word, and the pattern under which a reader of Hub datasets is registered
    pattern = re.compile(rf"""import harness_|from harness_|["']({"|".join(map(re.escape, names))})["':]""")
    assert pattern.search('x = "meld"')
    assert [path.name for path in (ROOT / "harness").rglob("*.py") if pattern.search(path.read_text())] == []
