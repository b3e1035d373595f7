"""The tables of the current format, and how a reply is laid out in them."""

import json
from functools import lru_cache
from typing import Any

from harness.model import Reply, Usage

FORMAT = 2
TABLES = (
    "CREATE TABLE documents (kind TEXT NOT NULL, id TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (kind, id))",
    # `again` marks a call that the next run makes anew. `facts` repeat from call to call, and `data` does not.
    """CREATE TABLE calls (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, again INTEGER NOT NULL, status TEXT NOT NULL,
        text TEXT NOT NULL, cut INTEGER NOT NULL, input_tokens INTEGER, output_tokens INTEGER, cached_tokens INTEGER,
        cost REAL, facts TEXT, data TEXT
    )""",
    "CREATE TABLE prompts (call INTEGER PRIMARY KEY, messages TEXT NOT NULL)",
    "CREATE TABLE series (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, body TEXT)",
    """CREATE TABLE links (
        series INTEGER, sample TEXT, repeat INTEGER, part TEXT, parts INTEGER NOT NULL, call INTEGER,
        party TEXT NOT NULL, given TEXT, PRIMARY KEY (series, sample, repeat, part)
    ) WITHOUT ROWID""",
    "CREATE TABLE claims (key TEXT PRIMARY KEY, owner TEXT NOT NULL) WITHOUT ROWID",
    f"PRAGMA user_version = {FORMAT}",
)
REPLY = "status, text, cut, input_tokens, output_tokens, cached_tokens, cost, facts, data"
_FACTS = ("sent", "deviations", "dropped_turns", "finish_reason", "served_model")
_DATA = ("scores", "label", "ratings", "reasoning", "error")
to_json = json.JSONEncoder(default=str, separators=(",", ":")).encode


def encode(reply: Reply) -> tuple[Any, ...]:
    """In the order of `REPLY`."""
    usage = reply.usage
    tokens = (usage.input_tokens, usage.output_tokens, usage.cached_tokens) if usage else (None, None, None)
    facts, data = ({name: value for name in names if (value := getattr(reply, name))} for names in (_FACTS, _DATA))
    packed = (to_json(each) if each else None for each in (facts, data))
    return reply.status, valid(reply.text), reply.cut, *tokens, reply.cost, *packed


def decode(row: tuple[Any, ...]) -> Reply:
    status, text, cut, read, written, cached, cost, facts, data = row
    usage = None if read is None else Usage(read, written, cached)
    if not facts and not data:
        return Reply(text, status, bool(cut), usage=usage, cost=cost)
    return Reply(
        text, status, bool(cut), usage=usage, cost=cost, **known_facts(facts), **(json.loads(data) if data else {})
    )


@lru_cache(maxsize=4096)
def known_facts(facts: str | None) -> dict[str, Any]:
    return dict(json.loads(facts or "{}"))


def valid(text: str) -> str:
    """Half of a surrogate pair, which JSON allows and UTF-8 does not, becomes a question mark."""
    return text if text.isascii() else text.encode(errors="replace").decode()
