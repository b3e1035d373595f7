"""Runs an encoder-decoder model: each prompt is encoded once, and finished rows leave the decoder's batch."""

from collections.abc import Callable, Hashable
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers.modeling_outputs import BaseModelOutput

from harness_hf.plain import PlainEngine, padded
from harness_hf.rows import Row, Tokens

_LEFT_AT_RESTART = 3  # a restart projects the encoder's states again, so it waits until a third of the rows are left


class Seq2SeqEngine(PlainEngine):
    default_batch_size = 32

    def _shape(self, row: Row) -> Hashable:
        """The decoder takes no padding."""
        return len(row.written)

    def _generate(self, rows: list[Row]) -> None:
        states = self._encode(rows)
        while rows:
            inputs = self._inputs(rows, states, [row.output for row in rows])
            rows = self._extend(rows, inputs, until_finished=len(rows) - len(rows) // _LEFT_AT_RESTART)

    def continuations(self, rows: list[Row]) -> Callable[[Tokens, list[int]], Tensor]:
        states = self._encode(rows)

        def logits_along(branch: Tokens, counts: list[int]) -> Tensor:
            inputs = self._inputs(rows, states, [list(branch)] * len(rows))
            places = [[len(row.written) + count for count in counts] for row in rows]
            logits: Tensor = self._forward(inputs, places).logits
            return logits

        return logits_along

    def _encode(self, rows: list[Row]) -> dict[Row, Tensor]:
        # One prompt is enough to fill a CPU. Alone it needs no padding, and it stays in the processor's cache.
        batches = [[row] for row in rows] if self._model.device.type == "cpu" else [rows]
        encoder = self._model.get_encoder()
        return {
            row: states[: len(row.prompt)]
            for batch in batches
            for row, states in zip(batch, encoder(**padded(self._model, [row.prompt for row in batch]))[0], strict=True)
        }

    def _inputs(self, rows: list[Row], states: dict[Row, Tensor], more: list[list[int]]) -> dict[str, Any]:
        start = self._model.generation_config.decoder_start_token_id
        encoded: Any = pad_sequence([states[row] for row in rows], batch_first=True)
        ids = [[start, *row.written, *each] for row, each in zip(rows, more, strict=True)]
        return {
            "encoder_outputs": BaseModelOutput(encoded),
            "attention_mask": padded(self._model, [row.prompt for row in rows])["attention_mask"],
            "decoder_input_ids": torch.tensor(ids, device=encoded.device),
        }
