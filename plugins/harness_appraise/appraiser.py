"""The `appraiseplm` plugin."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from harness import Appraisal, Appraiser, HarnessError, cache_folder, unknown
from harness_appraise.recipe import CONFIG_FILE, Head
from harness_hf.checkpoint import Checkpoint, CheckpointOptions
from harness_hf.hardware import pick_device


def default_folder() -> Path:
    return cache_folder() / "appraiseplm"


class AppraiserOptions(CheckpointOptions):
    head: Head | None = None
    """Another head that was trained beside the model's own."""
    batch_size: int = Field(48, gt=0)


class AppraisePLM(Checkpoint, Appraiser):
    Options = AppraiserOptions
    marker = CONFIG_FILE

    def __init__(self, name: str, options: AppraiserOptions) -> None:
        super().__init__(name or str(default_folder()), options)
        folder = Path(self.name).expanduser()
        on_hub = self.name.count("/") == 1 and not self.name.startswith((".", "/", "~")) and not folder.parent.is_dir()
        if not on_hub and not (folder / CONFIG_FILE).is_file():
            place = f" -o {name}" if name else ""
            raise HarnessError(
                f"there is no trained appraiser in {folder}. Make one with: affect-eval appraise train{place}"
            )

    def load(self) -> None:
        from huggingface_hub import snapshot_download

        from harness_appraise import storage

        folder = Path(self.name).expanduser()
        folder = folder if folder.is_dir() else Path(snapshot_download(self.name, revision=self.revision))
        self._network: Any = storage.load(folder, self.dtype).to(pick_device(self.options.device))
        heads = self._network.config.recipe.heads
        self._head = self.options.head or heads[0]
        if self._head not in heads:
            raise HarnessError(unknown("head", self._head, heads))

    def unload(self) -> None:
        self._network = None

    def appraise(self, texts: Sequence[str]) -> list[Appraisal]:
        import torch

        config = self._network.config
        whole = self._network.tokenizer(list(texts), verbose=False).input_ids
        with torch.inference_mode():
            ratings, logits = self._network(self._network.encode(list(texts)), [self._head])[self._head]
        return [
            Appraisal(
                dict(zip(config.dimensions, values, strict=True)),
                config.labels[label],
                len(ids) > config.recipe.max_tokens,
            )
            for values, label, ids in zip(ratings.clamp(1, 5).tolist(), logits.argmax(-1).tolist(), whole, strict=True)
        ]
