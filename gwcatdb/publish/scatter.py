"""Confidence against p_astro, after Figure 1 of arXiv:2607.07272: what the paper's figure and the site's share."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.frames import read_by
from gwcatdb.domain.pipelines import printed_pipelines
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.output.palette import COLOURS, FURTHER_COLOURS, LIST_COLOURS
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
        _plotted(report, (_points(table, position) for table in report.candidate_tables if table.voters)).dropna(
            subset="max_p_astro"
        )
        for position in range(len(report.columns))
    ]
    seen = pd.concat([pd.Series(dtype="str"), *(panel["pipelines"] for panel in panels)])
    sizes = {
        name: size for panel in panels for name, size in zip(panel["pipelines"], panel["n_pipelines"], strict=True)
    }
    counts = seen.value_counts().sort_index()
    kept = counts.index if len(counts) <= len(LOOKS) else counts.nlargest(len(LOOKS) - 1).index
    patterns = sorted(kept, key=lambda name: (sizes[name], name))
    if len(kept) < len(counts):
        patterns.append(_OTHER_SETS)
    panels = [
        panel.assign(pipelines=panel["pipelines"].where(panel["pipelines"].isin(kept), _OTHER_SETS)) for panel in panels
    ]
    return Scatter(panels, dict(zip(patterns, LOOKS, strict=False)))


def _plotted(report: Report, frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """One point for each event. One that is left out would look listed, from where it lies."""
    points = pd.concat(frames)
    own = [key for table in report.candidate_tables for key in report.own_ids(table) if key not in table.left_out]
    return points[points.index.isin(own)]


def _points(table: CandidateTable, position: int) -> pd.DataFrame:
    version = table.voters[position]
    points = table.judged(version).join(table.facts[["event", "event_id"]])
    voted = [
        row["candidate_id"] for rows in table.lists.values() for row in rows if row["scores"][position]["is_meant"]
    ]
    return points.assign(
        pipelines=_seen_by(read_by(table.triggers, version.pipelines)),
        is_significant=points["assured_far_hz"] * SECONDS_PER_YEAR < 1,
        listed_as=table.listed_as[table.listed_as.index.isin(voted)],
    )


def _seen_by(triggers: pd.DataFrame) -> pd.Series:
    """By candidate id, the pipelines among these loudest triggers, in print."""
    codes, pipelines = triggers["pipeline"].factorize(sort=True)
    patterns = pd.Series(1 << codes, triggers["candidate_id"].to_numpy()).groupby(level=0).sum()
    names = {
        bits: printed_pipelines(str(pipeline) for bit, pipeline in enumerate(pipelines) if bits >> bit & 1)
        for bits in patterns.unique()
    }
    return patterns.map(names)


def combined_points(report: Report) -> pd.DataFrame:
    """The candidates that have both a best and a combined p_astro, by id.

    The columns are `event`, `event_id`, `best_p_astro`, `combined_p_astro` and `listed_as`.
    """
    columns = ["event", "event_id", "best_p_astro", "combined_p_astro", "listed_as"]
    points = _plotted(report, (table.frame[columns] for table in report.candidate_tables))
    return points.dropna(subset=["best_p_astro", "combined_p_astro"]).astype({"best_p_astro": float})


#: For `combined_points`, by `listed_as`. The candidates of no list are under None.
LIST_LOOKS = {
    name: Look(LIST_COLOURS[name], *_SHAPES[shape])
    for name, shape in {None: 0, "up": 2, "flagged": 3, "down": 5, "secure": 1}.items()
}
