"""Options that several commands share."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from harness.tables import Table


def flag(*names: str, **settings: Any) -> Callable[[Any], Any]:
    """An option under its lm-eval spelling, with underscores, which also answers to hyphens."""
    hyphenated = [name.replace("_", "-") for name in names if name.startswith("--") and "_" in name]

    def add(function: Any) -> Any:
        function = click.option(*names, **settings)(function)
        own = function.__click_params__[-1]
        own.opts = [*own.opts, *hyphenated]
        return function

    return add


PATH = click.Path(path_type=Path)
include_path = flag("--include_path", multiple=True, type=PATH, help="A folder of your tasks, templates and plugins.")
data_dir = flag("--data_dir", type=PATH, help="A folder per corpus; also AFFECT_EVAL_DATA. The rest is downloaded.")
device = flag("--device", help="cpu, cuda, cuda:N or mps. The default is the best one present.")
as_json = flag("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
corpus_args = flag("-a", "--corpus_args", default="", help="The corpus's options, as key=value,key=value.")


def names(given: Sequence[str]) -> list[str]:
    """From a repeated option whose values may also hold commas."""
    return [name.strip() for each in given for name in each.split(",") if name.strip()]


def print_tables(tables: "Sequence[Table]") -> None:
    from harness.tables import as_text

    click.echo(as_text(tables))


def print_json(value: Any) -> None:
    """An array gets one line per item."""
    items = ",\n".join(json.dumps(item) for item in value) if isinstance(value, list) else None
    click.echo(json.dumps(value, indent=2) if items is None else f"[\n{items}\n]")
