"""Unix times given as GPS times, in a table of triggers or a list of segments.

A Unix time, read as GPS, lies ten years on, where there may be a true run. The data settle which it is, where they can.
No clock is asked, so that a file fares the same on any day.
"""

import math
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.arrays import Floats
from gwcatdb.domain.detections import COMPLETE_UNTIL
from gwcatdb.domain.frames import places
from gwcatdb.domain.gps import GPS_EPOCH_IN_UNIX, gps_from_unix, utc_stamp, utc_text
from gwcatdb.domain.names import is_superevent_id, stated_stamp
from gwcatdb.domain.prose import counted
from gwcatdb.domain.runs import ENGINEERING_S, OBSERVING_RUNS, RUNS_WITH_SEGMENTS
from gwcatdb.domain.segments import Times, whole_runs
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_HOUR, SECONDS_PER_YEAR
from gwcatdb.ingest.checks.known_times import PUBLISHED, KnownTimes
from gwcatdb.ingest.clustering import WINDOW_S, nearest
from gwcatdb.ingest.mocks.injection_offset import log_poisson_tail

_LAST_RUN_END = max(end for _, end in OBSERVING_RUNS.values())
#: The Unix times at which a detector may have been taking data.
_UNIX_RUNS = [
    (start - ENGINEERING_S + GPS_EPOCH_IN_UNIX, end + GPS_EPOCH_IN_UNIX)
    for start, end in [*sorted(RUNS_WITH_SEGMENTS.values()), (_LAST_RUN_END, math.inf)]
]
#: What settles one time settles those this near to it.
_NEAR_S = 60 * SECONDS_PER_DAY
#: Unix times have no more than this share of strays outside the runs.
_STRAY_SHARE = 0.25
_MOST_PROBES = 200
#: The rate of chance matches is taken from the known times this near.
_LOCAL_S = 5 * SECONDS_PER_DAY
_LOG_UNLIKELY = math.log(1e-4)
#: Well above what puts an event among the published detections. A table without SNRs needs the lower FAR.
_LOUD_SNR, _LOUD_HZ, _SURE_HZ = 10.0, 1 / SECONDS_PER_YEAR, 0.01 / SECONDS_PER_YEAR
#: One loud trigger may be a glitch.
_FEWEST_LOUD = 2
#: A careless Unix time is off by its time zone, and by the leap seconds.
_ZONES_S, _LEAP_SLACK_S = np.arange(-14, 14.5, 0.5) * SECONDS_PER_HOUR, 20


@dataclass(frozen=True)
class UnixFault:
    """Times that the data show to be Unix times or, if not `is_certain`, that may be."""

    message: str
    is_certain: bool


def unix_fault_in_triggers(triggers: pd.DataFrame, known: KnownTimes) -> UnixFault | None:
    could_be_unix = triggers["gps_time"] >= _UNIX_RUNS[0][0]
    # A file's own earlier times are known too, since one search's may have come another way than the rest.
    earlier = triggers[triggers["gps_time"] < _UNIX_RUNS[0][0]].nsmallest(_MOST_PROBES, "far_hz")["gps_time"]
    event_times = np.union1d(known.event_times, earlier)
    late = triggers[could_be_unix].sort_values("gps_time")
    for _, rows in late.groupby(_stretches(late["gps_time"].to_numpy())):
        ranked = rows.sort_values(["far_hz", "snr"], ascending=[True, False])
        named_as_unix, named_as_gps = _named(ranked)
        if len(named_as_unix):
            return _certain(places(named_as_unix.head(3)), named_as_unix["gps_time"].iloc[0], "its name says so")
        probes = ranked[~ranked["gps_time"].round().duplicated()].head(_MOST_PROBES)
        if len(found := probes[_matches_as_unix(probes["gps_time"].to_numpy(), event_times)]):
            proof = f"known events lie at the times of {counted(len(found), 'trigger')}"
            return _certain(places(found.head(3)), found["gps_time"].iloc[0], proof)
        if len(named_as_gps) or _has_unpublished_signals(probes):
            continue
        if len(doubtful := rows[_is_doubtful(rows["gps_time"].to_numpy(), known)]):
            remedy = "If they are Unix times, give GPS seconds or UTC dates."
            return _doubt(places(doubtful.head(3)), doubtful["gps_time"].iloc[0], remedy)
    return None


def unix_fault_in_segments(file_name: str, segments: Times, known: KnownTimes) -> UnixFault | None:
    late = segments[segments[:, 0] >= _UNIX_RUNS[0][0]]
    for stretch in np.split(late, np.flatnonzero(np.diff(_stretches(late[:, 0]))) + 1) if len(late) else ():
        starts = stretch[:, 0]
        if (is_match := _matches_as_unix(starts[:_MOST_PROBES], known.segment_edges)).any():
            return _certain(file_name, starts[is_match.argmax()], "stored segments have the same times")
        if _is_one_run(stretch - GPS_EPOCH_IN_UNIX):
            return _certain(file_name, starts[0], "the list starts and ends with the observing")
        if len(doubtful := starts[_is_doubtful(starts, known)]):
            remedy = (
                "If they are Unix times, give GPS seconds. If they are GPS times, first ingest triggers of that time, "
                "and then give the list again."
            )
            return _doubt(file_name, doubtful[0], remedy)
    return None


def _stretches(sorted_times: Floats) -> np.ndarray:
    """Number the stretches that long gaps part. Each may be on a clock of its own."""
    return np.cumsum(np.diff(sorted_times, prepend=sorted_times[:1]) > _NEAR_S)


def _named(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Some rows whose name or alias has the date of their time as Unix, and some that have its date as GPS."""
    named = pd.concat(
        rows[rows[column].notna()].head(_MOST_PROBES).assign(name=rows[column]) for column in ("name", "alias")
    ).dropna(subset="name")
    dates = np.array([_date_in(name) for name in named["name"]], dtype=str)
    as_gps = np.array([utc_stamp(time)[:6] for time in named["gps_time"]], dtype=str)
    as_unix = np.array([utc_stamp(gps_from_unix(time))[:6] for time in named["gps_time"]], dtype=str)
    return named[dates == as_unix], named[dates == as_gps]


def _date_in(name: str) -> str:
    """The yymmdd that a GW name or a superevent id states, or nothing."""
    return re.sub(r"\D", "", name) if is_superevent_id(name) else (stated_stamp(name) or "")[:6]


def _matches_as_unix(probes: Floats, known_times: Floats) -> np.ndarray:
    """Which probes, read as Unix times, lie at known times: none, unless the first so many beat chance."""
    if not len(known_times):
        return np.zeros(len(probes), dtype=bool)
    # Many a conversion forgets the leap seconds.
    readings = np.array([gps_from_unix(each) for each in probes]), probes - GPS_EPOCH_IN_UNIX
    is_match = np.min([nearest(each, known_times)[1] for each in readings], axis=0) <= WINDOW_S
    before, after = (np.searchsorted(known_times, readings[0] + reach) for reach in (-_LOCAL_S, _LOCAL_S))
    n_by_chance = np.cumsum((after - before) * len(readings) * WINDOW_S / _LOCAL_S)
    log_chances = map(log_poisson_tail, np.cumsum(is_match)[is_match], n_by_chance[is_match])
    return is_match & (min(log_chances, default=0) < _LOG_UNLIKELY)


def _has_unpublished_signals(rows: pd.DataFrame) -> bool:
    """Whether, read as Unix times, most loud triggers would be signals that the catalogues of their run missed."""
    is_loud = (rows["snr"] >= _LOUD_SNR) & (rows["far_hz"] < _LOUD_HZ)
    is_loud |= rows["snr"].isna() & (rows["far_hz"] < _SURE_HZ)
    as_unix = rows["gps_time"][is_loud & rows["far_bound"].ne(">")].to_numpy() - GPS_EPOCH_IN_UNIX
    as_unix = np.sort(as_unix[as_unix < COMPLETE_UNTIL])
    as_unix = as_unix[np.diff(as_unix, prepend=-np.inf) > WINDOW_S]
    distances_s = np.min([nearest(as_unix + zone_s, PUBLISHED.event_times)[1] for zone_s in _ZONES_S], axis=0)
    n_unpublished = np.sum(distances_s > _LEAP_SLACK_S)
    return bool(n_unpublished >= _FEWEST_LOUD and n_unpublished > (1 - _STRAY_SHARE) * len(as_unix))


def _is_one_run(segments: Times) -> bool:
    """Whether they reach across whole observing runs, and no further."""
    runs = whole_runs(segments)
    return bool(runs) and (
        min(runs)[0] - ENGINEERING_S <= segments[0, 0] and segments[-1, 1] <= max(runs)[1] + SECONDS_PER_DAY
    )


def _is_doubtful(times: Floats, known: KnownTimes) -> np.ndarray:
    """Which times of one stretch lie in a run only as Unix times: none, if anything shows that they are GPS times."""
    is_late = times >= _LAST_RUN_END
    is_doubtful = is_late & np.logical_or.reduce([(start <= times) & (times <= end) for start, end in _UNIX_RUNS])
    has_strays = np.sum(is_late & ~is_doubtful) > _STRAY_SHARE * np.sum(is_late)
    is_near_stored = nearest(times, np.union1d(known.event_times, known.segment_edges))[1].min() <= _NEAR_S
    return is_doubtful & (not has_strays and not is_near_stored)


def _certain(where: str, time: float, proof: str) -> UnixFault:
    return UnixFault(
        f"{where}: the times are Unix times. As such, {time:.2f} is {utc_text(gps_from_unix(time))}, and {proof}. "
        f"As GPS it would be {utc_text(time)}. Convert them to GPS seconds.",
        is_certain=True,
    )


def _doubt(where: str, time: float, remedy: str) -> UnixFault:
    return UnixFault(
        f"{where}: the times may be Unix times, and nothing settles it. As GPS, {time:.2f} is {utc_text(time)}, after "
        f"every observing run that gwcatdb knows. As Unix time it is {utc_text(gps_from_unix(time))}. {remedy}",
        is_certain=False,
    )
