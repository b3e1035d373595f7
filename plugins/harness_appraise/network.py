"""The AppraisePLM architecture and its ablations, over any text encoder."""

from typing import Any, cast

import torch
from torch import Tensor, nn

from harness_appraise.recipe import Head, SavedConfig

_MIDPOINT = 3.0  # of the 1-5 scale


class SharedAttention(nn.Module):
    """Residual self-attention layers that start as the identity, so they cannot spoil the pretrained states."""

    def __init__(self, width: int, layers: int, heads: int) -> None:
        super().__init__()
        attentions = [nn.MultiheadAttention(width, heads, batch_first=True) for _ in range(layers)]
        for attention in attentions:
            nn.init.zeros_(attention.out_proj.weight)
        self.attentions = nn.ModuleList(attentions)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(layers + 1))

    def forward(self, states: Tensor, padding: Tensor) -> Tensor:
        states = cast(Tensor, self.norms[0](states))
        for attention, norm in zip(self.attentions, self.norms[1:], strict=True):
            states = norm(states + attention(states, states, states, key_padding_mask=padding, need_weights=False)[0])
        return states


class AttentionPool(nn.Module):
    """One learned query per output, each giving its own weighted mean of the tokens."""

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.queries = nn.Parameter(torch.zeros(outputs, width))

    def forward(self, states: Tensor, padding: Tensor) -> Tensor:
        scores = (self.queries @ states.mT).masked_fill(padding[:, None], -torch.inf)
        return torch.matmul((scores / 4).softmax(-1), states)


class Heads(nn.Module):
    """`full` is the paper's model. `text` keeps the appraisals from the emotion head. `linear` has no attention."""

    def __init__(self, width: int, config: SavedConfig) -> None:
        super().__init__()
        recipe, dimensions, labels = config.recipe, len(config.dimensions), len(config.labels)
        self.dropout = nn.Dropout(recipe.dropout)
        if set(recipe.heads) != {"linear"}:
            self.shared = SharedAttention(width, recipe.attention_layers, recipe.attention_heads)
            self.pool = AttentionPool(width, dimensions + 1)
            reach = 0 if recipe.start_at_zero else 2 / width**0.5
            self.rating_weights = nn.Parameter(torch.empty(dimensions, width).uniform_(-reach, reach))
            self.rating_bias = nn.Parameter(torch.zeros(dimensions))
        if "full" in recipe.heads:
            self.projection = nn.Sequential(nn.Linear(dimensions, width // 4), nn.LayerNorm(width // 4))
            self.full = nn.Linear(width + width // 4, labels)
        if "text" in recipe.heads:
            self.text = nn.Linear(width, labels)
        if "linear" in recipe.heads:
            self.linear_norm = nn.LayerNorm(width)
            self.linear = nn.Linear(width, dimensions + labels)
        self._sizes = [dimensions, labels]

    def forward(self, states: Tensor, padding: Tensor, heads: list[Head]) -> dict[Head, tuple[Tensor, Tensor]]:
        """Ratings and emotion logits from each of `heads`. Gold ratings never enter."""
        outputs: dict[Head, tuple[Tensor, Tensor]] = {}
        if set(heads) != {"linear"}:
            pooled = self.dropout(self.pool(self.shared(states, padding), padding))
            text = pooled[:, -1]
            centred = (pooled[:, :-1] * self.rating_weights).sum(-1) / 2 + self.rating_bias
        if "full" in heads:
            outputs["full"] = centred + _MIDPOINT, self.full(torch.cat([text, self.projection(centred)], -1))
        if "text" in heads:
            outputs["text"] = centred + _MIDPOINT, self.text(text)
        if "linear" in heads:
            mean = states.masked_fill(padding[..., None], 0).sum(1) / (~padding).sum(1, keepdim=True)
            centred, logits = self.linear(self.dropout(self.linear_norm(mean))).split(self._sizes, -1)
            outputs["linear"] = centred / 2 + _MIDPOINT, logits
        return outputs


class Network(nn.Module):
    def __init__(self, encoder: Any, tokenizer: Any, config: SavedConfig) -> None:
        super().__init__()
        self.encoder, self.tokenizer, self.config = encoder, tokenizer, config
        self.heads = Heads(encoder.config.hidden_size, config)

    def encode(self, texts: list[str]) -> list[list[int]]:
        ids: list[list[int]] = self.tokenizer(
            texts, truncation=True, max_length=self.config.recipe.max_tokens
        ).input_ids
        return ids

    def forward(self, rows: list[list[int]], heads: list[Head]) -> dict[Head, tuple[Tensor, Tensor]]:
        device, width = self.encoder.device, max(map(len, rows))
        ids = torch.tensor([row + [self.tokenizer.pad_token_id] * (width - len(row)) for row in rows], device=device)
        padding = torch.arange(width, device=device) >= torch.tensor([[len(row)] for row in rows], device=device)
        states = self.encoder(input_ids=ids, attention_mask=(~padding).long()).last_hidden_state
        outputs: dict[Head, tuple[Tensor, Tensor]] = self.heads(states.float(), padding, heads)
        return outputs
