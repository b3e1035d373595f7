"""A loopback server that speaks the OpenAI, Anthropic and Gemini protocols, and misbehaves on request.

Answers depend only on the prompt, so two runs can be compared. As a script: `python server.py LATENCY` prints its port.
"""

import asyncio
import json
import random
import sys
import threading
import zlib
from collections import Counter
from dataclasses import dataclass
from functools import partial

from aiohttp import web

LABELS = ["neutral", "joy", "surprise", "anger", "disgust", "fear", "sadness"]
FAULTS = ["429", "500", "529", "reset", "stall", "json"]


@dataclass
class Asked:
    protocol: str
    model: str
    prompt: str
    body: dict
    headers: dict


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
        usage = {"prompt_tokens": read, "completion_tokens": written + answer.thinking, "total_tokens": read + written}
        usage["completion_tokens_details"] = {"reasoning_tokens": answer.thinking}
        choice = {"index": 0, "message": message, "finish_reason": "length" if answer.cut else "stop"}
        return {"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice], "usage": usage}
    if protocol == "anthropic":
        blocks = [{"type": "thinking", "thinking": "maybe anger", "signature": ""}] * bool(answer.thinking)
        blocks += [{"type": "text", "text": answer.text}] * bool(answer.text)
        reason = "refusal" if answer.refused else "max_tokens" if answer.cut else "end_turn"
        usage = {"input_tokens": read, "output_tokens": written + answer.thinking}
        return {"type": "message", "role": "assistant", "content": blocks, "stop_reason": reason, "usage": usage}
    parts = [{"text": "maybe anger", "thought": True}] * bool(answer.thinking) + [{"text": answer.text}] * bool(
        answer.text
    )
    reason = "SAFETY" if answer.refused else "MAX_TOKENS" if answer.cut else "STOP"
    usage = {"promptTokenCount": read, "candidatesTokenCount": written, "thoughtsTokenCount": answer.thinking}
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}],
        "usageMetadata": usage,
    }


class Server:
    def __init__(self, latency=0.0, record=True):
        self.latency, self.record = latency, record
        self.respond = usual
        self.fault_rate, self.capacity = 0.0, None
        self.asked, self.answered, self.faults = [], Counter(), Counter()
        self.in_flight = self.peak = 0
        self.files, self.batches = {}, {}
        self.batches_end = True
        self.batch_fate = lambda asked: "ok"
        self._random = random.Random(0)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.port = asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        self.url = f"http://127.0.0.1:{self.port}"

    def spec(self, name="m", plugin="openai", **options):
        options = {"base_url": self.url + "/v1" * (plugin == "openai"), **options}
        return ",".join([f"{plugin}:{name}", *(f"{key}={value}" for key, value in options.items())])

    def stop(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _start(self):
        app = web.Application(client_max_size=2**28)
        app.add_routes(
            [
                web.post("/v1/chat/completions", partial(self._chat, protocol="openai")),
                web.post("/v1/messages", partial(self._chat, protocol="anthropic")),
                web.post("/{version}/models/{model}:generateContent", partial(self._chat, protocol="gemini")),
                web.post("/v1/files", self._upload),
                web.get("/v1/files/{id}/content", self._download),
                web.post("/v1/batches", self._create),
                web.post("/v1/messages/batches", self._create),
                web.get("/v1/batches/{id}", self._status),
                web.get("/v1/messages/batches/{id}", self._status),
            ]
        )
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        return self._runner.addresses[0][1]

    async def _chat(self, request, protocol):
        body = await request.json()
        prompt = body["contents"][-1]["parts"][0]["text"] if protocol == "gemini" else body["messages"][-1]["content"]
        asked = Asked(protocol, body.get("model") or request.match_info["model"], prompt, body, request.headers)
        if self.record:
            self.asked.append(asked)
        if self.capacity and self.in_flight >= self.capacity:
            self.faults["full"] += 1
            return error(429, "slow down")
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            if self.fault_rate and self._random.random() < self.fault_rate:
                return await self._fault(request)
            await asyncio.sleep(self.latency)
            answer = self.respond(asked)
            if isinstance(answer, web.Response):
                return answer
            if self.record:
                self.answered[asked.model, prompt, body.get("seed")] += 1
            return web.json_response(answer if isinstance(answer, dict) else encode(protocol, answer, prompt))
        finally:
            self.in_flight -= 1

    async def _fault(self, request):
        self.faults[kind := self._random.choice(FAULTS)] += 1
        if kind.isdigit():
            return error(int(kind), "passing trouble", {"retry-after-ms": "20"})
        if kind == "stall":
            await asyncio.sleep(60)
        if kind == "reset":
            request.transport.abort()
        return web.Response(text='{"choices": [', content_type="application/json")

    async def _upload(self, request):
        self.files[name := f"file-{len(self.files)}"] = (await request.post())["file"].file.read().decode()
        return web.json_response({"id": name})

    async def _download(self, request):
        return web.Response(text=self.files[request.match_info["id"]])

    async def _create(self, request):
        body, name = await request.json(), f"batch-{len(self.batches)}"
        protocol = "anthropic" if "requests" in body else "openai"
        items = body.get("requests") or [json.loads(line) for line in self.files[body["input_file_id"]].splitlines()]
        lines = {"good": [], "bad": []}
        for item in reversed(items):
            sent = item.get("params") or item["body"]
            asked = Asked(protocol, sent["model"], sent["messages"][-1]["content"], sent, {})
            fate, reply = self.batch_fate(asked), encode(protocol, self.respond(asked), asked.prompt)
            if protocol == "anthropic":
                failed = {"type": fate, "error": {"type": "error", "error": {"type": "api_error", "message": "oops"}}}
                result = {"result": {"type": "succeeded", "message": reply} if fate == "ok" else failed}
            elif fate == "expired":
                result = {"response": None, "error": {"code": "batch_expired", "message": "expired"}}
            else:
                failed = {"status_code": 500, "body": {"error": {"message": "oops"}}}
                result = {"response": {"status_code": 200, "body": reply} if fate == "ok" else failed}
            good = fate == "ok" or protocol == "anthropic"
            lines["good" if good else "bad"].append(json.dumps({"custom_id": item["custom_id"], **result}))
        self.files |= {f"{name}-{kind}": "\n".join(found) for kind, found in lines.items()}
        self.batches[name] = [item["custom_id"] for item in items]
        return web.json_response({"id": name})

    async def _status(self, request):
        name = request.match_info["id"]
        if name not in self.batches:
            return error(404, "no such batch")
        return web.json_response(
            {
                "id": name,
                "status": "completed" if self.batches_end else "in_progress",
                "output_file_id": f"{name}-good",
                "error_file_id": f"{name}-bad",
                "processing_status": "ended" if self.batches_end else "in_progress",
                "results_url": f"{self.url}/v1/files/{name}-good/content",
            }
        )


if __name__ == "__main__":
    print(Server(float(sys.argv[1]), record=False).port, flush=True)
    sys.stdin.read()
