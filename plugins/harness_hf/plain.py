"""Runs any causal model through the library's own `generate` and forward pass, in padded batches."""

from collections.abc import Callable, Hashable
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from harness_hf.hardware import free_memory, is_out_of_memory
from harness_hf.rows import NO_MEMORY, Row, Tokens, branches, choose_tokens, record_scores

_POOL = 4  # batches' worth of rows to sort by length
_LOGIT_ROWS = 256


class PlainEngine:
    default_batch_size = 16

    def __init__(self, model: Any, batch_size: int | None, pads_left: bool = True) -> None:
        """Without `pads_left` it generates for one row at a time. Scoring pads on the right, which no model sees."""
        self._model, self._pads_left = model, pads_left
        self._batch_size = self._full_size = batch_size or self.default_batch_size
        self._waiting: list[Row] = []

    def room(self) -> int:
        return 0 if self._waiting else _POOL * self._batch_size

    def add(self, row: Row) -> None:
        self._waiting.append(row)

    def step(self) -> list[Row]:
        if not self._waiting:
            return []
        first = min(self._waiting, key=lambda row: len(row.tokens))
        alike = (row for row in self._waiting if row.stems == first.stems and self._shape(row) == self._shape(first))
        places = max(map(len, branches(first.stems).values()), default=0)
        most = _LOGIT_ROWS // places if places else self._batch_size if self._pads_left else 1
        batch = sorted(alike, key=lambda row: len(row.tokens))[: min(most, self._batch_size)]
        try:
            self._score(batch) if first.stems else self._generate(batch)
        except Exception as error:
            if not is_out_of_memory(error):
                raise
        else:
            return self._finish(batch)
        free_memory()
        if len(batch) == 1:  # the row is to blame, not the size of batches
            first.error, self._batch_size = NO_MEMORY, self._full_size
            return self._finish(batch)
        self._batch_size = len(batch) // 2
        for row in batch:
            row.output, row.ended = [], False
        return []

    def _finish(self, batch: list[Row]) -> list[Row]:
        self._waiting = [row for row in self._waiting if row not in batch]
        return batch

    def _shape(self, row: Row) -> Hashable:
        """A finished row runs on with its batch, and under another's limit it could leave the context."""
        return row.limit

    def _generate(self, rows: list[Row]) -> None:
        self._extend(rows, padded(self._model, [row.tokens for row in rows], left=True), until_finished=len(rows))

    def continuations(self, rows: list[Row]) -> Callable[[Tokens, list[int]], Tensor]:
        """A function from some tokens, and some counts, to each row's logits after so many of those tokens."""

        def logits_along(branch: Tokens, counts: list[int]) -> Tensor:
            inputs = padded(self._model, [[*row.tokens, *branch] for row in rows])
            places = [[len(row.tokens) - 1 + count for count in counts] for row in rows]
            logits: Tensor = self._forward(inputs, places).logits
            return logits

        return logits_along

    def _forward(self, inputs: dict[str, Any], places: list[list[int]], use_cache: bool = False) -> Any:
        """The model's output, with logits at each row's `places` alone.

        `logits_to_keep` takes the same places from every row, so the output layer's input is cut down instead.
        """
        cut = []

        def take(states: Tensor) -> Tensor:
            cut.append(True)
            return states[[[row] for row in range(len(places))], places]

        head = self._model.get_output_embeddings() or torch.nn.Identity()
        with head.register_forward_pre_hook(lambda _, given: (take(given[0]), *given[1:])):
            output = self._model(**inputs, use_cache=use_cache)
        output.logits = output.logits if cut else take(output.logits)
        return output

    def _extend(self, rows: list[Row], inputs: dict[str, Any], until_finished: int) -> list[Row]:
        """Generate until so many rows are finished, and return the others."""
        finished = [False] * len(rows)

        def choose(_: Tensor, logits: Tensor) -> Tensor:
            tokens = choose_tokens(logits, rows)
            for index, token in enumerate(tokens):
                finished[index] = finished[index] or rows[index].extend(token)
            return torch.full_like(logits, -torch.inf).scatter(
                -1, torch.tensor(tokens, device=logits.device)[:, None], 0.0
            )

        def is_done(ids: Tensor, *_: Any, **__: Any) -> Tensor:
            return torch.full((len(rows),), sum(finished) >= until_finished, device=ids.device)

        limit = max(row.limit - len(row.output) for row in rows)
        self._model.generate(**inputs, max_new_tokens=limit, logits_processor=[choose], stopping_criteria=[is_done])
        return [row for row, done in zip(rows, finished, strict=True) if not done]

    def _score(self, rows: list[Row]) -> None:
        logits_along = self.continuations(rows)
        for branch, stems in branches(rows[0].stems).items():
            logits = logits_along(branch, [len(stem) for stem in stems]).flatten(0, 1)
            record_scores(logits, [(row, stem) for row in rows for stem in stems], range(len(logits)))


def forget_sampling(model: Any) -> None:
    """The checkpoint's own sampling defaults, such as a repetition penalty, are not the task's protocol."""
    start = model.generation_config.decoder_start_token_id
    model.generation_config = GenerationConfig(decoder_start_token_id=start, pad_token_id=0)


def padded(model: Any, rows: list[list[int]], left: bool = False) -> dict[str, Tensor]:
    width = max(map(len, rows))

    def pad(row: list[int]) -> list[int]:
        return [0] * (width - len(row)) + row if left else row + [0] * (width - len(row))

    ids, mask = [pad(row) for row in rows], [pad([1] * len(row)) for row in rows]
    device = model.device
    return {"input_ids": torch.tensor(ids, device=device), "attention_mask": torch.tensor(mask, device=device)}
