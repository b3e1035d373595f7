"""The `anthropic` plugin: the Messages API."""

from collections.abc import AsyncIterator, Mapping
from typing import Any

from harness import Reply, Request, Usage
from harness_hosted.access import Provider
from harness_hosted.base import Answer, Parts, answer_schema, split_system
from harness_hosted.batching import HostedBatches, Item
from harness_hosted.dialect import Dialect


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
            "schema": {"output_config": {"format": {"type": "json_schema", "schema": answer_schema(request.choices)}}},
        }

    def body(self, request: Request, settings: dict[str, Any]) -> dict[str, Any]:
        system, messages = split_system(request)
        return {"model": self.name, "messages": messages, **({"system": system} if system else {}), **settings}

    def read(self, response: Any) -> Answer:
        if response.get("type") == "error":
            raise self.failure(502, response, {})
        blocks, reason = response.get("content") or [], response.get("stop_reason")
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        reply = Reply(text, cut=reason in ("max_tokens", "model_context_window_exceeded"))
        if counts := response.get("usage"):
            cached = counts.get("cache_read_input_tokens") or 0
            read = (counts.get("input_tokens") or 0) + (counts.get("cache_creation_input_tokens") or 0) + cached
            reply.usage = Usage(read, counts.get("output_tokens") or 0, cached)
        if reason == "refusal":
            reply.status, reply.error = "refused", reason
        hidden = ((counts or {}).get("output_tokens_details") or {}).get("thinking_tokens")
        return Answer(reply, bool(hidden) or any("thinking" in block["type"] for block in blocks))

    async def create(self, bodies: Mapping[str, dict[str, Any]]) -> str:
        requests = [{"custom_id": key, "params": body} for key, body in bodies.items()]
        return str((await self.client.messages.batches.create(requests=requests)).id)

    async def has_ended(self, batch_id: str) -> bool:
        return bool((await self.client.messages.batches.retrieve(batch_id)).processing_status == "ended")

    async def items(self, batch_id: str) -> AsyncIterator[Item]:
        async for item in await self.client.messages.batches.results(batch_id):
            result = item.result.to_dict(warnings=False)
            succeeded = result["type"] == "succeeded"
            yield (
                item.custom_id,
                200 if succeeded else 500,
                result["message"] if succeeded else result.get("error", result),
            )
