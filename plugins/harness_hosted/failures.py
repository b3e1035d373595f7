"""Says what a provider's error means: try again, stop, shorten the prompt, change a setting, or an answer."""

import json
import re
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from harness.model import Fatal, Reply, Retry, TooLong, Usage

_NO_CREDIT = re.compile(
    r"insufficient_quota|credit.balance|spend_limit|usage limits|insufficient balance|quotaid\W+\w*perday",
    re.IGNORECASE,
)
_CREDIT_HELD = re.compile(r"in.flight", re.IGNORECASE)
_OUTPUT_LIMIT = re.compile(r"(output limit|max_\w*tokens) (was |has been |is )?reached", re.IGNORECASE)
_BAD_KEY = re.compile(r"api.key.(not.valid|invalid|expired)", re.IGNORECASE)
_NO_MODEL = re.compile(
    r"model_not_found|not a valid model|model\b.{0,80}(does not exist|not exist|not found)", re.IGNORECASE
)
_BLOCKED = re.compile(r"invalid_prompt|content_policy|content_filter|moderation", re.IGNORECASE)
_TOO_LONG = re.compile(r"context.(length|window|size)|prompt is too long|input token count", re.IGNORECASE)
_RETRY_DELAY = re.compile(r"retryDelay\W+([\d.]+)s")
_GATEWAY_GAVE_UP = (408, 502, 504, 520, 524)  # the model behind it may have finished, and been billed


class Rejected(Exception):
    """The server will not take this request as it stands."""

    instead: Retry | None = None
    """What it comes to if no setting is to blame, when that is not an error."""


class NotFound(Fatal):
    """The server does not know the model, address or batch."""


class Answered(Exception):
    """An HTTP error that is really the model's answer: a filter refused the prompt, or the tokens ran out."""

    def __init__(self, message: str, reply: Reply) -> None:
        super().__init__(message)
        self.reply = reply


def failure(status: int, body: Any, headers: Mapping[str, str], key_variable: str) -> Exception:
    text = body if isinstance(body, str) else json.dumps(body, default=str)
    said, wait = f"HTTP {status}: {_message(body) or text}", _wait_asked(headers, text)
    if status == 402 and (wait is not None or _CREDIT_HELD.search(text)):
        return Retry(said, wait, overloaded=True)
    if status == 402 or (status in (400, 403, 429) and _NO_CREDIT.search(text)):
        return Fatal(f"the account's credit or quota is used up. Raise it, or wait for it to renew ({said})")
    if status in (400, 403) and _BLOCKED.search(text):
        return Answered(said, Reply(status="refused", error=said, usage=Usage()))
    if status == 400 and _OUTPUT_LIMIT.search(text):
        return Answered(said, Reply(cut=True))
    if status in (401, 403) or _BAD_KEY.search(text):
        return Fatal(f"the API key was refused. Set a valid one, with access to this model, in {key_variable} ({said})")
    if status == 404 or (status == 400 and _NO_MODEL.search(text)):
        return NotFound(f"the server does not know this model or address. Check the model's name and base_url ({said})")
    if status in (408, 409, 429) or status >= 500:
        return Retry(said, wait, status in (429, 503, 529), None if status in _GATEWAY_GAVE_UP else Usage())
    return TooLong() if status == 413 or _TOO_LONG.search(text) else Rejected(said)


def never_connected(error: BaseException | None) -> bool:
    """The request cannot have reached the server."""
    while error and not isinstance(error, ConnectionRefusedError | socket.gaierror):
        error = error.__cause__ or error.__context__
    return error is not None


def _message(body: Any) -> str | None:
    inner = body.get("error", body) if isinstance(body, dict) else None
    return str(inner.get("message") or "") if isinstance(inner, dict) else None


def _wait_asked(headers: Mapping[str, str], text: str) -> float | None:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return float(found[1]) if (found := _RETRY_DELAY.search(text)) else None
