"""The SQLite file under the output path: every call as it finishes, and what each run made of them."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from filelock import FileLock

from harness.base.errors import HarnessError
from harness.model import Messages, Reply, Usage

FILE_NAME = "store.sqlite"
DEFAULT_FOLDER = Path("results/runs")
FORMAT = 1
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE calls (key TEXT PRIMARY KEY, status TEXT NOT NULL, reply TEXT NOT NULL, messages TEXT NOT NULL);
CREATE TABLE documents (
    kind TEXT NOT NULL, id TEXT NOT NULL, progress INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (kind, id)
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_DEFAULTS = {field.name: field.default for field in fields(Reply)}


class Store:
    """Several processes may share one. With no path it lives in memory."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        with self._explaining():
            self._db = sqlite3.connect(path or ":memory:", timeout=120, isolation_level=None, check_same_thread=False)
            if path is None:
                self._db.executescript(_SCHEMA)
            elif self._format() == 0:
                with FileLock(path.with_suffix(".lock")):
                    if self._format() == 0:
                        self._db.executescript(_SCHEMA)
            if (found := self._format()) != FORMAT:
                raise HarnessError(
                    f"{path} is in format {found}, and this version reads {FORMAT}; upgrade affect-harness"
                )
            # With a write-ahead log this loses nothing when the process is killed, and waits for no disk flush.
            self._db.execute("PRAGMA synchronous = NORMAL")
            self._db.execute("PRAGMA cache_size = -16000")  # KiB; keys are random, so the whole index is in use
            self._db.execute("PRAGMA wal_autocheckpoint = 8000")

    @classmethod
    def create(cls, folder: Path) -> "Store":
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise HarnessError(f"the output path {folder} cannot be made a folder: {error.strerror}") from None
        return cls(folder / FILE_NAME)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def together(self, writing: bool = False) -> Iterator[None]:
        """Take the file's lock once for many statements. What was written stands, however the block ends."""
        self._run("BEGIN IMMEDIATE" if writing else "BEGIN")
        try:
            yield
        finally:
            if self._db.in_transaction:
                self._run("COMMIT")

    def reply(self, key: str) -> Reply | None:
        """The stored answer, unless there is none or it was an error."""
        rows = self._run("SELECT reply FROM calls WHERE key = ? AND status != 'error'", key).fetchall()
        return _decode(rows[0][0]) if rows else None

    def call(self, key: str) -> tuple[Messages, Reply] | None:
        rows = self._run("SELECT messages, reply FROM calls WHERE key = ?", key).fetchall()
        return (json.loads(rows[0][0]), _decode(rows[0][1])) if rows else None

    def add(self, key: str, messages: Messages, reply: Reply) -> Reply:
        """Return the reply that now stands: another process may have answered first."""
        values = {name: value for name, default in _DEFAULTS.items() if (value := getattr(reply, name)) != default}
        if usage := reply.usage:
            values["usage"] = [usage.input_tokens, usage.output_tokens, usage.cached_tokens]
        written = self._run(
            "INSERT INTO calls VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET status = excluded.status, "
            "reply = excluded.reply, messages = excluded.messages WHERE status = 'error'",
            key, reply.status, json.dumps(values, default=str), json.dumps(messages),
        )  # fmt: skip
        return reply if written.rowcount else self.reply(key) or reply

    def mark_as_errors(self, keys: Sequence[str]) -> None:
        """The next run makes these calls again."""
        for key in keys:
            self._run("UPDATE calls SET status = 'error' WHERE key = ?", key)

    def put(self, kind: str, name: str, body: Any, progress: int = 0) -> None:
        """Store a JSON document, unless one that got further is there already."""
        self._run(
            "INSERT INTO documents VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET progress = excluded.progress, "
            "body = excluded.body WHERE excluded.progress >= progress",
            kind, name, progress, json.dumps(body, default=str),
        )  # fmt: skip

    def documents(self, kind: str) -> Iterator[tuple[str, Any]]:
        for name, body in self._run("SELECT id, body FROM documents WHERE kind = ? ORDER BY rowid", kind).fetchall():
            yield name, json.loads(body)

    def remove(self, kind: str, name: str) -> None:
        self._run("DELETE FROM documents WHERE kind = ? AND id = ?", kind, name)

    def _format(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchall()[0][0])

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._db.execute(statement, values)
        except sqlite3.Error:
            with self._explaining():
                raise

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise HarnessError(f"{self.path}: the store cannot be used ({error})") from None


def _decode(text: str) -> Reply:
    values = json.loads(text)
    if "usage" in values:
        values["usage"] = Usage(*values["usage"])
    return Reply(**values)
