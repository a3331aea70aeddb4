"""How much time the lists of segments account for, and which lists are lacking."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gwcatdb.domain.prose import listed
from gwcatdb.domain.runs import RUNS_WITH_SEGMENTS
from gwcatdb.domain.segments import SegmentList, Times, lacking, statuses, turning_points
from gwcatdb.domain.units import SECONDS_PER_DAY

OUTSIDE = "Outside the runs"
_NUMBERS = ("a detector observing", "two or more", "three or more")


@dataclass(frozen=True)
class KnownRun:
    """How much of one observing run the lists of segments account for, in days.

    `observing_days` has the known time with at least one, two and three detectors observing. `lacking_days` has, by
    detector, the time for which it took part and has no list. Outside the runs, only time that some list speaks for is
    counted.
    """

    name: str
    observing_days: tuple[float, ...]
    unknown_days: float
    lacking_days: Mapping[str, float]

    def __str__(self) -> str:
        known = [
            f"{days_text(days)} with {words}" for days, words in zip(self.observing_days, _NUMBERS, strict=True) if days
        ]
        lacks = listed(f"{detector} ({days_text(days)})" for detector, days in self.lacking_days.items())
        unknown = f"Not known for {days_text(self.unknown_days)}, for want of a list from {lacks}."
        sentences = [f"{self.name}:"]
        if known:
            sentences.append(f"{', '.join(known)}.")
        if lacks:
            sentences.append(unknown)
        return " ".join(sentences)


def days_text(days: float) -> str:
    return (
        f"{days:,.1f} days" if days >= 1 else f"{np.format_float_positional(days, 2, fractional=False, trim='-')} days"
    )


def known_runs(lists: Sequence[SegmentList]) -> Iterator[KnownRun]:
    """Each run of which any list says anything, in time order, and then the time outside the runs."""
    gps_times = turning_points(lists)
    status, days = statuses(lists, gps_times), _days(gps_times)
    lacks, is_listed = lacking(status), status.notna().any(axis=1).to_numpy()
    is_unknown, n_observing = lacks.any(axis=1).to_numpy(), status.sum(axis=1).to_numpy()
    runs = sorted(RUNS_WITH_SEGMENTS.items(), key=lambda run: run[1])
    stretches = {name: (start <= gps_times) & (gps_times < end) for name, (start, end) in runs}
    stretches[OUTSIDE] = is_listed & ~np.any(list(stretches.values()), axis=0)
    for name, is_inside in stretches.items():
        if (is_inside & is_listed).any():
            own = days * is_inside
            yield KnownRun(
                name,
                tuple(float(own[~is_unknown & (n_observing > n)].sum()) for n in range(len(_NUMBERS))),
                float(own[is_unknown].sum()),
                {detector: total for detector in lacks.columns if (total := float(own[lacks[detector]].sum()))},
            )


def contradicted_days(ours: Sequence[SegmentList], theirs: Sequence[SegmentList]) -> dict[str, float]:
    """By detector, the time for which one side has it observing and the other has it off."""
    gps_times = turning_points([*ours, *theirs])
    differs = (statuses(ours, gps_times) - statuses(theirs, gps_times)).abs() == 1
    return {each: total for each in differs.columns if (total := float(_days(gps_times)[differs[each]].sum()))}


def _days(gps_times: Times) -> Times:
    """The days from each time to the next."""
    return np.diff(gps_times, append=gps_times[-1]) / SECONDS_PER_DAY
