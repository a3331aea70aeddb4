"""Confidence, and the combined p_astro, against the searches' own p_astro, as a figure for print."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gwcatdb.reporting.latex import Latex, join
from gwcatdb.reporting.paper.caveats import sentence, simulation_clause
from gwcatdb.reporting.paper.fields import P_ASTRO
from gwcatdb.reporting.paper.labels import label_points
from gwcatdb.reporting.plotting import house_style, plain
from gwcatdb.reporting.scatter import LIST_LOOKS, Look, combined_points, scatter
from gwcatdb.results.report import Report

#: Beyond this many points, a vector image grows too slow to open.
_MOST_VECTOR_POINTS = 2000
_MOST_NAMED, _KEY_COLUMNS, _LEGEND_COLUMNS = 60, 5, 4
_WIDTH_IN, _PANEL_IN, _LINE_IN = 7.2, 2.75, 0.135


def confidence_figure(report: Report) -> Figure | None:
    """A panel for each model and one for the combined p_astro, or None if no candidate has a p_astro."""
    points, combined = scatter(report), combined_points(report)
    panels = list(zip(report.columns, points.panels, strict=True)) if points.looks else []
    if not (n_panels := len(panels) + bool(len(combined))):
        return None
    named = report.listed_events[:_MOST_NAMED]
    numbers = {row.event_id: str(number) for number, row in enumerate(named, start=1)}
    names = [f"{numbers[row.event_id]:\u2007>2}  {report.in_prose(row.event, row.event_id)}" for row in named]
    if len(named) < len(report.listed_events):
        names.append(f"The other {len(report.listed_events) - len(named):,} are not named.")
    handles = [_handle(look, seen) for seen, look in points.looks.items()]
    handles += [Line2D([], [], ls="", marker="o", mfc="white", mec="black", label="FAR below 1 a year")] * bool(handles)
    # A rejected event's name is longer.
    key_columns = _KEY_COLUMNS - any(len(name) > 22 for name in names)
    heights_in = [
        _PANEL_IN * _rows(n_panels, 2),
        0.1 + 1.2 * _LINE_IN * _rows(len(handles), _LEGEND_COLUMNS),
        0.05 + _LINE_IN * _rows(len(names), key_columns),
    ]
    with house_style(**{"font.size": 8, "axes.titlesize": 9}):
        figure = Figure(figsize=(_WIDTH_IN, sum(heights_in) + 0.2))
        plots, legend, key = figure.subfigures(3, 1, height_ratios=heights_in)
        grid = (plots.add_subplot(_rows(n_panels, 2), min(n_panels, 2), n + 1) for n in range(n_panels))
        for column, panel in panels:
            axes = next(grid)
            axes.set(title=plain(column.heading), xlabel=r"Highest $p_\mathrm{astro}$", ylabel="Confidence")
            xy = panel[["max_p_astro", "confidence"]]
            _draw(axes, panel, xy, panel["pipelines"], points.looks, numbers, report.options.thresholds[::-1])
            axes.text(-0.02, 1.035, "up-ranked", color="0.35", style="italic", va="center")
            axes.text(1.02, -0.035, "down-ranked", color="0.35", style="italic", ha="right", va="center")
        if len(combined):
            _draw_combined(next(grid), combined, numbers, report.options.p_astro_threshold)
        if handles:
            legend.legend(handles=handles, loc="center", ncols=_LEGEND_COLUMNS, frameon=False, fontsize=7.5)
        n_rows = _rows(len(names), key_columns)
        for column in range(key_columns):
            lines = "\n".join(map(plain, names[column * n_rows : (column + 1) * n_rows]))
            key.text(0.03 + 0.97 * column / key_columns, 0.98, lines, fontsize=7, va="top", linespacing=1.35)
        if clause := simulation_clause(report):
            figure.suptitle(plain(sentence(clause)), fontsize=8, style="italic", color="0.35")
    return figure


def figure_caption(report: Report) -> Latex:
    is_combined = any(each.combined_run for each in report.findings)
    return join(
        report.columns
        and Latex(
            "Each classifier's confidence against the highest %s of its searches. Colour and shape show which of them "
            "found the candidate."
        ).fill(P_ASTRO),
        is_combined
        and Latex("The %s shows the combined %s against the best of any search.").fill(
            "last panel" if report.columns else "plot", P_ASTRO
        ),
        "Dashed lines are the thresholds"
        + ", and numbers name the listed candidates" * bool(report.listed_events)
        + ".",
    )


def _draw_combined(axes: Axes, points: pd.DataFrame, numbers: Mapping[int, str], threshold: float) -> None:
    axes.set(title="All searches combined", xlabel=r"Best $p_\mathrm{astro}$", ylabel=r"Combined $p_\mathrm{astro}$")
    axes.plot([0, 1], [0, 1], color="0.8", linewidth=0.6, zorder=0)
    kinds = points["listed_as"].fillna("")
    looks = {name or "": look for name, look in LIST_LOOKS.items() if kinds.eq(name or "").any()}
    xy = points[["best_p_astro", "combined_p_astro"]]
    _draw(axes, points.assign(is_significant=False), xy, kinds, looks, numbers, (threshold, threshold))
    if handles := [_handle(look, name) for name, look in looks.items() if name]:
        axes.legend(handles=handles, loc="lower right", frameon=False, fontsize=7.5, handletextpad=0, borderpad=0)


def _draw(
    axes: Axes,
    points: pd.DataFrame,
    xy: pd.DataFrame,
    kinds: pd.Series,
    looks: Mapping[str, Look],
    numbers: Mapping[int, str],
    thresholds: tuple[float, ...],
) -> None:
    for kind, look in looks.items():
        is_kind = (kinds == kind).to_numpy()
        axes.scatter(
            *xy.to_numpy()[is_kind].T,
            s=16,
            color=look.colour,
            marker=look.marker,
            alpha=0.85,
            edgecolors="black",
            linewidths=(0.7 * points["is_significant"][is_kind]).tolist(),
            rasterized=len(points) > _MOST_VECTOR_POINTS,
        )
    axes.axvline(thresholds[0], color="0.4", ls="--", lw=0.7)
    axes.axhline(thresholds[1], color="0.4", ls="--", lw=0.7)
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.08, 1.08))
    is_named = (points["listed_as"].notna() & points["event_id"].isin(list(numbers))).to_numpy()
    label_points(axes, [numbers[each] for each in points["event_id"][is_named]], xy.to_numpy()[is_named], xy.to_numpy())


def _handle(look: Look, label: str) -> Line2D:
    return Line2D([], [], ls="", color=look.colour, marker=look.marker, markersize=5, label=plain(label))


def _rows(count: int, n_columns: int) -> int:
    return -(-count // n_columns)
