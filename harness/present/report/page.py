"""Assembles the report and writes it."""

import base64
import hashlib
import re
from collections.abc import Sequence
from importlib.metadata import version
from itertools import chain
from pathlib import Path

import jinja2

from harness.base.export import replacing
from harness.base.hashing import digest
from harness.present import drawing, notes
from harness.present.boards import board_tables
from harness.present.published import published_tables
from harness.present.report.browser import blocks
from harness.present.report.figures import figures, short_names
from harness.present.sections import Picture, Section
from harness.present.spending import usage_table
from harness.present.tables import Table
from harness.scoring.ranking import Board
from harness.scoring.scores import Scores
from harness.scoring.table import AnswerTable
from harness.scoring.verdicts import verdicts

_ASSETS = Path(__file__).parent


def write_page(path: Path, scores: Scores | None, sections: Sequence[Section], figure_format: str | None) -> None:
    if scores is None:
        _write(path, sections, [], [])
        return
    exports = path.with_name(f"{path.stem}-figures") if figure_format else None
    found = scores.boards()
    profiled = [task.title for board in found if board.group.profile for task in board.group.tasks]
    found += [each for title in profiled for each in scores.boards(tasks=[title])]
    boards = [
        _board_section(scores, board, exports and exports / f"{number}-{{}}.{figure_format}")
        for number, board in enumerate({each.group.title: each for each in found}.values(), 1)
    ]
    table = scores.table
    _write(path, [*boards, *sections], list(blocks(table)), [usage_table(table), _provenance(table)])


def _write(path: Path, sections: Sequence[Section], data: Sequence[dict[str, str]], closing: Sequence[Table]) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    script, css = ((_ASSETS / name).read_text(encoding="utf-8") for name in ("browser.js", "page.css"))
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = environment.get_template("page.j2").render(
        sections=sections,
        blocks=data,
        closing=closing,
        script=script,
        script_hash=script_hash,
        css=css,
        version=version("affect-harness"),
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def _board_section(scores: Scores, board: Board, export: Path | None) -> Section:
    scorer, group, registry = scores.scorer, board.group, scores.table.registry
    names = short_names(group.models)
    ranking, *details = board_tables(scores, board, lambda name: names.get(name, name))
    ranking.title = "Leaderboard"
    if group.profile:
        return Section(f"Profile on {group.name}", group.title, [ranking, *details])
    section = Section(f"Results on {', '.join(task.title for task in group.tasks)}", group.title, [ranking])
    found = [
        [names[each.model], each.task, f"{each.hypothesis}: {each.claim}", each.headline, each.evidence]
        for each in verdicts(scorer, [group])
    ]
    details.append(Table("Hypotheses", ["model", "task", "hypothesis", "verdict", "evidence"], found, text_columns=5))
    with drawing.style():
        added = (
            each for name in registry.entries("section") for each in registry.get("section", name)(scorer, group, names)
        )
        for part in chain(figures(scorer, group), added):
            if isinstance(part, Table):
                details.append(part)
                continue
            section.pictures.append(Picture(part.caption, drawing.encoded(part.figure, "svg").decode(), part.folded))
            if export:
                with replacing(export.with_name(export.name.format(re.sub(r"[^\w-]", "_", part.name)))) as draft:
                    draft.write_bytes(drawing.encoded(part.figure, export.suffix[1:]))
    section.details = [each for each in (*details, *published_tables(group.tasks)) if each.rows]
    return section


def _provenance(table: AnswerTable) -> Table:
    tasks = table.tasks.values()
    rows = [
        [
            task.title,
            f"{len(task.scored):,}",
            str(task.protocol["seed"]),
            task.protocol["corpus"][:12],
            digest(task.protocol)[:12],
        ]
        for task in tasks
    ]
    remarks = [
        f"{task.title}: {note}" for task in tasks for note in (*task.notes, *notes.losses(table, table.of(task)))
    ]
    return Table("What was run", ["task", "samples", "seed", "data hash", "protocol hash"], rows, remarks)
