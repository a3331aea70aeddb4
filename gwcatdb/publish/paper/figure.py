"""Confidence, and the combined p_astro, against the searches' own p_astro, as a figure for print."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gwcatdb.arrays import Floats
from gwcatdb.domain.rows import Record
from gwcatdb.domain.verdicts import LISTS, listed_as
from gwcatdb.output.latex import Latex, join
from gwcatdb.output.plotting import house_style, plain
from gwcatdb.publish.paper.caveats import sentence, simulation_clause
from gwcatdb.publish.paper.fields import P_ASTRO
from gwcatdb.publish.paper.point_labels import Label, LabelRoom
from gwcatdb.publish.report import Report
from gwcatdb.publish.scatter import LIST_LOOKS, Look, Scatter, combined_points, scatter

#: Beyond this many points, a vector image grows too slow to open.
_MOST_VECTOR_POINTS = 2000
_MOST_NAMED, _KEY_COLUMNS, _KEY_CHARACTERS, _LEGEND_COLUMNS = 30, 5, 120, 4
_WIDTH_IN, _LINE_IN = 7.2, 0.135
#: The size of a panel's axes, and the room to their left, above them and below them.
_AXES_IN, _LEFT_IN, _ABOVE_IN, _BELOW_IN = (3.05, 2.05), 0.5, 0.22, 0.42
#: The strip at the top that says what is simulated. The appendix, whose text says that, trims it off.
_NOTE_IN = 0.2
_AXES_PT = 72 * np.array(_AXES_IN)
#: The words in two corners of a model's panel: their place and alignment, and about where their other end is.
_CORNERS = {
    "up-ranked": ((0.015, 0.98), {"ha": "left", "va": "top"}, (0.21, 0.93)),
    "down-ranked": ((0.985, 0.015), {"ha": "right", "va": "bottom"}, (0.73, 0.07)),
}


@dataclass(frozen=True)
class _Panel:
    """Its `points` have `x`, `y`, `kind`, `is_significant`, `event_id` and `listed_as`. `labels` is by event id."""

    points: pd.DataFrame
    looks: Mapping[str, Look]
    thresholds: tuple[float, float]
    title: str
    axis_labels: tuple[str, str]
    shows_confidence: bool = True
    labels: dict[int, Label] = field(default_factory=dict)

    @cached_property
    def limits(self) -> Floats:
        """The lower left corner, and the upper right. Confidence can start well above zero."""
        bottom = np.floor(10 * self.points["y"].to_numpy().min(initial=self.thresholds[1])) / 10
        return np.array([(-0.04, bottom - 0.08), (1.04, 1.06)])

    def label(self, event_id: int) -> bool:
        """Find a place for the label of an event that this panel lists, and say whether there was one."""
        if event_id in self._listed_pt and (label := self._room.take(self._listed_pt[event_id])):
            self.labels[event_id] = label
        return event_id in self.labels

    @cached_property
    def _listed_pt(self) -> dict[int, Floats]:
        listed = self.points[self.points["listed_as"].notna()]
        return dict(zip(listed["event_id"], self._in_pt(listed[["x", "y"]].to_numpy()), strict=True))

    @cached_property
    def _room(self) -> LabelRoom:
        x, y = self._in_pt(np.array(self.thresholds)) / _AXES_PT
        strokes = [((x, 0), (x, 1)), ((0, y), (1, y))]
        if self.shows_confidence:
            strokes += [((start[0], end[1]), end) for start, _, end in _CORNERS.values()]
        ink = np.vstack([np.linspace(start, end, 100) for start, end in strokes]) * _AXES_PT
        return LabelRoom(_AXES_PT, self._in_pt(self.points[["x", "y"]].to_numpy()), ink)

    def _in_pt(self, xy: Floats) -> Floats:
        low, high = self.limits
        return np.asarray((xy - low) / (high - low) * _AXES_PT)


def confidence_figure(report: Report) -> Figure | None:
    """A panel for each model and one for the combined p_astro, or None if no candidate has a p_astro."""
    points, combined = scatter(report), combined_points(report)
    # In black, so that none is taken for a set of pipelines.
    lists = {
        name: replace(LIST_LOOKS[listed_as(name)], colour="black")
        for name in LISTS
        if combined["listed_as"].eq(listed_as(name)).any()
    }
    panels = [*_model_panels(report, points), *([_combined_panel(report, combined, lists)] if len(combined) else [])]
    if not (n_panels := len(panels)):
        return None
    named = _named(report, panels)
    handles = [_handle(look, seen) for seen, look in points.looks.items()]
    if handles:
        handles.append(Line2D([], [], ls="", marker="o", mfc="white", mec="black", label="FAR below 1 a year"))
    handles += [_handle(look, name) for name, look in lists.items()]
    key, row_in = _key_columns(named), _ABOVE_IN + _AXES_IN[1] + _BELOW_IN
    key_in = _LINE_IN * max(map(len, key), default=0)
    legend_in = key_in + 0.1 + 1.2 * _LINE_IN * _rows(len(handles), _LEGEND_COLUMNS)
    panels_in = legend_in + row_in * _rows(n_panels, 2)
    with house_style(**{"font.size": 8, "axes.titlesize": 9}):
        # The places are fixed, since working them out takes as long as drawing.
        figure = Figure(figsize=(_WIDTH_IN, panels_in + note_height_in(report)))
        figure.set_layout_engine("none")
        inches, scale = figure.dpi_scale_trans, np.tile(figure.get_size_inches(), 2)
        numbers = {row["event_id"]: str(number) for number, row in enumerate(named, start=1)}
        for position, panel in enumerate(panels):
            row, column = divmod(position, 2)
            left = _LEFT_IN + _WIDTH_IN / 2 * (column if position + 1 < n_panels or column else 0.5)
            box = (left, panels_in - row_in * (row + 1) + _BELOW_IN, *_AXES_IN)
            _draw(figure.add_axes(tuple(box / scale)), panel, numbers)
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


def _model_panels(report: Report, found: Scatter) -> list[_Panel]:
    thresholds = report.options.p_astro_threshold, report.options.threshold
    names = {"max_p_astro": "x", "confidence": "y", "pipelines": "kind"}
    axis_labels = r"Maximum $p_\mathrm{astro}$", "Confidence"
    return [
        _Panel(points.rename(columns=names), found.looks, thresholds, model.heading, axis_labels)
        for model, points in zip(report.columns, found.panels, strict=True)
        if found.looks
    ]


def _combined_panel(report: Report, points: pd.DataFrame, lists: Mapping[str, Look]) -> _Panel:
    points = points.rename(columns={"best_p_astro": "x", "combined_p_astro": "y"})
    return _Panel(
        points.assign(kind=points["listed_as"].fillna(""), is_significant=False),
        {"": replace(LIST_LOOKS[None], colour="0.75"), **{listed_as(name): look for name, look in lists.items()}},
        (report.options.p_astro_threshold, report.options.p_astro_threshold),
        "All searches combined",
        (r"Best $p_\mathrm{astro}$", r"Combined $p_\mathrm{astro}$"),
        shows_confidence=False,
    )


def _named(report: Report, panels: Sequence[_Panel]) -> list[Record]:
    """Label the listed events wherever there is room, in the order of the tables. Gives those named, in time order."""
    named: list[Record] = []
    for row in {row["event_id"]: row for name in LISTS for row in report.rows(name)}.values():
        if len(named) < _MOST_NAMED and sum(panel.label(row["event_id"]) for panel in panels):
            named.append(row)
    return sorted(named, key=lambda row: row["gps_time"])


def _key_columns(named: Sequence[Record]) -> list[list[str]]:
    names = [f"{number:\u2007>2}  {row['event']}" for number, row in enumerate(named, start=1)]
    n_columns = max(1, min(_KEY_COLUMNS, _KEY_CHARACTERS // max(map(len, names), default=1)))
    n_rows = _rows(len(names), n_columns)
    return [names[column * n_rows : (column + 1) * n_rows] for column in range(n_columns)]


def figure_caption(report: Report) -> Latex:
    is_combined = any(each.combined_run for each in report.candidate_tables)
    most = f", up to {_MOST_NAMED} in the order of the tables" if len(report.listed_events) > _MOST_NAMED else ""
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
        "Dashed lines are the thresholds.",
        report.listed_events and f"Numbers name the listed candidates{most}, where their points stand clear of others.",
        any(table.judged(each)["found_elsewhere"].any() for table in report.candidate_tables for each in table.voters)
        and Latex("A classifier does not up-rank what another search gives a %s above the threshold.").fill(P_ASTRO),
    )


def _draw(axes: Axes, panel: _Panel, numbers: Mapping[int, str]) -> None:
    points, (xlabel, ylabel), (xlim, ylim) = panel.points, panel.axis_labels, panel.limits.T
    axes.set(title=plain(panel.title), xlabel=xlabel, ylabel=ylabel, xlim=xlim, ylim=ylim)
    for (kind, look), is_ringed in product(panel.looks.items(), (False, True)):
        if len(chosen := points[(points["kind"] == kind) & (points["is_significant"] == is_ringed)]):
            axes.plot(
                chosen["x"].to_numpy(),
                chosen["y"].to_numpy(),
                look.marker,
                color=look.colour,
                markersize=4.5 if is_ringed else 4,
                markeredgecolor="black" if is_ringed else "none",
                markeredgewidth=0.7,
                alpha=0.9,
                rasterized=len(points) > _MOST_VECTOR_POINTS,
            )
    axes.axvline(panel.thresholds[0], color="0.4", ls="--", lw=0.7)
    axes.axhline(panel.thresholds[1], color="0.4", ls="--", lw=0.7)
    if panel.shows_confidence:
        for words, (place, alignment, _) in _CORNERS.items():
            axes.text(*place, words, alignment, color="0.35", style="italic", transform=axes.transAxes)
    else:
        axes.plot([0, 1], [0, 1], color="0.8", linewidth=0.6, zorder=0)
    for event_id, label in panel.labels.items():
        label.draw(axes, numbers[event_id], _AXES_PT)


def _handle(look: Look, label: str) -> Line2D:
    return Line2D([], [], ls="", color=look.colour, marker=look.marker, markersize=5, label=plain(label))


def _rows(count: int, n_columns: int) -> int:
    return -(-count // n_columns)
