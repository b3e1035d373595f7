"""`affect-eval audit`."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness import HarnessError, commands, say
from harness.commands import PATH, flag, names_flag

if TYPE_CHECKING:
    from harness_audit.drawing import Source

_MOST_MISSING = 0.1
_FEWEST_LABELS = 2


@click.group()
def audit() -> None:
    """Have raters check the judge, and correct its scores."""


@audit.command()
@click.argument("folder", type=PATH, metavar="DIR")
@flag("-n", "--size", type=click.IntRange(1), default=200, show_default=True, help="How many replies.")
@flag("-o", "--output_path", type=PATH, required=True, help="A new .csv or .xlsx file.")
@names_flag("-t", "--tasks", help="Only these tasks.")
@flag("-M", "--model", "models", multiple=True, help="Only these models. Part of a name is enough.")
@names_flag("--condition", "conditions", help="Only these conditions.")
@flag("--seed", type=int, default=0, help="The same seed gives a second rater the same sheet.")
@commands.include_path
def export(
    folder: Path, size: int, output_path: Path, seed: int, include_path: Sequence[Path], **only: list[str]
) -> None:
    """Write a blind, shuffled sheet of replies to label."""
    from harness import MIN_CLUSTERS
    from harness_audit.drawing import check_new, draw, write_sheet

    check_new(output_path)
    sources = _chosen(_sources(folder, include_path), **only)
    for records, _ in sources:
        if records.missing > _MOST_MISSING:
            raise HarnessError(
                f"{records.series.model} lacks {records.missing:.0%} of its verdicts on {records.task.title}, so a "
                "sample would not stand for its replies. "
                "Finish the run, add a --judge that answers, or choose with -M or -t"
            )
    write_sheet(drawn := draw(sources, size, seed), output_path)
    each = len(drawn) // len(sources)
    say(f"{len(drawn):,} replies: about {each:,} for each of {len(sources):,} sets of a task, model and condition.")
    if each < MIN_CLUSTERS:
        gives = "only means over several sets" if each >= _FEWEST_LABELS else "no score"
        enough = 2 * MIN_CLUSTERS * len(sources)
        say(f"That gives {gives} an interval. For each set to have one, give -n {enough}, or choose with --condition.")
    say(f"Fill in `label` from the top, skipping none. Then: affect-eval audit import {folder} {output_path}")
    click.echo(output_path)


@audit.command("import")
@click.argument("folder", type=PATH, metavar="DIR")
@click.argument("paths", type=PATH, metavar="FILE...", nargs=-1, required=True)
@flag("--rater", help="Who labelled. By default each file is a rater of its own.")
@commands.include_path
@commands.as_json
def import_(
    folder: Path, paths: Sequence[Path], rater: str | None, include_path: Sequence[Path], as_json: bool
) -> None:
    """Store the labels on filled sheets, and print the corrected scores."""
    from harness import Rater, load
    from harness_audit.reading import read_labels

    replies = {each.id: (records, each) for records, found in _sources(folder, include_path) for each in found}
    for path, sheet in [(path, read_labels(path, replies)) for path in paths]:
        for named, labels in sheet.labels.items():
            # A column such as label2 is a rater of this sheet only.
            shown = named if named and not named.isdigit() else f"{rater or path.stem} {named}".strip()
            key = shown if rater or shown == named else f"{path.resolve()} {named}".strip()
            by_store: dict[Path, Rater] = defaultdict(lambda: Rater(key, shown, {}))  # noqa: B023
            for name, label in labels.items():
                records, reply = replies[name]
                assert records.series.store is not None
                by_store[records.series.store].labels[name] = reply.source, reply.sample.id, reply.repeat, label
            changed = sum(each.store(store) for store, each in by_store.items())
            say(f"{path}: {len(labels):,} labels of {shown}" + f"; {changed:,} replace earlier ones" * bool(changed))
        if sheet.skipped:
            say(f"Warning: {path} skips {sheet.skipped:,} rows. If those are the hard ones, the correction is biased.")
    found = load(folder, include_path=include_path).audit()
    commands.print_json(found) if as_json else commands.print_tables(found.tables())


def _sources(folder: Path, include_path: Sequence[Path]) -> "list[Source]":
    from harness import load

    if sources := [each for each in load(folder, include_path=include_path).judged_replies() if each[1]]:
        return list(sources)
    raise HarnessError(f"{folder} holds no replies that a judge has given one of a task's labels, so none to audit")


def _chosen(
    sources: "Sequence[Source]", tasks: Sequence[str], models: Sequence[str], conditions: Sequence[str]
) -> "Sequence[Source]":
    from harness import pick

    for what, given in {"task": tasks, "model": models, "condition": conditions}.items():
        names = [
            {"task": each.task.names, "model": {each.series.model}, "condition": {each.condition}}[what]
            for each, _ in sources
        ]
        wanted = {pick(what, name, set().union(*names)) for name in given}
        sources = [source for source, own in zip(sources, names, strict=True) if not given or own & wanted]
    return sources
