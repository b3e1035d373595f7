"""What the loopback server receives and sends, in each provider's protocol."""

import zlib
from dataclasses import dataclass, field

from aiohttp import web

PLUGINS = ["openai", "anthropic", "gemini"]
LABELS = ["neutral", "joy", "surprise", "anger", "disgust", "fear", "sadness"]
WITHIN_200 = ["nothing", "no choice", "error within", "broken off"]
FAULTS = ["429", "500", "529", "402", "reset", "stall", "json", "counts as text", *WITHIN_200]


@dataclass
class Asked:
    protocol: str
    model: str
    prompt: str
    body: dict
    headers: dict
    query: dict = field(default_factory=dict)


@dataclass
class Answer:
    text: str | None
    cut: bool = False
    thinking: int = 0
    refused: bool = False


def error(status, message, headers=None, **more):
    return web.json_response({"error": {"message": message, "code": status, **more}}, status=status, headers=headers)


def usual(asked):
    number = zlib.crc32(asked.prompt.encode())
    return LABELS[number % 7] if "one label only" in asked.prompt else f"Well, that makes {number % 1000} of us."


def encode(protocol, answer, prompt):
    answer = answer if isinstance(answer, Answer) else Answer(answer)
    read, written = len(prompt) // 4, len(answer.text or "") // 4 + 1
    if protocol == "openai":
        message = {"role": "assistant", "content": answer.text, "refusal": "No." if answer.refused else None}
        message |= {"reasoning_content": "maybe anger"} if answer.thinking else {}
        usage = {"prompt_tokens": read, "completion_tokens": written + answer.thinking, "total_tokens": read + written}
        usage["completion_tokens_details"] = {"reasoning_tokens": answer.thinking}
        choice = {"index": 0, "message": message, "finish_reason": "length" if answer.cut else "stop"}
        return {"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice], "usage": usage}
    if protocol == "anthropic":
        blocks = [{"type": "thinking", "thinking": "maybe anger", "signature": ""}] * bool(answer.thinking)
        blocks += [{"type": "text", "text": answer.text}] * bool(answer.text)
        reason = "refusal" if answer.refused else "max_tokens" if answer.cut else "end_turn"
        usage = {"input_tokens": read, "output_tokens": written + answer.thinking}
        return {"type": "message", "model": "m", "content": blocks, "stop_reason": reason, "usage": usage}
    parts = [{"text": "maybe anger", "thought": True}] * bool(answer.thinking) + [{"text": answer.text}] * bool(
        answer.text
    )
    reason = "SAFETY" if answer.refused else "MAX_TOKENS" if answer.cut else "STOP"
    usage = {"promptTokenCount": read, "candidatesTokenCount": written, "thoughtsTokenCount": answer.thinking}
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}],
        "usageMetadata": usage,
        "modelVersion": "m",
    }


def spoilt(kind, protocol, prompt, answer="Well, if y"):
    """The body of an HTTP 200 that has one of the FAULTS. Only "counts as text" still holds an answer."""
    body = encode(protocol, answer, prompt)
    holder, counts = {"openai": ("choices", "usage"), "anthropic": ("content", "usage")}.get(
        protocol, ("candidates", "usageMetadata")
    )
    ending = body if protocol == "anthropic" else body[holder][0]
    if kind == "counts as text":
        body[counts] = {name: str(count) if isinstance(count, int) else count for name, count in body[counts].items()}
    elif kind == "no choice":
        del body[holder]
    elif kind == "error within":
        (ending if protocol == "openai" else body)["error"] = {"code": 502, "message": "the upstream hung up"}
    elif kind == "broken off":
        reasons = {"openai": {"finish_reason": "error"}, "anthropic": {"stop_reason": "pause_turn"}}
        ending |= reasons.get(protocol, {"finishReason": "OTHER"})
    return {} if kind == "nothing" else body
