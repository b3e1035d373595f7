"""`affect-eval appraise`."""

from pathlib import Path
from typing import Any

import click

from harness import HarnessError, commands
from harness.commands import PATH, flag


@click.group()
def appraise() -> None:
    """Train an appraiser, annotate texts, or analyse affect flow."""


@appraise.command()
@flag("--encoder", help="Any text encoder on the Hub or in a folder.  [default: all-roberta-large-v1]")
@flag("-o", "--output_path", type=PATH, help="A new folder. The default is where a bare `appraiseplm` looks.")
@flag("-C", "--config", help="A YAML file of settings, `small` for a quicker recipe, or `paper` for the paper's.")
@flag("--text_only", is_flag=True, help="Train only the emotion head that does not see the appraisals.")
@flag("--epochs", type=int)
@flag("-L", "--limit", type=int, help="Use only this many texts, for a trial.")
@flag("--seed", type=int)
@flag("--device", type=click.Choice(["auto", "cpu"]), default="auto", help="For several GPUs, use `accelerate launch`.")
@commands.data_dir
def train(
    output_path: Path | None, config: str | None, text_only: bool, device: str, data_dir: Path | None, **given: Any
) -> None:
    """Train AppraisePLM on crowd-enVENT."""
    from harness import Files, say
    from harness_appraise.appraiser import default_folder
    from harness_appraise.recipe import read_recipe

    overrides = {name: value for name, value in given.items() if value is not None}
    recipe = read_recipe(config, overrides | ({"heads": ["text"]} if text_only else {}))
    folder = output_path or default_folder()
    say(f"Training on crowd-enVENT into {folder}")
    from harness_appraise.train import train

    train(recipe, folder, Files(data_dir), device)
    click.echo(f"appraiseplm:{folder}")


def _annotating(command: Any) -> Any:
    for option in (
        commands.include_path,
        commands.data_dir,
        commands.device,
        commands.corpus_args,
        flag("-L", "--limit", type=click.IntRange(1), help="Only this many dialogues, in a seeded order."),
        flag("--split", help="Only this split."),
        flag("-M", "--model", default="appraiseplm", metavar="SPEC", help="An appraiser, or any language model."),
    ):
        command = option(command)
    return command


@appraise.command()
@click.argument("source", required=False, metavar="[CORPUS_OR_FILE]")
@flag("--text", "texts", multiple=True, help="A text to annotate, in place of a corpus.")
@flag("-o", "--output_path", type=PATH, help="A .csv, .jsonl or .parquet file. The default is stdout.")
@flag("--format", "file_format", type=click.Choice(["csv", "jsonl", "parquet"]))
@_annotating
def annotate(
    source: str | None, texts: tuple[str, ...], output_path: Path | None, file_format: str | None, **settings: Any
) -> None:
    """Give every turn its 21 appraisals and an emotion."""
    from harness import format_for, refuse_overwrite, write_rows
    from harness_appraise.annotate import annotate

    if bool(source) == bool(texts):
        raise HarnessError("give either a corpus or a file, or --text")
    format_for(output_path, file_format)
    refuse_overwrite(output_path, Path(source or ""))
    write_rows(annotate(source or list(texts), **settings).rows(), output_path, file_format)


@appraise.command()
@click.argument("source", metavar="CORPUS_OR_FILE")
@flag("-o", "--output_path", type=PATH, help="The folder for tables, figures and the report.  [default: results/runs]")
@flag("--figures", type=click.Choice(["svg", "pdf"]), default="svg")
@_annotating
def flow(source: str, output_path: Path | None, figures: str, **settings: Any) -> None:
    """Analyse how appraisals move through a corpus's dialogues."""
    from harness import DEFAULT_FOLDER, say, write_report
    from harness_appraise.annotate import annotate
    from harness_appraise.flow_report import publish

    folder = output_path or DEFAULT_FOLDER
    commands.print_tables(publish(annotate(source, **settings), folder, figures))
    say(f"Tables and figures are in {folder / 'flow'}, and in {write_report([folder])}")
