"""An attention function for the stock models, over tokens packed from many sequences that share a pool of keys.

The model sees one long row. Each layer writes its new keys and values to the pool, and each tile of neighbouring
tokens then reads the slots on its own paths, so a prefix that the tile shares is read once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from harness_hf.tiling import Span, Tile, buckets

NAME = "affect_harness_tree"
_LARGEST_ROUNDED_SCORE = 32  # 16 bits hold a score under this to within 1/16


class Pool:
    """Each layer's keys and values, by head and slot. Made on first use, when their shapes and devices are known."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._layers: dict[tuple[Any, int], Tensor] = {}

    @property
    def bytes_per_token(self) -> int:
        return sum(layer[:, 0].nbytes for layer in self._layers.values())

    def write(self, layer: tuple[Any, int], slots: Tensor, entries: Tensor) -> Tensor:
        """Return all of the layer's, with a row for each head and slot."""
        if layer not in self._layers:
            self._layers[layer] = entries.new_empty(len(entries), self.capacity, entries.shape[-1])
            self._layers[layer][:, 0] = 0
        return self._layers[layer].index_copy_(1, slots, entries).flatten(0, 1)


@dataclass
class _Bucket:
    """Tiles padded to one shape, for a layer with so many heads. A matrix is one tile's, for one head of keys."""

    queries: Tensor
    keys: Tensor
    mask: Tensor
    matrices: int


@dataclass
class Packing:
    """One forward pass: its tokens' slots, and who may attend to whom."""

    pool: Pool
    slots: Tensor
    tiles: list[list[Tile]]
    measuring: bool
    _layouts: dict[Any, tuple[list[_Bucket], Tensor]] = field(default_factory=dict)

    def layout(self, heads: int, groups: int, like: Tensor) -> tuple[list[_Bucket], Tensor]:
        """The buckets, and where in their outputs each token's heads are. Most models' layers all share one."""
        if (name := (heads, groups, like.device, like.dtype)) not in self._layouts:
            self._layouts[name] = self._lay_out(heads, groups, like)
        return self._layouts[name]

    def _lay_out(self, heads: int, groups: int, like: Tensor) -> tuple[list[_Bucket], Tensor]:
        found, order, done = [], np.empty((len(self.slots), heads), np.int64), 0
        for tiles in self.tiles:
            height, width = max(tile.height for tile in tiles), max(tile.width for tile in tiles)
            rows, slots = np.zeros((len(tiles), height), np.int64), np.zeros((len(tiles), width), np.int64)
            mask = np.full((len(tiles), height, width), -np.inf, np.float32)
            places = done + np.arange(len(tiles) * heads * height).reshape(len(tiles), heads, height)
            for at, tile in enumerate(tiles):
                tile.fill(rows[at], slots[at], mask[at])
                order[rows[at, : tile.height]] = places[at].T[: tile.height]
            # Query heads that share a head of keys become extra rows, so that its keys are read once for all of them.
            queries = rows[:, None] * heads + np.arange(heads)[:, None]
            keys = slots[:, None] + np.arange(groups)[:, None] * self.pool.capacity
            indices = (torch.from_numpy(each.reshape(-1)).to(like.device) for each in (queries, keys))
            found.append(_Bucket(next(indices), next(indices), torch.from_numpy(mask).to(like), len(tiles) * groups))
            done += queries.size
        return found, torch.from_numpy(order.reshape(-1)).to(like.device)


def tree_attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Any, *, packing: Packing, **options: Any
) -> tuple[Tensor, None]:
    if any(options.get(name) is not None for name in ("sliding_window", "softcap", "s_aux", "position_bias")):
        raise NotImplementedError("this attention has terms that the tree does not compute")
    (_, heads, tokens, width), groups, slots = query.shape, key.shape[1], packing.slots.to(query.device)
    keys, values = (packing.pool.write((module, side), slots, each[0]) for side, each in enumerate((key, value)))
    scale = options.get("scaling") or width**-0.5
    if packing.measuring:
        largest = (query.unflatten(1, (groups, -1)) @ key[:, :, None].mT).abs().max() * scale
        module.rounds_well = query.is_cpu and (query.dtype == torch.float32 or largest < _LARGEST_ROUNDED_SCORE)
    attend = _by_products if getattr(module, "rounds_well", False) else _fused
    by_head, (found, order) = query[0].transpose(0, 1).reshape(-1, width), packing.layout(heads, groups, query)
    outputs = []
    for each in found:
        sides = ((by_head, each.queries), (keys, each.keys), (values, each.keys))
        matrices = (source.index_select(0, rows).view(each.matrices, -1, source.shape[1]) for source, rows in sides)
        outputs.append(
            attend(next(matrices), next(matrices), next(matrices), each.mask, scale).view(-1, values.shape[1])
        )
    joined = torch.cat(outputs) if len(outputs) > 1 else outputs[0]
    return joined.index_select(0, order).view(1, tokens, heads, -1), None


def _by_products(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float) -> Tensor:
    """On a CPU this is twice as fast as the fused kernel. It rounds the scores, so they must not be large."""
    scores = torch.bmm(queries, keys.mT)
    by_tile = scores.view(len(mask), -1, *mask.shape[1:])
    torch.add(mask[:, None], by_tile, alpha=scale, out=by_tile)
    return torch.bmm(scores.softmax(-1), values)


def _fused(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float) -> Tensor:
    by_tile = (each.unflatten(0, (len(mask), -1)) for each in (queries, keys, values))
    repeated = mask.repeat(1, queries.shape[1] // mask.shape[1], 1)[:, None]
    return torch.nn.functional.scaled_dot_product_attention(
        next(by_tile), next(by_tile), next(by_tile), repeated, scale=scale
    ).contiguous()


def packed_forward(
    model: Any, spans: Sequence[Span], pool: Pool, wanted: list[int], bucket_keys: int, measuring: bool = False
) -> Tensor:
    """The logits at the `wanted` places of the packed row. When `measuring`, each layer chooses how it will attend."""
    tokens, positions, slots = torch.tensor(
        [
            [token for span in spans for token in span.tokens],
            [at for span in spans for at in range(len(span.path) - len(span.tokens), len(span.path))],
            [slot for span in spans for slot in span.path[-len(span.tokens) :]],
        ],
        device=model.device,
    )
    packing = Packing(pool, slots, buckets(spans, bucket_keys), measuring)
    keep = torch.tensor(wanted, device=model.device)
    output = model(
        input_ids=tokens[None], position_ids=positions[None], use_cache=False, logits_to_keep=keep, packing=packing
    )
    logits: Tensor = output.logits[0]
    return logits
