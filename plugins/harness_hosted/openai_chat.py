"""The `openai` plugin: chat completions, from OpenAI or any server that speaks its protocol."""

import json
from collections.abc import AsyncIterator, Mapping
from typing import Any

from harness import Reply, Request, Usage
from harness.model import BatchGone
from harness_hosted.access import Provider
from harness_hosted.base import Answer, Parts, answer_schema
from harness_hosted.batching import HostedBatches, Item
from harness_hosted.dialect import Dialect


class OpenAI(HostedBatches):
    provider = Provider("openai", "https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",))
    chat_path = "/chat/completions"
    stop_thinking = (
        {"reasoning_effort": "none"},
        {"thinking": {"type": "disabled"}},
        {"chat_template_kwargs": {"enable_thinking": False}},
    )
    lessen_thinking = ({"reasoning_effort": "minimal"}, {"reasoning_effort": "low"})
    sampling_needs_no_thinking = True

    def sdk_classes(self) -> tuple[Any, Any]:
        import openai

        return openai.AsyncOpenAI, openai.DefaultAioHttpClient

    def fields(self, request: Request, limit: int, dialect: Dialect) -> Parts:
        # Some compatible servers silently ignore the newer name, so they get the older one until they complain.
        newer = self.access.is_official != ("max_tokens" in dialect.dropped)
        schema = {"name": "answer", "strict": True, "schema": answer_schema(request.choices)}
        return {
            "max_tokens": {"max_completion_tokens" if newer else "max_tokens": limit},
            "temperature": {"temperature": request.settings.temperature},
            "top_p": {"top_p": request.settings.top_p},
            "stop": {"stop": list(request.settings.until)},
            "seed": {"seed": request.seed},
            "schema": {"response_format": {"type": "json_schema", "json_schema": schema}},
        }

    def body(self, request: Request, settings: dict[str, Any]) -> dict[str, Any]:
        return {"model": self.name, "messages": request.messages, **settings}

    def read(self, response: Any) -> Answer:
        if error := response.get("error"):
            code = error.get("code") if isinstance(error, dict) else None
            raise self.failure(code if isinstance(code, int) and code >= 400 else 502, response, {})
        choice = (response.get("choices") or [{}])[0]
        message, counts = choice.get("message") or {}, response.get("usage") or {}
        content = message.get("content") or ""
        text = (
            content
            if isinstance(content, str)
            else "".join(part.get("text", "") for part in content if part.get("type") == "text")
        )
        reply = Reply(text, cut=choice.get("finish_reason") == "length")
        if counts:
            cached = (counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
            reply.usage = Usage(counts.get("prompt_tokens") or 0, counts.get("completion_tokens") or 0, cached)
        if message.get("refusal") or choice.get("finish_reason") == "content_filter":
            reply.status, reply.error = "refused", message.get("refusal") or "content_filter"
        hidden = (counts.get("completion_tokens_details") or {}).get("reasoning_tokens")
        return Answer(reply, bool(hidden or message.get("reasoning_content") or message.get("reasoning")))

    async def create(self, bodies: Mapping[str, dict[str, Any]]) -> str:
        endpoint = "/v1/chat/completions"
        lines = (
            json.dumps({"custom_id": key, "method": "POST", "url": endpoint, "body": body})
            for key, body in bodies.items()
        )
        file = await self.client.files.create(file=("calls.jsonl", "\n".join(lines).encode()), purpose="batch")
        return str(
            (await self.client.batches.create(input_file_id=file.id, endpoint=endpoint, completion_window="24h")).id
        )

    async def has_ended(self, batch_id: str) -> bool:
        return (await self.client.batches.retrieve(batch_id)).status in ("completed", "failed", "expired", "cancelled")

    async def items(self, batch_id: str) -> AsyncIterator[Item]:
        batch = await self.client.batches.retrieve(batch_id)
        if batch.status == "failed" and batch.errors and batch.errors.data:
            raise BatchGone(f"the provider refused batch {batch_id}: {batch.errors.data[0].message}")
        for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
            for line in filter(None, (await self.client.files.content(file_id)).content.splitlines()):
                item = json.loads(line)
                response = item.get("response") or {"status_code": 500, "body": item.get("error")}
                yield item["custom_id"], response["status_code"], response["body"]
