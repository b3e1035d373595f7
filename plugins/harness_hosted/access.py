"""Which server a hosted model is called at, and which credentials that server may be given."""

import base64
import os
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from harness import public_url, remember, without_credentials
from harness_hosted.options import HostedOptions

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Provider(NamedTuple):
    name: str
    """As the price list knows it."""
    url: str
    url_variable: str
    key_variables: Sequence[str]


class Access:
    def __init__(self, provider: Provider, options: HostedOptions) -> None:
        from_environment = os.environ.get(provider.url_variable, "")
        given = options.base_url or from_environment or provider.url
        self.url = public_url(given)
        self.is_official = self.url == provider.url
        self.identity: str = without_credentials(given)
        """The address with a digest of its query, which may choose the model."""
        parts = urlsplit(given)
        self.query = dict(parse_qsl(parts.query, keep_blank_values=True))
        self.headers: dict[str, str] = {}
        if parts.username:
            token = base64.b64encode(f"{unquote(parts.username)}:{unquote(parts.password or '')}".encode()).decode()
            remember(token)
            self.headers["Authorization"] = f"Basic {token}"
        variables = [options.api_key_env] if options.api_key_env else provider.key_variables
        self.key_variable = next((each for each in variables if os.environ.get(each)), variables[0])
        self.key = os.environ.get(self.key_variable, "").strip()
        remember(self.key)
        trusted = (urlsplit(provider.url).hostname, urlsplit(from_environment).hostname, *_LOOPBACK)
        if not options.api_key_env and parts.hostname not in trusted:
            # One provider's key must not reach another's server just because it is in the environment.
            self.key, self.key_variable = "", "a variable, and name it with api_key_env=NAME"
        if options.api_key:
            self.key = options.api_key.get_secret_value().strip()
