"""Confidence against p_astro, as a figure for print."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gwcatdb.reporting.plotting import house_style, plain
from gwcatdb.reporting.scatter import Look, scatter
from gwcatdb.results.options import ReportOptions
from gwcatdb.results.report import Report

_PANELS_PER_ROW = 3
#: Beyond this many points, a vector image grows too slow to open.
_MOST_VECTOR_POINTS = 2000


def confidence_figure(report: Report) -> Figure | None:
    """A panel for each model, or None if no candidate has a p_astro."""
    points = scatter(report)
    if not points.looks:
        return None
    n_columns = min(len(points.panels), _PANELS_PER_ROW)
    n_rows = -(-len(points.panels) // n_columns)
    with house_style():
        figure = Figure(figsize=(max(3.3 * n_columns, 6.0), 3.2 * n_rows + 1.1))
        for position, (column, panel) in enumerate(zip(report.columns, points.panels, strict=True), start=1):
            axes = figure.add_subplot(n_rows, n_columns, position, title=plain(column.heading))
            _draw_panel(axes, panel, points.looks, report.options)
        handles = [
            Line2D([], [], ls="", color=look.colour, marker=look.marker, label=plain(seen))
            for seen, look in points.looks.items()
        ]
        handles.append(Line2D([], [], ls="", marker="o", mfc="white", mec="black", mew=1.4, label="FAR below 1 a year"))
        figure.legend(handles=handles, loc="outside lower center", ncols=n_columns + 1, frameon=False, fontsize=9)
        if title := _simulation_title(report):
            figure.suptitle(title, fontsize=10, style="italic")
    return figure


def _simulation_title(report: Report) -> str:
    parts = {
        "simulated candidates": any(revision.is_simulated for revision in report.revisions),
        "models trained on simulated data": any(mock.is_simulated for mock in report.mocks),
    }
    return "; ".join(text for text, holds in parts.items() if holds).capitalize()


def _draw_panel(axes: Axes, panel: pd.DataFrame, looks: dict[str, Look], options: ReportOptions) -> None:
    for seen, look in looks.items():
        points = panel[panel["pipelines"] == seen]
        axes.scatter(
            points["max_p_astro"],
            points["confidence"],
            s=24,
            color=look.colour,
            marker=look.marker,
            alpha=0.85,
            edgecolors="black",
            linewidths=(1.2 * points["is_significant"]).tolist(),
            rasterized=len(panel) > _MOST_VECTOR_POINTS,
        )
    axes.axhline(options.threshold, color="grey", ls="--", lw=0.8)
    axes.axvline(options.p_astro_threshold, color="grey", ls="--", lw=0.8)
    axes.text(0, 1.03, "up-ranked", color="dimgrey", fontsize=9, va="center")
    axes.text(1, -0.03, "down-ranked", color="dimgrey", fontsize=9, ha="right", va="center")
    axes.set(xlabel=r"Maximum $p_\mathrm{astro}$", ylabel="Confidence", xlim=(-0.04, 1.04), ylim=(-0.07, 1.07))
