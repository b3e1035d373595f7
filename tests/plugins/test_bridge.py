"""An appraiser's ratings of earlier turns as the cue, by a stage whose input is Jinja."""

import re

import pytest

from harness import Files, HarnessError, load_corpus
from helpers import one

APPRAISER = """
from harness import Appraisal, Appraiser, hookimpl
from harness_corpora.crowd_envent import DIMENSIONS


class Length(Appraiser):
    def appraise(self, texts):
        return [Appraisal(dict.fromkeys(DIMENSIONS, 1 + len(text) % 40 / 10), "joy") for text in texts]


@hookimpl
def register(registry):
    registry.add("appraiser", "length", Length)
"""
CUE = re.compile(r"^pleasant: (.*), then (.*)$", re.MULTILINE)
BOTH = ("own_turn", "last_turn")


def test_the_cue_rates_the_last_two_turns_and_the_control_another_dialogues(run, write):
    write("length.py", APPRAISER)
    results = run(tasks="demo_bridge", stage_from=dict.fromkeys(BOTH, "length"))
    dialogues = load_corpus("demo", "", Files()).dialogues
    expected = {
        f"{each.id}:{at}": tuple(f"{1 + len(turn.text) % 40 / 10:.1f}" for turn in each.turns[at - 2 : at])
        for each in dialogues
        for at in range(2, len(each.turns))
        if f"{each.id}:{at}" in results.tasks[0].scored
    }
    cues = {
        (row["stage"], row["sample_id"]): CUE.search(row["messages"][-1]["content"]).groups()
        for row in results.samples()
        if row["stage"].startswith("appraised")
    }
    assert len(cues) == 2 * len(expected)
    for name, own in expected.items():
        others = [cue for other, cue in expected.items() if other.partition(":")[0] != name.partition(":")[0]]
        assert cues["appraised", name] == own and cues["appraised_donor", name] in others
    assert not any(row["hindsight"] for row in results)
    assert one(results, condition="appraised_donor", metric="accuracy")["control"]
    assert [row["hypothesis"] for row in results.compare()] == ["B1", "B1 control"]


def test_a_language_model_can_be_the_appraiser_and_a_missing_one_is_named(run, server):
    with pytest.raises(HarnessError, match="affect-eval appraise train"):
        run(tasks="demo_bridge")
    answer = server.respond
    server.respond = lambda asked: "4" if asked.model == "rater" else answer(asked)
    run(tasks="demo_bridge", limit=1, stage_from=dict.fromkeys(BOTH, server.spec("rater")))
    assert any("pleasant: 4.0, then 4.0" in each.prompt for each in server.asked)


def test_an_input_cannot_read_the_target(run, write):
    stages = "stages: {seen: {input: '{{ target }}', template: q6_judge.j2, output: label}}"
    write("own.yaml", f"task: own\ninclude: demo.yaml\n{stages}")
    with pytest.raises(HarnessError, match=r"own.yaml:3.*'target' reveals the target"):
        run(tasks="own")
