"""Gets a model's answers with no store and no retries, and holds a plugin to a rule."""

from collections.abc import Awaitable, Sequence
from typing import Any

from harness.model import Again, LocalModel, Model, Reply, Request, TooLong
from harness.run.loop import run_coroutine


def require(holds: bool, rule: str) -> None:
    if not holds:
        raise AssertionError(rule)


def answers_of(model: Model | LocalModel, requests: Sequence[Request]) -> dict[str, Any]:
    """By request key, exactly as the plugin returned them."""
    model.load()
    try:
        if isinstance(model, LocalModel):
            return _local_answers(model, requests)
        return run_coroutine(_answers(model, requests))
    finally:
        model.unload()


def _local_answers(model: LocalModel, requests: Sequence[Request]) -> dict[str, Any]:
    answers: dict[str, Reply | str | TooLong] = {}
    waiting = list(requests)
    for _ in range(1000):
        room = model.room()
        answers |= model.step(waiting[:room])
        del waiting[:room]
        if len(answers) == len(requests):
            return answers
    raise AssertionError("step() never returned every request")


async def _answers(model: Model, requests: Sequence[Request]) -> dict[str, Any]:
    try:
        return {request.key: await _answer(model, request) for request in requests}
    finally:
        await model.close()


async def _answer(model: Model, request: Request) -> Any:
    try:
        answer = model.generate(request)
        return await answer if isinstance(answer, Awaitable) else answer
    except Again:
        return await _answer(model, request)
