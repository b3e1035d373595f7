"""The one hook that plugins implement."""

from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from harness.plugin.registry import Registry

PROJECT = "affect_harness"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def register(registry: "Registry") -> None:
    """Call `registry.add(kind, name, target)` for each thing that the plugin offers."""
