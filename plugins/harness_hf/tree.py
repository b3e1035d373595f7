"""The fast engine: each shared prefix is computed once, and rows join and leave the batch at every step."""

from collections import deque
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from harness_hf.attention import Pool, packed_forward
from harness_hf.hardware import free_memory, is_out_of_memory
from harness_hf.prefixes import PrefixTree
from harness_hf.rows import LOGIT_BLOCK, NO_MEMORY, Row, Tokens, branches, choose_tokens, record_scores
from harness_hf.tiling import Span

_CPU_POOL_BYTES = 4 * 2**30
_LEAST_SLOTS = 2048


@dataclass(frozen=True)
class _Sizes:
    rows: int
    """Generating at once."""
    tokens: int
    """New prompt tokens in one pass."""
    stems: int
    """Scored in one pass. Each takes a row of logits."""
    bucket_bytes: int


_CPU, _ACCELERATOR = _Sizes(256, 768, 256, 3 * 2**20), _Sizes(512, 8192, 1024, 2**29)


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
    scored: list[Row] = field(default_factory=list)
    paths: list[list[int]] = field(default_factory=list)
    """Those of the scored rows' branches."""
    stems: dict[tuple[Row, Tokens], int] = field(default_factory=dict)
    """The slot at which each ends."""

    def compute(self, path: list[int], tokens: list[int], start: int) -> None:
        """Make sure that the pass holds `path[start:]`."""
        start = next((at for at in range(start, len(path)) if path[at] not in self.offsets), len(path))
        if start < len(path):
            self.offsets |= {slot: self.size + at for at, slot in enumerate(path[start:])}
            self.spans.append(Span(path, tokens[start - len(path) :]))
            self.size += len(path) - start


class TreeEngine:
    def __init__(self, model: Any, batch_size: int | None, cache_tokens: int | None, bytes_per_token: int) -> None:
        self._model, device = model, model.device
        sizes = _CPU if device.type == "cpu" else _ACCELERATOR
        self._sizes = self._full_sizes = replace(sizes, rows=batch_size or sizes.rows)
        self._layer_bytes = bytes_per_token / model.config.get_text_config().num_hidden_layers
        memory = torch.cuda.mem_get_info(device)[0] * 0.6 if device.type == "cuda" else _CPU_POOL_BYTES
        self._most_slots = cache_tokens or max(int(memory) // bytes_per_token, _LEAST_SLOTS)
        self._usual_slots = cache_tokens or min(self._most_slots, 160 * self._sizes.rows + 8192)
        self._waiting: deque[Row] = deque()
        self._running: list[_Running] = []
        self._reset(self._usual_slots)
        self.computed_tokens = 0

    def room(self) -> int:
        """Little is taken ahead of need, so that follow-up calls get in while their prefixes are still in memory."""
        return max(0, min(self._sizes.tokens // 24, self._sizes.rows - len(self._running)) - len(self._waiting))

    def add(self, row: Row) -> None:
        self._waiting.append(row)

    def step(self) -> list[Row]:
        if self._waiting and (slots := (row := self._waiting[0]).slots) > self._tree.capacity:
            if slots > self._most_slots:
                row.error = (
                    f"the prompt and its reply need {slots - 1:,} tokens, but memory holds {self._most_slots - 1:,}; "
                    "raise cache_tokens, or lower max_length"
                )
                return [self._waiting.popleft()]
            if not self._running:
                self._reset(slots)
        work = self._plan()
        try:
            return self._run(work) if work.spans else []
        except Exception as error:
            if not is_out_of_memory(error):
                raise
        return self._shrink(work)

    def _plan(self) -> _Pass:
        work, sizes = _Pass(), self._sizes
        for each in self._running:
            each.path.append(self._tree.take())
            work.compute(each.path, each.row.output, len(each.path) - 1)
        while self._waiting and len(self._running) + len(work.scored) < sizes.rows and len(work.stems) < sizes.stems:
            if work.size - len(self._running) >= sizes.tokens or not self._admit(self._waiting[0], work):
                break
            self._waiting.popleft()
        return work

    def _reset(self, capacity: int) -> None:
        self._tree, self._pool = PrefixTree(capacity), Pool(capacity)

    def _admit(self, row: Row, work: _Pass) -> bool:
        tree, start = self._tree, len(row.tokens)
        if row.slots > tree.capacity:
            return False
        path = tree.known(row.tokens)
        # Every running row keeps a claim on the slots that it may still need, so none is ever thrown out.
        wanted = row.slots - 1 - len(path) + sum(each.row.limit - len(each.row.output) for each in self._running)
        if wanted > tree.free:
            tree.evict(wanted + tree.capacity // 16, [path, *(each.path for each in self._running), *work.paths])
            if wanted > tree.free:
                return False
        self._add(path, row.tokens, start - 1, work)
        for branch, stems in branches(row.stems).items():
            tokens = [*row.tokens, *branch]
            work.paths.append(longer := tree.known(tokens, path))
            self._add(longer, tokens, start, work)
            work.stems |= {(row, stem): longer[start - 1 + len(stem)] for stem in stems}
        if row.stems:
            work.scored.append(row)
        else:
            self._running.append(_Running(row, path))
        return True

    def _add(self, path: list[int], tokens: list[int], logits_from: int, work: _Pass) -> None:
        """Compute what is new of `tokens`, and also whatever is stored but is needed for its logits."""
        start = min(len(path), logits_from)
        self._tree.grow(path, tokens)
        work.compute(path, tokens, start)

    def _run(self, work: _Pass) -> list[Row]:
        rows = [each.row for each in self._running]
        places = {slot: place for place, slot in enumerate(dict.fromkeys(work.stems.values()))}
        wanted = [work.offsets[slot] for slot in (*(each.path[-1] for each in self._running), *places)]
        keys = int(self._sizes.bucket_bytes / self._layer_bytes)
        logits = packed_forward(self._model, work.spans, self._pool, wanted, keys)
        tokens = [
            token
            for at in range(0, len(rows), LOGIT_BLOCK)
            for token in choose_tokens(logits[: len(rows)][at : at + LOGIT_BLOCK], rows[at : at + LOGIT_BLOCK])
        ]
        record_scores(logits[len(rows) :], list(work.stems), map(places.__getitem__, work.stems.values()))
        self.computed_tokens += work.size
        finished, running, self._running = work.scored, self._running, []
        for each, token in zip(running, tokens, strict=True):
            if each.row.extend(token):
                self._tree.give_back(each.path[len(each.row.tokens) :])
                self._tree.touch([each.path[: len(each.row.tokens)]])
                finished.append(each.row)
            else:
                self._running.append(each)
        return finished

    def _shrink(self, work: _Pass) -> list[Row]:
        """Out of memory: start the unfinished rows again, fewer at a time. Their seeds give the same texts."""
        rows, sizes, capacity = [*(each.row for each in self._running), *work.scored], self._sizes, self._tree.capacity
        self._running = []
        self._reset(max(min(_LEAST_SLOTS, capacity), capacity * 2 // 3))
        free_memory()
        if len(rows) == 1 and capacity <= max(_LEAST_SLOTS, rows[0].slots):  # the row is to blame, not the sizes
            rows[0].error, self._sizes = NO_MEMORY, self._full_sizes
            self._reset(self._usual_slots)
            return rows
        for row in rows:
            row.output = []
        self._waiting.extendleft(reversed(rows))
        self._sizes = _Sizes(max(1, len(rows) // 2), max(24, sizes.tokens // 2), sizes.stems, sizes.bucket_bytes // 2)
        return []
