"""The time that a release searched. Too short a time would understate its noise, so what is in doubt is counted."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.arrays import Booleans, Floats
from gwcatdb.db.revisions import load_candidates
from gwcatdb.db.segments import load_network_states, observing_at
from gwcatdb.domain.coverage import RUN_EDGES, Coverage
from gwcatdb.domain.detectors import LIGO
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.runs import OBSERVING_RUNS, nearest_run
from gwcatdb.domain.units import SECONDS_PER_DAY
from gwcatdb.ingest.segments.known_time import days_text

Source = Literal["given", "declared", "segments", "segments and span", "span"]

#: Searches analyse only part of a run: in O3, two detectors or more were observing for most of it, not all.
LEAST_ANALYSED_SHARE = 0.5
#: How far a stated live time, or that of both LIGO detectors, may be from each pipeline's own.
_LEAST_SHARE_OF_STATED = 0.9
#: A longer wait between candidates is a break in the search.
_LONGEST_WAIT_S = 14 * SECONDS_PER_DAY
#: In a sparse list, a break must also be this many median waits.
_FEWEST_WAITS_IN_A_BREAK = 20
#: In mean waits between candidates. A search of a whole run leaves more at one of its ends once in a thousand times.
_FARTHEST_FROM_AN_END = 7
#: With more of its candidates at times when no detector was observing, the segments are not those that were searched.
_MOST_UNOBSERVED_SHARE = 0.01
#: A smaller share of time without segments is counted, but is not worth a mention.
_NEGLIGIBLE_SHARE = 0.001


@dataclass(frozen=True)
class Livetime:
    """The time that a release searched, in seconds, and where that figure comes from.

    `seconds` is the longest that any pipeline may have searched, and `least_s` the shortest. `origin` continues "141.9
    days of live time, ...". `by_run_s` shares out a time that comes from segments, among the runs that have any.
    `elapsed_s` is the time searched by each of the candidates' `gps_times`, without the breaks.
    """

    seconds: float
    least_s: float
    source: Source
    origin: str
    gps_times: Floats = field(compare=False, repr=False)
    elapsed_s: Floats = field(compare=False, repr=False)
    by_run_s: Mapping[str, float] = field(default_factory=dict)

    @property
    def days(self) -> float:
        return self.seconds / SECONDS_PER_DAY

    def between_s(self, gps_start: float, gps_end: float) -> float:
        """The time searched between two moments."""
        first, last = np.interp([gps_start, gps_end], self.gps_times, self.elapsed_s)
        return max(float(last - first), 0.0)

    def in_gaps_s(
        self, coverage: Coverage, pipeline: str, gps_start: float = -math.inf, gps_end: float = math.inf
    ) -> float:
        """How much of the time searched, in all or between two moments, one search missed."""
        gaps = (gap for gap in coverage.gaps if gap.pipeline == pipeline)
        return sum(self.between_s(max(gap.gps_start, gps_start), min(gap.gps_end, gps_end)) for gap in gaps)

    def range_s(self, periods: Iterable[tuple[float, float]] = ((-math.inf, math.inf),)) -> tuple[float, float]:
        """The shortest and the longest time that a search may have had in these periods, by default in all."""
        searched_s = sum(self.between_s(*period) for period in periods)
        share = searched_s / self.elapsed_s[-1] if self.elapsed_s[-1] else 1.0
        return share * self.least_s, searched_s if self.source == "span" else share * self.seconds

    def stretches(self) -> list[tuple[float, float]]:
        """The times of the first and the last candidate of each observing run, which a break also ends."""
        runs = np.searchsorted([start for start, _ in RUN_EDGES.values()], self.gps_times, "right")
        ends = np.flatnonzero((np.diff(runs) > 0) | _is_break(np.diff(self.gps_times)))
        return [(float(times[0]), float(times[-1])) for times in np.split(self.gps_times, ends + 1)]

    def __str__(self) -> str:
        return f"{self.days:,.{1 if self.days >= 1 else 5}f} days of live time, {self.origin}"


def check_livetime(livetime_days: float | None) -> None:
    if livetime_days is not None and not 0 < livetime_days < math.inf:
        raise InputError(f"--livetime-days is {livetime_days:g}, but must be finite and above zero.")


def load_livetime(
    connection: sa.Connection, registry: Registry, revision: Revision, given_days: float | None
) -> Livetime:
    """A revision's live time: that given, or declared, or that of the segments which the registry sees, or its span.

    A mock has no segments.
    """
    states = None if revision.is_mock else load_network_states(connection, registry.last_change)
    livetime = livetime_of(load_candidates(connection, revision)["gps_time"], states, revision.livetime_s)
    return _stated(livetime, given_days * SECONDS_PER_DAY, "given") if given_days else livetime


def livetime_of(times: pd.Series, states: pd.DataFrame | None, declared_s: float | None) -> Livetime:
    """The live time of candidates at these GPS times, which need not be stored."""
    gps_times = np.sort(times.dropna().to_numpy())
    if states is None or states.empty or not np.diff(gps_times).any():
        found = _span(gps_times)
    else:
        found = _from_segments(gps_times, states)
    return _stated(found, declared_s, "declared") if declared_s else found


def _stated(found: Livetime, seconds: float, source: Source) -> Livetime:
    """A stated time is spread over the release as the time that was found is."""
    elapsed_s = found.elapsed_s * seconds / (found.elapsed_s[-1] or 1)
    return Livetime(seconds, _LEAST_SHARE_OF_STATED * seconds, source, f"as {source}", found.gps_times, elapsed_s)


def _span(gps_times: Floats, remark: str = "") -> Livetime:
    seconds = float(np.ptp(gps_times)) if len(gps_times) else 0.0
    least_s = LEAST_ANALYSED_SHARE * float(np.minimum(np.diff(gps_times), _LONGEST_WAIT_S).sum())
    elapsed_s = _elapsed_s(gps_times, np.diff(gps_times))
    return Livetime(seconds, least_s, "span", f"the span of the release{remark}", gps_times, elapsed_s)


def _is_break(waits_s: Floats) -> Booleans:
    usual_s = np.median(waits_s) if len(waits_s) else 0
    return np.asarray(waits_s > max(_LONGEST_WAIT_S, _FEWEST_WAITS_IN_A_BREAK * usual_s))


def _elapsed_s(gps_times: Floats, searched_s: Floats) -> Floats:
    """At each candidate, the sum of what was searched in the waits before it."""
    return np.concatenate([[0.0], np.cumsum(np.where(_is_break(np.diff(gps_times)), 0, searched_s))])


def _from_segments(gps_times: Floats, states: pd.DataFrame) -> Livetime:
    nearest = np.array([nearest_run(each) for each in gps_times.tolist()])
    known_s, unknown_s, least_s, misfits = dict[str, float](), dict[str, float](), 0.0, []
    waits_s = np.diff(gps_times)
    for run in dict.fromkeys(nearest.tolist()):
        times = gps_times[nearest == run]
        clock = _Clock(states, times, OBSERVING_RUNS[run])
        if (n_unobserved := clock.n_unobserved()) > _MOST_UNOBSERVED_SHARE * len(times):
            misfits.append(f"{counted(n_unobserved, 'candidate')} in {run}")
            clock = _Clock(states.iloc[:0], times, OBSERVING_RUNS[run])
        known_s[run], unknown_s[run] = clock.searched_s()
        least_s += clock.least_s()
        waits_s[np.flatnonzero(nearest == run)[:-1]] = clock.live_waits_s()
    remark = f" (segments were not used, since they have no detector observing at {listed(misfits)})" if misfits else ""
    by_run_s = {run: seconds + unknown_s[run] for run, seconds in known_s.items() if seconds}
    if not by_run_s:
        return _span(gps_times, remark)
    seconds = sum(known_s.values()) + sum(unknown_s.values())
    unlisted = [run for run in unknown_s if unknown_s[run] > _NEGLIGIBLE_SHARE * seconds]
    elapsed_s = _elapsed_s(gps_times, waits_s)
    if not unlisted:
        origin = f"from the segments of {listed(by_run_s)}{remark}"
        return Livetime(seconds, least_s, "segments", origin, gps_times, elapsed_s, by_run_s)
    known, unknown = (days_text(sum(each.values()) / SECONDS_PER_DAY) for each in (known_s, unknown_s))
    origin = (
        f"with {known} from the segments of {listed(by_run_s)} and a span of {unknown} in {listed(unlisted)} "
        f"that they do not cover{remark}"
    )
    return Livetime(seconds, least_s, "segments and span", origin, gps_times, elapsed_s, by_run_s)


class _Clock:
    """One run, cut into stretches at each change of the network's state, and with its candidates' times."""

    def __init__(self, states: pd.DataFrame, gps_times: Floats, run: tuple[int, int]) -> None:
        self._gps_times, self._run = gps_times, run
        self._edges = np.unique([*states["gps_start"], *run, gps_times[0], gps_times[-1], gps_times[-1] + 1])
        observing = observing_at(states, pd.Series(self._edges[:-1]))
        self._is_unknown, self._is_live = observing.isna().to_numpy(), observing.ne("").to_numpy()
        self._has_both_ligo = observing.fillna("").str.contains("".join(LIGO)).to_numpy()

    def _elapsed_s(self, weights: np.ndarray) -> Floats:
        """At each edge, the time since the first, with each stretch counted at its weight."""
        return np.concatenate([[0.0], np.cumsum(np.diff(self._edges) * weights)])

    def n_unobserved(self) -> int:
        return int((~self._is_live[np.searchsorted(self._edges, self._gps_times, "right") - 1]).sum())

    def live_waits_s(self) -> Floats:
        return np.diff(np.interp(self._gps_times, self._edges, self._elapsed_s(self._is_live)))

    def searched_s(self) -> tuple[float, float]:
        """The time with a detector observing, and that with no segments, in as much of the run as was searched.

        The search reached an end of the run if a candidate lies near it. Otherwise it is taken to have gone on for
        one mean wait beyond the outermost one. A lone candidate says nothing of that, so its whole run counts.
        """
        live_s, n_waits = self._elapsed_s(self._is_live), len(self._gps_times) - 1
        first, last, start, end = np.interp([*self._gps_times[[0, -1]], *self._run], self._edges, live_s)
        wait_s = (last - first) / n_waits if n_waits else math.inf
        before, after = (
            max(gap_s, 0) if gap_s <= _FARTHEST_FROM_AN_END * wait_s else wait_s
            for gap_s in (first - start, end - last)
        )
        searched_s = np.diff(np.clip(live_s, first - before, last + after))
        return float(searched_s[~self._is_unknown].sum()), float(searched_s[self._is_unknown].sum())

    def least_s(self) -> float:
        """The shortest time that a search may have run.

        A search may need both LIGO detectors, and may have stopped at its outermost candidates.
        """
        weights = _LEAST_SHARE_OF_STATED * self._has_both_ligo + LEAST_ANALYSED_SHARE * self._is_unknown
        waits_s = np.diff(np.interp(self._gps_times, self._edges, self._elapsed_s(weights)))
        return float(np.minimum(waits_s, LEAST_ANALYSED_SHARE * _LONGEST_WAIT_S).sum())
