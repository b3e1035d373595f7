"""What the OpenAI and Anthropic plugins share: a JSON endpoint, and a batch API."""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any, ClassVar

from harness import Reply, Request, Usage, describe
from harness.model import BatchGone, BatchModel
from harness_hosted.base import Hosted
from harness_hosted.dialect import Dialect
from harness_hosted.endpoint import Endpoint
from harness_hosted.failures import Blocked, NotFound

Item = tuple[str, int, Any]
"""A request's key, its HTTP status and its body."""


class HostedBatches(Hosted, BatchModel):
    chat_path: ClassVar[str]

    def sdk_classes(self) -> tuple[Any, Any]:
        """The SDK's asynchronous client, and its HTTP client."""
        raise NotImplementedError

    def connect(self, key: str) -> Any:
        client_class, http_class = self.sdk_classes()
        http = http_class()
        settings = {"default_headers": self.access.headers, "default_query": self.access.query, "http_client": http}
        sdk = client_class(api_key=key, base_url=self.access.url, max_retries=0, timeout=None, **settings)
        self.endpoint = Endpoint(sdk, http, self.chat_path, self.failure)
        return sdk

    async def send(self, body: dict[str, Any]) -> Any:
        self.ensure_connected()
        return await self.endpoint.post(body)

    async def create(self, bodies: Mapping[str, dict[str, Any]]) -> str:
        raise NotImplementedError

    async def has_ended(self, batch_id: str) -> bool:
        raise NotImplementedError

    def items(self, batch_id: str) -> AsyncIterator[Item]:
        raise NotImplementedError

    async def submit_batch(self, requests: Sequence[Request]) -> tuple[str, Any]:
        dialect = self.dialect
        bodies = {each.key: self.body(each, self.merged(self.parts(each, dialect))) for each in requests}
        return await self.call(self.create(bodies)), [dialect.way, sorted(dialect.dropped), dialect.allowance]

    async def collect_batch(self, batch_id: str, note: Any, requests: Mapping[str, Request]) -> dict[str, Reply] | None:
        async def download() -> list[Item] | None:
            return [item async for item in self.items(batch_id)] if await self.has_ended(batch_id) else None

        try:
            items = await self.call(download())
        except NotFound:
            raise BatchGone(
                f"the provider no longer has batch {batch_id}; the next run submits its calls anew"
            ) from None
        if items is None:
            return None
        dialect = Dialect(self.dialect.ways, note[0], frozenset(note[1]), note[2])
        replies = {}
        for key, status, body in items:
            try:
                if status != 200:
                    raise self.failure(status, body, {})
                if request := requests.get(key):
                    replies[key] = self.finished(self.read(body), request, dialect, self.parts(request, dialect))
            except Blocked as refusal:
                replies[key] = Reply(status="refused", error=str(refusal), usage=Usage())
            except Exception as error:
                replies[key] = Reply(status="error", error=describe(error))
        return replies
