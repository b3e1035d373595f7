"""What the fitted judge sees of a text's meaning: the mean states of a frozen encoder's middle layers."""

import copy
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
import transformers

from harness import Progress
from harness_hf.checkpoint import quiet_transformers
from harness_hf.hardware import Dtype, pick_device, pick_dtype
from harness_judges.features import plain

_MAX_TOKENS, _MAX_CHARACTERS = 96, 2000
_BATCH_TOKENS = 1024
_MOST_PADDING = 48  # tokens in a batch; about what one more pass over the weights costs


class Encoder:
    def __init__(self, source: dict[str, Any], device: str | None, dtype: Dtype) -> None:
        """`source` holds arguments for `from_pretrained`, and `dtype` is the number type of rough embeddings."""
        quiet_transformers()
        place, self._rough_type = pick_device(device), getattr(torch, pick_dtype(dtype, device))
        config = transformers.AutoConfig.from_pretrained(**source)
        # The last layers keep the topic and lose the tone, so leaving them out is both better and quicker.
        self._layers = sorted({math.ceil(config.num_hidden_layers * sixths / 6) for sixths in (2, 3, 4)})
        config.num_hidden_layers = self._layers[-1]
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(**source)
        self._exact = transformers.AutoModel.from_pretrained(**source, config=config, dtype="float32").to(place).eval()

    @property
    def can_be_rough(self) -> bool:
        return self._rough_type is not torch.float32

    @cached_property
    def _rough(self) -> Any:
        return copy.deepcopy(self._exact).to(self._rough_type)

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        cut = [plain(text[:_MAX_CHARACTERS]) for text in texts]
        return [ids or [0] for ids in self._tokenizer(cut, truncation=True, max_length=_MAX_TOKENS)["input_ids"]]

    def embed(self, texts: Sequence[str], rough: bool = False, title: str | None = None) -> Any:
        """A row for each text, with a part of unit length for each layer. With a `title`, progress is shown."""
        model, rows = self._rough if rough else self._exact, [tuple(ids) for ids in self.tokens(texts)]
        distinct = sorted(set(rows), key=lambda ids: (len(ids), ids))
        progress, done = Progress(title or "", sum(map(len, distinct)), "tokens"), 0
        vectors: dict[tuple[int, ...], Any] = {}
        for batch in _batches(distinct):
            vectors |= dict(zip(batch, self._pooled(model, batch), strict=True))
            if title:
                progress.update(done := done + sum(map(len, batch)))
        progress.close()
        return np.stack([vectors[ids] for ids in rows])

    @torch.inference_mode()
    def _pooled(self, model: Any, batch: list[tuple[int, ...]]) -> Any:
        width, filler = len(batch[-1]), self._tokenizer.pad_token_id or 0
        ids = torch.tensor([[*row, *[filler] * (width - len(row))] for row in batch], device=model.device)
        mask = torch.tensor([[at < len(row) for at in range(width)] for row in batch], device=model.device)
        states = model(input_ids=ids, attention_mask=mask.long(), output_hidden_states=True).hidden_states
        sums = torch.stack([(states[layer].float() * mask[..., None]).sum(1) for layer in self._layers], 1)
        return torch.nn.functional.normalize(sums, dim=-1).flatten(1).cpu().numpy()


def _batches(rows: list[tuple[int, ...]]) -> Iterator[list[tuple[int, ...]]]:
    """`rows` are sorted by length."""
    batch: list[tuple[int, ...]] = []
    filled = 0
    for row in rows:
        area = len(batch) * len(row)
        if area + len(row) > _BATCH_TOKENS or area - filled > _MOST_PADDING:
            yield batch
            batch, filled = [], 0
        batch.append(row)
        filled += len(row)
    yield batch
