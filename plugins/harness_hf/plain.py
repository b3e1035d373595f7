"""Runs any causal model through the library's own `generate` and forward pass, in padded batches."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from harness_hf.codec import Codec
from harness_hf.rows import Row, choose_tokens

_POOL = 4  # batches' worth of rows to sort by length


class PlainEngine:
    default_batch_size = 16

    def __init__(self, model: Any, codec: Codec, batch_size: int | None) -> None:
        self._model, self._codec = model, codec
        # A recurrent layer carries padding into its state, so such a model gets one row at a time.
        self._batch_size = batch_size or self.default_batch_size if _masks_padding(model) else 1
        self._waiting: list[Row] = []
        # The checkpoint's own sampling defaults, such as a repetition penalty, are not the task's protocol.
        start = model.generation_config.decoder_start_token_id
        model.generation_config = GenerationConfig(decoder_start_token_id=start, pad_token_id=0)

    def room(self) -> int:
        return 0 if self._waiting else _POOL * self._batch_size

    def step(self, rows: list[Row]) -> list[Row]:
        self._waiting += sorted(rows, key=lambda row: (row.request.choices, len(row.prompt)))
        batch = [row for row in self._waiting[: self._batch_size] if row.choices == self._waiting[0].choices]
        if not batch:
            return []
        try:
            self._score(batch) if batch[0].choices else self._generate(batch)
        except torch.OutOfMemoryError:
            if len(batch) == 1:
                raise
            self._batch_size = len(batch) // 2
            for row in batch:
                row.output, row.ended = [], False
            return []
        self._waiting = [row for row in self._waiting if row not in batch]
        return batch

    def _generate(self, rows: list[Row]) -> None:
        self._extend(rows, self._padded([row.prompt for row in rows], left=True), until_finished=len(rows))

    def _continuations(self, rows: list[Row]) -> Callable[[tuple[int, ...]], Tensor]:
        """A function from some tokens to each row's logits after its prompt, and then after each of those tokens."""

        def logits_along(stem: tuple[int, ...]) -> Tensor:
            logits = self._model(**self._padded([[*row.prompt, *stem] for row in rows])).logits
            return torch.stack([logits[at, len(row.prompt) - 1 :][: len(stem) + 1] for at, row in enumerate(rows)])

        return logits_along

    def _padded(self, rows: list[list[int]], left: bool = False) -> dict[str, Tensor]:
        width = max(map(len, rows))

        def pad(row: list[int]) -> list[int]:
            return [0] * (width - len(row)) + row if left else row + [0] * (width - len(row))

        ids, mask = [pad(row) for row in rows], [pad([1] * len(row)) for row in rows]
        device = self._model.device
        return {"input_ids": torch.tensor(ids, device=device), "attention_mask": torch.tensor(mask, device=device)}

    def _extend(self, rows: list[Row], inputs: dict[str, Any], until_finished: int) -> list[Row]:
        """Generate until so many rows are finished, and return the others."""
        finished = [False] * len(rows)

        def choose(_: Tensor, logits: Tensor) -> Tensor:
            tokens = choose_tokens(logits, rows)
            for index, token in enumerate(tokens):
                finished[index] = finished[index] or self._codec.extend(rows[index], token)
            return torch.full_like(logits, -torch.inf).scatter(
                -1, torch.tensor(tokens, device=logits.device)[:, None], 0.0
            )

        def is_done(ids: Tensor, *_: Any, **__: Any) -> Tensor:
            return torch.full((len(rows),), sum(finished) >= until_finished, device=ids.device)

        limit = max(row.limit - len(row.output) for row in rows)
        self._model.generate(**inputs, max_new_tokens=limit, logits_processor=[choose], stopping_criteria=[is_done])
        return [row for row, done in zip(rows, finished, strict=True) if not done]

    def _score(self, rows: list[Row]) -> None:
        logits_along = self._continuations(rows)
        # One pass over a label serves every label whose tokens but the last begin it.
        passes: dict[tuple[int, ...], Tensor] = {}
        for stem in sorted({tuple(choice[:-1]) for choice in rows[0].choices}, key=len, reverse=True):
            longer = next((other for other in passes if other[: len(stem)] == stem), None)
            passes[stem] = passes[longer] if longer else logits_along(stem).float().log_softmax(-1)
        columns = [passes[tuple(choice[:-1])][:, range(len(choice)), choice].sum(-1) for choice in rows[0].choices]
        for row, scores in zip(rows, torch.stack(columns, -1).tolist(), strict=True):
            row.scores = scores


def _masks_padding(model: Any) -> bool:
    config = model.config.get_text_config()
    kinds = getattr(config, "layer_types", None) or ()
    has_attention = hasattr(config, "num_attention_heads") and not hasattr(config, "attention_hidden_size")
    return has_attention and set(kinds) <= {"full_attention", "sliding_attention", "chunked_attention"}
