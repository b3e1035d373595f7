"""The fast engine: each shared prefix is computed once, and rows join and leave the batch at every step."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from harness import HarnessError
from harness_hf.attention import Pool, Span, packed_forward
from harness_hf.codec import Codec
from harness_hf.prefixes import PrefixTree
from harness_hf.rows import Row, choose_tokens

_CPU_POOL_BYTES = 4 * 2**30
_LOGIT_ROWS = 128  # logits are made and used in blocks of this many rows


@dataclass(frozen=True)
class _Sizes:
    rows: int
    """Generating at once."""
    tokens: int
    """New prompt tokens in one pass."""
    bucket_bytes: int


_CPU, _ACCELERATOR = _Sizes(256, 768, 3 * 2**20), _Sizes(512, 8192, 2**29)


@dataclass(eq=False)
class _Running:
    row: Row
    path: list[int]
    """The slots of its prompt, then of what it has generated."""


@dataclass
class _Pass:
    spans: list[Span] = field(default_factory=list)
    offsets: dict[int, int] = field(default_factory=dict)
    """Where each slot that is computed in this pass sits in the packed row."""
    size: int = 0
    scored: list[tuple[Row, list[list[int]]]] = field(default_factory=list)

    def compute(self, path: list[int], tokens: list[int], start: int) -> None:
        """Make sure that the pass holds `path[start:]`."""
        start = next((at for at in range(start, len(path)) if path[at] not in self.offsets), len(path))
        if start < len(path):
            self.offsets |= {slot: self.size + at for at, slot in enumerate(path[start:])}
            self.spans.append(Span(path, tokens[start - len(path) :]))
            self.size += len(path) - start


class TreeEngine:
    def __init__(
        self, model: Any, codec: Codec, batch_size: int | None, cache_tokens: int | None, bytes_per_token: int
    ) -> None:
        self._model, self._codec = model, codec
        device = model.device
        sizes = _CPU if device.type == "cpu" else _ACCELERATOR
        self._most_rows, self._most_tokens = batch_size or sizes.rows, sizes.tokens
        self._bucket_keys = sizes.bucket_bytes * model.config.num_hidden_layers // bytes_per_token
        memory = torch.cuda.mem_get_info(device)[0] * 0.6 if device.type == "cuda" else _CPU_POOL_BYTES
        self._waiting: deque[Row] = deque()
        self._running: list[_Running] = []
        self._reset(cache_tokens or min(max(int(memory) // bytes_per_token, 2048), 160 * self._most_rows + 8192))
        self.computed_tokens = 0

    def room(self) -> int:
        """Little is taken ahead of need, so that follow-up calls get in while their prefixes are still in memory."""
        return max(0, min(self._most_tokens // 24, self._most_rows - len(self._running)) - len(self._waiting))

    def step(self, rows: list[Row]) -> list[Row]:
        self._waiting += rows
        work = _Pass()
        for each in self._running:
            each.path.append(self._tree.take())
            work.compute(each.path, each.row.output, len(each.path) - 1)
        while self._waiting and len(self._running) + len(work.scored) < self._most_rows:
            if work.size - len(self._running) >= self._most_tokens or not self._admit(self._waiting[0], work):
                break
            self._waiting.popleft()
        if not work.spans:
            return []
        try:
            return self._run(work)
        except torch.OutOfMemoryError:
            if len(self._running) + len(work.scored) == 1 and self._tree.capacity <= 2048:
                raise
        self._shrink(work)
        return []

    def _reset(self, capacity: int) -> None:
        self._tree, self._pool = PrefixTree(capacity), Pool(capacity)

    def _admit(self, row: Row, work: _Pass) -> bool:
        tree = self._tree
        answer = sum(map(len, row.choices)) or row.limit
        if len(row.prompt) + answer >= tree.capacity:
            raise HarnessError(
                f"a prompt and its reply need {len(row.prompt) + answer:,} tokens, but memory holds {tree.capacity:,}; "
                "raise cache_tokens, or lower max_length"
            )
        path = tree.known(row.prompt)
        # Every running row keeps a claim on the slots that it may still need, so none is ever thrown out.
        wanted = (
            len(row.prompt) - len(path) + answer + sum(each.row.limit - len(each.row.output) for each in self._running)
        )
        if wanted > tree.free:
            in_use = [
                path,
                *(each.path for each in self._running),
                *(each for _, paths in work.scored for each in paths),
            ]
            tree.evict(wanted + tree.capacity // 16, in_use)
            if wanted > tree.free:
                return False
        self._add(path, row.prompt, len(row.prompt) - 1, work)
        if row.choices:
            paths = []
            for choice in row.choices:
                tokens = [*row.prompt, *choice[:-1]]
                paths.append(tree.known(tokens, path))
                self._add(paths[-1], tokens, len(row.prompt), work)
            work.scored.append((row, paths))
        else:
            self._running.append(_Running(row, path))
        return True

    def _add(self, path: list[int], tokens: list[int], logits_from: int, work: _Pass) -> None:
        """Compute what is new of `tokens`, and also whatever is stored but is needed for its logits."""
        start = min(len(path), logits_from)
        self._tree.grow(path, tokens)
        work.compute(path, tokens, start)

    def _run(self, work: _Pass) -> list[Row]:
        generating = [work.offsets[each.path[-1]] for each in self._running]
        scoring = {
            work.offsets[slot]: None
            for row, paths in work.scored
            for path in paths
            for slot in path[len(row.prompt) - 1 :]
        }
        logits = packed_forward(self._model, work.spans, self._pool, [*generating, *scoring], self._bucket_keys)
        rows = [each.row for each in self._running]
        tokens = [
            token
            for start in range(0, len(rows), _LOGIT_ROWS)
            for token in choose_tokens(
                logits[start : min(start + _LOGIT_ROWS, len(rows))], rows[start : start + _LOGIT_ROWS]
            )
        ]
        finished = self._score(work, logits[len(rows) :], {offset: index for index, offset in enumerate(scoring)})
        self.computed_tokens += work.size
        running, self._running = self._running, []
        for each, token in zip(running, tokens, strict=True):
            if self._codec.extend(each.row, token):
                self._tree.give_back(each.path[len(each.row.prompt) :])
                self._tree.touch([each.path[: len(each.row.prompt)]])
                finished.append(each.row)
            else:
                self._running.append(each)
        return finished

    def _score(self, work: _Pass, logits: Tensor, index: dict[int, int]) -> list[Row]:
        places = [
            (index[work.offsets[slot]], token)
            for row, paths in work.scored
            for path, choice in zip(paths, row.choices, strict=True)
            for slot, token in zip(path[len(row.prompt) - 1 :], choice, strict=True)
        ]
        if not places:
            return []
        at, tokens = torch.tensor(places, device=logits.device).T
        values = iter((logits[at, tokens].float() - logits.float().logsumexp(-1)[at]).tolist())
        for row, _ in work.scored:
            row.scores = [sum(next(values) for _ in choice) for choice in row.choices]
        return [row for row, _ in work.scored]

    def _shrink(self, work: _Pass) -> None:
        """Out of memory: start the unfinished rows again, fewer at a time. Their seeds give the same texts."""
        rows = [*(each.row for each in self._running), *(row for row, _ in work.scored)]
        for row in rows:
            row.output = []
        self._waiting.extendleft(reversed(rows))
        self._running = []
        self._most_rows, self._most_tokens = max(1, len(rows) // 2), max(24, self._most_tokens // 2)
        self._bucket_keys //= 2
        self._reset(max(min(2048, self._tree.capacity), self._tree.capacity * 2 // 3))
        if torch.cuda.is_available():
            torch.cuda.empty_cache()
