"""The settings of a run, from keywords, flags or a YAML file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from harness.base.options import KeyPath, Options, check
from harness.base.spec import parse_pairs, split_names
from harness.base.yamlfile import Document, read_yaml
from harness.store.database import DEFAULT_FOLDER
from harness.tasks.schema import GenerationKwargs


def _many(value: Any) -> Any:
    return [value] if isinstance(value, str | Path) else value


def _names(value: Any) -> Any:
    return split_names(value) if isinstance(value := _many(value), list | tuple) else value


def _pairs(value: Any) -> Any:
    return parse_pairs(value) if isinstance(value, str | Mapping) else value


class RunConfig(Options):
    model: Annotated[list[str], BeforeValidator(_many)] = Field([], repr=False)
    judge: Annotated[list[str], BeforeValidator(_many)] = Field([], repr=False)
    tasks: Annotated[list[str], BeforeValidator(_names)] = []
    limit: int | None = Field(None, gt=0)
    output_path: Path = DEFAULT_FOLDER
    model_args: Annotated[dict[str, Any], BeforeValidator(_pairs)] = Field({}, repr=False)
    gen_kwargs: Annotated[GenerationKwargs, BeforeValidator(_pairs)] = GenerationKwargs()
    stage_from: dict[str, str] = Field({}, repr=False)
    seed: int = Field(0, ge=0)
    repeats: int | None = Field(None, gt=0, le=1000)
    num_fewshot: int | None = Field(None, ge=0, le=100)
    resamples: int = Field(2000, ge=0, le=100_000)
    device: str | None = None
    batch_size: Annotated[int | None, BeforeValidator(lambda value: None if value == "auto" else value)] = Field(
        None, gt=0
    )
    data_dir: Path | None = None
    include_path: Annotated[list[Path], BeforeValidator(_many)] = []
    dry_run: bool = False
    until_settled: bool = False
    max_cost: float | None = Field(None, ge=0)
    batch: bool = False
    workers: int | None = Field(None, gt=0)
    ray_address: str | None = None


def read_config(file: str | Path | None, given: Mapping[str, Any]) -> RunConfig:
    """What is `given` wins over the file, whose paths are relative to the working folder as flags are."""
    document = read_yaml(Path(file)) if file else Document(Path())
    given = {key: value for key, value in given.items() if value is not None}

    def where(keys: KeyPath) -> str:
        return document.where(keys) if file and not (keys and keys[0] in given) else "run"

    return check(RunConfig, {**document.values, **given}, where)
