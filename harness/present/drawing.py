"""The two kinds of chart that reports are made of, and how a figure is saved."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from harness.scoring.statistics import Estimate

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000", "#999999")
"""Okabe and Ito's, which stay apart in every common kind of colour blindness."""
_MARKERS = "osD^vP"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name with dollar signs in it is not a formula
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # TrueType; venues reject the default, Type 3
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#a0aec0",
    "legend.frameon": False,
}


class Drawn(NamedTuple):
    name: str
    caption: str
    figure: Figure
    folded: bool = False
    """One of many, to be shown on request."""


@contextmanager
def style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE):
        yield


def panels(count: int, width: float, height: float, across: int = 2, **sharing: Any) -> tuple[Figure, list[Any]]:
    """A figure with `count` panels, each of the given size in inches."""
    columns = min(count, across)
    rows = -(-count // columns)
    figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def wrapped(names: Sequence[str], width: int = 26) -> list[str]:
    return [textwrap.fill(name, width) for name in names]


def dots(axes: Any, groups: Mapping[str, Mapping[str, Estimate]], title: str, first_colour: int = 0) -> None:
    """A row per group, and in it a coloured dot with its interval for each member."""
    members = list(dict.fromkeys(name for group in groups.values() for name in group))
    for index, member in enumerate(members):
        colour, shift = (
            COLOURS[(first_colour + index) % len(COLOURS)],
            (index - (len(members) - 1) / 2) * 0.7 / len(members),
        )
        found = [(row + shift, group[member]) for row, group in enumerate(groups.values()) if member in group]
        spans = [(row, each.low, each.high) for row, each in found if each.low is not None]
        if spans:
            axes.hlines(*zip(*spans, strict=True), colors=colour, linewidth=1.4, alpha=0.6)
        axes.plot(
            [each.value for _, each in found],
            [row for row, _ in found],
            _MARKERS[(first_colour + index) % len(_MARKERS)],
            color=colour,
            markersize=5,
            label=member,
        )
    axes.set_yticks(range(len(groups)), wrapped(list(groups)))
    axes.set(ylim=(len(groups) - 0.5, -0.5), title=title)
    axes.grid(axis="x", color="#edf2f7")
    axes.set_axisbelow(True)


def legend_below(figure: Figure) -> None:
    entries = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    rows = -(-len(entries) // (9 if max(map(len, entries)) < 20 else 4))
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=-(-len(entries) // rows))


def heatmap(
    axes: Any,
    values: Any,
    rows: Sequence[str],
    columns: Sequence[str],
    title: str,
    cells: Sequence[Sequence[str]] | None = None,
    centre: float | None = None,
    reach: float | None = None,
) -> None:
    """Blue by size or, with `centre`, red below it and blue above. `cells` are written on top.

    Panels that are compared need the same `reach`, the size at which the colour is fullest.
    """
    values = np.ma.masked_invalid(np.asarray(values, dtype=float))
    reach = reach or float(np.abs(values.filled(centre or 0) - (centre or 0)).max()) or 1.0
    limits = (0, reach) if centre is None else (centre - reach, centre + reach)
    mesh = axes.pcolormesh(
        values,
        cmap="Blues" if centre is None else "RdBu",
        vmin=limits[0],
        vmax=limits[1],
        edgecolors="white",
        linewidth=0.5,
    )
    upright = len(columns) > 4
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, rotation=45 * upright, ha="right" if upright else "center")
    axes.set_yticks(np.arange(len(rows)) + 0.5, wrapped(rows))
    axes.set(title=title, ylim=(len(rows), 0), frame_on=False)
    axes.tick_params(length=0)
    if cells is None:
        axes.figure.colorbar(mesh, shrink=0.7, aspect=30).outline.set_visible(False)
    for row, line in enumerate(cells or ()):
        for column, text in enumerate(line):
            dark = abs(values.filled(centre or 0)[row, column] - (centre or 0)) > 0.6 * reach
            axes.text(
                column + 0.5,
                row + 0.5,
                text,
                ha="center",
                va="center",
                fontsize=8,
                color="white" if dark else "#1a202c",
            )


def encoded(figure: Figure, file_format: str) -> bytes:
    stream = io.BytesIO()
    with style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser draws an SVG's text with its own fonts
        figure.savefig(stream, format=file_format)
    return stream.getvalue()
