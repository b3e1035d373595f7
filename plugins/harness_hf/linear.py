"""A faster order for the matrix products of decoding on a CPU."""

import torch
from torch import Tensor, nn

_FEW_ROWS = range(4, 257)


class _WeightsFirst(nn.Linear):
    """With few rows, BLAS spends much of `x @ W.T` repacking the weights. `(W @ x.T).T` repacks the rows instead."""

    def forward(self, input: Tensor) -> Tensor:
        rows = input.reshape(-1, self.in_features)
        if len(rows) not in _FEW_ROWS:
            return super().forward(input)
        output = (self.weight @ rows.T).T.contiguous().view(*input.shape[:-1], -1)
        return output if self.bias is None else output.add_(self.bias)


def put_weights_first(model: nn.Module) -> None:
    for module in model.modules():
        if type(module) is nn.Linear and module.weight.is_cpu and module.weight.dtype == torch.float32:
            module.__class__ = _WeightsFirst
