"""Prompts, call keys and scores stay as released. Judge calls, score rows and row fields may be added.

Values and the ends of intervals are held to 1e-6. tests/fixtures/pinned/make.py writes the pins.
"""

import json

import pytest

from invented import FIXTURES
from pinning import TASKS, changed, hosted_bodies, observe


def pins(name):
    return json.loads((FIXTURES / "pinned" / f"{name}.json").read_text())


def assert_same_calls(pinned, found):
    assert found["model"] == pinned["model"]
    assert set(pinned["judge"]) - set(found["judge"]) == set()


@pytest.mark.parametrize("task", TASKS)
def test_prompts_and_their_settings_are_unchanged(task):
    pinned, found = pins(task), observe(task, resamples=0)
    for name, prompts in pinned["examples"].items():  # one sample in full, so that a change can be read
        assert sorted(found["examples"][name], key=str) == sorted(prompts, key=str)
    assert_same_calls(pinned["prompts"], found["prompts"])


@pytest.mark.parametrize("task", TASKS)
def test_call_keys_are_unchanged(task):
    assert_same_calls(pins(task)["keys"], observe(task, resamples=0)["keys"])


@pytest.mark.parametrize("task", TASKS)
def test_scores_and_intervals_are_unchanged(task):
    assert changed(pins(task)["scores"], observe(task)["scores"]) == {}


def test_the_bodies_sent_to_openai_are_unchanged(server):
    pinned, found = pins("openai")["bodies"], hosted_bodies(server)
    neutral = {"top_p", "top_k", "min_p", "repetition_penalty"}  # for a server that is not OpenAI's
    found = {
        name: [{key: body[key] for key in body.keys() - neutral} for body in bodies] for name, bodies in found.items()
    }
    assert found["m"] == pinned["m"]
    assert [body for body in pinned["judge"] if body not in found["judge"]] == []


@pytest.mark.slow
def test_fifty_samples_of_meld_keep_their_prompts_keys_and_scores(data_dir):
    pinned, found = pins("meld"), observe("meld", limit=50, data_dir=data_dir)
    assert_same_calls(pinned["prompts"], found["prompts"])
    assert_same_calls(pinned["keys"], found["keys"])
    assert changed(pinned["scores"], found["scores"]) == {}
