"""Assembles the report and writes it."""

import base64
import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

import jinja2

from harness.base.export import replacing
from harness.base.hashing import digest
from harness.present import drawing, notes
from harness.present.boards import board_tables
from harness.present.failures import failure_table
from harness.present.paper import bibliography, methods, paper_table
from harness.present.published import published_tables
from harness.present.report.browser import blocks
from harness.present.report.figures import figures, profile_figures, short_names
from harness.present.sections import Picture, Section
from harness.present.spending import usage_table
from harness.present.summary import conclusions
from harness.present.tables import Table, as_csv, as_html, as_latex
from harness.scoring.ranking import Board
from harness.scoring.scores import Scores
from harness.scoring.table import AnswerTable
from harness.scoring.verdicts import verdicts

_ASSETS = Path(__file__).parent


def write_page(path: Path, scores: Scores | None, sections: Sequence[Section], figure_format: str | None) -> None:
    if scores is None:
        _write(path, ["page.js"], sections=sections, answers={}, blocks=[])
        return
    exports = path.with_name(f"{path.stem}-figures") if figure_format else None
    leading, table = scores.boards(), scores.table
    profiled = [task.title for board in leading if board.group.profile for task in board.group.tasks]
    found = [*leading, *(each for title in profiled for each in scores.boards(tasks=[title]))]
    boards = [each for at, each in enumerate(found) if all(each.group.title != one.group.title for one in found[:at])]
    names = short_names([each.model for each in table.series if each.role == "model"])
    shortened = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))
    _write(
        path,
        ["page.js", "browser.js"],
        sections=[
            *(
                _board_section(scores, board, names, exports and exports / f"{number}-{{}}.{figure_format}")
                for number, board in enumerate(boards, 1)
            ),
            *sections,
        ],
        boards=len(boards),
        answers={
            number: [shortened.sub(lambda name: names[name[0]], each) for each in conclusions(scores.scorer, board)]
            for number, board in enumerate(boards, 1)
            if any(board is each for each in leading)
        },
        blocks=list(blocks(table, names)),
        paper=paper_table(scores.scorer, leading, lambda name: names.get(name, name)),
        methods=methods(table, scores.scorer.resamples),
        bibliography=bibliography(list(table.tasks.values())),
        closing=[usage_table(table), _provenance(table)],
    )


def _write(path: Path, scripts: Sequence[str], **parts: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"base64": _base64, "address": _address, "files": _files, "grid": as_html}
    css, *sources = ((_ASSETS / name).read_text(encoding="utf-8") for name in ("page.css", *scripts))
    hashed = [(each, base64.b64encode(hashlib.sha256(each.encode()).digest()).decode()) for each in sources]
    page = environment.get_template("page.j2").render(parts, scripts=hashed, css=css, version=version("affect-harness"))
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def _base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="replace")).decode()


def _address(text: str) -> str:
    return f"data:text/plain;charset=utf-8;base64,{_base64(text)}"


def _files(table: Table) -> dict[str, tuple[str, str]]:
    """Each form that the table can be saved in, with a name for the file and its content as an address."""
    name = re.sub(r"\W+", "-", table.title.lower()).strip("-")[:50]
    return {"CSV": (f"{name}.csv", _address(as_csv(table))), "LaTeX": (f"{name}.tex", _address(as_latex([table])))}


def _board_section(scores: Scores, board: Board, short: Mapping[str, str], export: Path | None) -> Section:
    scorer, group, registry = scores.scorer, board.group, scores.table.registry
    names = {model: short[model] for model in group.models}
    ranking, *details = board_tables(scores, board, lambda name: names.get(name, name))
    ranking.title = "Leaderboard"
    ranking.notes = [
        *(f"{task.name}: {task.description}." for task in group.tasks if task.description and not group.profile),
        *ranking.notes,
    ]
    details.append(failure_table(scores.table, board, names.__getitem__))
    parts: Iterable[Table | drawing.Drawn]
    if group.profile:
        section = Section(f"Profile on {group.name}", group.title, [details.pop(0), ranking])
        parts = profile_figures(board, names)
    else:
        section = Section(f"Results on {', '.join(task.title for task in group.tasks)}", group.title, [ranking])
        found = [
            [names[each.model], each.task, f"{each.hypothesis}: {each.claim}", each.headline, each.evidence]
            for each in verdicts(scorer, [group])
        ]
        details.append(
            Table("Hypotheses", ["model", "task", "hypothesis", "verdict", "evidence"], found, text_columns=5)
        )
        added = (
            each for name in registry.entries("section") for each in registry.get("section", name)(scorer, group, names)
        )
        parts = chain(figures(scorer, group), added, published_tables(group.tasks))
    with drawing.style():
        for part in parts:
            if isinstance(part, Table):
                details.append(part)
                continue
            section.pictures.append(Picture(part.caption, drawing.encoded(part.figure, "svg").decode(), part.folded))
            if export:
                with replacing(export.with_name(export.name.format(re.sub(r"[^\w-]", "_", part.name)))) as draft:
                    draft.write_bytes(drawing.encoded(part.figure, export.suffix[1:]))
    section.details = [each for each in details if each.rows]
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
