"""The shared file: gzipped JSON, checked against this schema before anything in it is used."""

import gzip
import json
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field

from harness.base.errors import HarnessError
from harness.base.hashing import digest
from harness.base.options import Options, check
from harness.sample import Sample

KIND, FORMAT = "affect-harness shared run", 1
HASHED = "sha256:"
_MOST_BYTES = 500_000_000
_STORE_MARK = b"SQLite format 3"
SharedAnswer = tuple[str, Any, str | None, list[float | None] | None, list[float] | None]


class _Part(Options):
    model_config = ConfigDict(allow_inf_nan=True)


class SharedTally(_Part):
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    cut: int
    shortened: int
    deviations: list[str]
    served_models: list[str]


class SharedSeries(_Part):
    role: Literal["model", "baseline", "reference", "context", "check"]
    model: str
    model_id: str
    stage: str
    condition: str | None
    judge: str
    judge_id: str
    repeats: int = Field(gt=0, le=1000)
    gold_history: bool
    self_judged: bool
    provenance: dict[str, dict[str, Any] | str | int]
    tallies: dict[str, SharedTally]
    answers: list[SharedAnswer]
    """Each distinct one once."""
    rows: list[int | None]
    """Indices into `answers`: for each sample in the task's order, its repeats."""


class SharedTask(_Part):
    id: str
    name: str
    protocol: dict[str, Any]
    settings: str
    time: str
    caution: float = Field(ge=1, le=1000)
    conditions: dict[str, dict[Literal["hindsight", "control", "judged"], bool]] = Field(min_length=1)
    scored: list[str] = Field(min_length=1)
    checked: list[str]
    samples_hash: str
    series: list[SharedSeries]


class Shared(_Part):
    kind: str = KIND
    format: int = FORMAT
    tasks: list[SharedTask] = Field(min_length=1)


def samples_hash(samples: Sequence[Sample]) -> str:
    """Of the texts together with gold, so that trying labels cannot undo it."""
    return digest([(each.id, each.turn.text, each.fields, each.choices, each.gold, each.ratings) for each in samples])


def is_shared(path: Path) -> bool:
    """Any file but a store is taken for one, so that a damaged one is refused as such."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(len(_STORE_MARK)) != _STORE_MARK


def read_shared(path: Path) -> Shared:
    try:
        with gzip.open(path) as stream:
            text = stream.read(_MOST_BYTES + 1)
        if len(text) > _MOST_BYTES:
            raise HarnessError(f"{path}: unpacks to more than the limit of {_MOST_BYTES // 10**6} MB")
        body = json.loads(text)
    except (OSError, EOFError, ValueError, RecursionError, zlib.error):
        raise HarnessError(
            f"{path} is neither a store nor a whole shared file. If it was shared, get it again"
        ) from None
    if not isinstance(body, dict) or body.get("kind") != KIND:
        raise HarnessError(f"{path} was not written by `affect-eval share`")
    if isinstance(body.get("format"), int) and body["format"] > FORMAT:
        raise HarnessError(
            f"{path} is in format {body['format']}, and this version reads {FORMAT}; upgrade affect-harness"
        )
    return check(Shared, body, f"{path} is damaged")
