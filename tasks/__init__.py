"""Offers the built-in tasks."""

from pathlib import Path

from harness import Registry, hookimpl


@hookimpl
def register(registry: Registry) -> None:
    registry.add_tasks(Path(__file__).parent)
