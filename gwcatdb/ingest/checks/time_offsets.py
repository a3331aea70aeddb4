"""A search whose times are off by a constant, against another search or against known events.

Searches find the same signals, so the gaps between their most significant triggers pile up at the offset. What chance
would pile up is read from the other gaps, since made-up times and injections often sit on a grid.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.arrays import Floats, Integers
from gwcatdb.domain.frames import places
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.units import SECONDS_PER_HOUR, SECONDS_PER_YEAR
from gwcatdb.ingest.checks.known_times import MOST_COMPARED, KnownTimes
from gwcatdb.ingest.clustering import WINDOW_S, nearest
from gwcatdb.ingest.mocks.injection_offset import log_poisson_tail

_MOST_PROBES, _MOST_SEARCHES = 200, 10
#: Two times of one signal differ by less than this.
_CLOSE_S = WINDOW_S / 2
#: Less than about a second is a matter of rounding, and more than a year is a replay.
_SMALLEST_S, _LARGEST_S = 0.95, SECONDS_PER_YEAR
_FEWEST_MATCHES, _DECIDING_MATCHES = 3, 10
#: Between two even grids, the best offset has up to twice the matches of an average one.
_ABOVE_AVERAGE = 3
_LOG_UNLIKELY = math.log(1e-5)
_LEAP_SECONDS = (16, 17, 18, 19, 36, 37)
_ZONE_STEP_S, _LARGEST_ZONE_S = SECONDS_PER_HOUR / 2, 24 * SECONDS_PER_HOUR


@dataclass(frozen=True)
class _Offset:
    """How much later some times are than others, and the positions of those that match at this offset."""

    seconds: float
    matches: Integers

    @property
    def could_be_a_clocks(self) -> bool:
        """Whether leap seconds, a time zone or both could make it."""
        zone_s = round(self.seconds / _ZONE_STEP_S) * _ZONE_STEP_S
        return abs(zone_s) <= _LARGEST_ZONE_S and abs(self.seconds - zone_s) <= max(_LEAP_SECONDS) + _CLOSE_S


def offset_fault(triggers: pd.DataFrame, tables: Collection[str], known: KnownTimes) -> str | None:
    """The message for a search whose times in these tables are shifted, if there is one."""
    searches, is_tabled = _most_significant(triggers), triggers["file"].isin(tables)
    probes = searches if is_tabled.all() else _most_significant(triggers[is_tabled])
    times = {search: rows["gps_time"].to_numpy()[:_MOST_PROBES] for search, rows in probes.items()}

    event_times = known.event_times
    offsets = {search: offset for search in probes if (offset := _find_offset(times[search], event_times))}
    if not known.is_extended:
        # A release that is shifted against the others by anything else was moved on purpose, as a replay is.
        offsets = {search: offset for search, offset in offsets.items() if offset.could_be_a_clocks}
    if offsets:
        search, offset = max(offsets.items(), key=lambda each: len(each[1].matches))
        moved = times[search][offset.matches] - offset.seconds
        sources = [name for name, own in known.events.items() if len(own) and _is_close(moved, np.sort(own)).any()]
        return _message(probes[search], offset, _sharing(offsets, offset), sources)

    by_search = {}
    for search in probes:
        others = {other: rows["gps_time"].to_numpy() for other, rows in searches.items() if other != search}
        if offsets := {other: offset for other, own in others.items() if (offset := _find_offset(times[search], own))}:
            by_search[search] = offsets
    if not by_search:
        return None
    # The odd one out disagrees with the most.
    search, offsets = max(by_search.items(), key=lambda each: len(each[1]))
    offset = max(offsets.values(), key=lambda each: len(each.matches))
    return _message(probes[search], offset, [search], _sharing(offsets, offset))


def _most_significant(triggers: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """By each large search's printed name, its first triggers from the lowest FAR up, one to an event."""
    timed = triggers[triggers["gps_time"].notna()]
    found = {}
    for pipeline in sorted(timed["pipeline"].value_counts().index[:_MOST_SEARCHES]):
        rows = timed.loc[timed["far_hz"][timed["pipeline"] == pipeline].nsmallest(MOST_COMPARED, keep="all").index]
        # Ties, as at a search's lowest FAR, go to the loudest.
        rows = rows.sort_values(["far_hz", "snr", "gps_time"], ascending=[True, False, True]).head(MOST_COMPARED)
        event = rows["gps_time"].sort_values().diff().gt(WINDOW_S).cumsum()
        found[printed_pipeline(pipeline)] = rows[~event[rows.index].duplicated()]
    return found


def _find_offset(probes: Floats, others: Floats) -> _Offset | None:
    """The offset at which the probes, which come from the most significant down, match the others, if there is one."""
    if not len(others):
        return None
    others = np.sort(others)
    others = others[np.diff(others, prepend=-np.inf) > WINDOW_S]
    is_aligned = _is_close(probes, others)
    gaps_s = np.subtract.outer(probes[~is_aligned], others[~_is_close(others, np.sort(probes))])
    gaps_s = np.sort(gaps_s[np.abs(gaps_s) < _LARGEST_S])
    if not len(gaps_s):
        return None
    n_following = _n_following(gaps_s, 2 * _CLOSE_S)
    peaks = np.flatnonzero(n_following == n_following.max())
    peak = peaks[np.abs(gaps_s[peaks]).argmin()]
    in_peak = slice(peak, peak + n_following[peak] + 1)
    seconds, n_matches = float(np.median(gaps_s[in_peak])), len(gaps_s[in_peak])
    # Rounding to whole seconds can itself put two times of one signal a second apart.
    is_whole = max(np.mean(probes % 1 == 0), np.mean(others % 1 == 0)) > 0.5
    if n_matches < _FEWEST_MATCHES or abs(seconds) < (1 + _CLOSE_S if is_whole else _SMALLEST_S):
        return None

    # One is added, since a few gaps can all differ even on a grid.
    n_by_chance = 2 * (n_following.sum() - n_following[in_peak].sum() + 1) / len(gaps_s)
    # A slip is likelier to be small, so an offset has to stand out only among those that are no larger.
    n_tried = max(1, np.sum(np.abs(gaps_s) <= abs(seconds) + _CLOSE_S) - n_matches)
    log_chance = log_poisson_tail(n_matches - 1, n_by_chance) + math.log(n_tried)
    if n_matches < _ABOVE_AVERAGE * n_by_chance or log_chance > _LOG_UNLIKELY:
        return None

    # Only one run of a search may be shifted, so the stretch of the matches is judged by itself.
    is_match = ~is_aligned & _is_close(probes - seconds, others)
    is_inside = (probes[is_match].min() <= probes) & (probes <= probes[is_match].max())
    deciding = is_match[is_inside & (is_match | is_aligned)][:_DECIDING_MATCHES]
    return _Offset(seconds, np.flatnonzero(is_match)) if deciding.mean() > 0.5 else None


def _n_following(sorted_s: Floats, within_s: float) -> Integers:
    """How many others come so soon after each. Most have none, and are not searched for."""
    counts, limits_s = np.zeros(len(sorted_s), dtype=np.int64), sorted_s + within_s
    followed = np.flatnonzero(sorted_s[1:] < limits_s[:-1])
    counts[followed] = np.searchsorted(sorted_s, limits_s[followed]) - followed - 1
    return counts


def _is_close(times: Floats, sorted_others: Floats) -> np.ndarray:
    return nearest(times, sorted_others)[1] <= _CLOSE_S


def _sharing(offsets: dict[str, _Offset], offset: _Offset) -> list[str]:
    return [name for name, each in offsets.items() if abs(each.seconds - offset.seconds) <= _CLOSE_S]


def _message(rows: pd.DataFrame, offset: _Offset, searches: list[str], others: list[str]) -> str:
    size_s = abs(offset.seconds)
    size_s = round(size_s) if abs(size_s - round(size_s)) < _CLOSE_S / 2 else round(size_s, 1)
    cause = ""
    if size_s in _LEAP_SECONDS:
        cause = ", as from a mix of GPS, UTC and TAI"
    elif size_s % _ZONE_STEP_S == 0:
        cause = f", which is {size_s / SECONDS_PER_HOUR:g} h, as from a time zone"
    return (
        f"{places(rows.iloc[offset.matches[:3]])}: the times of {listed(searches)} are {size_s:,} s "
        f"{'later' if offset.seconds > 0 else 'earlier'} than those of {listed(others)}{cause}. At that offset "
        f"{counted(len(offset.matches), 'trigger')} of {printed_pipeline(rows['pipeline'].iloc[0])} match, and each "
        "would found a second event. Correct the wrong times or, if those are a stored revision's, retract it."
    )
