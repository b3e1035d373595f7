"""Offers the built-in templates."""

from pathlib import Path

from harness import Registry, hookimpl


@hookimpl
def register(registry: Registry) -> None:
    registry.add_templates(Path(__file__).parent)
