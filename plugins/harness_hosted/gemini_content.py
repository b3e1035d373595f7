"""The `gemini` plugin: generateContent."""

from typing import Any

from harness import Reply, Request, Usage
from harness_hosted.access import Provider
from harness_hosted.base import Answer, Hosted, Parts, answer_schema, split_system
from harness_hosted.dialect import Dialect

_ENDINGS = (None, "STOP", "MAX_TOKENS", "FINISH_REASON_UNSPECIFIED")


class Gemini(Hosted):
    provider = Provider(
        "google",
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    )
    stop_thinking = ({"thinking_config": {"thinking_level": "MINIMAL"}}, {"thinking_config": {"thinking_budget": 0}})
    lessen_thinking = ({"thinking_config": {"thinking_level": "LOW"}}, {"thinking_config": {"thinking_budget": 128}})

    def connect(self, key: str) -> Any:
        from google import genai

        options = genai.types.HttpOptions(base_url=self.access.url, headers=dict(self.access.headers))
        # The synchronous client closes the connection when it is collected, so it is kept.
        self._sdk = genai.Client(api_key=self.access.query.get("key", key), vertexai=False, http_options=options)
        return self._sdk.aio

    def fields(self, request: Request, limit: int, dialect: Dialect) -> Parts:
        return {
            "max_tokens": {"max_output_tokens": limit},
            "temperature": {"temperature": request.settings.temperature},
            "top_p": {"top_p": request.settings.top_p},
            "stop": {"stop_sequences": list(request.settings.until)},
            "seed": {"seed": request.seed},
            "schema": {
                "response_mime_type": "application/json",
                "response_json_schema": answer_schema(request.choices),
            },
        }

    def body(self, request: Request, settings: dict[str, Any]) -> dict[str, Any]:
        system, messages = split_system(request)
        contents = [
            {"role": "user" if each["role"] == "user" else "model", "parts": [{"text": each["content"]}]}
            for each in messages
        ]
        # Left on, either of these lets the SDK send further billed requests by itself.
        manual = {"automatic_continuation": False, "automatic_function_calling": {"disable": True}}
        return {
            "model": self.name,
            "contents": contents,
            "config": {"system_instruction": system or None, **manual, **settings},
        }

    async def send(self, body: dict[str, Any]) -> Any:
        return await self.client.models.generate_content(**body)

    def read(self, response: Any) -> Answer:
        candidate = response.candidates[0] if response.candidates else None
        parts = (candidate and candidate.content and candidate.content.parts) or []
        reason = candidate and candidate.finish_reason
        reply = Reply("".join(part.text or "" for part in parts if not part.thought), cut=reason == "MAX_TOKENS")
        counts = response.usage_metadata
        thoughts = (counts and counts.thoughts_token_count) or 0
        if counts:
            written = (counts.candidates_token_count or 0) + thoughts
            reply.usage = Usage(counts.prompt_token_count or 0, written, counts.cached_content_token_count or 0)
        blocked = response.prompt_feedback and response.prompt_feedback.block_reason
        if blocked or reason not in _ENDINGS:
            reply.status, reply.error = "refused", str(blocked or reason)
        return Answer(reply, bool(thoughts) or any(part.thought for part in parts))

    def finished(self, answer: Answer, request: Request, dialect: Dialect, parts: Parts) -> Reply:
        reply = super().finished(answer, request, dialect, parts)
        # The API gives no sign of ignoring a temperature. The models known to do so are among those with levels.
        if "thinking_level" in (reply.sent or {}).get("thinking_config", {}):
            reply.deviations = [*reply.deviations, "it may ignore temperature, as recent Gemini models do"]
        return reply
