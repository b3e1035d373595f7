"""Hosted models, called as the core calls them: what a request may hold, and what a reply keeps."""

import asyncio
import json
from contextlib import suppress

import pytest

from harness import Request
from harness.model import Again
from harness_hosted.anthropic_messages import Anthropic
from harness_hosted.gemini_content import Gemini
from harness_hosted.openai_chat import OpenAI
from server import PLUGINS, Answer, error

HELLO = [{"role": "user", "content": "Hello."}]
TEXT = {"type": "string"}


def model_of(server, plugin, **options):
    kind = {"openai": OpenAI, "anthropic": Anthropic, "gemini": Gemini}[plugin]
    return kind("alias", kind.Options(base_url=server.url + "/v1" * (plugin == "openai"), **options))


def ask(model, request, batch=False):
    async def answer():
        try:
            if batch:
                note = await model.prepare_batch([request])
                batch_id = await model.submit_batch([request], note)
                return (await model.collect_batch(batch_id, note, {request.key: request}))[request.key]
            while True:
                with suppress(Again):
                    return await model.generate(request)
        finally:
            await model.close()

    return asyncio.run(answer())


def closed(**properties):
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


@pytest.mark.parametrize(
    ("plugin", "batch", "reason"),
    [
        *(("openai", batch, "length") for batch in (False, True)),
        *(("anthropic", batch, "max_tokens") for batch in (False, True)),
        ("gemini", False, "MAX_TOKENS"),
    ],
)
def test_a_reply_keeps_its_reasoning_its_ending_and_its_models_name(server, plugin, batch, reason):
    server.respond = lambda _: Answer(" <think>Hm.</think> Fine, ", cut=True, thinking=9)
    reply = ask(model_of(server, plugin, thinking_tokens=50), Request(HELLO, key="k"), batch)
    assert (reply.text, reply.reasoning) == (" <think>Hm.</think> Fine, ", "maybe anger")
    assert (reply.cut, reply.finish_reason, reply.served_model) == (True, reason, "m")


def test_reasoning_among_the_parts_of_a_reply_is_kept_apart(server):
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": "Fine."}]
    server.respond = lambda _: {"choices": [{"message": {"content": parts}, "finish_reason": "stop"}]}
    reply = ask(model_of(server, "openai", thinking_tokens=50), Request(HELLO))
    assert (reply.text, reply.reasoning) == ("Fine.", "Hm.")


@pytest.mark.parametrize("plugin", PLUGINS)
def test_a_conversation_goes_turn_by_turn(server, plugin):
    roles = ["system", "user", "assistant", "user"]
    ask(model_of(server, plugin), Request([{"role": role, "content": f"{at}."} for at, role in enumerate(roles)]))
    body = server.asked[0].body
    sent = [turn["role"] for turn in body.get("messages") or body["contents"]]
    assert sent == {"openai": roles, "anthropic": roles[1:], "gemini": ["user", "model", "user"]}[plugin]
    assert all(f'"{at}."' in json.dumps(body) for at in range(4))


@pytest.mark.parametrize("plugin", PLUGINS)
@pytest.mark.parametrize("complaint", ["Invalid schema: 'temperature' has no type", "Invalid argument"])
def test_a_schema_that_is_rejected_is_dropped_and_no_other_with_it(server, plugin, complaint):
    server.respond = lambda asked: error(400, complaint) if "odd_one" in json.dumps(asked.body) else "{}"
    model = model_of(server, plugin)
    for name, structured in (("odd_one", False), ("plain_one", True), ("odd_one", False)):
        before = len(server.asked)
        reply = ask(model, Request(HELLO, choices=("up",), schema=closed(**{name: TEXT})))
        sent = json.dumps(server.asked[-1].body)
        assert reply.sent["structured"] == (name in sent) == structured and '"up"' not in sent
    assert len(server.asked) == before + 1
    assert ask(model, Request(HELLO, choices=("up",))).sent["structured"]
    assert ("top_k" in server.asked[-1].body) == (plugin == "openai")


@pytest.mark.parametrize(
    ("schema", "strict"),
    [
        (closed(a=TEXT, b={"type": "array", "items": closed(c={"anyOf": [TEXT, {"type": "null"}]})}), True),
        (closed(a=TEXT) | {"required": []}, False),
        (closed(a={"type": "object", "properties": {}}), False),
        (closed(a={"type": "array", "items": {"type": "object"}}), False),
        (closed(a={"allOf": [TEXT], **TEXT}), False),
        ({"type": "array", "items": TEXT}, False),
    ],
)
def test_a_schema_is_called_strict_only_if_it_is(server, schema, strict):
    ask(model_of(server, "openai"), Request(HELLO, schema=schema))
    assert server.asked[0].body["response_format"]["json_schema"] == {
        "name": "answer",
        "strict": strict,
        "schema": schema,
    }


def test_openai_itself_is_sent_no_neutral_settings():
    model = OpenAI("m", OpenAI.Options())
    sent = model.merged(model.parts(Request(HELLO), model.dialect))
    assert sent.keys() == {"max_completion_tokens", "temperature", "seed"}
