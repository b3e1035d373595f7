"""Decides whether the fast engine can serve a model, by trying it against the model's own logits."""

from typing import Any

import torch

from harness_hf.attention import NAME, Pool, Span, packed_forward, tree_attention
from harness_hf.codec import Codec
from harness_hf.tree import TreeEngine


def tree_engine(model: Any, codec: Codec, batch_size: int | None, cache_tokens: int | None) -> TreeEngine | None:
    """The engine, if it gives this model's own logits; otherwise the model is left as it was."""
    from transformers import AttentionInterface

    config = model.config
    kinds = set(
        getattr(config, "layer_types", None)
        or ["sliding" if getattr(config, "sliding_window", None) else "full_attention"]
    )
    # These two rescale every position by the length of the longest sequence in the batch.
    rope = (getattr(config, "rope_parameters", None) or {}).get("rope_type")
    built_in = type(model).__module__.startswith("transformers.models.")
    if config.is_encoder_decoder or kinds != {"full_attention"} or rope in ("dynamic", "longrope") or not built_in:
        return None
    prompts = [[5, 6, 7, 8, 9], [5, 6, 10, 11]]
    expected = torch.stack([model(torch.tensor([each], device=model.device)).logits[0, -1] for each in prompts]).float()
    AttentionInterface.register(NAME, tree_attention)
    original, pool = config._attn_implementation, Pool(16)
    try:
        model.set_attn_implementation(NAME)
        packed_forward(model, [Span([1, 2], [5, 6])], pool, [0], 64)
        found = packed_forward(
            model, [Span([1, 2, 3, 4, 5], [7, 8, 9]), Span([1, 2, 6, 7], [10, 11])], pool, [2, 4], 64
        ).float()
        tolerance = 1e-3 if model.dtype == torch.float32 else 0.1
        if pool.bytes_per_token and (found - expected).norm() <= tolerance * expected.norm():
            return TreeEngine(model, codec, batch_size, cache_tokens, pool.bytes_per_token)
    except Exception:  # whatever the architecture trips over, the library's own path still serves it
        pass
    model.set_attn_implementation(original)
    return None
