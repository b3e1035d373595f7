"""An attention function for the stock models, over tokens packed from many sequences that share a pool of keys.

The model sees one long row. Each layer writes its new keys and values to the pool, and each tile of neighbouring
tokens then reads the slots on its own paths, so a prefix that the tile shares is read once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

NAME = "affect_harness_tree"
_TILE_QUERIES = 128
_TILE_SPARE_KEYS = 260  # how many keys a tile may hold beyond those of its longest path


class Span(NamedTuple):
    """The last `len(tokens)` positions of a path of slots, to be computed."""

    path: Sequence[int]
    tokens: Sequence[int]


@dataclass
class _Bucket:
    """Tiles padded to one shape."""

    queries: Tensor
    keys: Tensor
    mask: Tensor
    tiles: int


class Pool:
    """Each layer's keys and values by slot. Made on first use, when their shapes and devices are known."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._layers: dict[Any, Tensor] = {}

    @property
    def bytes_per_token(self) -> int:
        return sum(layer[0].nbytes for layer in self._layers.values())

    def write(self, layer: Any, slots: Tensor, entries: Tensor) -> Tensor:
        if layer not in self._layers:
            self._layers[layer] = entries.new_empty(self.capacity, *entries.shape[1:])
            self._layers[layer][0] = 0
        return self._layers[layer].index_copy_(0, slots, entries)


class Packing:
    """One forward pass: its tokens, their positions and slots, and who may attend to whom."""

    def __init__(
        self, spans: Sequence[Span], pool: Pool, device: torch.device, dtype: torch.dtype, bucket_keys: int
    ) -> None:
        self.pool = pool
        self.tokens = torch.tensor([[token for span in spans for token in span.tokens]], device=device)
        positions = [at for span in spans for at in range(len(span.path) - len(span.tokens), len(span.path))]
        self.positions = torch.tensor([positions], device=device)
        self.slots = torch.tensor([slot for span in spans for slot in span.path[-len(span.tokens) :]], device=device)
        self.buckets: list[_Bucket] = []
        order = np.empty(len(positions), dtype=np.int64)
        done = 0
        for tiles in _buckets(_tiles(spans), bucket_keys):
            height, width = (max(len(tile[side]) for tile in tiles) for side in (0, 1))
            queries, keys = np.zeros((len(tiles), height), np.int64), np.zeros((len(tiles), width), np.int64)
            mask = np.full((len(tiles), 1, height, width), -np.inf, np.float32)
            mask[..., 0] = 0  # a padding query must attend to something
            for index, (rows, slots, allowed) in enumerate(tiles):
                queries[index, : len(rows)], keys[index, : len(slots)] = rows, slots
                mask[index, 0, : len(rows), : len(slots)] = np.where(allowed, np.float32(0), np.float32(-np.inf))
                order[rows] = done + index * height + np.arange(len(rows))
            done += queries.size
            flat = (torch.from_numpy(each.reshape(-1)).to(device) for each in (queries, keys))
            self.buckets.append(_Bucket(next(flat), next(flat), torch.from_numpy(mask).to(device, dtype), len(tiles)))
        self.order = torch.from_numpy(order).to(device)


_Tile = tuple[Any, Any, Any]


def _tiles(spans: Sequence[Span]) -> list[_Tile]:
    """Cut the spans, in order, into tiles: the queries' rows, the slots that they read, and which reads which."""
    groups: list[list[tuple[int, int, Sequence[int]]]] = []
    keys: set[int] = set()
    row = queries = longest = 0
    for path, tokens in spans:
        for left in range(len(tokens), 0, -_TILE_QUERIES):
            count = min(left, _TILE_QUERIES)
            piece = path if left == count else path[: count - left]
            keys.update(piece)
            longest, queries = max(longest, len(piece)), queries + count
            if not groups or queries > _TILE_QUERIES or len(keys) > longest + _TILE_SPARE_KEYS:
                groups.append([])
                keys, longest, queries = set(piece), len(piece), count
            groups[-1].append((row, count, piece))
            row += count
    tiles = []
    for group in groups:
        paths = [np.array(piece) for *_, piece in group]
        slots = np.unique(np.concatenate(paths))
        first, height = group[0][0], sum(count for _, count, _ in group)
        allowed = np.zeros((height, len(slots)), dtype=bool)
        for (start, count, _), each in zip(group, paths, strict=True):
            causal = np.tri(count, len(each), len(each) - count, dtype=bool)
            allowed[start - first : start - first + count, np.searchsorted(slots, each)] = causal
        tiles.append((np.arange(first, first + height), slots, allowed))
    return tiles


def _buckets(tiles: list[_Tile], most_keys: int) -> list[list[_Tile]]:
    """Tiles of like shape share a call, up to a size that stays in the processor's cache."""
    buckets: list[list[_Tile]] = []
    for tile in sorted(tiles, key=lambda tile: ((len(tile[0]) - 1).bit_length(), len(tile[1]))):
        last = buckets[-1] if buckets else []
        alike = last and (len(last[0][0]) - 1).bit_length() == (len(tile[0]) - 1).bit_length()
        if alike and len(tile[1]) <= 1.3 * len(last[0][1]) and (len(last) + 1) * len(tile[1]) <= most_keys:
            last.append(tile)
        else:
            buckets.append([tile])
    return buckets


def tree_attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Any, *, packing: Packing, **options: Any
) -> tuple[Tensor, None]:
    if any(options.get(name) is not None for name in ("sliding_window", "softcap", "s_aux", "position_bias")):
        raise NotImplementedError("this attention has terms that the tree does not compute")
    device, heads, groups, width = query.device, query.shape[1], key.shape[1], key.shape[-1]
    stored = packing.pool.write(module, packing.slots.to(device), torch.cat([key[0], value[0]], -1).transpose(0, 1))
    by_token = query[0].transpose(0, 1)
    outputs = []
    for bucket in packing.buckets:
        entries = stored.index_select(0, bucket.keys.to(device)).unflatten(0, (bucket.tiles, -1)).transpose(1, 2)
        # Query heads that share a key head become extra rows, so that its keys are read once for all of them.
        queries = by_token.index_select(0, bucket.queries.to(device)).view(
            bucket.tiles, -1, groups, heads // groups, width
        )
        height = queries.shape[1]
        if bucket.mask.shape[2] != height * heads // groups:
            bucket.mask = bucket.mask[:, :, :height].repeat(1, 1, heads // groups, 1)
        attended = torch.nn.functional.scaled_dot_product_attention(
            queries.permute(0, 2, 3, 1, 4).flatten(2, 3),
            entries[..., :width],
            entries[..., width:],
            bucket.mask.to(device, query.dtype),
            scale=options.get("scaling"),
        )
        outputs.append(
            attended.unflatten(2, (-1, height)).permute(0, 3, 1, 2, 4).reshape(bucket.tiles * height, heads, -1)
        )
    return torch.cat(outputs).index_select(0, packing.order.to(device))[None], None


def packed_forward(model: Any, spans: list[Span], pool: Pool, wanted: list[int], bucket_keys: int) -> Tensor:
    """The logits at the `wanted` places of the packed row."""
    packing = Packing(spans, pool, model.device, model.dtype, bucket_keys)
    keep = torch.tensor(wanted, device=model.device)
    output = model(
        input_ids=packing.tokens, position_ids=packing.positions, use_cache=False, logits_to_keep=keep, packing=packing
    )
    logits: Tensor = output.logits[0]
    return logits
