"""Makes the calls of a finished run with Inspect: one of its samples for each of ours, with that sample's prompts."""

import json
import sys
from pathlib import Path
from typing import Any

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.solver import solver

job = json.loads(Path(sys.argv[1]).read_text())


def calls() -> Any:
    async def solve(state: Any, generate: Any) -> Any:
        for prompt in job["prompts"][state.sample_id - 1]:
            state.output = await get_model().generate(prompt)
        return state

    return solve


(log,) = inspect_ai.eval(
    inspect_ai.Task([Sample(prompts[0]) for prompts in job["prompts"]], solver=solver(calls)()),
    model="openai-api/local/m",
    model_base_url=job["url"],
    model_args={"api_key": "none"},
    max_connections=64,
    display="none",
    log_dir=job["logs"],
)
assert log.status == "success", log.error
