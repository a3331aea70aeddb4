"""Labels beside points of a plot, placed so that they cover neither each other nor the points."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from gwcatdb.arrays import Floats

#: Where a label may go, from its point outwards, as a share of the axes.
_OFFSETS = np.array(
    [
        (radius * np.cos(angle), radius * np.sin(angle))
        for radius in np.arange(0.05, 0.33, 0.028)
        for angle in np.pi / 2 + np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ]
)
_ALONG = np.linspace(0.1, 0.9, 8)
_LABEL_ROOM, _POINT_ROOM, _LINE_ROOM = 0.05, 0.036, 0.024


def label_points(axes: Axes, labels: Sequence[str], at: Floats, points: Floats) -> None:
    """Label some points of a plot.

    A line joins each label to its row of `at`. `points` are all that are drawn, as rows of x and y.
    """
    in_axes = axes.transLimits.transform
    # One point in each small cell stands for the others, so that a crowded plot takes no longer.
    covered, placed, drawn = KDTree(np.unique(in_axes(points).round(2), axis=0)), np.empty((0, 2)), np.empty((0, 2))
    for label, point in zip(labels, in_axes(at), strict=True):
        places, lines = point + _OFFSETS, point + _ALONG[:, None, None] * _OFFSETS
        cost = (
            1e6 * (np.abs(places - 0.5) > 0.475).any(axis=1)
            + 1e3 * _n_near(places, placed, _LABEL_ROOM)
            + 5 * (_n_near(places, drawn, _LINE_ROOM) > 0)
            + 5 * sum(_n_near(step, placed, _LINE_ROOM) for step in lines)
            + covered.query_ball_point(places, _POINT_ROOM, p=np.inf, return_length=True)
        )
        best = cost.argmin()
        place, offset = places[best], _OFFSETS[best]
        placed, drawn = np.vstack([placed, place]), np.vstack([drawn, lines[:, best]])
        line = np.transpose([point, place - 0.022 * offset / np.hypot(*offset)])
        axes.plot(*line, color="0.25", linewidth=0.4, transform=axes.transAxes)
        axes.text(place[0], place[1], label, fontsize=6.5, ha="center", va="center_baseline", transform=axes.transAxes)


def _n_near(places: Floats, others: Floats, room: float) -> Floats:
    return np.asarray((cdist(places, others, "chebyshev") < room).sum(axis=1))
