"""Runs a process and measures it; sets up the peers' environment and the loopback server."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu: float
    megabytes: float
    output: str
    log: str


def measure(*command: object) -> Measured:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        started = time.monotonic()
        process = subprocess.Popen([str(part) for part in command], stdout=output, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
        output.seek(0)
        log.seek(0)
        if status:
            sys.exit(log.read()[-3000:])
        return Measured(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read(), log.read())


def ours(*arguments: object) -> Measured:
    return measure(sys.executable, "-m", "harness", *arguments)


def stored_calls(folder: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in ours("samples", folder).output.splitlines()]


def peer(script: str, job: dict[str, Any], folder: Path) -> Measured:
    """The peers live in `.peers`, or in the environment that AFFECT_EVAL_PEERS names."""
    home = Path(os.environ.get("AFFECT_EVAL_PEERS", HERE.parent / ".peers"))
    if not (home / "bin" / "inspect").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        wanted = ["-r", HERE / "peers" / "requirements.txt", "-c", HERE.parent / "constraints.txt"]
        subprocess.run([str(part) for part in (home / "bin" / "pip", "install", "-q", *wanted)], check=True)
    (folder / "job.json").write_text(json.dumps(job))
    return measure(home / "bin" / "python", HERE / "peers" / script, folder / "job.json")


@contextmanager
def server(latency: float) -> Iterator[str]:
    command = [sys.executable, str(HERE.parent / "tests" / "server.py"), str(latency)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        yield f"http://127.0.0.1:{int(process.stdout.readline())}/v1"
