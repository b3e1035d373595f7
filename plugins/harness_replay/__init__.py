"""Answers made elsewhere, as a model."""

from harness import Registry, hookimpl


@hookimpl
def register(registry: Registry) -> None:
    registry.add(
        "model", "replay", "harness_replay.model:Replay", "Replies from a JSON Lines file, by sample and stage"
    )
