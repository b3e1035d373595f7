"""The `hf` plugin: loads a checkpoint and gives its requests to the engine that suits it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pydantic import Field

from harness import LocalModel, Reply, Request, say
from harness.model import LocalOptions, TooLong
from harness_hf.checkpoint import Checkpoint, CheckpointOptions, quiet_transformers
from harness_hf.habits import is_ordinary
from harness_hf.hardware import free_memory, pick_device, tune_memory

if TYPE_CHECKING:
    from harness_hf.plain import PlainEngine
    from harness_hf.rows import Row
    from harness_hf.tree import TreeEngine
    from harness_hf.turn import Turn

_THINKING_TOKENS = 1024
_PROBE = {"role": "user", "content": "Ann has lost her keys. How does she feel? Answer with one word only."}


class HFOptions(CheckpointOptions, LocalOptions):
    device_map: str | None = None
    trust_remote_code: bool = False
    max_length: int | None = Field(None, gt=0)
    """The context in tokens, in place of the one that the checkpoint states."""
    share_prefixes: bool = True
    cache_tokens: int | None = Field(None, gt=1)
    """How many tokens' keys and values to keep in memory."""
    thinking_tokens: int | None = Field(None, ge=0)
    """Let the model think, with this many more tokens. Unset, it is asked not to, and has 1,024 if it does."""


class HFModel(Checkpoint, LocalModel):
    Options = HFOptions
    tuning = frozenset({"device", "device_map", "share_prefixes", "cache_tokens"})
    scores_choices = stops_early = True
    engine: "TreeEngine | PlainEngine"

    def identity(self) -> dict[str, Any]:
        """Raise the number when such a model's reasoning or date is handled in another way."""
        return super().identity() | ({} if is_ordinary(self.source) else {"turn": 1})

    def load(self) -> None:
        import torch

        from harness_hf.chat import Chat, Transcript
        from harness_hf.codec import Codec
        from harness_hf.linear import put_weights_first
        from harness_hf.loading import load_model, load_tokenizer
        from harness_hf.marks import Marks
        from harness_hf.probe import pick_engine
        from harness_hf.tree import TreeEngine
        from harness_hf.turn import Turns

        quiet_transformers()
        tune_memory()
        options, device = self.options, pick_device(self.options.device)
        source = {**self.source, "trust_remote_code": options.trust_remote_code}
        model, tokenizer = load_model(source, self.dtype, options.device_map), load_tokenizer(source)
        model = model if options.device_map else model.to(device)
        put_weights_first(model)
        codec = Codec(tokenizer, model, options.max_length)
        marks = Marks(getattr(tokenizer, "response_template", None), tokenizer.get_added_vocab())
        chat = Transcript(tokenizer, codec.encoder_decoder)
        if tokenizer.chat_template:
            chat = Chat(tokenizer, codec.encoder_decoder, marks, thinking=bool(options.thinking_tokens))
        allowance = _THINKING_TOKENS if options.thinking_tokens is None else options.thinking_tokens
        self._turns = Turns(codec, chat, marks, allowance)
        self._waiting: dict[Row, Turn] = {}
        with torch.inference_mode():
            self.engine = pick_engine(model, options.share_prefixes, options.batch_size, options.cache_tokens)
        if isinstance(chat, Chat):
            self._advance(self._turns.probe(Request([*chat.opening, _PROBE])))
            while self._waiting:
                self.step([])
        how = "sharing prefixes" if isinstance(self.engine, TreeEngine) else "in plain batches"
        say(f"  {self.dtype} on {model.device}, {how}")

    def unload(self) -> None:
        if vars(self).pop("engine", None):
            self._waiting.clear()
            free_memory()

    def room(self) -> int:
        return self.engine.room()

    def step(self, requests: Sequence[Request]) -> dict[str, Reply | TooLong]:
        import torch

        replies = {request.key: self._advance(self._turns.take(request)) for request in requests}
        with torch.inference_mode():
            finished = self.engine.step()
        for row in finished:
            turn = self._waiting.pop(row)
            replies[row.request.key] = Reply(status="error", error=row.error) if row.error else self._advance(turn)
        return {key: reply for key, reply in replies.items() if reply is not None}

    def _advance(self, turn: "Turn") -> Reply | TooLong | None:
        """Give the engine the turn's next row, or return what the turn came to."""
        from harness_hf.rows import Unanswerable

        try:
            row = next(turn)
        except StopIteration as done:
            reply: Reply = done.value
            return reply
        except TooLong as overflow:
            return TooLong(overflow.fits)  # without the traceback, which holds the prompt
        except Unanswerable as error:
            return Reply(status="error", error=str(error))
        self._waiting[row] = turn
        self.engine.add(row)
        return None
