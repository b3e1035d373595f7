"""Picks the engine for a model, by trying each short cut against the model's own logits."""

from typing import Any

import torch
from torch import Tensor

from harness import Request
from harness_hf.attention import NAME, Pool, packed_forward, tree_attention
from harness_hf.cached import CachedEngine
from harness_hf.linear import pack_weights
from harness_hf.plain import PlainEngine, forget_sampling, padded
from harness_hf.rows import Row
from harness_hf.seq2seq import Seq2SeqEngine
from harness_hf.tiling import Span
from harness_hf.tree import TreeEngine

_UNEVEN = ([5, 6], list(range(5, 17)))


def pick_engine(
    model: Any, share_prefixes: bool, batch_size: int | None, cache_tokens: int | None
) -> TreeEngine | PlainEngine:
    forget_sampling(model)
    if model.config.is_encoder_decoder:
        return Seq2SeqEngine(model, batch_size)
    if share_prefixes and (fast := _tree_engine(model, batch_size, cache_tokens)):
        return fast
    pads_left = _ignores_padding(model)
    plain, cached = (kind(model, batch_size, pads_left) for kind in (PlainEngine, CachedEngine))
    return cached if pads_left and _scores_alike(model, cached, plain) else plain


def _scores_alike(model: Any, engine: PlainEngine, reference: PlainEngine) -> bool:
    rows = [Row(Request([]), prompt, []) for prompt in _UNEVEN]

    def logits(each: PlainEngine) -> Tensor:
        along = each.continuations(rows)
        return torch.cat([along(branch, [1, 2]) for branch in ((7, 8), (9, 10))])

    try:
        return _agree(model, logits(engine), logits(reference))
    except Exception:  # it keeps its state in some other way
        return False


def _ignores_padding(model: Any) -> bool:
    """Some recurrent layers carry padding into their state."""
    settings = {"max_new_tokens": 2, "output_logits": True, "return_dict_in_generate": True}

    def logits(*prompts: list[int]) -> Tensor:
        # The same token is drawn every time, so that rounding cannot lead the two runs apart.
        fixed = [lambda _, scores: torch.zeros_like(scores).index_fill(-1, scores.new_tensor([5]).long(), 1)]
        output = model.generate(**padded(model, list(prompts), left=True), **settings, logits_processor=fixed)
        return torch.stack(output.logits)[:, 0]

    try:
        return _agree(model, logits(*_UNEVEN), logits(_UNEVEN[0]))
    except Exception:  # one row at a time needs nothing of the architecture
        return False


def _agree(model: Any, found: Tensor, expected: Tensor) -> bool:
    tolerance = 1e-3 if model.dtype == torch.float32 else 0.1
    return bool((found.float() - expected.float()).norm() <= tolerance * expected.float().norm())


def _tree_engine(model: Any, batch_size: int | None, cache_tokens: int | None) -> TreeEngine | None:
    """The engine, if it gives this model's own logits; otherwise the model is left as it was."""
    from transformers import AttentionInterface

    config = model.config.get_text_config()
    kinds = set(
        getattr(config, "layer_types", None)
        or ["sliding" if getattr(config, "sliding_window", None) else "full_attention"]
    )
    # These two rescale every position by the length of the longest sequence in the batch.
    rope = (getattr(config, "rope_parameters", None) or {}).get("rope_type")
    built_in = type(model).__module__.startswith("transformers.models.")
    if kinds != {"full_attention"} or rope in ("dynamic", "longrope") or not built_in:
        return None
    prompts = [[5, 6, 7, 8, 9], [5, 6, 10, 11]]
    expected = torch.stack([model(torch.tensor([each], device=model.device)).logits[0, -1] for each in prompts])
    AttentionInterface.register(NAME, tree_attention)
    original, pool = config._attn_implementation, Pool(16)
    try:
        model.set_attn_implementation(NAME)
        packed_forward(model, [Span(range(1, 65), range(5, 69))], Pool(65), [0], 64, measuring=True)
        packed_forward(model, [Span([1, 2], [5, 6])], pool, [0], 64)
        found = packed_forward(
            model, [Span([1, 2, 3, 4, 5], [7, 8, 9]), Span([1, 2, 6, 7], [10, 11])], pool, [2, 4], 64
        )
        if pool.bytes_per_token and _agree(model, found, expected):
            pack_weights(
                model,
                lambda: _agree(
                    model, packed_forward(model, [Span([1, 2, 6, 7], [10, 11])], pool, [1], 64), expected[1:]
                ),
            )
            return TreeEngine(model, batch_size, cache_tokens, pool.bytes_per_token)
    except Exception:  # whatever the architecture trips over, the library's own path still serves it
        pass
    model.set_attn_implementation(original)
    return None
