"""Text to token ids and back, for one model."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from harness_hf.marks import REASONING_FIELDS
from harness_hf.rows import Tokens, Unanswerable

_NO_LIMIT = 1_000_000
CONTEXT = 4
"""How many of the tokens before a text can bear on the way that it is split."""


class Codec:
    def __init__(self, tokenizer: Any, model: Any, max_length: int | None) -> None:
        self._tokenizer = tokenizer
        self.encoder_decoder = bool(model.config.is_encoder_decoder)
        stated = getattr(model.config.get_text_config(), "max_position_embeddings", None) or tokenizer.model_max_length
        self.max_length: int = min(max_length or stated, _NO_LIMIT)
        ends = model.generation_config.eos_token_id
        self.end_tokens = {*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id} - {None}
        self._vocabulary = getattr(model.get_input_embeddings(), "num_embeddings", None) or len(tokenizer)
        self.following = lru_cache(64)(self._following)

    def encode(self, prompt: str) -> list[int]:
        # A chat template writes its own special tokens; adding more would give two BOS.
        ids = self._tokenizer(prompt, add_special_tokens=not self._tokenizer.chat_template, verbose=False).input_ids
        if not ids:
            raise Unanswerable("the prompt is empty")
        return self._checked(ids)

    def decode(self, ids: Sequence[int], marks: bool = True) -> str:
        return str(self._tokenizer.decode(list(ids), skip_special_tokens=not marks))

    def parse(self, prompt: list[int], written: list[int]) -> tuple[str, str] | None:
        """The answer and the reasoning by the model's own response template, if it has one that finds either."""
        if not getattr(self._tokenizer, "response_template", None) or not written:
            return None
        try:
            message = self._tokenizer.parse_response(written, prefix=prompt)
        except Exception:  # such as a tool call that the limit cut short
            return None
        answer = message.get("content", "")
        reasoning = next((message[name] for name in REASONING_FIELDS if name in message), "")
        if not isinstance(answer, str) or not (answer or reasoning):
            return None
        return answer, "\n".join(map(str, reasoning)) if isinstance(reasoning, list) else str(reasoning)

    def _following(self, before: Tokens, texts: tuple[str, ...]) -> list[Tokens]:
        """Each text's ids after these tokens. Alone, it could gain a space that the model would not write."""
        context = self.decode(before)
        batch = [context, *(context + text for text in texts), *texts]
        start, *ids = self._tokenizer(batch, add_special_tokens=False, verbose=False).input_ids
        return [
            tuple(self._checked(joined[len(start) :] if joined[: len(start)] == start else alone))
            for joined, alone in zip(ids[: len(texts)], ids[len(texts) :], strict=True)
        ]

    def _checked(self, ids: list[int]) -> list[int]:
        if (highest := max(ids, default=0)) >= self._vocabulary:
            raise Unanswerable(f"the tokenizer knows {self.decode([highest])!r}, but the model has no weights for it")
        return ids
