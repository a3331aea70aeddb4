"""The time that a revision searched, judged from its candidates, since no release's files state it."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from gwcatdb.arrays import Floats
from gwcatdb.domain.coverage import Span, chance_of_silence
from gwcatdb.domain.detectors import LIGO
from gwcatdb.domain.gps import EARLIEST_GPS, LATEST_GPS, utc_day
from gwcatdb.domain.prose import listed
from gwcatdb.domain.runs import OBSERVING_RUNS, observing_run

#: A gap between candidates was not searched if chance would leave one so long less often than this.
_LEAST_CHANCE = 1e-3
#: A search of the time with one LIGO detector off has a candidate there among this many.
_FEWEST_TO_TELL = 50
_EDGES = sorted({EARLIEST_GPS, LATEST_GPS, *(edge for span in OBSERVING_RUNS.values() for edge in span)})


@dataclass(frozen=True)
class SearchedTime:
    """The time that a revision searched, as spans of GPS time, in order.

    With `needs_both_ligo`, only those parts count in which neither LIGO detector was off. The `idle` spans of its
    coverage, in which no search ran, never do.
    """

    spans: tuple[tuple[float, float], ...]
    needs_both_ligo: bool
    idle: tuple[Span, ...]

    def covers(self, candidates: pd.DataFrame) -> pd.Series:
        """Whether it holds each of these rows, which have `gps_time` and `observing`."""
        is_inside = pd.Series(False, candidates.index)
        for span in self.spans:
            is_inside |= candidates["gps_time"].between(*span)
        for each in self.idle:
            is_inside &= ~candidates["gps_time"].between(each.gps_start, each.gps_end, inclusive="left")
        return is_inside & ~(_lacks_a_ligo(candidates["observing"]) & self.needs_both_ligo)

    def __str__(self) -> str:
        runs: dict[tuple[float, float], str] = {span: run for run, span in OBSERVING_RUNS.items()}
        names = (runs.get(span) or " to ".join(dict.fromkeys(map(utc_day, span))) for span in self.spans)
        return listed(names, most=8) + (", except while a LIGO detector was off" if self.needs_both_ligo else "")


def searched_time(candidates: pd.DataFrame, coverage_spans: Iterable[Span] = ()) -> SearchedTime:
    """The time that these candidates show to have been searched.

    It is each observing run in which there are any, but for gaps that are too long for chance. Between runs, it is the
    time from the first candidate to the last, but for such gaps. The rows have `gps_time`, `observing` and `triggered`.
    """
    times, spans = np.sort(candidates["gps_time"].to_numpy()), []
    for start, end in pairwise(_EDGES):
        if len(inside := times[(start <= times) & (times < end)]):
            spans += _without_gaps(inside, *((start, end) if observing_run(start) else inside[[0, -1]]))
    detectors = candidates["observing"].fillna(candidates["triggered"])
    needs_both_ligo = bool(detectors.count() >= _FEWEST_TO_TELL and not _lacks_a_ligo(detectors).any())
    return SearchedTime(tuple(spans), needs_both_ligo, tuple(each for each in coverage_spans if not each.searches))


def _without_gaps(times: Floats, start: float, end: float) -> list[tuple[float, float]]:
    marks = np.concatenate([[start], times, [end]])
    shares = np.diff(marks) / ((end - start) or 1)
    stretches = np.split(marks, np.flatnonzero(chance_of_silence(shares, len(times)) < _LEAST_CHANCE) + 1)
    return [(float(each[0]), float(each[-1])) for each in stretches if len(each) > 1 or each[0] in times]


def _lacks_a_ligo(detectors: pd.Series) -> pd.Series:
    return detectors.notna() & ~detectors.str.contains("".join(LIGO))
