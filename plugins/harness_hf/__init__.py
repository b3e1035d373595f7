"""Local language models through transformers."""

from harness import Registry, hookimpl


@hookimpl
def register(registry: Registry) -> None:
    registry.add(
        "model", "hf", "harness_hf.model:HFModel", "A causal or encoder-decoder model from the Hub or a folder"
    )
