"""Hosted models: what is sent, and what is learnt from the server about it."""

import json
import zlib

import pytest

from helpers import one
from server import PLUGINS, Answer, error, usual

NEUTRAL = {"top_k": -1, "min_p": 0, "repetition_penalty": 1, "top_p": 1}


def thinks_unless(off):
    def respond(asked):
        return (
            usual(asked)
            if asked.model == "judge" or off in json.dumps(asked.body).lower()
            else Answer(None, cut=True, thinking=32)
        )

    return respond


@pytest.mark.parametrize(
    ("plugin", "off"), [("openai", '"none"'), ("anthropic", "between_tools"), ("gemini", "minimal")]
)
def test_thinking_is_switched_off_by_default(run, server, plugin, off):
    server.respond = thinks_unless(off)
    results = run(server.spec(plugin=plugin), limit=3)
    assert one(results, condition="q5", metric="accuracy")["coverage"] == 1
    assert off in json.dumps(next(results.samples())["sent"]).lower()
    assert ("off the protocol" in repr(results)) == (plugin == "gemini")


def test_a_model_that_must_think_and_takes_no_temperature_answers_and_is_flagged(run, server):
    def respond(asked):
        body = asked.body
        if asked.model == "judge":
            return usual(asked)
        if "max_tokens" in body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if body.get("reasoning_effort", "low") != "low" or body.keys() & {"thinking", "chat_template_kwargs"}:
            return error(400, "Unsupported value for reasoning_effort or thinking")
        if "temperature" in body:
            return error(400, "Unsupported value: 'temperature'")
        return Answer("Fine." if body["max_completion_tokens"] > 500 else None, thinking=400)

    server.respond = respond
    results = run(limit=3)
    assert one(results, condition="q5", metric="accuracy")["coverage"] == 1
    assert next(results.samples())["sent"] == {
        **NEUTRAL,
        "max_completion_tokens": 4128,
        "reasoning_effort": "low",
        "seeded": True,
        "structured": False,
    }
    assert "does not take temperature" in repr(results) and "/v1*" in repr(results)


@pytest.mark.parametrize("plugin", PLUGINS)
def test_judges_use_structured_output_where_the_server_has_it(run, server, plugin):
    server.respond = lambda asked: '{"label": "joy"}' if '"enum"' in json.dumps(asked.body) else "anger"
    assert one(run(server.spec("a", plugin), "demo_direct", limit=1).samples())["label"] == "joy"
    server.respond = lambda asked: (
        error(400, "json_schema is unavailable") if '"enum"' in json.dumps(asked.body) else "anger"
    )
    assert one(run(server.spec("b", plugin), "demo_direct", limit=1).samples())["label"] == "anger"


def test_a_server_with_a_short_context_gets_fewer_turns(run, server):
    server.respond = lambda asked: (
        error(400, "maximum context length")
        if asked.model == "m" and asked.prompt.split("\n\n")[1].count("\n") > 1
        else usual(asked)
    )
    results = run()
    assert not results.problems and any(call["dropped_turns"] for call in results.samples())


def sometimes(asked):
    return zlib.crc32(asked.prompt.encode()) % 4 == 0


@pytest.mark.parametrize("thinks_by_default", [True, False])
def test_gemini_keeps_one_thinking_level_though_it_sometimes_thinks_at_it(run, server, thinks_by_default):
    def respond(asked):
        config = asked.body["generationConfig"]
        thinks = sometimes(asked) if "thinkingConfig" in config else thinks_by_default or len(server.asked) > 4
        return Answer(usual(asked), thinking=9 * thinks)

    server.respond = respond
    calls = list(run(server.spec(plugin="gemini", num_concurrent=2), "demo_direct").samples())
    levels = {call["sent"].get("thinking_config", {}).get("thinking_level") for call in calls}
    assert levels == {"MINIMAL" if thinks_by_default else None}
    assert {call["status"] for call in calls} == {"ok"}


def test_thinking_within_the_text_is_switched_off_too(run, server):
    server.respond = lambda asked: "joy" if "reasoning_effort" in asked.body else "[THINK]Hm, anger?[/THINK]joy"
    assert one(run(tasks="demo_direct", limit=1).samples())["sent"]["reasoning_effort"] == "none"


def neutral_in(asked):
    return {name: asked.body[name] for name in NEUTRAL if name in asked.body}


def test_a_checkpoints_sampling_defaults_are_overridden_and_the_users_are_not(run, server):
    run(tasks="demo_direct", limit=1)
    assert neutral_in(server.asked[0]) == NEUTRAL
    run(server.spec(extra_body='{"top_k":5}'), limit=1, gen_kwargs="top_p=0.5")
    assert NEUTRAL | {"top_k": 5, "top_p": 0.5} in map(neutral_in, server.asked)


@pytest.mark.parametrize(
    ("unknown", "complaint", "kept"),
    [
        ({"min_p"}, "property '{}' is unsupported", {"top_k", "top_p", "repetition_penalty"}),
        ({"top_k", "min_p", "repetition_penalty"}, "unknown field `{}`, expected `max_tokens` or `seed`", {"top_p"}),
        ({"top_p"}, "Unsupported parameter: '{}'", {"top_k", "min_p", "repetition_penalty"}),
        ({"top_k"}, "Bad request", set()),
    ],
)
def test_a_server_that_rejects_unknown_fields_gets_the_others(run, server, unknown, complaint, kept):
    server.respond = lambda asked: (
        error(422, complaint.format(min(odd))) if (odd := unknown & asked.body.keys()) else usual(asked)
    )
    assert not run(server.spec(num_concurrent=1), "demo_direct").problems
    last = server.asked[-1].body
    assert last.keys() - {"model", "messages", "response_format"} == {"max_tokens", "seed", "temperature", *kept}
    assert len(server.asked) == len(server.answered) + len(unknown)


def test_one_bad_request_costs_the_others_no_setting(run, server):
    server.respond = lambda asked: error(400, "Bad request") if asked.prompt == server.asked[0].prompt else "joy"
    assert "1 calls ended in an error" in run(server.spec(num_concurrent=1), "demo_direct").problems[0]
    assert neutral_in(server.asked[-1]) == NEUTRAL


@pytest.mark.parametrize("plugin", PLUGINS)
def test_addresses_that_differ_in_the_query_are_different_models(run, server, plugin):
    server.respond = lambda asked: {"first": "joy", "second": "fear"}[asked.query["deployment"]]
    specs = [f"{server.spec(plugin=plugin)}?deployment={name}" for name in ("first", "second")]
    calls = list(run(specs, "demo_direct", limit=1).samples())
    assert {call["label"] for call in calls} == {"joy", "fear"} and len({call["model"] for call in calls}) == 2
    assert not any("deployment" in call["model"] for call in calls)
    run(specs, "demo_direct", limit=1)
    assert len(server.asked) == 2
