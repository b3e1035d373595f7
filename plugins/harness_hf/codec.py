"""Requests to token ids, and finished rows to replies."""

import re
from typing import Any

from harness import Reply, Request, Usage
from harness.model import Messages, TooLong
from harness_hf.rows import Row

_NO_LIMIT = 1_000_000


class Codec:
    def __init__(self, tokenizer: Any, model: Any, max_length: int | None) -> None:
        self._tokenizer = tokenizer
        self._encoder_decoder = bool(model.config.is_encoder_decoder)
        stated = getattr(model.config.get_text_config(), "max_position_embeddings", None) or tokenizer.model_max_length
        self.max_length = min(max_length or stated, _NO_LIMIT)
        ends = model.generation_config.eos_token_id
        self.end_tokens = {*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id} - {None}
        special = {
            *tokenizer.all_special_tokens,
            *(each.content for each in tokenizer.added_tokens_decoder.values() if each.special),
        }
        self._special = re.compile("|".join(re.escape(token) for token in special if len(token) > 1) or "(?!)")
        self._choices: dict[tuple[str, ...], list[list[int]]] = {}
        self._opens_thinking = self._prompt([{"role": "user", "content": "x"}]).rstrip().endswith("<think>")

    def encode(self, requests: list[Request]) -> list[Row | TooLong]:
        if not requests:
            return []
        # A chat template writes its own special tokens; adding more would give two BOS.
        texts = [self._prompt(request.messages) for request in requests]
        prompts = self._tokenizer(texts, add_special_tokens=not self._tokenizer.chat_template, verbose=False).input_ids
        return [self._row(request, prompt) for request, prompt in zip(requests, prompts, strict=True)]

    def extend(self, row: Row, token: int) -> bool:
        """Add a generated token, and say whether the row is finished."""
        row.ended = token in self.end_tokens
        if not row.ended:
            row.output.append(token)
            if stops := row.request.settings.until:
                row.ended = any(stop in self._tokenizer.decode(row.output[-len(stop.encode()) - 1 :]) for stop in stops)
        return row.ended or len(row.output) >= row.limit

    def decode(self, row: Row) -> Reply:
        usage = Usage(len(row.prompt), len(row.output))
        if row.choices:
            return Reply(scores=row.scores, usage=usage)
        text = self._tokenizer.decode(row.output, skip_special_tokens=True)
        return Reply("<think>" * self._opens_thinking + text, cut=not row.ended, usage=usage)

    def _row(self, request: Request, prompt: list[int]) -> Row | TooLong:
        if request.choices and request.choices not in self._choices:
            self._choices[request.choices] = self._encode_choices(request.choices)
        choices = self._choices.get(request.choices, [])
        answer = max(map(len, choices), default=request.settings.max_gen_toks)
        room = self.max_length - (0 if self._encoder_decoder else answer)
        return (
            TooLong(room / len(prompt))
            if len(prompt) > room
            else Row(request, prompt, choices, request.settings.max_gen_toks)
        )

    def _encode_choices(self, choices: tuple[str, ...]) -> list[list[int]]:
        space = "" if self._tokenizer.chat_template or self._encoder_decoder else " "
        closing = "\n</think>\n\n" * self._opens_thinking
        ids: list[list[int]] = self._tokenizer(
            [closing + space + each for each in choices], add_special_tokens=False
        ).input_ids
        # A label that begins another, as "joy" does "joyful", would always outscore it unless both must end.
        nested = any(one != other and other[: len(one)] == one for one in ids for other in ids)
        return [[*each, self._tokenizer.eos_token_id] for each in ids] if nested else ids

    def _prompt(self, messages: Messages) -> str:
        # Text that spells a control token must stay text, so it gets a space after its first character.
        safe = [
            {**each, "content": self._special.sub(lambda found: f"{found[0][0]} {found[0][1:]}", each["content"])}
            for each in messages
        ]
        if not self._tokenizer.chat_template:
            return "\n\n".join(each["content"] for each in safe) + ("" if self._encoder_decoder else "\nAnswer:")
        return str(
            self._tokenizer.apply_chat_template(safe, tokenize=False, add_generation_prompt=True, enable_thinking=False)
        )
