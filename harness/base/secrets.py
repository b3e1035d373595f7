"""Keeps API keys out of everything that is printed or stored."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

# Local servers are given placeholders such as "none" or "EMPTY"; masking those would damage ordinary text.
_SHORTEST = 8
_secrets: set[str] = set()
_URL = re.compile(r"https?://[^\s,'\"]+")


def remember(secret: str) -> None:
    """From now on `redact` masks this value."""
    if len(secret) >= _SHORTEST:
        _secrets.add(secret)


def public_url(url: str) -> str:
    """The URL without credentials and query, which are remembered as secrets."""
    parts = urlsplit(url)
    query = [value for name, value in parse_qsl(parts.query) if "version" not in name.lower()]
    for secret in (parts.password or parts.username or "", *query):
        remember(secret)
        remember(unquote(secret))
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")


def without_credentials(text: str) -> str:
    """The text with every URL in it reduced to its public part."""
    return _URL.sub(lambda url: public_url(url[0]), text)


def redact(text: str) -> str:
    """The text with every remembered secret masked."""
    for secret in tuple(_secrets):
        text = text.replace(secret, "[redacted]")
    return text
