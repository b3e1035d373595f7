"""Hands out the publishers' files, which `sources.csv` pins to a commit and a checksum."""

import csv
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from harness import Download, Files, say

_HOST = "https://raw.githubusercontent.com/"


@cache
def _pinned() -> dict[str, dict[str, str]]:
    with Path(__file__).with_name("sources.csv").open(encoding="utf-8", newline="") as stream:
        return {row["name"]: row for row in csv.DictReader(stream)}


def names(folder: str) -> list[str]:
    return [name for name in _pinned() if name.startswith(f"{folder}/")]


@contextmanager
def reading(files: Files, name: str) -> Iterator[str]:
    """Yield the file's text. A failure inside the block names the file.

    The first checksum is the publisher's. Any other is of a copy with the same items.
    """
    checksums = _pinned()[name]["sha256"].split()
    with files.reading(Download(name, _HOST + quote(_pinned()[name]["source"]), checksums[0])) as path:
        if files.hashes[name] not in checksums:
            say(f"Warning: {path} differs from the pinned release, so its scores may not compare with published ones")
        yield path.read_text(encoding="utf-8-sig")


def text_of(files: Files, name: str) -> str:
    with reading(files, name) as text:
        return text


def json_lines(text: str) -> list[Any]:
    return [json.loads(line) for line in text.split("\n") if line.strip()]
