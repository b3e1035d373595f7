"""The `anthropic` plugin: the Messages API."""

from collections.abc import AsyncIterator, Collection
from typing import Any
from uuid import uuid4

from harness import Request, Usage
from harness.model import BatchGone
from harness_hosted.access import Provider
from harness_hosted.base import Parts, split_system
from harness_hosted.batching import Bodies, HostedBatches, Item, Note
from harness_hosted.dialect import Dialect
from harness_hosted.replies import Answer, answer, detail, is_positive, usage_of
from harness_hosted.schemas import answer_schema

_TAG_END = "--"
_CLOCK_SLACK = 3600  # seconds by which this machine's clock may be ahead of the provider's


class Anthropic(HostedBatches):
    provider = Provider("anthropic", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",))
    chat_path = "/v1/messages"
    stop_thinking = ({"thinking": {"type": "disabled"}}, {"thinking": {"type": "between_tools"}})
    lessen_thinking = ({"output_config": {"effort": "low"}},)

    def sdk_classes(self) -> tuple[Any, Any]:
        import anthropic

        return anthropic.AsyncAnthropic, anthropic.DefaultAioHttpClient

    def fields(self, request: Request, limit: int, dialect: Dialect) -> Parts:
        return {
            "max_tokens": {"max_tokens": limit},
            "temperature": {"temperature": request.settings.temperature},
            "top_p": {"top_p": request.settings.top_p},
            "stop": {"stop_sequences": list(request.settings.until)},
            "schema": {"output_config": {"format": {"type": "json_schema", "schema": answer_schema(request)}}},
        }

    def body(self, request: Request, settings: dict[str, Any]) -> dict[str, Any]:
        system, messages = split_system(request)
        return {"model": self.name, "messages": messages, **({"system": system} if system else {}), **settings}

    def read(self, response: Any) -> Answer:
        blocks = response["content"] or []
        text, reasoning = (
            "".join(each.get(kind, "") for each in blocks if each["type"] == kind) for kind in ("text", "thinking")
        )
        hidden = detail(response.get("usage"), "output_tokens_details", "thinking_tokens")
        thought = is_positive(hidden) or any("thinking" in block["type"] for block in blocks)
        return answer(text, reasoning, response.get("stop_reason"), response.get("model"), thought)

    def usage(self, response: Any) -> Usage | None:
        counts = response["usage"]
        cached = counts.get("cache_read_input_tokens")
        read = [counts.get("input_tokens"), counts.get("cache_creation_input_tokens"), cached]
        return usage_of(read, [counts.get("output_tokens")], cached)

    async def stage(self, bodies: Bodies) -> Note:
        # A batch here has no name of ours. Its size narrows the search, and a tag on its items' ids settles it.
        return {"size": len(bodies), "tag": uuid4().hex[:8] + _TAG_END}

    async def create(self, bodies: Bodies, note: Note) -> str:
        requests = [{"custom_id": note["tag"] + key, "params": body} for key, body in bodies.items()]
        return str((await self.client.messages.batches.create(requests=requests)).id)

    async def search(self, note: Note, others: Collection[str]) -> str | None:
        undecided = False
        async for batch in self.client.messages.batches.list(limit=100):
            if batch.created_at.timestamp() < note["time"] - _CLOCK_SLACK:
                break
            if batch.id in others or sum(batch.request_counts.to_dict().values()) != note["size"]:
                continue
            if batch.processing_status != "ended":
                undecided = True
            elif batch.results_url and await self._has_tag(batch.id, note["tag"]):
                return str(batch.id)
        if not undecided:
            raise BatchGone("no batch has the tag")
        return None

    async def _has_tag(self, batch_id: str, tag: str) -> bool:
        from anthropic import NotFoundError

        try:
            results = await self.client.messages.batches.results(batch_id)
        except NotFoundError:
            return False
        try:
            first = await anext(results, None)
            return bool(first and first.custom_id.startswith(tag))
        finally:
            await results.close()

    async def has_ended(self, batch_id: str) -> bool:
        return bool((await self.client.messages.batches.retrieve(batch_id)).processing_status == "ended")

    async def items(self, batch_id: str) -> AsyncIterator[Item]:
        async for item in await self.client.messages.batches.results(batch_id):
            result = item.result.to_dict(warnings=False)
            key = item.custom_id.split(_TAG_END, 1)[-1]
            if result["type"] == "succeeded":
                yield key, 200, result.get("message")
            else:
                error = result.get("error", result)
                yield key, 400 if "invalid_request_error" in str(error) else 500, error
