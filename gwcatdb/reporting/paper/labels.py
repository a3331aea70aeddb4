"""Labels beside points of a plot, placed so that they cover neither each other nor the points."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from gwcatdb.stats.arrays import Floats

#: Where a label may go, from its point outwards, for axes that run from 0 to 1.
_OFFSETS = np.array(
    [
        (radius * np.cos(angle), radius * np.sin(angle))
        for radius in np.arange(0.042, 0.33, 0.028)
        for angle in np.pi / 2 + np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ]
)
_LABEL_ROOM, _POINT_ROOM = 0.047, 0.034


def label_points(axes: Axes, labels: Sequence[str], at: Floats, points: Floats) -> None:
    """A line joins each label to its row of `at`. `points` are all that are drawn, as rows of x and y."""
    # One point in each small cell stands for the others, so that a crowded plot takes no longer.
    points, placed = np.unique(points.round(2), axis=0), np.empty((0, 2))
    for label, point in zip(labels, at, strict=True):
        places = point + _OFFSETS
        is_outside = ((places < -0.015) | (places > 1.015)).any(axis=1)
        cost = 1e6 * is_outside + 1e3 * _n_near(places, placed, _LABEL_ROOM) + _n_near(places, points, _POINT_ROOM)
        placed = np.vstack([placed, place := places[cost.argmin()]])
        end = place - (place - point) * 0.02 / np.hypot(*(place - point))
        axes.plot(*np.transpose([point, end]), color="0.25", linewidth=0.4, zorder=3)
        axes.text(*place, label, fontsize=6.5, ha="center", va="center_baseline", zorder=4, in_layout=False)


def _n_near(places: Floats, others: Floats, room: float) -> Floats:
    return np.asarray((np.abs(places[:, None] - others[None]).max(axis=2) < room).sum(axis=1))
