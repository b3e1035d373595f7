"""Reads and checks the lines of a file of replies."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ValidationError

from harness import HarnessError, Reply, Request

# What a stage's only or first call is named: plainly; in a procedure; for ratings together; for a lone rating.
_FIRST_CALLS = ("", "1", "all", "rating")


def _name(given: Any) -> Any:
    """A table's export may write the number 7 as 7.0."""
    return str(given).removesuffix(".0") if isinstance(given, int | float) else given


Name = Annotated[str, BeforeValidator(_name)]


class Line(BaseModel):
    number: int
    sample_id: Name
    text: Any = None
    raw_text: Any = None
    task: str | None = None
    stage: str | None = None
    condition: str | None = None
    repeat: int | None = None
    call: Name | None = None
    model: Name | None = None
    judge: Name | None = None
    messages: list[dict[str, Any]] | None = None
    status: str | None = None
    cut: bool | None = None
    scores: list[float] | None = None
    reasoning: str | None = None
    error: str | None = None

    def fits(self, request: Request) -> bool:
        """A key that is left out fits any value, except that the line is then the first call of the first repeat.

        The line for a call also fits its further tries, since a file that ends with it has no better reply.
        """
        place = request.place
        first_try = place.call.partition("#")[0]
        # A verdict is on one text: that of its prompt, or all that an evaluator was given.
        judged = str(self.messages[-1].get("content")) if self.judge and self.messages else ""
        return (
            self.stage in (None, place.stage)
            and self.condition in (None, place.condition)
            and (self.repeat or 0) == place.repeat
            and (self.call in (place.call, first_try) if self.call else first_try in _FIRST_CALLS)
            and judged in request.messages[-1]["content"]
        )

    def reply(self) -> Reply:
        text = self.text if self.raw_text is None else self.raw_text
        text = text if isinstance(text, str) else "" if text is None else json.dumps(text, ensure_ascii=False)
        status: Any = self.status if self.status in ("refused", "error") else "ok"
        return Reply(text, status, bool(self.cut), self.scores, error=self.error, reasoning=self.reasoning or "")


def read_lines(path: Path) -> Iterator[Line]:
    with path.open("rb") as stream:
        for number, text in enumerate(stream, 1):
            if text.strip(b"\xef\xbb\xbf \t\r\n"):
                yield _line(number, text)


def _line(number: int, text: bytes) -> Line:
    try:
        given = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise HarnessError(f"line {number} is not JSON: {getattr(error, 'msg', error)}") from None
    if not isinstance(given, dict) or "sample_id" not in given or not {"text", "raw_text"} & given.keys():
        raise HarnessError(f"line {number} must be an object with sample_id, stage and text")
    try:
        return Line.model_validate(given | {"number": number})
    except ValidationError as error:
        problem = error.errors()[0]
        raise HarnessError(f"line {number}, {problem['loc'][0]}: {problem['msg']}") from None
