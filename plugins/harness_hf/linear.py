"""Faster matrix products on a CPU, where libraries spend much of a small one on repacking the weights."""

from collections.abc import Callable
from contextlib import suppress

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


class _Packed(nn.Linear):
    """Its weights are laid out once, as oneDNN's kernels read them."""

    def forward(self, input: Tensor) -> Tensor:
        output: Tensor = torch.ops.mkldnn._linear_pointwise.default(input, self.weight, self.bias, "none", (), "")
        return output


def pack_weights(model: nn.Module, still_agrees: Callable[[], bool]) -> None:
    """For bfloat16. A model that reads its layers' weights itself cannot use packed ones, and gets its own back."""
    layers = [each for each in model.modules() if type(each) is nn.Linear]
    if not layers or any(not each.weight.is_cpu or each.weight.dtype != torch.bfloat16 for each in layers):
        return
    with suppress(RuntimeError, AttributeError, TypeError):
        for layer in layers:
            layer.weight = nn.Parameter(torch.ops.mkldnn._reorder_linear_weight(layer.weight, 64), requires_grad=False)
            layer.__class__ = _Packed
        if still_agrees():
            return
    for layer in layers:
        layer.weight, layer.__class__ = nn.Parameter(layer.weight.to_dense(), requires_grad=False), nn.Linear
