"""The `replay` plugin: answers each request with a line of a file, such as `affect-eval samples` prints."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness import HarnessError, LocalModel, Reply, Request, listed, unknown
from harness.model import LocalOptions
from harness_replay.lines import Line, read_lines


class ReplayOptions(LocalOptions):
    of: str | None = None
    """Whose lines to take, where the file has several models' or judges'. Part of the name is enough."""


class Replay(LocalModel):
    Options = ReplayOptions
    reads_place = True

    def identity(self) -> dict[str, Any]:
        if not (path := Path(self.name).expanduser()).is_file():
            raise HarnessError("name a JSON Lines file of sample_id, stage and text after the colon")
        with path.open("rb") as stream:
            return {"file": hashlib.file_digest(stream, "sha256").hexdigest()}

    def load(self) -> None:
        lines = list(read_lines(Path(self.name).expanduser()))
        if of := self.options.of:
            names = {name for line in lines for name in (line.model, line.judge) if name}
            wanted = {of} & names or {name for name in names if of in name}
            if len(wanted) != 1:
                raise HarnessError(_several(wanted) if wanted else unknown("model", of, names))
            lines = [line for line in lines if wanted & {line.model, line.judge}]
        self._models = {line.model for line in lines if line.model and not line.judge}
        self._lines: dict[str, list[Line]] = defaultdict(list)
        for line in lines:
            self._lines[line.sample_id].append(line)

    def room(self) -> int:
        return 1024

    def generate_batch(self, requests: Sequence[Request]) -> list[Reply]:
        return list(map(self._reply, requests))

    def _reply(self, request: Request) -> Reply:
        place = request.place
        found = [line for line in self._lines.get(place.sample_id, ()) if line.fits(request)]
        # A variant of a task may replay the task's lines, so these matter only where they tell lines apart.
        found = [line for line in found if line.task in (None, place.task)] or found
        found = [line for line in found if line.call == place.call] or [line for line in found if line.call] or found
        found = [line for line in found if not line.judge or line.messages == request.messages] or found
        where = f"sample {place.sample_id}, stage {place.stage}" + f", call {place.call}" * bool(place.call)
        if not found:
            return Reply(status="error", error=f"the file has no line for {where}")
        if len(self._models) > 1 and not found[0].judge:
            raise HarnessError(_several(self._models))
        if any(line.reply() != found[0].reply() for line in found):
            hint = "; choose with of=NAME" * (len({(line.model, line.judge) for line in found}) > 1)
            raise HarnessError(
                f"lines {listed(line.number for line in found)} give different replies for {where}{hint}"
            )
        if found[0].scores and request.choices and len(found[0].scores) != len(request.choices):
            raise HarnessError(f"line {found[0].number} must have a score for each of {len(request.choices)} choices")
        return found[0].reply()


def _several(names: set[str]) -> str:
    return f"it holds the replies of {listed(sorted(names))}; choose with of=NAME"
