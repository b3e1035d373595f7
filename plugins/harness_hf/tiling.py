"""Groups the tokens of one pass into tiles, whose queries read their shared keys once, and tiles into buckets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

_TILE_QUERIES = 128
_READ_COST = 12  # fetching a key costs about as much as so many queries' products with it
_WIDTH_STEP = 32  # few distinct shapes mean few kernels to compile


class Span(NamedTuple):
    """The last `len(tokens)` positions of a path of slots, to be computed."""

    path: Sequence[int]
    tokens: Sequence[int]


class _Piece(NamedTuple):
    path: Sequence[int]
    size: int
    row: int
    """Where its first query is in the packed row."""


@dataclass
class Tile:
    pieces: list[_Piece] = field(default_factory=list)
    keys: set[int] = field(default_factory=set)
    height: int = 0

    @property
    def width(self) -> int:
        return -(-len(self.keys) // _WIDTH_STEP) * _WIDTH_STEP

    def takes(self, piece: _Piece) -> bool:
        """Whether the piece costs less here, where every query meets every key, than in a tile of its own."""
        height = self.height + piece.size
        together = (len(self.keys) + len(set(piece.path) - self.keys)) * (_READ_COST + height)
        apart = len(self.keys) * (_READ_COST + self.height) + len(piece.path) * (_READ_COST + piece.size)
        return height <= _TILE_QUERIES and together <= apart

    def fill(self, queries: Any, keys: Any, mask: Any) -> None:
        """Write its queries' rows, its slots, and a zero where a query reads a slot."""
        keys[: len(self.keys)] = slots = np.sort(np.fromiter(self.keys, np.int64, len(self.keys)))
        top = 0
        for path, count, row in self.pieces:
            queries[top : top + count], columns = range(row, row + count), np.searchsorted(slots, path)
            mask[top : top + count, columns] = (
                np.where(np.tri(count, len(path), len(path) - count, dtype=bool), 0, -np.inf) if count > 1 else 0
            )
            top += count
        mask[top:, 0] = 0  # a padding query must attend to something


def buckets(spans: Sequence[Span], most_keys: int) -> list[list[Tile]]:
    """Tiles of like shape share a call, up to a size that stays in the processor's cache."""
    found: list[list[Tile]] = []
    for tile in sorted(_tiles(spans), key=lambda tile: ((tile.height - 1).bit_length(), tile.width)):
        last = found[-1] if found else []
        alike = last and (last[0].height - 1).bit_length() == (tile.height - 1).bit_length()
        if (
            alike
            and tile.width <= 1.3 * last[0].width
            and (len(last) + 1) * max(tile.width, tile.width * tile.height // 32) <= most_keys
        ):
            last.append(tile)
        else:
            found.append([tile])
    return found


def _tiles(spans: Sequence[Span]) -> list[Tile]:
    """In the order of their paths, pieces that share most lie side by side."""
    tiles: list[Tile] = []
    for piece in sorted(_pieces(spans), key=lambda piece: (piece.size > 1, piece.path)):
        if not tiles or not tiles[-1].takes(piece):
            tiles.append(Tile())
        tiles[-1].pieces.append(piece)
        tiles[-1].keys.update(piece.path)
        tiles[-1].height += piece.size
    return tiles


def _pieces(spans: Sequence[Span]) -> Iterator[_Piece]:
    row = 0
    for path, tokens in spans:
        for left in range(len(tokens), 0, -_TILE_QUERIES):
            count = min(left, _TILE_QUERIES)
            yield _Piece(path if left == count else path[: count - left], count, row)
            row += count
