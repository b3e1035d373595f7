"""Opens a store's file in the way that is safe where it lies, and brings it to the current format."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

from harness.base.errors import HarnessError
from harness.store.migration import from_format_1
from harness.store.schema import FORMAT, TABLES

_LOCAL_DISKS = {
    "apfs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "hfs", "ntfs", "overlay", "ramfs", "refs", "tmpfs", "ufs",
    "xfs", "zfs",
}  # fmt: skip


def connect(path: Path | None, writing: bool) -> sqlite3.Connection:
    """With no path the store lives in memory. One that cannot be written is read from a copy, and left untouched."""
    if path and not _is_writable(path):
        if writing:
            raise HarnessError(f"{path} is read-only; give another --output_path")
        path = Path(_copy(path, path.stat().st_mtime_ns).name) / path.name
    db = sqlite3.connect(path or ":memory:", timeout=120, isolation_level=None, check_same_thread=False)
    try:
        if (found := _format(db)) > FORMAT:
            raise HarnessError(f"{path} is in format {found}, and this version reads {FORMAT}; upgrade affect-harness")
        if path is None:
            _upgrade(db)
        elif found < FORMAT or writing:
            with FileLock(path.with_suffix(".lock")):
                _set_journal(db, path)
                _upgrade(db)
        db.execute("PRAGMA cache_size = -16000")  # KiB; keys are random, so the whole index is in use
    except BaseException:
        db.close()
        raise
    return db


def _format(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchall()[0][0])


def _upgrade(db: sqlite3.Connection) -> None:
    """In one transaction, so that a store is always wholly in one format."""
    if (found := _format(db)) < FORMAT:
        with db:
            db.execute("BEGIN IMMEDIATE")
            for table in ("calls", "documents") if found else ():
                db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
            for statement in TABLES:
                db.execute(statement)
            if found:
                from_format_1(db)


def _set_journal(db: sqlite3.Connection, path: Path) -> None:
    """A write-ahead log needs memory that all its users share, which machines on a network file system do not have."""
    import psutil

    mounts = [each for each in psutil.disk_partitions(all=True) if path.resolve().is_relative_to(each.mountpoint)]
    mount = max(reversed(mounts), key=lambda each: len(each.mountpoint), default=None)
    if mount and mount.fstype.lower() in _LOCAL_DISKS:
        db.execute("PRAGMA journal_mode = WAL").fetchall()
        db.execute("PRAGMA wal_autocheckpoint = 8000").fetchall()
    else:
        with suppress(sqlite3.OperationalError):  # another process has it open, and its mode must stand
            db.execute("PRAGMA journal_mode = TRUNCATE").fetchall()
    # In either mode this loses nothing when the process is killed. With the log, it also waits for no disk flush.
    db.execute("PRAGMA synchronous = NORMAL")


def _is_writable(path: Path) -> bool:
    places = [each for each in (path, path.parent) if each.exists()]
    return all(os.access(each, os.W_OK) and each.stat().st_mode & 0o222 for each in places)


@cache
def _copy(path: Path, changed: int) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    for file in (path, *(path.with_name(f"{path.name}-{ending}") for ending in ("wal", "journal"))):
        if file.exists():
            shutil.copyfile(file, Path(folder.name) / file.name)
    return folder
