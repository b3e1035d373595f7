"""Messages and progress, on stderr."""

import re
import shutil
import sys
import time
from datetime import timedelta

from harness.base.secrets import redact

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """The text without control characters, which a terminal would obey."""
    return _CONTROL.sub(" ", text)


def say(message: str) -> None:
    erase = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(erase + printable(redact(message)), file=sys.stderr, flush=True)


class Progress:
    """A count with its rate and time left: one live line on a terminal, a line every ten seconds in a log."""

    def __init__(self, title: str, total: int, unit: str) -> None:
        self._title, self._total, self._unit = printable(title), total, unit
        self._live = sys.stderr.isatty()
        self._started = self._shown = time.monotonic()
        self._done = 0

    def update(self, done: int) -> None:
        self._done = done
        if (now := time.monotonic()) - self._shown < (0.2 if self._live else 10):
            return
        self._shown = now
        rate = done / (now - self._started)
        left = f"{timedelta(seconds=round((self._total - done) / rate))} left" if done else "starting"
        line = f"{done:,}/{self._total:,} {self._unit}, {rate:,.1f}/s, {left}  {self._title}"
        if self._live:
            print(f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}", end="", file=sys.stderr, flush=True)
        else:
            say(line)

    def close(self, done: int | None = None) -> None:
        """`done` is for work of which a part turned out to be needless."""
        if done := self._done if done is None else done:
            say(f"{self._title}: {done:,} {self._unit} in {time.monotonic() - self._started:.1f} s")
