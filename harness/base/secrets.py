"""Keeps credentials out of everything that is printed or stored."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote, unquote_plus, urlsplit

from harness.base.hashing import digest

_MASK = "[redacted]"
_SHORTEST = 8  # masking a key such as "none" or "EMPTY" would make messages unreadable
_in_messages: list[str] = []
_in_replies: list[str] = []

# These read an option's name in snake_case.
_SECRET_NAME = re.compile(
    r"secret|passw|passphrase|credential|authorization|api_?key|(api|auth|access)_tokens"
    r"|(keys?|token|(^|_)(auth|bearer|cookie|jwt|pass|pwd|sig|signature))(_?\d+|_value)?$"
)
_HARMLESS_NAME = re.compile(
    r"_(env|var)$|(^|_)(bos|eos|eot|pad|unk|sep|cls|mask|start|stop|end|think|thinking|special|image|max|min|new|per"
    r"|first|last|next)_token$|(^|_)(cache|sort|group|id|text|label|answer|prompt|input|output|column|field)_keys?$"
)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_KEY_SHAPE = re.compile(r"(?<![\w/-])(?:sk-[\w-]{20,}|hf_[A-Za-z0-9]{30,}|AIza[\w-]{30,})|(?<=Bearer )[\w.~+/=-]{16,}")

_URL = re.compile(r"\b\w{2,16}://[^\s'\"]+")
_USER = re.compile(r"(?<=://)[^\s/?#'\"]+@")
_QUERY = re.compile(r"(://[^\s?'\"]*|(?=\?[\w.%~-]+=))\?([^\s'\"]+)")
_MARK = re.compile(r"#[0-9a-f]{12}$")

_WORDS = re.compile(r"(?:(?:[A-Z]?[a-z]{1,16}|[A-Z]{1,16})(?:[-_ ]|$))+|\d{1,10}")
_SAYS_PLACEHOLDER = re.compile(r"(?:^|[-_ ])(?:not?|none|any(?:thing)?|dummy|empty|placeholder|unused)(?:[-_ ]|$)")


def remember(secret: str, in_replies: bool = True) -> None:
    """From now on `redact` masks this value, and `redact_reply` does unless it is a placeholder."""
    secret = secret.strip().removeprefix("Bearer ").removeprefix("Basic ")
    if len(secret) >= _SHORTEST:
        spellings = {secret, quote(secret, safe="", errors="replace"), json.dumps(secret)[1:-1]}
        for known in (_in_messages, _in_replies) if in_replies and not _is_placeholder(secret) else (_in_messages,):
            # The longest goes first, or a secret that holds another would be masked only in part.
            known[:] = sorted({*known, *spellings}, key=len, reverse=True)


def redact(text: str) -> str:
    """A message with every remembered secret masked, and with no address's user or query."""
    return _masked(_QUERY.sub(rf"\1?{_MASK}", _USER.sub("", text)), _in_messages)


def redact_reply(text: str) -> str:
    """A model's words, changed only where they hold a secret that it could not have written by chance."""
    return _masked(text, _in_replies)


def public_url(url: str) -> str:
    """The URL without credentials and query, which are remembered as secrets."""
    parts = urlsplit(url)
    for spelling in (secret := parts.password or parts.username or "", unquote(secret)):
        remember(spelling)
    _mark(parts.query)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")


def without_credentials(value: Any) -> Any:
    """A text, or options at any depth, fit to show, store and key on. What is taken out is remembered.

    Entries named like credentials are left out. An address's query gives way to `#` and its digest, since it may both
    choose the model and hold a key.
    """
    if isinstance(value, Mapping):
        return {name: without_credentials(each) for name, each in value.items() if not _is_secret(str(name), each)}
    if isinstance(value, list | tuple):
        return [without_credentials(each) for each in value]
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            cleaned = without_credentials(parsed := json.loads(value))
            return value if cleaned == parsed else json.dumps(cleaned)
    value = _QUERY.sub(lambda found: found[1] + _mark(found[2]), _URL.sub(_public_address, value))
    for key in _KEY_SHAPE.findall(value):
        remember(key)
    return _KEY_SHAPE.sub(_MASK, value)


def _is_secret(name: str, value: Any) -> bool:
    """If so, it is remembered. A switch or a small number is no credential, whatever its name."""
    name = _WORD_BREAK.sub("_", name).lower()
    is_setting = isinstance(value, int | float) and len(str(value)) < _SHORTEST
    if is_setting or not _SECRET_NAME.search(name) or _HARMLESS_NAME.search(name):
        return False
    _remember_all(value)
    return True


def _remember_all(value: Any) -> None:
    if isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            _remember_all(each)
    else:
        remember(str(value))


def _public_address(found: re.Match[str]) -> str:
    address, marked = found[0], _MARK.search(found[0])
    with suppress(ValueError):
        return public_url(address) + (_mark(urlsplit(address).query) or (marked[0] if marked else ""))
    return _USER.sub("", address)


def _mark(query: str) -> str:
    """What stands for a query, whose values are remembered."""
    pairs = sorted(filter(None, query.split("&")))
    for name, equals, value in (pair.partition("=") for pair in pairs):
        if not equals or "version" not in name.lower():
            for spelling in (secret := value if equals else name, unquote(secret), unquote_plus(secret)):
                # A model may well say its own name.
                remember(spelling, in_replies=name.lower() not in ("model", "deployment"))
    return f"#{digest(pairs)[:12]}" if pairs else ""


def _is_placeholder(secret: str) -> bool:
    """Plain words or a short number, which servers that check no key are given."""
    return bool(_WORDS.fullmatch(secret) and (len(secret) <= 16 or _SAYS_PLACEHOLDER.search(secret.lower())))


def _masked(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, _MASK)
    return text
