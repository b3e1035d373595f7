"""No credential is written or printed, and no reply is altered for a placeholder."""

import json
from pathlib import Path
from uuid import uuid4

import pytest

from harness_hosted.openai_chat import OpenAI
from helpers import one
from server import error

KEY = "sk-test-0123456789abcdef"
# It says all that it was given: first as a reply, then as an error.
OWN_PLUGIN = """
from pydantic import ConfigDict, Json
from harness import Model, Options, hookimpl

class Mine(Model):
    class Options(Options):
        model_config = ConfigDict(extra="allow")
        more: Json[dict] | None = None

    spoke = False

    def generate(self, request):
        said = f"{self.name} {self.options.model_dump()}"
        if self.spoke:
            raise ValueError(said)
        self.spoke = True
        return said

@hookimpl
def register(registry):
    registry.add("model", "mine", Mine, "")
"""


@pytest.mark.parametrize(
    ("plugin", "way"),
    [
        ("openai", "argument"),
        ("openai", "user"),
        ("openai", "query"),
        ("anthropic", "variable"),
        ("gemini", "variable"),
    ],
)
def test_a_key_is_in_no_file_and_no_message(cli, server, monkeypatch, plugin, way):
    address = f"127.0.0.1:{server.port}/v1"
    options = {
        "argument": {"api_key": KEY},
        "user": {"base_url": f"http://me:{KEY}@{address}"},
        "query": {"base_url": f"http://{address}?key={KEY}"},
    }
    if way == "variable":
        monkeypatch.setenv(f"{plugin.upper()}_API_KEY", KEY)
    server.respond = lambda asked: [f"Your key is {KEY}", error(400, f"Bad {KEY}"), error(401, f"Bad {KEY}")][
        min(len(server.asked) - 1, 2)
    ]
    done = cli(
        "run",
        "-M",
        server.spec(plugin=plugin, num_concurrent=1, **options.get(way, {})),
        "-t",
        "demo_direct",
        "-o",
        "out",
        code=1,
    )
    assert "[redacted]" in done.stderr
    assert way in ("user", "query") or any(KEY in value for value in server.asked[0].headers.values())
    assert KEY not in done.stdout + done.stderr
    assert not [path for path in Path().rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_a_providers_key_goes_to_another_server_only_on_request(monkeypatch):
    def key(**options):
        model = OpenAI("m", OpenAI.Options(base_url="https://elsewhere.invalid/v1", **options))
        return model.client.api_key

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert key() != KEY
    assert key(api_key_env="OPENAI_API_KEY") == KEY


def files_holding(text):
    return [path for path in Path("out").rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


@pytest.fixture
def secret():
    """A new one each time, since a process remembers those that it has met."""
    return uuid4().hex


@pytest.fixture
def own_plugin(write):
    write("mine.py", OWN_PLUGIN)


@pytest.mark.parametrize(
    "given",
    [
        "mine:m,openai_key={}",
        "mine:m,my_token={}",
        "mine:m,clientSecret={}",
        'mine:m,headers={{"Accept":"a,b","X-Api-Key":"{}"}}',
        'mine:m,more={{"a":1,"b":[{{"c":2,"Authorization":"Bearer {}"}}]}}',
        "mine:m,url=https://host.invalid/v1?code={}",
        "mine:m,url=wss://me:{}@host.invalid",
        "mine:https://host.invalid/run?code={}",
        "mine:m?x=1&code={}",
    ],
)
@pytest.mark.usefixtures("own_plugin")
def test_a_credential_under_any_name_or_depth_is_kept_out(run, capsys, secret, given):
    results = run(given.format(secret), "demo_direct", limit=2)
    assert {call["status"] for call in results.samples()} == {"unparsed", "error"}
    assert secret not in repr(results) + str(list(results.samples())) + "".join(capsys.readouterr())
    assert not files_holding(secret)


@pytest.mark.usefixtures("own_plugin")
def test_options_that_only_look_like_credentials_tell_models_apart(run):
    options = ["max_tokens", "thinking_tokens", "cache_tokens", "eos_token", "tokenizer", "prompt_cache_key"]
    specs = ["mine:m", "mine:m,my_token=one", *(f"mine:m,{name}=123456789" for name in options)]
    assert {call["model"] for call in run(specs, "demo_direct", limit=1).samples()} == {specs[0], *specs[2:]}


@pytest.mark.parametrize("plugin", ["openai", "anthropic"])
def test_a_key_within_extra_body_is_sent_and_neither_stored_nor_keyed_on(run, server, secret, plugin):
    def spec(key):
        return server.spec(plugin=plugin, extra_body=json.dumps({"tier": 1, "via": [{"name": "x", "api_key": key}]}))

    call = one(run(spec(secret), "demo_direct", limit=1).samples())
    assert server.asked[0].body["via"][0]["api_key"] == secret and call["sent"]["via"] == [{"name": "x"}]
    assert not files_holding(secret)
    run(spec(secret[::-1]), "demo_direct", limit=1)
    assert len(server.asked) == 1


def test_an_extra_body_that_geminis_sdk_rejects_is_not_quoted(run, server, secret):
    spec = server.spec(plugin="gemini", extra_body=json.dumps({"api_key": secret * 3}))
    (problem,) = run(spec, "demo_direct", limit=1).problems
    assert "Check extra_body" in problem and secret[:8] not in problem


def test_a_query_is_in_no_error_however_short(run, server):
    server.respond = lambda _: error(400, "Cannot POST /v1/chat/completions?code=z9z9")
    results = run(f"{server.spec()}?code=z9z9", "demo_direct", limit=1)
    assert "Cannot POST" in results.problems[0] and "z9z9" not in repr(results) and not files_holding("z9z9")


@pytest.mark.parametrize("key", ["anything", "not-needed", "Placeholder", "sk-no-key-required", "12345678"])
def test_a_placeholder_key_alters_no_reply(run, server, key):
    server.respond = lambda _: f"I would say {key} to you. See https://host.invalid/a?b=c"
    call = one(run(server.spec(api_key=key), "demo_direct", limit=1).samples())
    assert call["raw_text"] == server.respond(None)


@pytest.mark.parametrize("key", ["hunter2hunter", "correct-horse-battery-staple", "qHzLwPxv"])
def test_a_real_key_in_a_reply_is_not_stored(run, server, key):
    server.respond = lambda _: f"Your key is {key}."
    assert one(run(server.spec(api_key=key), "demo_direct", limit=1).samples())["raw_text"] == "Your key is [redacted]."
    assert not files_holding(key)
