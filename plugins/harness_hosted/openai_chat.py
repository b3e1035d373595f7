"""The `openai` plugin: chat completions, from OpenAI or any server that speaks its protocol."""

import json
from collections.abc import AsyncIterator, Collection
from typing import Any

from harness import Request, Usage
from harness.model import BatchGone, QueueFull
from harness_hosted.access import Provider
from harness_hosted.base import Parts
from harness_hosted.batching import QUEUE_FULL, Bodies, HostedBatches, Item, Note
from harness_hosted.dialect import NEUTRAL, Dialect
from harness_hosted.replies import BROKEN, Answer, NoReply, answer, detail, is_positive, usage_of
from harness_hosted.schemas import answer_schema, is_strict

_BATCH_ENDPOINT = "/v1/chat/completions"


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
        shape = answer_schema(request)
        schema = {"name": "answer", "strict": not request.schema or is_strict(shape), "schema": shape}
        return {
            "max_tokens": {"max_completion_tokens" if newer else "max_tokens": limit},
            "temperature": {"temperature": request.settings.temperature},
            "top_p": {"top_p": request.settings.top_p},
            "stop": {"stop": list(request.settings.until)},
            "seed": {"seed": request.seed},
            "schema": {"response_format": {"type": "json_schema", "json_schema": schema}},
            **({} if self.access.is_official else NEUTRAL),
        }

    def body(self, request: Request, settings: dict[str, Any]) -> dict[str, Any]:
        return {"model": self.name, "messages": request.messages, **settings}

    def read(self, response: Any) -> Answer:
        choice = response["choices"][0]
        reason, message = choice.get("finish_reason"), choice.get("message")
        if error := choice.get("error") or (message or {}).get("error"):
            raise NoReply(error)
        for word in (reason, choice.get("native_finish_reason")):
            if word and BROKEN.search(word):
                raise NoReply(f"the reply was broken off, with the reason {word!r}")
        if not message and reason != "content_filter":
            raise NoReply("the choice holds no message")
        message = message or {}
        content, refusal = message.get("content"), message.get("refusal")
        text = _text(content)
        apart = message.get("reasoning_content") or message.get("reasoning")
        reasoning = apart if isinstance(apart, str) else _text(content, "thinking")
        hidden = detail(response.get("usage"), "completion_tokens_details", "reasoning_tokens")
        thought = is_positive(hidden) or bool(apart and not isinstance(apart, str))
        # Compatible servers have words of their own for a normal end, and some give none.
        found = answer(text, reasoning, reason, response.get("model"), thought, trusted=bool(text.strip() or refusal))
        if refusal:
            found.reply.status, found.reply.error = "refused", str(refusal)
        return found

    def usage(self, response: Any) -> Usage | None:
        counts = response["usage"]
        cached = detail(counts, "prompt_tokens_details", "cached_tokens")
        return usage_of([counts.get("prompt_tokens")], [counts.get("completion_tokens")], cached)

    async def stage(self, bodies: Bodies) -> Note:
        lines = (
            json.dumps({"custom_id": key, "method": "POST", "url": _BATCH_ENDPOINT, "body": body})
            for key, body in bodies.items()
        )
        file = await self.client.files.create(file=("calls.jsonl", "\n".join(lines).encode()), purpose="batch")
        return {"file": file.id}

    async def create(self, bodies: Bodies, note: Note) -> str:
        batches = self.client.batches
        return str(
            (await batches.create(input_file_id=note["file"], endpoint=_BATCH_ENDPOINT, completion_window="24h")).id
        )

    async def search(self, note: Note, others: Collection[str]) -> str | None:
        async for batch in self.client.batches.list(limit=100):
            if batch.input_file_id == note["file"]:
                return str(batch.id)
        raise BatchGone("no batch was made from the file")

    async def has_ended(self, batch_id: str) -> bool:
        return (await self.client.batches.retrieve(batch_id)).status in ("completed", "failed", "expired", "cancelled")

    async def items(self, batch_id: str) -> AsyncIterator[Item]:
        batch = await self.client.batches.retrieve(batch_id)
        if batch.status == "failed" and batch.errors and batch.errors.data:
            error = batch.errors.data[0]
            meaning = QueueFull if QUEUE_FULL.search(f"{error.code} {error.message}") else BatchGone
            raise meaning(f"the provider refused batch {batch_id}: {error.message}")
        for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
            for line in filter(None, (await self.client.files.content(file_id)).content.splitlines()):
                item = json.loads(line)
                response = item.get("response") or {"status_code": 500, "body": item.get("error")}
                yield item["custom_id"], response.get("status_code", 500), response.get("body")


def _text(content: Any, kind: str = "text") -> str:
    """Content is a string, or a list of parts, which may hold lists of parts in turn."""
    if isinstance(content, str):
        return content if kind == "text" else ""
    return "".join(_text(part.get(kind)) for part in content or () if part.get("type") == kind)
