"""Short labels beside points of a plot, placed only where they can be read. Lengths are in printer's points."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from gwcatdb.arrays import Floats

_FONT_PT = 6.5
#: Half the width of a label of two digits and of a mark, and the least space between two lines.
_LABEL_PT, _MARK_PT, _SPACE_PT = 5.5, 2.5, 2.0
#: Where a label may go, from its point outwards.
_OFFSETS_PT = np.array(
    [
        (radius * np.cos(angle), radius * np.sin(angle))
        for radius in (11, 15, 19)
        for angle in np.pi / 2 + np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ]
)
#: The places along a line at which it is tested, which are closer than `_SPACE_PT`.
_STEPS = 12


@dataclass(frozen=True)
class Label:
    """Where a label stands, and the two ends of the line that leads to it."""

    place: Floats
    line: Floats

    def draw(self, axes: Axes, text: str, size_pt: Floats) -> None:
        # Under the marks, so that it seems to start at the edge of its own.
        axes.plot(*(self.line / size_pt).T, color="0.25", linewidth=0.4, transform=axes.transAxes, zorder=1)
        x, y = self.place / size_pt
        axes.text(x, y, text, fontsize=_FONT_PT, ha="center", va="center_baseline", transform=axes.transAxes)


class LabelRoom:
    """The room that is left in a plot. No label or line touches another, or a mark that is not its own.

    `marks` are all the points, as rows of x and y. `ink` has places on whatever else a label must not cover.
    """

    def __init__(self, size_pt: Floats, marks: Floats, ink: Floats) -> None:
        self._size_pt, self._marks, self._ink = size_pt, KDTree(marks), ink
        self._labels, self._lines = np.empty((0, 2)), np.empty((0, 2))

    def take(self, mark: Floats) -> Label | None:
        """The nearest place for the label of one of the marks. None if there is none, or another mark hides it."""
        if self._marks.query(mark, k=2)[0][1] < 1.5 * _MARK_PT:
            return None
        for offset in _OFFSETS_PT:
            place, direction = mark + offset, offset / np.hypot(*offset)
            line = np.linspace(mark + direction * (_MARK_PT + 0.1), place - direction * (_LABEL_PT - 1), _STEPS)
            if self._is_free(place, line):
                self._labels, self._lines = np.vstack([self._labels, place]), np.vstack([self._lines, line])
                return Label(place, np.array([mark, line[-1]]))
        return None

    def _is_free(self, place: Floats, line: Floats) -> bool:
        return bool(
            (place > _LABEL_PT).all()
            and (place < self._size_pt - _LABEL_PT).all()
            and self._marks.query(place)[0] > _LABEL_PT + _MARK_PT
            and self._marks.query(line)[0].min() > _MARK_PT
            and _apart([place], self._labels, 2 * _LABEL_PT)
            and _apart([place], np.vstack([self._ink, self._lines]), _LABEL_PT)
            and _apart(line, self._labels, _LABEL_PT)
            and _apart(line, self._lines, _SPACE_PT)
        )


def _apart(some: Floats | list[Floats], others: Floats, distance_pt: float) -> bool:
    return bool((cdist(some, others) > distance_pt).all())
