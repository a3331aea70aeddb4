"""Confidence against p_astro, after Figure 1 of arXiv:2607.07272: what the paper's figure and the site's share."""

import itertools
from dataclasses import dataclass

import pandas as pd

from gwcatdb.reporting.palette import COLOURS
from gwcatdb.results.report import Report

#: For matplotlib, for plotly, and as text. Their number shares no factor with that of the colours.
_SHAPES = (
    ("o", "circle", "●"), ("s", "square", "■"), ("^", "triangle-up", "▲"), ("D", "diamond", "◆"),
    ("v", "triangle-down", "▼"), ("<", "triangle-left", "◀"), (">", "triangle-right", "▶"), ("P", "cross", "✚"),
)  # fmt: skip


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str
    symbol: str
    glyph: str


LOOKS = [Look(COLOURS[n % len(COLOURS)], *_SHAPES[n % len(_SHAPES)]) for n in range(len(COLOURS) * len(_SHAPES))]


@dataclass(frozen=True)
class Scatter:
    """A frame of points for each model, and a look for each set of pipelines."""

    panels: list[pd.DataFrame]
    looks: dict[str, Look]


def scatter(report: Report) -> Scatter:
    """The points have `event_id`, `max_p_astro`, `confidence`, `pipelines` and `is_significant`."""
    panels = []
    for position in range(len(report.columns)):
        frames = [each.scores[position].join(each.candidates[["event", "event_id"]]) for each in report.findings]
        panels.append(pd.concat(frames).dropna(subset="max_p_astro"))
    patterns = sorted({seen for each in panels for seen in each["pipelines"].unique()}, key=lambda s: (s.count("+"), s))
    return Scatter(panels, dict(zip(patterns, itertools.cycle(LOOKS))))
