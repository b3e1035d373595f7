"""Commands that work from stored calls alone: `samples`, `score`, `leaderboard`, `compare` and `report`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness import commands
from harness.base.console import say
from harness.commands import PATH, flag, names_flag

if TYPE_CHECKING:
    from harness.present.tables import Table
    from harness.results import Results

_folders = click.argument("folders", nargs=-1, type=PATH, metavar="DIR...")


def _choosing(command: Any) -> Any:
    for option in (
        commands.include_path,
        commands.as_json,
        flag(
            "--format", "style", type=click.Choice(["terminal", "markdown", "csv", "json", "latex"]), default="terminal"
        ),
        flag("--judge", "judges", multiple=True, help="Only these judges, or `vote`. Part of a name is enough."),
        names_flag("-t", "--tasks", help="Only these tasks."),
        names_flag("--condition", "conditions", help="Conditions, in place of all fair ones."),
        flag("--metric", help="In place of the task's rank metric."),
        _folders,
    ):
        command = option(command)
    return command


def _load(folders: Sequence[Path], include_path: Sequence[Path] = ()) -> "Results":
    from harness.evaluation import load
    from harness.store.database import DEFAULT_FOLDER

    results = load(*(folders or [DEFAULT_FOLDER]), include_path=include_path)

    @click.get_current_context().call_on_close
    def warn() -> None:
        for problem in results.problems:
            say(f"Warning: {problem}")

    return results


def _show(style: str, rows: list[dict[str, Any]], tables: "Sequence[Table]") -> None:
    from harness.base.export import write_csv
    from harness.present.tables import as_latex, as_markdown, as_text

    if style == "json":
        commands.print_json(rows)
    elif style == "csv":
        write_csv(rows, sys.stdout)
    else:
        click.echo({"terminal": as_text, "markdown": as_markdown, "latex": as_latex}[style](tables))


@click.command()
@_folders
@commands.include_path
def samples(folders: tuple[Path, ...], include_path: tuple[Path, ...]) -> None:
    """Print every stored call as JSON Lines."""
    from harness.base.export import write_jsonl

    write_jsonl(_load(folders, include_path).samples(), sys.stdout)


@click.command()
@_folders
@names_flag("--metric", "metrics", help="In place of the metrics that each task lists.")
@flag("-o", "--output_path", type=PATH, help="A .csv, .jsonl or .parquet file. The default is CSV on stdout.")
@commands.as_json
@commands.include_path
def score(
    folders: tuple[Path, ...],
    metrics: list[str],
    output_path: Path | None,
    as_json: bool,
    include_path: tuple[Path, ...],
) -> None:
    """Score stored calls again, with any metrics."""
    from harness.base.export import write_rows

    results = _load(folders, include_path)
    rows = results.score(metrics)
    commands.print_json(rows) if as_json else write_rows(rows, output_path)


@click.command()
@_choosing
@flag("--published", is_flag=True, help="Also show the paper's figures.")
def leaderboard(
    folders: tuple[Path, ...], include_path: tuple[Path, ...], style: str, as_json: bool, published: bool, **choice: Any
) -> None:
    """Rank the stored models, with intervals and ties."""
    from harness.present.boards import board_rows, board_tables
    from harness.present.published import published_tables

    results = _load(folders, include_path)
    boards = results.scores.boards(**choice)
    tables = []
    for board in boards:
        tables += board_tables(results.scores, board)
        tables += published_tables(board.group.tasks) if published else []
    _show("json" if as_json else style, [row for board in boards for row in board_rows(results.table, board)], tables)


@click.command()
@_choosing
@flag("-M", "--model", "models", multiple=True, help="Give it twice to compare two models. Part of a name is enough.")
@flag("--examples", type=click.IntRange(0), default=3, help="How many differing samples to show.")
def compare(
    folders: tuple[Path, ...], include_path: tuple[Path, ...], style: str, as_json: bool, examples: int, **choice: Any
) -> None:
    """Compare two models or conditions, or test the hypotheses.

    With neither --model nor --condition twice, it gives the verdict on each task's hypotheses, and compares the
    models if exactly two are stored.
    """
    from harness.present.findings import findings

    rows, tables = findings(_load(folders, include_path).scores, examples, **choice)
    _show("json" if as_json else style, rows, tables)


@click.command()
@_folders
@flag("-o", "--output_path", type=PATH, help="The HTML file. The default is report.html in the first DIR.")
@flag("--figures", type=click.Choice(["pdf", "svg"]), help="Also write each figure, in a folder beside it.")
@commands.include_path
def report(
    folders: tuple[Path, ...], output_path: Path | None, figures: str | None, include_path: tuple[Path, ...]
) -> None:
    """Write one self-contained HTML report."""
    from harness.evaluation import write_report
    from harness.store.database import DEFAULT_FOLDER

    folders = folders or (DEFAULT_FOLDER,)
    click.echo(write_report(folders, output_path, figures, include_path))
