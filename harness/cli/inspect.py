"""Commands that look at tasks and plugins without calling a model: `ls`, `validate`, `preview` and `schema`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness import commands
from harness.base.console import printable, say
from harness.base.errors import HarnessError, unknown
from harness.commands import flag, names_flag
from harness.plugin.registry import KINDS, Registry

if TYPE_CHECKING:
    from harness.tasks.catalog import Catalog

_PLURALS = {"corpora" if kind == "corpus" else f"{kind}s": kind for kind in KINDS if kind != "command"}


def _catalog(include_path: tuple[Path, ...]) -> tuple[Registry, "Catalog"]:
    from harness.tasks.catalog import Catalog

    registry = Registry(include_path)
    return registry, Catalog(registry)


@click.command()
@click.argument("kind", required=False, metavar=f"[tasks|{'|'.join(_PLURALS)}]")
@commands.include_path
def ls(kind: str | None, include_path: tuple[Path, ...]) -> None:
    """List tasks and plugins."""
    if kind not in (None, "tasks", *_PLURALS):
        raise HarnessError(unknown("kind", str(kind), ["tasks", *_PLURALS]))
    registry, catalog = _catalog(include_path)
    sections = {
        "tasks": {
            name: str(each.values.get("description", ""))
            for name, each in catalog.tasks.items()
            if name not in catalog.subsets
        },
        "groups": {name: str(each.values.get("description", "")) for name, each in catalog.groups.items()},
        "tags": {name: ", ".join(tasks) for name, tasks in catalog.tags().items()},
        **{
            plural: {name: each.summary for name, each in registry.entries(one).items()}
            for plural, one in _PLURALS.items()
        },
    }
    for title in ("tasks", "groups", "tags") if kind == "tasks" else [kind] if kind else sections:
        width = max(map(len, sections[title]), default=0)
        lines = [f"  {name:<{width}}  {summary}".rstrip() for name, summary in sorted(sections[title].items())]
        click.echo(printable("\n".join([f"{title}:", *lines])))
    registry.warn()
    for problem in catalog.broken.values():
        say(f"Warning: {problem}")


@click.command()
@names_flag("-t", "--tasks", help="The default is every task.")
@commands.include_path
def validate(tasks: list[str], include_path: tuple[Path, ...]) -> int:
    """Check tasks' keys, plugins, stages and templates."""
    from harness.tasks.validation import validate_task

    registry, catalog = _catalog(include_path)
    problems = [] if tasks else [*registry.problems, *catalog.broken.values()]
    chosen = catalog.select(tasks or [*catalog.tasks, *catalog.groups])
    for name in chosen:
        try:
            is_whole = validate_task(catalog.tasks[name], registry)
        except HarnessError as error:
            problems.append(str(error))
        else:
            click.echo(f"{name}: ok" + ", but for its columns, since its data is not downloaded" * (not is_whole))
    for problem in dict.fromkeys(problems):
        say(f"Error: {problem}")
    return int(bool(problems))


@click.command()
@names_flag("-t", "--tasks", required=True)
@flag("--sample", help="A sample's id. The default is the first that a run would take.")
@flag("--seed", type=int, default=0)
@commands.data_dir
@commands.include_path
def preview(
    tasks: list[str], sample: str | None, seed: int, data_dir: Path | None, include_path: tuple[Path, ...]
) -> None:
    """Print one sample's prompts."""
    from harness.data.files import Files
    from harness.tasks.dataset import Dataset
    from harness.tasks.messages import Prompter
    from harness.tasks.task import Task
    from harness.tasks.validation import stage_prompts

    registry, catalog = _catalog(include_path)
    registry.warn()
    for name in catalog.select(tasks):
        task = Task(catalog.tasks[name], registry)
        dataset = Dataset(task, task.load_corpus(Files(data_dir)), None, seed)
        by_id = {each.id: each for each in dataset.samples}
        if sample is not None and sample not in by_id:
            raise HarnessError(unknown("sample", sample, by_id))
        shown = by_id[sample or dataset.samples[0].id]
        click.echo(printable(f"{name}, sample {shown.id}; gold, which no prompt is given: {shown.gold}"))
        for stage, messages in stage_prompts(Prompter(dataset), shown):
            for message in messages:
                mark = ", hindsight" if stage.hindsight else ""
                click.echo(printable(f"\n----- {stage.name} ({message['role']}{mark}) -----\n{message['content']}"))


@click.command()
def schema() -> None:
    """Print the JSON Schema of task files."""
    from harness.tasks.schema import json_schema

    commands.print_json(json_schema())
