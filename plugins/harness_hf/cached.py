"""Plain batches that compute a prompt once for all its choices, which go on from copies of the model's own cache."""

from collections.abc import Callable
from copy import deepcopy

import torch
from torch import Tensor

from harness_hf.plain import PlainEngine, padded
from harness_hf.rows import Row, Tokens


class CachedEngine(PlainEngine):
    def continuations(self, rows: list[Row]) -> Callable[[Tokens, list[int]], Tensor]:
        inputs = padded(self._model, [row.tokens for row in rows], left=True)
        mask = inputs["attention_mask"]
        positions = (mask.cumsum(-1) - 1).clamp(min=0)
        first = self._forward({**inputs, "position_ids": positions}, [[-1]] * len(rows), use_cache=True)

        def logits_along(branch: Tokens, counts: list[int]) -> Tensor:
            logits, cache = {0: first.logits}, deepcopy(first.cache) if branch else None
            # Token by token, as in generating: some recurrent layers can go on from their state in no other way.
            for count, token in enumerate(branch, 1):
                output = self._model(
                    input_ids=mask.new_full((len(rows), 1), token),
                    attention_mask=torch.nn.functional.pad(mask, (0, count), value=1),
                    position_ids=positions[:, -1:] + count,
                    cache=cache,
                    use_cache=True,
                )
                if count in counts:
                    logits[count] = output.logits
            return torch.cat([logits[count] for count in counts], 1)

        return logits_along
