"""Lets runs that share a store agree on which of them makes a call."""

import uuid
from contextlib import ExitStack
from typing import Self

from filelock import FileLock, Timeout

from harness.store.database import Store


class Claims:
    """A run holds a lock for as long as it lives, so the claims of one that was killed are known to be void."""

    def __init__(self, store: Store) -> None:
        self._store, self._owner, self._exits = store, uuid.uuid4().hex, ExitStack()

    def __enter__(self) -> Self:
        self._exits.callback(self._forget, self._owner)
        self._exits.enter_context(self._lock(self._owner))
        self.drop_dead()
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def take(self, key: str) -> bool:
        return bool(self._store.run("INSERT OR IGNORE INTO claims VALUES (?, ?)", key, self._owner).rowcount)

    def release(self, key: str) -> None:
        self._store.run("DELETE FROM claims WHERE key = ?", key)

    def drop_dead(self) -> None:
        for (owner,) in self._store.run("SELECT DISTINCT owner FROM claims WHERE owner != ?", self._owner).fetchall():
            try:
                with self._lock(owner).acquire(blocking=False):
                    self._forget(owner)
            except Timeout:
                continue

    def _lock(self, owner: str) -> FileLock:
        assert self._store.path is not None
        return FileLock(self._store.path.with_name(f".run-{owner}.lock"), thread_local=False)

    def _forget(self, owner: str) -> None:
        assert self._store.path is not None
        self._store.run("DELETE FROM claims WHERE owner = ?", owner)
        self._store.path.with_name(f".run-{owner}.lock").unlink(missing_ok=True)
