"""Local models against their peers: the first release, llama.cpp's server, and lm-eval."""

import argparse
import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import aiohttp
from measure import HERE, Measured, measure, ours, peer, stored_calls

_FIRST_RELEASE = "637ac54"


def _default_run(given: argparse.Namespace, folder: Path, limit: int | None = None) -> list[object]:
    task, size = given.task or "meld_blind", limit or given.limit or 32
    return ["run", "-M", f"hf:{given.model}", "-t", task, "-L", size, "--seed", given.seed, "-o", folder]


def _generated(folder: Path) -> list[dict[str, Any]]:
    return [call for call in stored_calls(folder) if "judge" not in call]


def default(folder: Path, given: argparse.Namespace) -> None:
    """A whole run at default settings against the first release, and how much of what it wrote nobody reads."""
    from tokenizers import Tokenizer

    source = f"git+{HERE.parent.as_uri()}@{_FIRST_RELEASE}"
    measure(sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", folder / "old", source)
    harness = [sys.executable, "-P", "-m", "harness"]
    commands = {"old": ["env", f"PYTHONPATH={folder / 'old'}", *harness], "new": harness}
    found = {}
    for name, command in commands.items():
        # The judge is fitted, and the files are in memory, before the clock starts.
        measure(*command, *_default_run(given, folder / f"warm-{name}", 1), "--gen_kwargs", "max_gen_toks=2")
        found[name] = measure(*command, *_default_run(given, folder / f"run-{name}"))
    old, new = found["old"].seconds, found["new"].seconds
    print(f"ours {new:.1f} s, {_FIRST_RELEASE} {old:.1f} s: {old / new:.2f}x (target 2.5x)")
    tokenizer, calls = Tokenizer.from_pretrained(given.model), _generated(folder / "run-new")
    whole = _generated(folder / "run-old")
    written, read, before = (
        sum(len(tokenizer.encode(call.get(key) or "", add_special_tokens=False).ids) for call in among)
        for among, key in ((calls, "raw_text"), (calls, "text"), (whole, "raw_text"))
    )
    print(
        f"{written:,} tokens written, where it wrote {before:,}; {1 - read / written:.0%} unread (target 15%)",
        flush=True,
    )
    if given.gguf:
        _against_llama(given, calls, found["new"])


def _against_llama(given: argparse.Namespace, calls: Sequence[dict[str, Any]], run: Measured) -> None:
    """Both times include loading the model. The server gets every prompt at once, with no stage waiting for another."""
    own = float(re.findall(r"hf:.*calls in ([\d.]+) s", run.log)[0])
    times = {slots: _llama_seconds(given, calls, slots) for slots in given.slots}
    shown = ", ".join(f"{seconds:.1f} s at {slots} slots" for slots, seconds in times.items())
    print(f"generating: ours {own:.1f} s, llama-server {shown}: {min(times.values()) / own:.2f}x (target 2.5x)")


def _llama_seconds(given: argparse.Namespace, calls: Sequence[dict[str, Any]], slots: int) -> float:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    context = slots * (max(call["input_tokens"] + call["output_tokens"] for call in calls) + 64)
    flags = {"-m": given.gguf, "--host": "127.0.0.1", "--port": port, "-np": slots, "-c": context, "-t": os.cpu_count()}
    command = [given.llama_server, *(str(each) for pair in flags.items() for each in pair)]
    started = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            asyncio.run(_ask_llama(f"http://127.0.0.1:{port}", calls, slots, process))
            return time.monotonic() - started
        finally:
            process.terminate()


async def _ask_llama(url: str, calls: Sequence[dict[str, Any]], slots: int, server: "subprocess.Popen[bytes]") -> None:
    async def is_ready() -> bool:
        try:
            return (await session.get("/health")).ok
        except aiohttp.ClientConnectionError:
            return False

    async def ask(call: dict[str, Any]) -> None:
        tokens = max(call["output_tokens"], 1)
        body = {"messages": call["messages"], "max_tokens": tokens, "ignore_eos": True, "cache_prompt": True}
        reply = await (await session.post("/v1/chat/completions", json=body | {"temperature": 0.7})).json()
        assert reply["usage"]["completion_tokens"] == tokens, reply

    limits: dict[str, Any] = {"connector": aiohttp.TCPConnector(limit=slots), "timeout": aiohttp.ClientTimeout()}
    async with aiohttp.ClientSession(url, **limits) as session:
        while not await is_ready():
            assert server.poll() is None, "llama-server did not start"
            await asyncio.sleep(0.05)
        # Sorted, prompts that share a beginning follow each other, which suits its cache best.
        await asyncio.gather(*map(ask, sorted(calls, key=lambda call: json.dumps(call["messages"]))))


def _lm_eval(folder: Path, given: argparse.Namespace, run: Measured, target: int, **job: Any) -> list[str]:
    dtype, device = re.findall(r"(\w+) on (\S+),", run.log)[0]
    print(f"ours {run.seconds:.1f} s, {run.megabytes:.0f} MB, {dtype}", flush=True)
    other = peer("with_lm_eval.py", {"model": given.model, "dtype": dtype, "device": device, **job}, folder)
    print(f"lm-eval {other.seconds:.1f} s: {other.seconds / run.seconds:.1f}x (target {target}x)")
    texts: list[str] = json.loads(other.output.splitlines()[-1])["texts"]
    return texts


def greedy(folder: Path, given: argparse.Namespace) -> None:
    """A whole Q1-Q6 run of 32 greedy tokens, the model judging itself, against lm-eval on the same prompts."""
    spec, settings = f"hf:{given.model}", {"temperature": 0, "max_gen_toks": 32}
    more = ("--judge", spec, "--gen_kwargs", ",".join(f"{name}={value}" for name, value in settings.items()))
    run = ours(
        "run",
        "-M",
        spec,
        "-t",
        given.task or "meld",
        "-L",
        given.limit or 128,
        "--seed",
        given.seed,
        "-o",
        folder,
        *more,
    )
    calls = [call for call in stored_calls(folder) if call["model"] not in ("calibration", "check")]
    generated = [call for call in calls if "judge" not in call]
    # Where two conditions gave the same reply, we judge it once, and so does the peer.
    judged = {json.dumps(call["messages"]): call for call in calls if "judge" in call}
    labels = _labels(folder)
    job = {
        "generate": [call["messages"] for call in generated],
        "score": [[each["messages"], labels] for each in judged.values()],
    }
    texts = _lm_eval(folder, given, run, 5, settings=settings, **job)
    same = sum(text.strip().startswith(call["raw_text"].strip()) for call, text in zip(generated, texts, strict=True))
    print(f"{same} of {len(generated)} texts are equal, as far as ours go")


def choices(folder: Path, given: argparse.Namespace) -> None:
    """A label task of 1,000 samples against lm-eval's scoring of the same labels after the same prompts."""
    task = given.task or "meld_erc"
    run = ours(
        "run", "-M", f"hf:{given.model}", "-t", task, "-L", given.limit or 1000, "--seed", given.seed, "-o", folder
    )
    labels = _labels(folder)
    _lm_eval(folder, given, run, 4, generate=[], score=[[call["messages"], labels] for call in _generated(folder)])


def _labels(folder: Path) -> list[str]:
    from harness import load

    return load(folder).tasks[0].labels
