"""Runs an encoder-decoder model: each prompt is encoded once, and finished rows leave the decoder's batch."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers.modeling_outputs import BaseModelOutput

from harness_hf.plain import PlainEngine
from harness_hf.rows import Row

_LEFT_AT_RESTART = 3  # a restart projects the encoder's states again, so it waits until a third of the rows are left


class Seq2SeqEngine(PlainEngine):
    default_batch_size = 32

    def _generate(self, rows: list[Row]) -> None:
        states = self._encode(rows)
        while rows:
            inputs = self._inputs(rows, states, [row.output for row in rows])
            rows = self._extend(rows, inputs, until_finished=len(rows) - len(rows) // _LEFT_AT_RESTART)

    def _continuations(self, rows: list[Row]) -> Callable[[tuple[int, ...]], Tensor]:
        states = self._encode(rows)
        return lambda stem: self._model(**self._inputs(rows, states, [list(stem)] * len(rows))).logits

    def _encode(self, rows: list[Row]) -> dict[Row, Tensor]:
        # One prompt is enough to fill a CPU. Alone it needs no padding, and it stays in the processor's cache.
        batches = [[row] for row in rows] if self._model.device.type == "cpu" else [rows]
        encoder = self._model.get_encoder()
        return {
            row: states[: len(row.prompt)]
            for batch in batches
            for row, states in zip(batch, encoder(**self._padded([row.prompt for row in batch]))[0], strict=True)
        }

    def _inputs(self, rows: list[Row], states: dict[Row, Tensor], written: list[list[int]]) -> dict[str, Any]:
        start = self._model.generation_config.decoder_start_token_id
        encoded: Any = pad_sequence([states[row] for row in rows], batch_first=True)
        return {
            "encoder_outputs": BaseModelOutput(encoded),
            "attention_mask": self._padded([row.prompt for row in rows])["attention_mask"],
            "decoder_input_ids": torch.tensor([[start, *each] for each in written], device=encoded.device),
        }
