"""Shows the affect-flow analyses: CSV files, figures, short tables, and a section of the report."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from harness import Estimate, HarnessError, Picture, Section, Table, drawing, write_rows
from harness_appraise.annotate import Annotations
from harness_appraise.flow import ALL, Key, Means, analyse

_LEADING = ("pleasantness", "unpleasantness", "goal_support")
_PANELS = 4


def publish(annotations: Annotations, folder: Path, figure_format: str) -> list[Table]:
    found = analyse(annotations)
    if not found:
        raise HarnessError(f"{annotations.name} has neither labels nor exchanges between speakers to analyse")
    target = folder / "flow" / re.sub(r"[^\w.-]+", "_", annotations.name)
    for name, means in found.items():
        write_rows(means.rows(), target / f"{name}.csv")
    subtitle = (
        f"{len(annotations.outcomes):,} turns of {len(annotations.corpus.dialogues):,} dialogues, appraised by "
        f"{annotations.appraiser}"
    )
    section = Section(f"Affect flow in {annotations.name}", subtitle, details=list(_tables(found)))
    with drawing.style():
        for drawn in _figures(found, annotations.dimensions):
            section.pictures.append(Picture(drawn.caption, drawing.encoded(drawn.figure, "svg").decode()))
            (target / f"{drawn.name}.{figure_format}").write_bytes(drawing.encoded(drawn.figure, figure_format))
    section.store(folder)
    return section.details


def _by_pleasantness(profiles: Means) -> list[Key]:
    return sorted(profiles.groups, key=lambda key: profiles.groups[key][_LEADING[0]].value or 0)


def _tables(found: Mapping[str, Means]) -> Iterator[Table]:
    for name, title, measures in (
        ("profiles", "Mean appraisals by gold emotion", _LEADING),
        (
            "convergence",
            "Distance between the parties, at a dialogue's first and last exchange",
            ("first", "last", "change"),
        ),
        ("levels", "Response minus post, by empathy level", ("distance", *_LEADING[:2])),
    ):
        if means := found.get(name):
            keys = _by_pleasantness(means) if name == "profiles" else list(means.groups)
            rows = [
                [*map(str, key), *(str(means.groups[key][each]) for each in measures), f"{means.sizes[key]:,}"]
                for key in keys
            ]
            yield Table(title, [*means.keys, *measures, "n"], rows, text_columns=len(means.keys))


def _figures(found: Mapping[str, Means], dimensions: Sequence[str]) -> Iterator[drawing.Drawn]:
    if profiles := found.get("profiles"):
        order = _by_pleasantness(profiles)
        yield drawing.Drawn(
            "profiles",
            "Mean appraisal by gold emotion, from least to most pleasant.",
            _grid(profiles, order, dimensions, 3),
        )
        if shares := found.get("cooccurrence"):
            figure = _grid(shares, order, list(shares.groups[order[0]]), None)
            yield drawing.Drawn(
                "cooccurrence", "Share of each predicted emotion (columns) for each gold label (rows).", figure
            )
    if (gradients := found.get("gradients")) and len({key[2] for key in gradients.groups}) > 1:
        counts: Counter[str] = Counter()
        for (emotion, *_), size in gradients.sizes.items():
            counts[emotion] += size
        drawable = {ALL} | {key[0] for key, group in gradients.groups.items() if group[_LEADING[0]].low is not None}
        emotions = [emotion for emotion, _ in counts.most_common() if emotion in drawable][:_PANELS]
        for name, prefix, formula in (
            ("gradients", "", "next - current"),
            ("gradients-cubed", "cubed/", "next³ - current³"),
        ):
            lines = {
                emotion: {
                    f"{measure}, {role} replying": {
                        key[2]: group[prefix + measure]
                        for key, group in gradients.groups.items()
                        if key[:2] == (emotion, role)
                    }
                    for measure in _LEADING[:2]
                    for role in sorted({key[1] for key in gradients.groups})
                }
                for emotion in emotions
            }
            yield drawing.Drawn(
                name,
                f"Gradient ({formula}) by turn, role and the conversation's emotion, with 95% intervals.",
                _lines(lines),
            )
        distances = found["distances"].groups
        lines = {
            each: {"distance": {key[1]: group["distance"] for key, group in distances.items() if key[0] == each}}
            for each in emotions
        }
        yield drawing.Drawn(
            "distances",
            "Root mean square distance between a turn's appraisals and the other party's before it.",
            _lines(lines),
        )
    if levels := found.get("levels"):
        figure = _grid(levels, list(levels.groups), [f"cubed/{name}" for name in dimensions], 0)
        yield drawing.Drawn("levels", "Response³ - post³ by empathy mechanism and level.", figure)


def _grid(means: Means, keys: Sequence[Key], measures: Sequence[str], centre: float | None) -> Figure:
    figure, (panel,) = drawing.panels(1, 10, 1.6 + 0.26 * len(keys))
    values = [[means.groups[key][name].value for name in measures] for key in keys]
    rows = [" ".join(map(str, key)) for key in keys]
    drawing.heatmap(panel, values, rows, [name.rpartition("/")[2] for name in measures], "", centre=centre)
    return figure


def _lines(groups: Mapping[str, Mapping[str, Mapping[int, Estimate]]]) -> Figure:
    """Only points with enough dialogues for an interval are drawn."""
    figure, axes = drawing.panels(len(groups), 10 / max(len(groups), 2), 3.0, _PANELS, sharey=True, sharex=True)
    for panel, (title, lines) in zip(axes, groups.items(), strict=True):
        for colour, (label, points) in zip(drawing.COLOURS, lines.items(), strict=False):
            sure: dict[int, Any] = {turn: each for turn, each in points.items() if each.low is not None}
            panel.plot(
                list(sure), [each.value for each in sure.values()], "o-", color=colour, markersize=3, label=label
            )
            panel.vlines(
                list(sure),
                [each.low for each in sure.values()],
                [each.high for each in sure.values()],
                colour,
                alpha=0.5,
            )
        panel.set(title="all conversations" if title == ALL else title, xlabel="turn")
        panel.locator_params(axis="x", integer=True)
        panel.grid(axis="y", color="#edf2f7")
    drawing.legend_below(figure)
    return figure
