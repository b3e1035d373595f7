"""Pins a Hub name or a folder to one revision, and holds what every plugin that loads one has in common."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from harness import HarnessError, Options, Plugin, describe, digest
from harness_hf.hardware import Dtype, pick_dtype

_MODEL_FILES = {".safetensors", ".bin", ".json", ".jinja", ".model", ".txt", ".py"}


class CheckpointOptions(Options):
    revision: str | None = None
    dtype: Dtype = "auto"
    device: str | None = None


class Checkpoint(Plugin):
    """A plugin whose name is a model on the Hub or in a folder."""

    Options: ClassVar[type[Options]] = CheckpointOptions
    tuning = frozenset({"device"})
    marker: ClassVar[str] = "config.json"
    """The file that every such model has."""

    @cached_property
    def revision(self) -> str:
        return find_revision(self.name, self.options.revision, self.marker)

    @cached_property
    def dtype(self) -> str:
        return pick_dtype(self.options.dtype, self.options.device)

    @property
    def source(self) -> dict[str, Any]:
        """Arguments for `from_pretrained`."""
        folder = Path(self.name).expanduser()
        if folder.is_dir():
            return {"pretrained_model_name_or_path": str(folder)}
        return {"pretrained_model_name_or_path": self.name, "revision": self.revision}

    def identity(self) -> dict[str, Any]:
        return {"revision": self.revision, "dtype": self.dtype}


def find_revision(name: str, revision: str | None, marker: str = "config.json") -> str:
    """The commit of a Hub model, or a stamp of a folder's files.

    A copy in the Hub cache wins over the Hub's newest, so that a resumed run goes on with the same model.
    """
    if not name:
        raise HarnessError("name a model on the Hugging Face Hub, or a folder, after the colon")
    folder = Path(name).expanduser()
    if (folder / marker).is_file():
        files = sorted(path for path in folder.rglob("*") if path.suffix in _MODEL_FILES)
        return digest([(str(path.relative_to(folder)), path.stat().st_size, path.stat().st_mtime_ns) for path in files])
    if folder.exists() or name.startswith((".", "/", "~")):
        raise HarnessError(f"{name} is not a model folder: it has no {marker}")
    import huggingface_hub as hub

    try:
        cached = hub.try_to_load_from_cache(name, marker, revision=revision)
        path = cached if isinstance(cached, str) else hub.hf_hub_download(name, marker, revision=revision)
    except Exception as error:
        raise HarnessError(
            f"'{name}' is not a folder here, and the Hugging Face Hub did not supply it. Check the spelling and the "
            f"connection, or set HF_TOKEN for a gated model. ({describe(error)[:160]})"
        ) from None
    return Path(path).parent.name


def quiet_transformers() -> None:
    """Leave stderr to the run's own progress, unless the user has asked transformers to talk."""
    import transformers

    if "TRANSFORMERS_VERBOSITY" not in os.environ:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
