"""The `affect-eval` command. Each command imports what it needs when it runs, so that help comes at once."""

import gc
import io
import os
import pkgutil
import signal
import sys
from typing import cast

import click

from harness import __version__
from harness.base.collector import rare_collections
from harness.base.console import say
from harness.base.errors import HarnessError, describe, hint

_COMMANDS = {
    "run": "run:run",
    "ls": "inspect:ls",
    "validate": "inspect:validate",
    "preview": "inspect:preview",
    "schema": "inspect:schema",
    "samples": "stored:samples",
    "score": "stored:score",
    "leaderboard": "stored:leaderboard",
    "compare": "stored:compare",
    "report": "stored:report",
    "cite": "stored:cite",
    "share": "stored:share",
    "new": "new:new",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        from harness.plugin.registry import Registry

        return [*_COMMANDS, *Registry().entries("command")]

    def get_command(self, ctx: click.Context, name: str) -> click.Command:
        from harness.base.errors import unknown
        from harness.plugin.registry import Registry

        if name in _COMMANDS:
            return cast(click.Command, pkgutil.resolve_name(f"harness.cli.{_COMMANDS[name]}"))
        if name not in self.list_commands(ctx):
            raise click.UsageError(unknown("command", name, self.list_commands(ctx)), ctx)
        return cast(click.Command, Registry().get("command", name))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="affect-eval")
def cli() -> None:
    """Measure how well language models reason about emotion in conversation."""


@rare_collections()
def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        code = cli.main(prog_name="affect-eval", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        if isinstance(error, click.NoSuchOption):
            from harness.plugin.registry import Registry

            Registry()  # whose plugins give the hints
            if advice := hint("flag", error.option_name.lstrip("-").replace("-", "_")):
                say(advice)
        code = error.exit_code
    except click.Abort:
        say("Interrupted. What had finished is stored; the same command goes on from there.")
        code = 130
    except Exception as error:
        if os.environ.get("AFFECT_EVAL_DEBUG"):
            raise
        say(f"Error: {error if isinstance(error, HarnessError) else describe(error)}")
        if not isinstance(error, HarnessError | OSError):
            say("This is a bug in the harness or a plugin. AFFECT_EVAL_DEBUG=1 shows where.")
        code = 1
    # Tearing down torch and a run's objects one by one takes seconds, and changes nothing.
    gc.freeze()
    sys.exit(code)
