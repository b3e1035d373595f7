"""Options that several commands share."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.base.spec import split_names

if TYPE_CHECKING:
    from harness.present.tables import Table


def flag(*names: str, **settings: Any) -> Callable[[Any], Any]:
    """An option under its lm-eval spelling, with underscores, which also answers to hyphens."""
    hyphenated = [name.replace("_", "-") for name in names if name.startswith("--") and "_" in name]

    def add(function: Any) -> Any:
        function = click.option(*names, **settings)(function)
        own = function.__click_params__[-1]
        own.opts = [*own.opts, *hyphenated]
        return function

    return add


def names_flag(*names: str, **settings: Any) -> Callable[[Any], Any]:
    """An option that may be repeated, or given names with commas between them."""
    return flag(*names, multiple=True, metavar="A,B", callback=lambda _, __, given: split_names(given), **settings)


PATH = click.Path(path_type=Path)
include_path = flag("--include_path", multiple=True, type=PATH, help="A folder of your tasks, templates and plugins.")
data_dir = flag("--data_dir", type=PATH, help="A folder per corpus; also AFFECT_EVAL_DATA. The rest is downloaded.")
device = flag("--device", help="cpu, cuda, cuda:N or mps. The default is the best one present.")
as_json = flag("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
corpus_args = flag("-a", "--corpus_args", default="", help="The corpus's options, as key=value,key=value.")


def print_tables(tables: "Sequence[Table]") -> None:
    from harness.present.tables import as_text

    click.echo(as_text(tables))


def print_json(value: Any) -> None:
    """An array gets one line per item."""
    items = ",\n".join(json.dumps(item) for item in value) if isinstance(value, list) else None
    click.echo(json.dumps(value, indent=2) if items is None else f"[\n{items}\n]")
