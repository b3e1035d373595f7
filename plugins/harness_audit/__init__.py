"""Sheets on which raters label a sample of the judged replies."""

from harness import Registry, hookimpl


@hookimpl
def register(registry: Registry) -> None:
    registry.add("command", "audit", "harness_audit.commands:audit")
