"""Posts JSON to one address through the OpenAI or Anthropic SDK's own HTTP client.

The SDKs work out their address, headers and options afresh on every call, which costs twice as much as sending it.
Here the SDK is asked for them once.
"""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any


class Endpoint:
    def __init__(
        self, sdk: Any, http: Any, path: str, failure: Callable[[int, Any, Mapping[str, str]], Exception]
    ) -> None:
        headers = {
            name: value for name, value in (sdk.auth_headers | sdk.default_headers).items() if isinstance(value, str)
        }
        url = f"{str(sdk.base_url).rstrip('/')}{path}"
        self._template = http.build_request("POST", url, headers=headers, params=sdk.default_query or None)
        del self._template.headers["content-length"]
        self._http, self._failure = http, failure

    async def post(self, body: dict[str, Any]) -> Any:
        template = self._template
        request = type(template)("POST", template.url, headers=template.headers, content=json.dumps(body).encode())
        response = await self._http.send(request)
        if response.status_code < 400:
            return json.loads(response.content)
        details = response.text
        with suppress(ValueError):
            details = json.loads(details)
        raise self._failure(response.status_code, details, response.headers)
