"""The `replay` plugin: answers each request with a line of a file, such as `affect-eval samples` prints."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from harness import HarnessError, LocalModel, Reply, Request, listed, unknown
from harness.model import LocalOptions, Place

_PLACES = ("task", "stage", "condition", "repeat", "call")
_NOT_MODELS = ("reference", "context", "calibration", "check")


class ReplayOptions(LocalOptions):
    of: str | None = None
    """Whose lines to take, where the file has several models'. Part of the name is enough."""


class Replay(LocalModel):
    Options = ReplayOptions
    reads_place = True

    def identity(self) -> dict[str, Any]:
        if not (path := Path(self.name).expanduser()).is_file():
            raise HarnessError("name a JSON Lines file of sample_id, stage and text after the colon")
        with path.open("rb") as stream:
            return {"file": hashlib.file_digest(stream, "sha256").hexdigest()}

    def load(self) -> None:
        lines = list(self._read())
        models = {
            line["model"]
            for _, line in lines
            if "model" in line and not line["model"].startswith((*_NOT_MODELS, "baseline:"))
        }
        wanted = [name for name in models if name == self.options.of] or [
            name for name in models if (self.options.of or "") in name
        ]
        if len(wanted) > 1:
            raise HarnessError(f"it holds the replies of {listed(sorted(wanted))}; choose with of=NAME")
        if self.options.of and not wanted:
            raise HarnessError(unknown("model", self.options.of, models))
        self._lines: dict[str, list[tuple[int, dict[str, Any]]]] = defaultdict(list)
        for number, line in lines:
            if line.get("model") not in models - set(wanted):
                self._lines[str(line["sample_id"])].append((number, line))

    def room(self) -> int:
        return 1024

    def generate_batch(self, requests: Sequence[Request]) -> list[Reply]:
        return [self._reply(request.place) for request in requests]

    def _reply(self, place: Place) -> Reply:
        found = [
            (number, line) for number, line in self._lines.get(place.sample_id, ()) if _fits(line, place, _PLACES[1:])
        ]
        # A variant of a task may replay the task's lines, so the task matters only where it tells lines apart.
        found = [(number, line) for number, line in found if _fits(line, place, _PLACES[:1])] or found
        replies = [_reply(line) for _, line in found]
        where = f"sample {place.sample_id}, stage {place.stage}" + f", call {place.call}" * bool(place.call)
        if any(each != replies[0] for each in replies):
            raise HarnessError(f"lines {listed(number for number, _ in found)} give different replies for {where}")
        return replies[0] if replies else Reply(status="error", error=f"the file has no line for {where}")

    def _read(self) -> Iterator[tuple[int, dict[str, Any]]]:
        with Path(self.name).expanduser().open("rb") as stream:
            for number, text in enumerate(stream, 1):
                try:
                    line = json.loads(text) if text.strip() else None
                except ValueError as error:
                    raise HarnessError(f"line {number} is not JSON: {getattr(error, 'msg', error)}") from None
                if line is not None:
                    if not isinstance(line, dict) or "sample_id" not in line or not {"text", "raw_text"} & line.keys():
                        raise HarnessError(f"line {number} must be an object with sample_id, stage and text")
                    yield number, line


def _fits(line: dict[str, Any], place: Place, keys: Sequence[str]) -> bool:
    """A key that the line leaves out fits any value, except that it is then the only call, and the first repeat."""
    unstated = {"call": "", "repeat": 0}
    given = {key: unstated.get(key) if line.get(key) is None else line[key] for key in keys}
    return all(value is None or str(value) == str(getattr(place, key)) for key, value in given.items())


def _reply(line: dict[str, Any]) -> Reply:
    text = line.get("raw_text", line.get("text"))
    text = text if isinstance(text, str) else "" if text is None else json.dumps(text, ensure_ascii=False)
    status: Any = line["status"] if line.get("status") in ("refused", "error") else "ok"
    return Reply(
        text,
        status,
        bool(line.get("cut")),
        line.get("scores"),
        error=line.get("error"),
        reasoning=line.get("reasoning") or "",
    )
