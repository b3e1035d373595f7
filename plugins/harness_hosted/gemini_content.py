"""The `gemini` plugin: generateContent."""

import json
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from pydantic import ValidationError

from harness import Reply, Request, Usage
from harness.model import Again, Fatal
from harness_hosted.access import Provider
from harness_hosted.base import Hosted, Parts, split_system
from harness_hosted.dialect import Dialect
from harness_hosted.replies import Answer, answer, detail, is_positive, usage_of
from harness_hosted.schemas import answer_schema


class Gemini(Hosted):
    provider = Provider(
        "google",
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    )
    # A model rejects what it lacks, and may think a little even at its lowest level. The first that it takes stays.
    stop_thinking = ()
    lessen_thinking = (
        {"thinking_config": {"thinking_level": "MINIMAL"}},
        {"thinking_config": {"thinking_budget": 0}},
        {"thinking_config": {"thinking_level": "LOW"}},
        {"thinking_config": {"thinking_budget": 128}},
    )

    def connect(self, key: str) -> Any:
        from google import genai

        query = urlencode({name: value for name, value in self.access.query.items() if name != "key"})
        url = f"{self.access.url}?{query}" if query else self.access.url
        # With no retry options at all, the SDK sends a request again by itself when its connection breaks.
        once = genai.types.HttpRetryOptions(attempts=1)
        options = genai.types.HttpOptions(base_url=url, headers=dict(self.access.headers), retry_options=once)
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
                "response_json_schema": answer_schema(request),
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
        # The SDK's own reading drops an error that comes within an HTTP 200.
        manual["should_return_http_response"] = True
        return {
            "model": self.name,
            "contents": contents,
            "config": {"system_instruction": system or None, **manual, **settings},
        }

    async def send(self, body: dict[str, Any]) -> Any:
        try:
            response = await self.client.models.generate_content(**body)
        except ValidationError as error:
            # Its own text quotes a part of each value, and a part of a key is not recognised as one.
            names = ", ".join(".".join(map(str, each["loc"])) for each in error.errors())
            raise Fatal(f"Gemini's SDK does not take {names} as given. Check extra_body") from None
        return json.loads(response.sdk_http_response.body)

    def read(self, response: Any) -> Answer:
        model, blocked = response.get("modelVersion"), (response.get("promptFeedback") or {}).get("blockReason")
        if blocked and blocked != "BLOCKED_REASON_UNSPECIFIED":
            found = answer("", "", "SAFETY", model, thought=False)
            found.reply.finish_reason = found.reply.error = str(blocked)
            return found
        candidate = response["candidates"][0]
        parts = (candidate.get("content") or {}).get("parts") or []
        text = "".join(part.get("text") or "" for part in parts if not part.get("thought"))
        thoughts = [part.get("text") or "" for part in parts if part.get("thought")]
        thought = bool(thoughts) or is_positive(detail(response, "usageMetadata", "thoughtsTokenCount"))
        return answer(text, "".join(thoughts), candidate.get("finishReason"), model, thought)

    def usage(self, response: Any) -> Usage | None:
        counts = response["usageMetadata"]
        written = [counts.get("candidatesTokenCount"), counts.get("thoughtsTokenCount")]
        return usage_of([counts.get("promptTokenCount")], written, counts.get("cachedContentTokenCount"))

    def finished(self, answer: Answer, request: Request, dialect: Dialect, parts: Parts) -> Reply:
        reply = super().finished(answer, request, dialect, parts)
        # Every reply that a run keeps is from one level: the first of them settles it.
        if dialect.way != self.dialect.way:
            raise Again(reply.usage)
        if not self.dialect.settled:
            self.dialect = replace(self.dialect, settled=True)
        # The API gives no sign of ignoring a temperature. The models known to do so are among those with levels.
        if "thinking_level" in (reply.sent or {}).get("thinking_config", {}):
            reply.deviations = [*reply.deviations, "it may ignore temperature, as recent Gemini models do"]
        return reply
