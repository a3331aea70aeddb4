"""Confidence against p_astro, after Figure 1 of arXiv:2607.07272."""

import io
import itertools

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gwcatdb.domain.settings import CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.reporting.report import Report

#: Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes repeat what they say.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999999")
_MARKERS = "os^Dv<>PXph"
_PANELS_PER_ROW = 3
#: Beyond this many points, a vector image grows too slow to open.
_MOST_VECTOR_POINTS = 5000
_STYLE: dict[str, object] = {"svg.hashsalt": "gwcatdb", "text.parse_math": False, "font.size": 10}


def confidence_figure(report: Report) -> bytes | None:
    """An SVG with a panel for each model, or None if no candidate has a p_astro."""
    panels = [
        pd.concat([each.scores[position] for each in report.findings]).dropna(subset="max_p_astro")
        for position in range(len(report.columns))
    ]
    patterns = sorted(
        {seen for scores in panels for seen in scores["pipelines"].unique()},
        key=lambda seen: (seen.count("+"), seen),
    )
    if not patterns:
        return None
    looks = dict(zip(patterns, zip(itertools.cycle(_COLOURS), itertools.cycle(_MARKERS)), strict=False))
    n_columns = min(len(panels), _PANELS_PER_ROW)
    n_rows = -(-len(panels) // n_columns)
    with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(max(3.7 * n_columns, 6.5), 3.7 * n_rows + 1.1), layout="constrained")
        for position, (column, scores) in enumerate(zip(report.columns, panels, strict=True), start=1):
            _draw_panel(figure.add_subplot(n_rows, n_columns, position), column.heading, scores, looks)
        handles = [
            Line2D([], [], ls="", color=colour, marker=marker, label=seen) for seen, (colour, marker) in looks.items()
        ]
        handles.append(Line2D([], [], ls="", marker="o", mfc="white", mec="black", mew=1.4, label="FAR below 1 a year"))
        figure.legend(
            handles=handles,
            loc="outside lower center",
            ncols=max(2, n_columns + 1),
            frameon=False,
            fontsize=9,
        )
        if title := _simulation_title(report):
            figure.suptitle(title, fontsize=10, style="italic")
        image = io.BytesIO()
        figure.savefig(image, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return image.getvalue()


def _simulation_title(report: Report) -> str:
    parts = {
        "simulated candidates": any(revision.is_simulated for revision in report.revisions),
        "models trained on simulated data": any(mock.is_simulated for mock in report.mocks),
    }
    return "; ".join(text for text, holds in parts.items() if holds).capitalize()


def _draw_panel(axes: Axes, title: str, scores: pd.DataFrame, looks: dict[str, tuple[str, str]]) -> None:
    for seen, (colour, marker) in looks.items():
        points = scores[scores["pipelines"] == seen]
        is_significant = points["min_far_hz"] * SECONDS_PER_YEAR < 1
        axes.scatter(
            points["max_p_astro"],
            points["confidence"],
            s=26,
            color=colour,
            marker=marker,
            alpha=0.85,
            edgecolors="black",
            linewidths=(1.4 * is_significant).tolist(),
            rasterized=len(scores) > _MOST_VECTOR_POINTS,
        )
    axes.axhline(CONFIDENCE_THRESHOLD, color="grey", ls="--", lw=0.8)
    axes.axvline(P_ASTRO_THRESHOLD, color="grey", ls="--", lw=0.8)
    axes.text(0, 1.03, "up-ranked", color="dimgrey", fontsize=9, va="center")
    axes.text(1, -0.03, "down-ranked", color="dimgrey", fontsize=9, ha="right", va="center")
    axes.set(title=title, xlabel="Maximum p_astro", ylabel="Confidence", xlim=(-0.04, 1.04), ylim=(-0.07, 1.07))
