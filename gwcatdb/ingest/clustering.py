"""Grouping and matching by time."""

import numpy as np

from gwcatdb.arrays import Floats, Integers

#: Triggers this close are one candidate; a candidate this close to an event or an injection belongs to it.
WINDOW_S = 1.0
NO_MATCH = -1


def cluster(sorted_times: Floats, tied_until: Floats) -> Integers:
    """Number the chains of times that lie at most a window apart, from 0.

    A time is also chained to everything up to its `tied_until`, which is how a shared name holds triggers
    together.
    """
    later = sorted_times[1:]
    starts = (np.diff(sorted_times) > WINDOW_S) & (np.maximum.accumulate(tied_until)[:-1] < later)
    return np.concatenate([[0], np.cumsum(starts)])


def neighbours(times: Floats, sorted_targets: Floats) -> tuple[Integers, Floats]:
    """The targets just before and just after each time, and how far off they are. Both have shape (n, 2).

    The distance is infinite where there is no such target.
    """
    padded = np.concatenate([[-np.inf], sorted_targets, [np.inf]])
    positions = np.searchsorted(sorted_targets, times)[:, np.newaxis] + np.array([-1, 0])
    return positions, np.abs(padded[positions + 1] - times[:, np.newaxis])


def nearest(times: Floats, sorted_targets: Floats) -> tuple[Integers, Floats]:
    """The nearest target to each time, and how far off it is. A tie goes to the earlier."""
    positions, distances = neighbours(times, sorted_targets)
    choice = np.arange(len(times)), distances.argmin(axis=1)
    return positions[choice], distances[choice]


def pair_off(times: Floats, sorted_targets: Floats) -> Integers:
    """Give each time its nearest target within a window, or NO_MATCH, and each target at most one time.

    Where two times want one target the closer gets it, and the other takes its next nearest.
    """
    positions, distances = nearest(times, sorted_targets)
    matches = np.where(distances <= WINDOW_S, positions, NO_MATCH)
    demand = np.bincount(matches + 1)[matches + 1]
    rivals = np.flatnonzero((matches != NO_MATCH) & (demand > 1))
    if len(rivals):
        matches[rivals] = NO_MATCH
        taken = set(matches.tolist())
        options, gaps = neighbours(times[rivals], sorted_targets)
        for row, side in zip(*np.unravel_index(gaps.argsort(axis=None, kind="stable"), gaps.shape), strict=True):
            target = options[row, side]
            if gaps[row, side] <= WINDOW_S and matches[rivals[row]] == NO_MATCH and target not in taken:
                matches[rivals[row]] = target
                taken.add(target)
    return matches
