"""Offers the reference runs."""

from pathlib import Path

from harness import Registry, hookimpl


@hookimpl
def register(registry: Registry) -> None:
    registry.add_reference(Path(__file__).parent)
