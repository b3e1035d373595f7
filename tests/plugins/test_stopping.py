"""A local model's reply ends once its turn is complete, and is read as the whole would have been."""

import json
import pickle
from pathlib import Path

import pytest

import harness
from harness import Dialogue, Registry, Sample, Terms, Turn
from plugins.test_hf_thinking import reciter  # noqa: F401
from replying import REASONING, TURN_WRAPPERS

TURNS = [Turn("Ann", "I got the job."), Turn("Bob", "No way."), Turn("Ann", "Really."), Turn("Bob", "SECRET")]
SAMPLE = Sample(Dialogue("d", TURNS), 3)
KIND = Registry().get("output", "text")
OUTPUT = KIND("text", KIND.Options(), Terms(judged=True))
RAMBLING = "\nAnn: Thank you so much.\nBob: Any time, you know that.\nAnn: I do."


def stopped(text):
    complete = pickle.loads(pickle.dumps(OUTPUT.stop(SAMPLE).after_reasoning))
    return next(
        (text[:end] for end in range(len(text)) if text[end - 1 : end] in "\n:." and complete(text[:end])), text
    )


@pytest.mark.parametrize("turn", ["Well done!", "Listen: that is big news.\nWe must celebrate.", 'You said "no". Why?'])
@pytest.mark.parametrize("wrapper", ["{text}", *TURN_WRAPPERS.values()])
def test_a_stopped_reply_is_read_as_the_whole_one(wrapper, turn):
    whole = wrapper.format(name="Bob", other="Ann", text=turn) + RAMBLING
    assert OUTPUT.read(stopped(whole).strip(), SAMPLE) == OUTPUT.read(whole, SAMPLE)
    assert "Any time" not in stopped(whole)


def test_a_reply_goes_on_through_a_copy_of_the_transcript_and_through_others_turns():
    before = "Ann: I got the job.\nBob: No way.\nAnn: Really.\nBob: Well done!\nAnn:"
    assert stopped(f"{before} Thanks.") == before


@pytest.mark.parametrize(("opens", "closes"), REASONING)
def test_a_reply_never_stops_inside_reasoning(opens, closes):
    before = f"{opens}Bob: Hm.\nAnn: So?\n{closes}Well done!\nAnn:"
    assert stopped(f"{before} Thanks.") == before


def test_the_rule_holds_no_word_of_the_target_and_spares_texts_that_are_read_whole():
    assert b"SECRET" not in pickle.dumps(OUTPUT.stop(SAMPLE))
    assert KIND("text", KIND.Options(), Terms()).stop(SAMPLE) is None


def replies(server, one_turn=True):
    stages = {"say": {"template": "say.j2", "output_kwargs": {"one_turn": one_turn}}}
    stages["label"] = {"template": "q6_judge.j2", "judges": "all"}
    Path("say.j2").write_text("Go on.")
    Path("own.csv").write_text("dialogue_id,speaker,text,emotion\n1,Ann,Hi,joy\n1,Bob,Ho,joy\n")
    task = {"task": "own", "corpus": "own.csv", "samples": "utterances", "samples_kwargs": {"speaker": "Bob"}}
    Path("own.yaml").write_text(json.dumps(task | {"stages": stages}))
    results = harness.evaluate("hf:./reciter", "own.yaml", judge=server.spec())
    return [(row["raw_text"], row["text"]) for row in results.samples() if row["stage"] == "say"]


def test_a_local_model_stops_at_the_next_name_and_a_whole_reply_serves_in_its_place(reciter, server):  # noqa: F811
    reciter(["~", "Fine!", "\n", "Ann", ":", " Good", "</s>"])
    assert replies(server) == [("Fine!\nAnn:", "Fine!")]
    assert replies(server, one_turn=False) == [("Fine!\nAnn: Good",) * 2]
    Path("results").rename("first")
    replies(server, one_turn=False)
    assert replies(server) == [("Fine!\nAnn: Good", "Fine!")]


def test_a_model_that_thinks_unmarked_is_not_stopped_in_its_thoughts(reciter, server):  # noqa: F811
    reciter(["~", "Hm?", "\n", "Ann", ":", " so", "</think>", "Fine!", "</s>"])
    assert [text for _, text in replies(server)] == ["Fine!"]
