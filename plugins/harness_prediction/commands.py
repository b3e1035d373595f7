"""`affect-eval data`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness import commands
from harness.commands import PATH, flag

if TYPE_CHECKING:
    from harness import Corpus, Files


@click.group()
def data() -> None:
    """Download, count or export a corpus or a file."""


def _takes_corpus(command: Any) -> Any:
    for option in (
        commands.include_path,
        commands.data_dir,
        commands.corpus_args,
        click.argument("name", metavar="CORPUS_OR_FILE"),
    ):
        command = option(command)
    return command


def _load(
    name: str, corpus_args: str, data_dir: Path | None, include_path: tuple[Path, ...]
) -> tuple["Corpus", "Files"]:
    from harness import Files, load_corpus

    files = Files(data_dir)
    return load_corpus(name, corpus_args, files, include_path), files


@data.command()
@_takes_corpus
def download(**source: Any) -> None:
    """Fetch what is missing into the cache, and check it."""
    _, files = _load(**source)
    for name, checksum in files.hashes.items():
        click.echo(f"{checksum}  {files.find(name) or name}")


@data.command()
@_takes_corpus
@commands.as_json
def stats(as_json: bool, **source: Any) -> None:
    """Count dialogues, turns, transitions and labels."""
    from harness import Table
    from harness_prediction.summary import corpus_stats

    counts = corpus_stats(_load(**source)[0])
    if as_json:
        commands.print_json(counts)
        return
    groups = {
        source["name"]: {name.replace("_", " "): value for name, value in counts.items() if isinstance(value, int)}
    }
    groups |= {"Dialogues by split": counts["splits"], "Utterances by label": counts["labels"]}
    rows = {title: [[name, f"{value:,}"] for name, value in group.items()] for title, group in groups.items() if group}
    commands.print_tables([Table(title, ["", "count"], lines) for title, lines in rows.items()])


@data.command()
@_takes_corpus
@flag("-o", "--output_path", type=PATH, help="A .csv, .jsonl or .parquet file. The default is CSV on stdout.")
@flag("--all", "everything", is_flag=True, help="Also the dialogues that the filter drops.")
def export(output_path: Path | None, everything: bool, **source: Any) -> None:
    """Write the kept dialogues with both flags, a row per turn."""
    from harness import HarnessError, refuse_overwrite, write_rows
    from harness_prediction.summary import export_rows

    refuse_overwrite(output_path, Path(source["name"]))
    if not (rows := list(export_rows(_load(**source)[0], everything=everything))):
        raise HarnessError("no dialogue has 4 distinct emotions and 2 transitions; --all exports every dialogue")
    write_rows(rows, output_path)
