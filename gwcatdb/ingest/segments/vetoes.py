"""Lists of vetoes given as observing time. A list of text does not say which it is, but its times show it."""

from collections.abc import Sequence

import numpy as np

from gwcatdb.domain.detectors import LIGO
from gwcatdb.domain.runs import LONG_BREAKS
from gwcatdb.domain.segments import SegmentList, Times, statuses
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_HOUR

#: Fewer segments or events than this can be a bad day.
_FEWEST = 5
#: In a whole run a detector observes for two thirds of the time or more, mostly for hours on end.
_LOWEST_SHARE, _SHORT_S = 0.03, SECONDS_PER_HOUR / 2
#: Searches need LIGO, so each of its detectors is on for most events. Fewer than this can be a bad week.
_FEWEST_EVENTS, _MOST_MISSED = 25, 0.8


def veto_evidence(lists: Sequence[SegmentList], data_times: Times, event_times: Times) -> str | None:
    """Why one file's lists cannot be observing time, if so.

    Its detector was taking data at the `data_times`, and some detector was at the `event_times`.
    """
    detector = lists[0].detector
    n_off, n_known = _count_off(lists, data_times)
    if n_off >= _FEWEST and n_off > n_known / 2:
        return f"{detector} would be off at {n_off:,} of the {n_known:,} stored events for which it took data"
    for start, end in LONG_BREAKS.get(detector, ()):
        event_times = event_times[(event_times < start) | (event_times > end)]
    n_off, n_known = _count_off(lists, event_times)
    if detector in LIGO and n_known >= _FEWEST_EVENTS and n_off > _MOST_MISSED * n_known:
        return f"{detector} would be off at {n_off:,} of the {n_known:,} known events of that time"

    segments = np.concatenate([each.segments for each in lists])
    lengths_s = segments[:, 1] - segments[:, 0]
    on_s, reach_s = lengths_s.sum(), segments[-1, 1] - segments[0, 0]
    # A few long segments that lie far apart may be weeks of different runs.
    time_s = reach_s if np.median(lengths_s) < _SHORT_S else sum(each.gps_end - each.gps_start for each in lists)
    is_sparse = len(segments) >= _FEWEST and on_s < _LOWEST_SHARE * time_s
    is_brief = reach_s >= SECONDS_PER_DAY and lengths_s.max() < _SHORT_S and on_s < reach_s / 2
    if is_sparse or is_brief:
        return (
            f"{detector} would be on for {on_s:,.0f} s in {reach_s / SECONDS_PER_DAY:,.1f} days, and never for more "
            f"than {lengths_s.max():,.0f} s"
        )
    return None


def _count_off(lists: Sequence[SegmentList], times: Times) -> tuple[int, int]:
    """At how many of these times the lists have their detector off, and of how many they speak."""
    status = statuses(lists, times)[lists[0].detector].dropna()
    return int(status.eq(0).sum()), len(status)
