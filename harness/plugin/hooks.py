"""The marks of the one hook that plugins implement."""

import pluggy

PROJECT = "affect_harness"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)
