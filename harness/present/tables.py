"""A table of plain text, and the forms that it is written in. No cell is ever read as markup."""

import csv
import html
import io
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from harness.base.console import printable
from harness.base.export import shield

_NAME_WIDTH = 26
_NUMBER = re.compile(r"([-+]?\d[\d,.]*%?)(?: \[([-+]?[\d.]+), ([-+]?[\d.]+)\])?")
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
    bold: Sequence[Sequence[int]] = ()
    """The row and the column of each cell that is the best of its kind."""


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

    def line(cells: Sequence[str], bold: Sequence[int] = ()) -> str:
        return (
            " & ".join(rf"\textbf{{{plain(cell)}}}" if at in bold else plain(cell) for at, cell in enumerate(cells))
            + r" \\"
        )

    blocks = [
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{plain(' '.join([each.title + '.', *each.notes]))}}}",
            rf"\begin{{tabular}}{{{'l' * each.text_columns}{'r' * (len(each.columns) - each.text_columns)}}}",
            r"\toprule",
            line(each.columns),
            r"\midrule",
            *(line(row, [column for at, column in each.bold if at == number]) for number, row in enumerate(each.rows)),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
        for each in tables
        if each.rows
    ]
    return "\n\n".join("\n".join(block) for block in blocks)


def as_csv(table: Table) -> str:
    """A number is a number, and the ends of its interval have columns of their own. Text is never a formula."""
    columns = []
    for at, (name, *cells) in enumerate(zip(table.columns, *table.rows, strict=True)):
        found = [_NUMBER.fullmatch(cell) if at >= table.text_columns else None for cell in cells]
        texts = ["" if cell == "-" else shield(cell) for cell in cells]
        columns.append(
            [
                shield(name),
                *(each[1].replace(",", "") if each else text for each, text in zip(found, texts, strict=True)),
            ]
        )
        for group, end in ((2, "low"), (3, "high")) if any(each and each[2] for each in found) else ():
            columns.append([shield(f"{name} {end}"), *((each and each[group]) or "" for each in found)])
    csv.writer(stream := io.StringIO(), lineterminator="\n").writerows(zip(*columns, strict=True))
    return stream.getvalue()


def as_html(table: Table) -> str:
    """The grid alone, without its title and notes."""

    def cell(tag: str, text: str, row: int, column: int) -> str:
        is_number = column >= table.text_columns
        value, bracket, rest = map(html.escape, text.partition(" [") if is_number else (text, "", ""))
        value = f"<b>{value}</b>" if (row, column) in map(tuple, table.bold) else value
        inner = (
            value.replace("_", "_<wbr>") if tag == "th" else value + f"<small>{bracket}{rest}</small>" * bool(bracket)
        )
        name = f' data-column="{html.escape(table.columns[column])}"' if tag == "td" else ""
        return f'<{tag} class="{"number" if is_number else "text"}"{name}>{inner}</{tag}>'

    head, *body = (
        f"<tr>{''.join(cell('td' if row >= 0 else 'th', text, row, column) for column, text in enumerate(cells))}</tr>"
        for row, cells in enumerate([table.columns, *table.rows], -1)
    )
    return f"<table><thead>{head}</thead><tbody>{''.join(body)}</tbody></table>" if body else ""
