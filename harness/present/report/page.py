"""Assembles the report and writes it."""

import base64
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import jinja2

import harness
from harness.base.errors import HarnessError
from harness.base.export import replacing
from harness.present import drawing, notes
from harness.present.judges import judge_tables
from harness.present.published import published_tables
from harness.present.report.browser import blocks
from harness.present.report.figures import figures, short
from harness.present.sections import Picture, Section, stored_sections
from harness.present.spending import usage_table
from harness.present.tables import Table
from harness.results import Results
from harness.scoring.groups import Group, deciding
from harness.scoring.ranking import Board, leaderboard
from harness.scoring.records import PAIRINGS
from harness.scoring.scorer import Scorer
from harness.scoring.verdicts import verdicts
from harness.stored import NothingStored, find_stores, load

_ASSETS = Path(__file__).parent


def write_report(
    folders: Sequence[Path],
    path: Path | None = None,
    figure_format: str | None = None,
    include_path: Sequence[Path] = (),
) -> Path:
    stores = find_stores(folders)
    path = path or (folders[0] if folders[0].is_dir() else folders[0].parent) / "report.html"
    if path.suffix.lower() not in (".html", ".htm"):
        raise HarnessError(f"{path}: the report's name must end in .html")
    sections = [section for store in stores for section in stored_sections(store)]
    try:
        results = load(*folders, include_path=include_path)
    except NothingStored:
        if not sections:
            raise
        _write(path, sections, [], [])
        return path
    exports = path.with_name(f"{path.stem}-figures") if figure_format else None
    boards = [
        _board_section(results, board, exports and exports / f"{number}-{{}}.{figure_format}")
        for number, board in enumerate(leaderboard(results), 1)
    ]
    _write(path, [*boards, *sections], list(blocks(results)), [usage_table(results), _provenance(results)])
    return path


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
        version=harness.__version__,
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def _board_section(results: Results, board: Board, export: Path | None) -> Section:
    scorer, group = results.scorer, board.group
    table = board.table()
    table.title = "Leaderboard"
    names = {
        each.shown_as: each.shown_as.replace(each.model, short(each.model, group.models))
        for each in board.standings
        if each.is_model
    }
    table.rows = [[names.get(cell, cell) for cell in row] for row in table.rows]
    section = Section(f"Results on {', '.join(task.name for task in group.tasks)}", group.title, [table])
    with drawing.style():
        for drawn in figures(scorer, group):
            section.pictures.append(Picture(drawn.caption, drawing.encoded(drawn.figure, "svg").decode(), drawn.folded))
            if export:
                with replacing(export.with_name(export.name.format(re.sub(r"[^\w-]", "_", drawn.name)))) as draft:
                    draft.write_bytes(drawing.encoded(drawn.figure, export.suffix[1:]))
    found = [
        [short(each.model, group.models), each.task, f"{each.hypothesis}: {each.claim}", each.headline, each.evidence]
        for each in verdicts(scorer, [group])
    ]
    hypotheses = Table("Hypotheses", ["model", "task", "hypothesis", "verdict", "evidence"], found, text_columns=5)
    details = [*judge_tables(scorer, group), hypotheses, _descriptive(scorer, group), *published_tables(group.tasks)]
    section.details = [each for each in details if each.rows]
    return section


def _descriptive(scorer: Scorer, group: Group) -> Table:
    """The transition metrics that have no better or worse: the biases."""
    metrics = [name for name in group.tasks[0].metrics if name in scorer.registry.entries("metric")]
    metrics = [name for name in metrics if scorer.metric(name).paired and scorer.metric(name).higher_is_better is None]
    rows = [
        [
            task.name,
            short(model, group.models),
            pairing,
            *(str(scorer.average(series, name, pairing)) for name in metrics),
        ]
        for task in group.tasks
        for model in group.models
        if metrics and (series := deciding([each for each in group.entrants[model] if each.task is task]))
        for pairing in PAIRINGS
    ]
    note = "Each is a predicted share minus the true share, over the conditions that decide the rank."
    return Table("Biases", ["task", "model", "pairing", *metrics], rows, [note], 3)


def _provenance(results: Results) -> Table:
    rows = [
        [
            task.name,
            f"{len(task.scored):,}",
            str(task.provenance["seed"]),
            task.provenance["corpus"][:12],
            task.protocol[:12],
        ]
        for task in results.tasks
    ]
    remarks = [
        f"{task.name}: {note}"
        for task in results.tasks
        for note in (*task.notes, *notes.losses(results.sheets_of(task)))
    ]
    return Table("What was run", ["task", "samples", "seed", "data hash", "protocol hash"], rows, remarks)
