"""The SQLite file under the output path: every raw reply as it arrives, and which answers each belongs to."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from harness.base.errors import HarnessError
from harness.model import Messages, Reply
from harness.store.connection import connect
from harness.store.runs import Link, Series
from harness.store.schema import REPLY, decode, encode, to_json

FILE_NAME = "store.sqlite"
DEFAULT_FOLDER = Path("results/runs")
THINKER = "thinker"
"""The kind of document that says of a model that it begins its replies in reasoning, with no mark to show it."""
Linked = tuple[str, int, str, int, str | None, Reply | None]
"""A link's sample, repeat, part, parts and given answer, with its reply."""


class Store:
    """Several processes may share one. With no path it lives in memory."""

    def __init__(self, path: Path | None, writing: bool = False) -> None:
        self.path = path
        with self._explaining():
            self._db = connect(path, writing)

    @classmethod
    def create(cls, folder: Path) -> "Store":
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise HarnessError(f"the output path {folder} cannot be made a folder: {error.strerror}") from None
        return cls((folder / FILE_NAME).resolve(), writing=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    @contextmanager
    def together(self, writing: bool = False) -> Iterator[None]:
        """Take the file's lock once for many statements. What was written stands, however the block ends."""
        if self._db.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE" if writing else "BEGIN")
        try:
            yield
        finally:
            if self._db.in_transaction:
                self.run("COMMIT")

    def find(self, key: str) -> tuple[int, Reply] | None:
        """The call's number and reply, unless there is none or it is to be made again."""
        rows = self.run(f"SELECT id, {REPLY} FROM calls WHERE key = ? AND NOT again", key).fetchall()
        return (rows[0][0], decode(rows[0][1:])) if rows else None

    def reply(self, key: str) -> Reply | None:
        return found[1] if (found := self.find(key)) else None

    def add(self, key: str, messages: Messages, reply: Reply) -> tuple[int, Reply]:
        """Return the call that now stands: another process may have answered first. Call it within `together`."""
        rows = self.run("SELECT id, again FROM calls WHERE key = ?", key).fetchall()
        number, again = rows[0] if rows else (None, True)
        if not again and (found := self.find(key)):
            return found
        values = number, key, reply.status == "error", *encode(reply)
        number = self.run("INSERT OR REPLACE INTO calls VALUES (?,?,?,?,?,?,?,?,?,?,?,?)", *values).lastrowid or 0
        self.run("INSERT OR REPLACE INTO prompts VALUES (?, ?)", number, to_json(messages))
        return number, reply

    def mark_as_errors(self, keys: Sequence[str]) -> None:
        """The next run makes these calls again."""
        for key in keys:
            self.run("UPDATE calls SET status = 'error', again = 1 WHERE key = ?", key)

    def number(self, series: Iterable[Series]) -> None:
        """Give each its place here."""
        with self.together(writing=True):
            for each in series:
                self.run("INSERT OR IGNORE INTO series VALUES (NULL, ?, NULL)", each.id)
                (each.number,) = self.run("SELECT number FROM series WHERE id = ?", each.id).fetchall()[0]
                each.store = self.path

    def begin(self, series: Iterable[Series]) -> None:
        """Record them, with no links yet."""
        for each in series:
            self.run("UPDATE series SET body = ? WHERE number = ?", to_json(each.to_json()), each.number)
            self.run("DELETE FROM links WHERE series = ?", each.number)

    def link(self, links: Iterable[Link]) -> None:
        with self._explaining():
            self._db.executemany("INSERT OR REPLACE INTO links VALUES (?,?,?,?,?,?,?,?)", links)

    def series(self) -> list[Series]:
        rows = self.run("SELECT number, body FROM series WHERE body IS NOT NULL ORDER BY number").fetchall()
        return [Series(**json.loads(body), store=self.path, number=number) for number, body in rows]

    def progress(self) -> dict[int, float]:
        """How many answers each series has that no later run would ask for again."""
        return dict(
            self.run(
                "SELECT series, round(total(1.0 / parts), 3) FROM links WHERE parts AND (call IS NULL OR call NOT IN "
                "(SELECT id FROM calls WHERE status = 'error')) GROUP BY series"
            ).fetchall()
        )

    def linked(self, series: int) -> list[Linked]:
        """Equal replies may be one object."""
        once = lru_cache(maxsize=256)(decode)
        columns = f"sample, repeat, part, parts, given, {REPLY}"
        query = f"SELECT {columns} FROM links LEFT JOIN calls ON id = call WHERE series = ?"
        return [row[:5] + (row[5] and once(row[5:]),) for row in self.run(query, series).fetchall()]  # noqa: RUF005

    def prompt(self, series: int, sample: str, repeat: int, part: str) -> tuple[str, Messages]:
        """Who was asked, and what."""
        link = "series = ? AND sample = ? AND repeat = ? AND part = ?"
        query = f"SELECT party, messages FROM links JOIN prompts USING (call) WHERE {link}"
        party, messages = self.run(query, series, sample, repeat, part).fetchall()[0]
        return party, json.loads(messages)

    def calls(self, series: int, sample: str) -> list[tuple[str, str, Messages, Reply]]:
        """Those of the sample's first repeat, in the order that they were made: part, party, messages and reply."""
        tables = "links JOIN calls ON id = links.call JOIN prompts ON prompts.call = id"
        query = f"SELECT part, party, messages, {REPLY} FROM {tables} WHERE series = ? AND sample = ? AND repeat = 0"
        rows = self.run(f"{query} ORDER BY id", series, sample).fetchall()
        return [(part, party, json.loads(messages), decode(tuple(rest))) for part, party, messages, *rest in rows]

    def put(self, kind: str, name: str, body: Any) -> None:
        """Store a JSON document."""
        with self.together(writing=True):  # in place, so that documents keep their order
            if not self.run(
                "UPDATE documents SET body = ? WHERE kind = ? AND id = ?", text := to_json(body), kind, name
            ).rowcount:
                self.run("INSERT INTO documents VALUES (?, ?, ?)", kind, name, text)

    def documents(self, kind: str) -> Iterator[tuple[str, Any]]:
        for name, body in self.run("SELECT id, body FROM documents WHERE kind = ? ORDER BY rowid", kind).fetchall():
            yield name, json.loads(body)

    def remove(self, kind: str, name: str) -> None:
        self.run("DELETE FROM documents WHERE kind = ? AND id = ?", kind, name)

    def run(self, statement: str, *values: object) -> sqlite3.Cursor:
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
