"""A loopback server that speaks the OpenAI, Anthropic and Gemini protocols, and misbehaves on request.

Answers depend only on the prompt, so two runs can be compared. As a script: `python server.py LATENCY` prints its port.
"""

import asyncio
import json
import random
import sys
import threading
import time
from collections import Counter
from datetime import UTC, datetime
from functools import partial

from aiohttp import web

from wire import FAULTS, LABELS, PLUGINS, WITHIN_200, Answer, Asked, encode, error, spoilt, usual

__all__ = [
    "FAULTS",
    "LABELS",
    "PLUGINS",
    "WITHIN_200",
    "Answer",
    "Asked",
    "Server",
    "encode",
    "error",
    "spoilt",
    "usual",
]


class Server:
    def __init__(self, latency=0.0, record=True):
        self.latency, self.record = latency, record
        self.respond = usual
        self.fault_rate, self.fault_kinds, self.capacity = 0.0, FAULTS, None
        self.asked, self.answered, self.faults = [], Counter(), Counter()
        self.in_flight = self.peak = 0
        self.files, self.batches = {}, {}
        self.batches_end = True
        self.batch_fate = lambda asked: "ok"
        self.submission_fates = []
        """For the next submissions: "lost" on its way, "unanswered" or "silent" once taken, "full", or a response."""
        self.queue_size = None
        """A batch of more calls is turned away, as OpenAI does when too many tokens are queued."""
        self.listed = {}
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
                web.get("/v1/batches", self._list),
                web.get("/v1/messages/batches", self._list),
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
        asked.query = dict(request.query)
        if self.record:
            self.asked.append(asked)
        if self.capacity and self.in_flight >= self.capacity:
            self.faults["full"] += 1
            return error(429, "slow down")
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            if self.fault_rate and self._random.random() < self.fault_rate:
                return await self._fault(request, asked)
            await asyncio.sleep(self.latency)
            answer = self.respond(asked)
            if isinstance(answer, web.Response):
                return answer
            if self.record:
                self.answered[asked.model, prompt, body.get("seed")] += 1
            return web.json_response(answer if isinstance(answer, dict) else encode(protocol, answer, prompt))
        finally:
            self.in_flight -= 1

    async def _fault(self, request, asked):
        self.faults[kind := self._random.choice(self.fault_kinds)] += 1
        if kind == "402":
            return error(402, "Calls in flight hold your credit", metadata={"reason": "in_flight_budget_exhausted"})
        if kind == "counts as text":
            return web.json_response(spoilt(kind, asked.protocol, asked.prompt, self.respond(asked)))
        if kind in WITHIN_200:
            return web.json_response(spoilt(kind, asked.protocol, asked.prompt))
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
        body, name = await request.json(), f"batch-{len(self.listed)}"
        items = body.get("requests") or [json.loads(line) for line in self.files[body["input_file_id"]].splitlines()]
        fate = self.submission_fates.pop(0) if self.submission_fates else "ok"
        if isinstance(fate, web.Response):
            return fate
        if fate != "lost":
            now, protocol = time.time(), "anthropic" if "requests" in body else "openai"
            self.listed[name] = {
                "created_at": datetime.fromtimestamp(now, UTC).isoformat() if protocol == "anthropic" else int(now),
                "input_file_id": body.get("input_file_id"),
                "request_counts": {"processing" if protocol == "anthropic" else "total": len(items)},
            }
            if fate == "full" or len(items) > (self.queue_size or len(items)):
                problem = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached."}
                self.listed[name] |= {"status": "failed", "errors": {"data": [problem]}}
            else:
                self._work_through(name, protocol, items)
        if fate == "silent":
            await asyncio.sleep(60)
        if fate in ("lost", "unanswered"):
            request.transport.abort()
        return web.json_response({"id": name})

    def _work_through(self, name, protocol, items):
        lines = {"good": [], "bad": []}
        for item in reversed(items):
            sent = item.get("params") or item["body"]
            asked = Asked(protocol, sent["model"], sent["messages"][-1]["content"], sent, {})
            fate, reply, status = self.batch_fate(asked), self.respond(asked), 200
            if fate != "ok":
                status, reply = 500, {"error": {"message": "oops"}}
            elif isinstance(reply, web.Response):
                status, reply, fate = reply.status, json.loads(reply.text), "errored"
            elif not isinstance(reply, dict):
                reply = encode(protocol, reply, asked.prompt)
            if protocol == "anthropic" and status == 200:
                result = {"result": {"type": "succeeded", "message": reply}}
            elif protocol == "anthropic":
                cause = {"type": "api_error" if status == 500 else "invalid_request_error", **reply["error"]}
                result = {"result": {"type": fate, "error": {"type": "error", "error": cause}}}
            elif fate == "expired":
                result = {"response": None, "error": {"code": "batch_expired", "message": "expired"}}
            else:
                result = {"response": {"status_code": status, "body": reply}}
            good = status == 200 or protocol == "anthropic"
            lines["good" if good else "bad"].append(json.dumps({"custom_id": item["custom_id"], **result}))
        self.files |= {f"{name}-{kind}": "\n".join(found) for kind, found in lines.items()}
        self.batches[name] = [item["custom_id"] for item in items]

    def _batch(self, name):
        return {
            "id": name,
            "status": "completed" if self.batches_end else "in_progress",
            "output_file_id": f"{name}-good",
            "error_file_id": f"{name}-bad",
            "processing_status": "ended" if self.batches_end else "in_progress",
            "results_url": f"{self.url}/v1/files/{name}-good/content",
            **self.listed[name],
        }

    async def _status(self, request):
        name = request.match_info["id"]
        return web.json_response(self._batch(name)) if name in self.listed else error(404, "no such batch")

    async def _list(self, request):
        """The newest first, two to a page."""
        names, after = list(reversed(self.listed)), request.query.get("after") or request.query.get("after_id")
        rest = names[names.index(after) + 1 :] if after else names
        page = {"data": [self._batch(name) for name in rest[:2]], "has_more": len(rest) > 2}
        return web.json_response(page | {"last_id": rest[:2][-1] if rest else None})


if __name__ == "__main__":
    print(Server(float(sys.argv[1]), record=False).port, flush=True)
    sys.stdin.read()
