"""Commands that work from stored calls alone: they score, rank, compare, report, cite and share them."""

import sys
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from harness import commands
from harness.base.console import printable, say
from harness.commands import PATH, flag, names_flag

if TYPE_CHECKING:
    from harness.present.tables import Table
    from harness.results import Results


class Sources(NamedTuple):
    folders: Sequence[Path]
    include_path: Sequence[Path]
    data_dir: Path | None
    reference: bool


def _sources(command: Callable[..., Any]) -> Any:
    """Gives the command, in place of these arguments, `sources`: what `load` takes."""

    @click.argument("folders", nargs=-1, type=PATH, metavar="DIR...")
    @flag("--reference", is_flag=True, help="Add the runs of the same tasks that come with the package.")
    @commands.data_dir
    @commands.include_path
    @wraps(command)
    def with_sources(
        folders: tuple[Path, ...], data_dir: Path | None, include_path: tuple[Path, ...], reference: bool, **rest: Any
    ) -> Any:
        from harness.store.database import DEFAULT_FOLDER

        default = (DEFAULT_FOLDER,) if DEFAULT_FOLDER.exists() or not reference else ()
        return command(Sources(folders or default, include_path, data_dir, reference), **rest)

    return with_sources


def _choosing(command: Any) -> Any:
    for option in (
        _sources,
        commands.as_json,
        flag(
            "--format", "style", type=click.Choice(["terminal", "markdown", "csv", "json", "latex"]), default="terminal"
        ),
        flag("--judge", "judges", multiple=True, help="Only these judges, or `vote`. Part of a name is enough."),
        names_flag("-t", "--tasks", help="Only these tasks."),
        names_flag("--condition", "conditions", help="Conditions, in place of all fair ones."),
        flag("--metric", help="In place of the task's rank metric."),
    ):
        command = option(command)
    return command


def _load(sources: Sources) -> "Results":
    from harness.evaluation import load

    results = load(
        *sources.folders, include_path=sources.include_path, data_dir=sources.data_dir, reference=sources.reference
    )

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
@_sources
def samples(sources: Sources) -> None:
    """Print every stored call as JSON Lines."""
    from harness.base.export import write_jsonl

    write_jsonl(_load(sources).samples(), sys.stdout)


@click.command()
@_sources
@names_flag("--metric", "metrics", help="In place of the metrics that each task lists.")
@flag("-o", "--output_path", type=PATH, help="A .csv, .jsonl or .parquet file. The default is CSV on stdout.")
@commands.as_json
def score(sources: Sources, metrics: list[str], output_path: Path | None, as_json: bool) -> None:
    """Score stored calls again, with any metrics."""
    from harness.base.export import write_rows

    results = _load(sources)
    rows = results.score(metrics)
    commands.print_json(rows) if as_json else write_rows(rows, output_path)


@click.command()
@_choosing
@flag("--published", is_flag=True, help="Also show the paper's figures.")
def leaderboard(sources: Sources, style: str, as_json: bool, published: bool, **choice: Any) -> None:
    """Rank the stored models, with intervals and ties."""
    from harness.present.boards import board_rows, board_tables
    from harness.present.paper import paper_table
    from harness.present.published import published_tables
    from harness.present.summary import summary_table

    results = _load(sources)
    boards = results.scores.boards(**choice)
    style = "json" if as_json else style
    tables = [paper_table(results.scores.scorer, boards)] * (style == "latex")
    for board in boards if style not in ("json", "csv") else ():
        tables += board_tables(results.scores, board)
        tables += published_tables(board.group.tasks) if published else []
        tables += [] if choice["conditions"] else [summary_table(results.scores.scorer, board)]
    _show(style, [row for board in boards for row in board_rows(results.table, board)], tables)


@click.command()
@_choosing
@flag("-M", "--model", "models", multiple=True, help="Give it twice to compare two models. Part of a name is enough.")
@flag("--examples", type=click.IntRange(0), default=3, help="How many differing samples to show.")
def compare(sources: Sources, style: str, as_json: bool, examples: int, **choice: Any) -> None:
    """Compare two models or conditions, or test the hypotheses.

    With neither --model nor --condition twice, it gives the verdict on each task's hypotheses, and compares the
    models if exactly two are stored.
    """
    from harness.present.findings import findings

    rows, tables = findings(_load(sources).scores, examples, **choice)
    _show("json" if as_json else style, rows, tables)


@click.command()
@_sources
@flag("-o", "--output_path", type=PATH, help="The HTML file. The default is report.html in the first DIR.")
@flag("--figures", type=click.Choice(["pdf", "svg"]), help="Also write each figure, in a folder beside it.")
def report(sources: Sources, output_path: Path | None, figures: str | None) -> None:
    """Write one self-contained HTML report."""
    from harness.evaluation import write_report

    click.echo(write_report(sources.folders, output_path, figures, *sources[1:]))


@click.command()
@_sources
def cite(sources: Sources) -> None:
    """Print a methods paragraph and BibTeX for what was run."""
    from harness.present.paper import bibliography, methods

    results = _load(sources)
    click.echo(printable(f"{methods(results.table, results.resamples)}\n\n{bibliography(results.tasks)}".strip()))


@click.command()
@_sources
@flag("-o", "--output_path", type=PATH, required=True, help="The file to write, such as run.json.gz.")
def share(sources: Sources, output_path: Path) -> None:
    """Write the answers to one file, with no text and no gold."""
    from harness.sharing.writing import write_shared

    write_shared(_load(sources).table, output_path)
    click.echo(output_path)
