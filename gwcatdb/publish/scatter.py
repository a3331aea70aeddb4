"""Confidence against p_astro, after Figure 1 of arXiv:2607.07272: what the paper's figure and the site's share."""

from dataclasses import dataclass

import pandas as pd

from gwcatdb.candidates.table import Findings
from gwcatdb.output.palette import COLOURS, FURTHER_COLOURS
from gwcatdb.publish.report import Report

#: For matplotlib, for plotly, and as text. They repeat, for readers who cannot tell the colours apart.
_SHAPES = (
    ("o", "circle", "●"), ("s", "square", "■"), ("^", "triangle-up", "▲"), ("D", "diamond", "◆"),
    ("P", "cross", "✚"), ("v", "triangle-down", "▼"), ("X", "x", "✖"), ("*", "star", "★"),
)  # fmt: skip
_OTHER_SETS = "other sets"


@dataclass(frozen=True)
class Look:
    """A colour and a shape, with the shape's names for matplotlib, for plotly and as text."""

    colour: str
    marker: str
    symbol: str
    glyph: str


#: No two share a colour. There is one for each set of four pipelines.
LOOKS = [Look(colour, *_SHAPES[n % len(_SHAPES)]) for n, colour in enumerate((*COLOURS, *FURTHER_COLOURS))]


@dataclass(frozen=True)
class Scatter:
    """A frame of points for each model, by candidate id, and a look for each set of pipelines.

    The points have `event`, `event_id`, `max_p_astro`, `confidence`, `pipelines`, `is_significant`, and `listed_as`
    where this model puts the candidate in one of the report's lists.
    """

    panels: list[pd.DataFrame]
    looks: dict[str, Look]


def scatter(report: Report) -> Scatter:
    """The points of each model's panel. Where there are more sets of pipelines than looks, the rarest share one."""
    panels = [
        pd.concat([_points(each, position) for each in report.findings]).dropna(subset="max_p_astro")
        for position in range(len(report.columns))
    ]
    counts = pd.concat([pd.Series(dtype="str"), *(each["pipelines"] for each in panels)]).value_counts().sort_index()
    kept = counts.index if len(counts) <= len(LOOKS) else counts.nlargest(len(LOOKS) - 1).index
    patterns = [*sorted(kept, key=lambda seen: (seen.count("+"), seen)), *[_OTHER_SETS] * (len(kept) < len(counts))]
    panels = [
        each.assign(pipelines=each["pipelines"].where(each["pipelines"].isin(kept), _OTHER_SETS)) for each in panels
    ]
    return Scatter(panels, dict(zip(patterns, LOOKS, strict=False)))


def _points(findings: Findings, position: int) -> pd.DataFrame:
    points = findings.scores[position].join(findings.candidates[["event", "event_id"]])
    voted = [row.candidate_id for rows in findings.lists.values() for row in rows if row.voters[position]]
    return points.assign(
        listed_as=pd.Series(map(findings.listed_as, voted), voted, dtype="str").groupby(level=0).first()
    )


def combined_points(report: Report) -> pd.DataFrame:
    """The candidates that have both a best and a combined p_astro, by id.

    The columns are `event`, `event_id`, `best_p_astro`, `combined_p_astro` and `listed_as`.
    """
    frames = [
        each.candidates[["event", "event_id"]].assign(
            best_p_astro=each.triggers.groupby("candidate_id")["p_astro"].max(),
            combined_p_astro=each.combined["combined_p_astro"],
            listed_as=pd.Series({key: each.listed_as(key) for key in each.lists_by_candidate}, dtype="str"),
        )
        for each in report.findings
    ]
    return pd.concat(frames).dropna(subset=["best_p_astro", "combined_p_astro"])


#: For `combined_points`, by `listed_as`. The candidates of no list are under None.
LIST_LOOKS = {
    None: Look("#999999", *_SHAPES[0]),
    "up": Look(COLOURS[2], *_SHAPES[2]),
    "flagged": Look(COLOURS[1], *_SHAPES[3]),
    "down": Look(COLOURS[5], *_SHAPES[5]),
    "secure": Look(COLOURS[0], *_SHAPES[1]),
}
