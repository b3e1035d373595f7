"""Errors that a user can act on. The command line prints these as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

from harness.base.secrets import redact


class HarnessError(Exception):
    """Says what was wrong, where, and what to do."""

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


class LicensedDataMissing(HarnessError):
    """A corpus that users must obtain themselves is absent. A group skips such a task; naming it is an error."""


HINTS: dict[tuple[str, str], str] = {}
"""What to write in place of a name that another tool has, by the kind of name. Plugins fill it."""


def hint(what: str, name: str) -> str:
    return HINTS.get((what, name), "")


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Word a failed look-up, with a hint, the nearest known name, or else a list of them."""
    if advice := hint(what, name):
        return f"unknown {what} '{name}'. {advice}"
    names = sorted(known)
    lowered = {each.lower(): each for each in names}
    if close := get_close_matches(name.lower(), lowered, n=1):
        return f"unknown {what} '{name}'. Did you mean '{lowered[close[0]]}'?"
    return f"unknown {what} '{name}'. Known: {listed(names, 20) or 'none'}."


def listed(items: Iterable[object], most: int = 5) -> str:
    """Join the first few items and count the rest."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def describe(error: BaseException) -> str:
    """One redacted line for an exception raised by a plugin or a library."""
    text = " ".join(str(error).split())
    return redact(text if isinstance(error, HarnessError) else f"{type(error).__name__}: {text}")[:600]
