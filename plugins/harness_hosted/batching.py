"""What the OpenAI and Anthropic plugins share: a JSON endpoint, and a batch API."""

import re
import time
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from typing import Any, ClassVar

from harness import HarnessError, Reply, Request
from harness.model import BatchGone, BatchModel, QueueFull
from harness_hosted.base import Hosted
from harness_hosted.dialect import NEUTRAL, Dialect
from harness_hosted.endpoint import Endpoint
from harness_hosted.failures import Answered, NotFound, Rejected
from harness_hosted.replies import Answer

QUEUE_FULL = re.compile(r"token_limit_exceeded|enqueued|processing queue", re.IGNORECASE)
Bodies = Mapping[str, dict[str, Any]]
Note = dict[str, Any]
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

    async def stage(self, bodies: Bodies) -> Note:
        """Whatever `create` needs, and `search` will know the batch by."""
        raise NotImplementedError

    async def create(self, bodies: Bodies, note: Note) -> str:
        raise NotImplementedError

    async def search(self, note: Note, others: Collection[str]) -> str | None:
        """As `find_batch`."""
        raise NotImplementedError

    async def has_ended(self, batch_id: str) -> bool:
        raise NotImplementedError

    def items(self, batch_id: str) -> AsyncIterator[Item]:
        raise NotImplementedError

    async def prepare_batch(self, requests: Sequence[Request]) -> Note:
        dialect = self.dialect
        note = {"dialect": [dialect.way, sorted(dialect.dropped), dialect.allowance], "time": time.time()}
        return note | await self.call(self.stage(self._bodies(requests, note)))

    async def submit_batch(self, requests: Sequence[Request], note: Note) -> str:
        async def create() -> str:
            try:
                return await self.create(self._bodies(requests, note), note)
            except Exception as error:
                if getattr(error, "status_code", None) in (400, 429) and QUEUE_FULL.search(str(error)):
                    raise QueueFull(str(error)) from None
                raise

        return await self.call(create())

    async def find_batch(self, note: Note, others: Collection[str]) -> str | None:
        try:
            return await self.call(self.search(note, others))
        except (NotFound, Rejected):
            raise BatchGone("the server does not list its batches") from None

    async def collect_batch(
        self, batch_id: str, note: Any, requests: Mapping[str, Request]
    ) -> dict[str, Reply | Exception] | None:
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
        dialect = self._dialect(note)
        outcomes: dict[str, Reply | Exception] = {}
        for key, status, body in items:
            if request := requests.get(key):
                try:
                    outcomes[key] = self._reply(request, dialect, status, body)
                except Exception as error:
                    outcomes[key] = error
        return outcomes

    def _reply(self, request: Request, dialect: Dialect, status: int, body: Any) -> Reply:
        parts = self.parts(request, dialect)
        try:
            if status != 200:
                raise self.failure(status, body, {})
            answer = self.answer(body)
        except Answered as ending:
            answer = Answer(ending.reply)
        except Rejected as complaint:
            self.heed(complaint, dialect, parts, dialect)
            raise HarnessError(str(complaint)) from None
        return self.finished(answer, request, dialect, parts)

    def _bodies(self, requests: Sequence[Request], note: Note) -> Bodies:
        dialect = self._dialect(note)
        return {each.key: self.body(each, self.merged(self.parts(each, dialect))) for each in requests}

    def _dialect(self, note: Any) -> Dialect:
        # Version 0.1 noted the dialect alone, and sent no neutral settings.
        way, dropped, allowance = (
            note["dialect"] if isinstance(note, dict) else (note[0], [*note[1], *NEUTRAL], note[2])
        )
        return Dialect(self.dialect.ways, way, frozenset(dropped), allowance)
