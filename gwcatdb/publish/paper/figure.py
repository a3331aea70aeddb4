"""Confidence, and the combined p_astro, against the searches' own p_astro, as a figure for print."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gwcatdb.domain.thresholds import Thresholds
from gwcatdb.domain.verdicts import LISTS, listed_as
from gwcatdb.output.latex import Latex, join
from gwcatdb.output.plotting import house_style, plain
from gwcatdb.publish.paper.caveats import sentence, simulation_clause
from gwcatdb.publish.paper.fields import P_ASTRO
from gwcatdb.publish.paper.point_labels import label_points
from gwcatdb.publish.report import Report
from gwcatdb.publish.scatter import LIST_LOOKS, Look, combined_points, scatter

#: Beyond this many points, a vector image grows too slow to open.
_MOST_VECTOR_POINTS = 2000
_MOST_NAMED, _KEY_COLUMNS, _KEY_CHARACTERS, _LEGEND_COLUMNS = 60, 5, 120, 4
_WIDTH_IN, _LINE_IN = 7.2, 0.135
#: The size of a panel's axes, and the room to their left, above them and below them.
_AXES_IN, _LEFT_IN, _ABOVE_IN, _BELOW_IN = (3.05, 2.05), 0.5, 0.22, 0.42
#: The strip at the top that says what is simulated. The appendix, whose text says that, trims it off.
_NOTE_IN = 0.2


def confidence_figure(report: Report) -> Figure | None:
    """A panel for each model and one for the combined p_astro, or None if no candidate has a p_astro."""
    points, combined = scatter(report), combined_points(report)
    panels = list(zip(report.columns, points.panels, strict=True)) if points.looks else []
    if not (n_panels := len(panels) + bool(len(combined))):
        return None
    numbers = {row["event_id"]: str(n) for n, row in enumerate(report.listed_events[:_MOST_NAMED], start=1)}
    # In black, so that none is taken for a set of pipelines.
    lists = {
        name: replace(LIST_LOOKS[listed_as(name)], colour="black")
        for name in LISTS
        if combined["listed_as"].eq(listed_as(name)).any()
    }
    handles = [_handle(look, seen) for seen, look in points.looks.items()]
    if handles:
        handles.append(Line2D([], [], ls="", marker="o", mfc="white", mec="black", label="FAR below 1 a year"))
    handles += [_handle(look, name) for name, look in lists.items()]
    key, row_in = _key_columns(report, numbers), _ABOVE_IN + _AXES_IN[1] + _BELOW_IN
    key_in = _LINE_IN * max(map(len, key), default=0)
    legend_in = key_in + 0.1 + 1.2 * _LINE_IN * _rows(len(handles), _LEGEND_COLUMNS)
    panels_in = legend_in + row_in * _rows(n_panels, 2)
    with house_style(**{"font.size": 8, "axes.titlesize": 9}):
        # The places are fixed, since working them out takes as long as drawing.
        figure = Figure(figsize=(_WIDTH_IN, panels_in + note_height_in(report)))
        figure.set_layout_engine("none")
        inches, scale = figure.dpi_scale_trans, np.tile(figure.get_size_inches(), 2)

        def new_axes() -> Axes:
            row, column = divmod(len(figure.axes), 2)
            left = _LEFT_IN + _WIDTH_IN / 2 * (column if len(figure.axes) + 1 < n_panels or column else 0.5)
            return figure.add_axes(tuple((left, panels_in - row_in * (row + 1) + _BELOW_IN, *_AXES_IN) / scale))

        for model, panel in panels:
            _draw_model(new_axes(), model.heading, panel, points.looks, numbers, report.options.thresholds)
        if len(combined):
            looks = {listed_as(name): look for name, look in lists.items()}
            _draw_combined(new_axes(), combined, looks, numbers, report.options.p_astro_threshold)
        if handles:
            place: dict[str, Any] = {
                "loc": "upper center",
                "bbox_to_anchor": (_WIDTH_IN / 2, legend_in),
                "bbox_transform": inches,
            }
            figure.legend(handles=handles, ncols=_LEGEND_COLUMNS, frameon=False, borderaxespad=0, borderpad=0, **place)
        for column, names in enumerate(key):
            left = 0.2 + (_WIDTH_IN - 0.2) * column / len(key)
            text = "\n".join(map(plain, names))
            figure.text(left, key_in + 0.03, text, fontsize=7, va="top", linespacing=1.2, transform=inches)
        note = plain(sentence(simulation_clause(report)))
        figure.text(_WIDTH_IN / 2, panels_in + 0.06, note, style="italic", color="0.35", ha="center", transform=inches)
    return figure


def note_height_in(report: Report) -> float:
    return _NOTE_IN if simulation_clause(report) else 0.0


def _key_columns(report: Report, numbers: Mapping[int, str]) -> list[list[str]]:
    named = report.listed_events[: len(numbers)]
    names = [f"{numbers[row['event_id']]:\u2007>2}  {report.in_prose(row['event'], row['event_id'])}" for row in named]
    if n_others := len(report.listed_events) - len(named):
        names.append(f"and {n_others:,} more")
    n_columns = max(1, min(_KEY_COLUMNS, _KEY_CHARACTERS // max(map(len, names), default=1)))
    n_rows = _rows(len(names), n_columns)
    return [names[column * n_rows : (column + 1) * n_rows] for column in range(n_columns)]


def figure_caption(report: Report) -> Latex:
    is_combined = any(each.combined_run for each in report.candidate_tables)
    return join(
        report.columns
        and Latex(
            "Each classifier's confidence against the maximum %s of its searches. Colour and shape show which of them "
            "found the candidate."
        ).fill(P_ASTRO),
        is_combined
        and Latex("The %s shows the combined %s against the best of any search.").fill(
            "last panel" if report.columns else "plot", P_ASTRO
        ),
        "Dashed lines are the thresholds, and numbers name the listed candidates."
        if report.listed_events
        else "Dashed lines are the thresholds.",
        any(table.judged(each)["found_elsewhere"].any() for table in report.candidate_tables for each in table.voters)
        and Latex("A classifier does not up-rank what another search gives a %s above the threshold.").fill(P_ASTRO),
    )


def _draw_model(
    axes: Axes,
    title: str,
    points: pd.DataFrame,
    looks: Mapping[str, Look],
    numbers: Mapping[int, str],
    thresholds: Thresholds,
) -> None:
    axes.set(title=plain(title), xlabel=r"Maximum $p_\mathrm{astro}$", ylabel="Confidence")
    lines = thresholds.p_astro, thresholds.confidence
    _draw(axes, points, points[["max_p_astro", "confidence"]], points["pipelines"], looks, numbers, lines)
    corner = {"color": "0.35", "style": "italic", "transform": axes.transAxes}
    axes.text(0.015, 0.98, "up-ranked", corner, va="top")
    axes.text(0.985, 0.015, "down-ranked", corner, ha="right", va="bottom")


def _draw_combined(
    axes: Axes, points: pd.DataFrame, lists: Mapping[str, Look], numbers: Mapping[int, str], threshold: float
) -> None:
    axes.set(title="All searches combined", xlabel=r"Best $p_\mathrm{astro}$", ylabel=r"Combined $p_\mathrm{astro}$")
    axes.plot([0, 1], [0, 1], color="0.8", linewidth=0.6, zorder=0)
    xy, looks = points[["best_p_astro", "combined_p_astro"]], {"": replace(LIST_LOOKS[None], colour="0.75"), **lists}
    _draw(
        axes, points.assign(is_significant=False), xy, points["listed_as"].fillna(""), looks, numbers, (threshold,) * 2
    )


def _draw(
    axes: Axes,
    points: pd.DataFrame,
    xy: pd.DataFrame,
    kinds: pd.Series,
    looks: Mapping[str, Look],
    numbers: Mapping[int, str],
    thresholds: tuple[float, ...],
) -> None:
    x, y = xy.to_numpy().T
    for (kind, look), is_ringed in product(looks.items(), (False, True)):
        if (chosen := ((kinds == kind) & (points["is_significant"] == is_ringed)).to_numpy()).any():
            axes.plot(
                x[chosen],
                y[chosen],
                look.marker,
                color=look.colour,
                markersize=4.5 if is_ringed else 4,
                markeredgecolor="black" if is_ringed else "none",
                markeredgewidth=0.7,
                alpha=0.9,
                rasterized=len(points) > _MOST_VECTOR_POINTS,
            )
    axes.axvline(thresholds[0], color="0.4", ls="--", lw=0.7)
    axes.axhline(thresholds[1], color="0.4", ls="--", lw=0.7)
    # Confidence can start well above zero.
    bottom = np.floor(10 * y.min(initial=thresholds[1])) / 10
    axes.set(xlim=(-0.04, 1.04), ylim=(bottom - 0.08, 1.06))
    is_named = (points["listed_as"].notna() & points["event_id"].isin(list(numbers))).to_numpy()
    label_points(axes, [numbers[each] for each in points["event_id"][is_named]], xy.to_numpy()[is_named], xy.to_numpy())


def _handle(look: Look, label: str) -> Line2D:
    return Line2D([], [], ls="", color=look.colour, marker=look.marker, markersize=5, label=plain(label))


def _rows(count: int, n_columns: int) -> int:
    return -(-count // n_columns)
