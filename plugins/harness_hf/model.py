"""The `hf` plugin: loads a checkpoint and gives its requests to the engine that suits it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pydantic import Field

from harness import HarnessError, LocalModel, Reply, Request, say
from harness.model import LocalOptions, TooLong
from harness_hf.checkpoint import Checkpoint, CheckpointOptions, quiet_transformers
from harness_hf.hardware import pick_device

if TYPE_CHECKING:
    from harness_hf.plain import PlainEngine
    from harness_hf.tree import TreeEngine


class HFOptions(CheckpointOptions, LocalOptions):
    device_map: str | None = None
    trust_remote_code: bool = False
    max_length: int | None = Field(None, gt=0)
    """The context in tokens, in place of the one that the checkpoint states."""
    share_prefixes: bool = True
    cache_tokens: int | None = Field(None, gt=1)
    """How many tokens' keys and values to keep in memory."""


class HFModel(Checkpoint, LocalModel):
    Options = HFOptions
    tuning = frozenset({"device", "device_map", "share_prefixes", "cache_tokens"})
    scores_choices = True
    engine: "TreeEngine | PlainEngine"

    def load(self) -> None:
        import torch

        from harness_hf.codec import Codec
        from harness_hf.linear import put_weights_first
        from harness_hf.plain import PlainEngine
        from harness_hf.probe import tree_engine
        from harness_hf.seq2seq import Seq2SeqEngine

        options = self.options
        model, tokenizer = self._from_pretrained()
        put_weights_first(model)
        self._codec = Codec(tokenizer, model, options.max_length)
        with torch.inference_mode():
            fast = options.share_prefixes and tree_engine(model, self._codec, options.batch_size, options.cache_tokens)
        plain = Seq2SeqEngine if model.config.is_encoder_decoder else PlainEngine
        self.engine = fast or plain(model, self._codec, options.batch_size)
        say(f"  {self.dtype} on {model.device}, {'sharing prefixes' if fast else 'in plain batches'}")

    def unload(self) -> None:
        if vars(self).pop("engine", None):
            import torch

            if torch.accelerator.is_available():
                torch.accelerator.empty_cache()

    def room(self) -> int:
        return self.engine.room()

    def step(self, requests: Sequence[Request]) -> dict[str, Reply | TooLong]:
        import torch

        encoded = self._codec.encode(list(requests))
        replies: dict[str, Reply | TooLong] = {
            request.key: row for request, row in zip(requests, encoded, strict=True) if isinstance(row, TooLong)
        }
        with torch.inference_mode():
            finished = self.engine.step([row for row in encoded if not isinstance(row, TooLong)])
        return replies | {row.request.key: self._codec.decode(row) for row in finished}

    def _from_pretrained(self) -> tuple[Any, Any]:
        import transformers

        quiet_transformers()
        options, device = self.options, pick_device(self.options.device)
        source = {**self.source, "trust_remote_code": options.trust_remote_code}
        try:
            config = transformers.AutoConfig.from_pretrained(**source)
        except ValueError as error:
            if "trust_remote_code" not in str(error):
                raise
            raise HarnessError(
                "it brings its own code. If you trust that, add trust_remote_code=true to the SPEC"
            ) from None
        kind = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
        model, report = kind.from_pretrained(
            **source, dtype=self.dtype, device_map=options.device_map, output_loading_info=True
        )
        if missing := sorted(report["missing_keys"]):
            raise HarnessError(f"it is not a complete language model: it has no weights for {missing[0]}")
        return (model if options.device_map else model.to(device)).eval(), transformers.AutoTokenizer.from_pretrained(
            **source
        )
