"""A table of plain text, and its terminal, Markdown and LaTeX forms. No cell is ever read as markup."""

import io
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from harness.base.console import printable

_NAME_WIDTH = 26
_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "[": "{[}",
    "*": "{*}",
    "\n": " ",
}


@dataclass
class Table:
    title: str
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = field(default_factory=list)
    text_columns: int = 1
    """The first so many columns are aligned left, and the rest right."""


def dollars(amount: float | None) -> str:
    return "unknown" if amount is None else f"${amount:.4f}" if 0 < amount < 1 else f"${amount:,.2f}"


def as_text(tables: Iterable[Table]) -> str:
    from rich import box, console, table, text

    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 1000
    stream = io.StringIO()
    out = console.Console(file=stream, width=width, force_jupyter=False, color_system=None)
    for each in tables:
        out.print(text.Text(printable(each.title)))
        if each.rows:
            # Names fold to fit the terminal. Numbers never do, even if the table must then run over.
            sizes = [max(map(len, column)) + 2 for column in zip(each.columns, *each.rows, strict=True)]
            out.width = max(width, sum(min(size, _NAME_WIDTH) for size in sizes))
            grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
            for index, name in enumerate(each.columns):
                justify: console.JustifyMethod = "left" if index < each.text_columns else "right"
                grid.add_column(
                    text.Text(printable(name)), justify=justify, overflow="fold", no_wrap=sizes[index] <= _NAME_WIDTH
                )
            for row in each.rows:
                grid.add_row(*(text.Text(printable(cell)) for cell in row))
            out.print(grid)
            out.width = width
        for note in each.notes:
            out.print(text.Text(printable(note)))
        out.print()
    return "\n".join(line.rstrip() for line in stream.getvalue().splitlines()).rstrip()


def as_markdown(tables: Iterable[Table]) -> str:
    def plain(cell: str) -> str:
        return re.sub(
            r"[\\`*<>|&$~]|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(printable(cell).split())
        )

    blocks = []
    for each in tables:
        blocks.append(f"### {plain(each.title)}")
        if each.rows:
            rule = [":--" if index < each.text_columns else "--:" for index in range(len(each.columns))]
            lines = [map(plain, each.columns), rule, *(map(plain, row) for row in each.rows)]
            blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
        blocks += map(plain, each.notes)
    return "\n\n".join(blocks)


def as_latex(tables: Iterable[Table]) -> str:
    """Needs the booktabs package."""

    def plain(cell: str) -> str:
        return printable(cell).translate(str.maketrans(_LATEX))

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(plain, cells)) + r" \\"

    blocks = [
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{plain(' '.join([each.title + '.', *each.notes]))}}}",
            rf"\begin{{tabular}}{{{'l' * each.text_columns}{'r' * (len(each.columns) - each.text_columns)}}}",
            r"\toprule",
            line(each.columns),
            r"\midrule",
            *map(line, each.rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
        for each in tables
        if each.rows
    ]
    return "\n\n".join("\n".join(block) for block in blocks)
