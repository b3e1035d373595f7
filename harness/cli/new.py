"""`affect-eval new`."""

from pathlib import Path

import click

from harness.base.console import say
from harness.commands import flag

_TRY = {
    "task": "preview -t {}",
    "model": "run -M {}",
    "corpus": "data stats {}",
    "evaluator": "run --judge {}",
    "appraiser": "appraise annotate -M {} --text 'We won!'",
    "output": "ls outputs",
    "procedure": "ls procedures",
    "metric": "leaderboard results/runs --metric {}",
}


@click.command()
@click.argument("kind", type=click.Choice(list(_TRY)))
@click.argument("name")
@flag("--package", is_flag=True, help="Make it an installable package, with an entry point and a test.")
def new(kind: str, name: str, package: bool) -> None:
    """Write a short working plugin or task into this folder."""
    from harness.cli.scaffold import scaffold

    for path in scaffold(kind, name, Path(), package):
        click.echo(path)
    command = f"affect-eval {_TRY[kind].format(name)}"
    say(f"Try it: pip install ./{name} && {command}" if package else f"Try it: {command} --include_path .")
