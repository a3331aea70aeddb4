"""What a revision carries, and which model inputs follow from that.

Not covered is not "not detected": a pipeline or quantity that a revision lacks is left out of a model,
and never filled with zeros.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from gwcatdb.domain.gps import EARLIEST_GPS, LATEST_GPS, utc_day
from gwcatdb.domain.pipelines import UNMODELLED_PIPELINES, printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import FEATURE_SETS, needs_template, printed_quantity
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.domain.units import describe_far_cut

_MIDWAYS = [(earlier[1] + later[0]) / 2 for earlier, later in pairwise(OBSERVING_RUNS.values())]
#: All the time that is nearest to each run. A gap that reaches a run's start or end has its edge here, so that it holds
#: the events of engineering runs too, and no row moves it.
RUN_EDGES = dict(zip(OBSERVING_RUNS, pairwise([EARLIEST_GPS, *_MIDWAYS, LATEST_GPS]), strict=True))


class Pair(NamedTuple):
    """One quantity as one pipeline reports it."""

    pipeline: str
    quantity: str


class Gap(NamedTuple):
    """A time in which one search did not run, while others did. It holds its start, and not its end."""

    pipeline: str
    gps_start: float
    gps_end: float

    @property
    def run(self) -> str | None:
        """The observing run, if the gap is the whole of one."""
        return next((run for run, edges in RUN_EDGES.items() if edges == (self.gps_start, self.gps_end)), None)

    @property
    def period(self) -> str:
        """Its time in words: "in O3a", or "from 2020-01-14 to the end of O3b"."""
        if self.run:
            return f"in {self.run}"
        starts = {start: f"the start of {run}" for run, (start, _) in RUN_EDGES.items()} | {EARLIEST_GPS: "the start"}
        ends = {end: f"the end of {run}" for run, (_, end) in RUN_EDGES.items()} | {LATEST_GPS: "the end"}
        start = starts.get(self.gps_start) or utc_day(self.gps_start)
        return f"from {start} to {ends.get(self.gps_end) or utc_day(self.gps_end)}"

    @property
    def option(self) -> str:
        """As `--uncovered` takes it."""
        return f"{self.pipeline}@{self.run or f'{self.gps_start:.15g}..{self.gps_end:.15g}'}"


class Span(NamedTuple):
    """A stretch of time in which the same searches ran. It holds its start, and not its end."""

    gps_start: float
    gps_end: float
    searches: tuple[str, ...]


@dataclass(frozen=True)
class Coverage:
    """The pairs that a revision carries, and the FAR beyond which it keeps no trigger (inf for no cut).

    Every search ran at all times but in its `gaps`, which are sorted.
    """

    pairs: frozenset[Pair]
    far_cut_hz: float
    gaps: tuple[Gap, ...] = ()

    @property
    def pipelines(self) -> tuple[str, ...]:
        return pipelines_of(self.pairs)

    @property
    def spans(self) -> tuple[Span, ...]:
        """All of time, in order, cut wherever a search starts or stops."""
        edges = sorted({-math.inf, math.inf, *(edge for gap in self.gaps for edge in (gap.gps_start, gap.gps_end))})
        return tuple(Span(start, end, self.searches_at(start)) for start, end in pairwise(edges))

    def searches_at(self, gps_time: float) -> tuple[str, ...]:
        absent = {gap.pipeline for gap in self.gaps if gap.gps_start <= gps_time < gap.gps_end}
        return tuple(pipeline for pipeline in self.pipelines if pipeline not in absent)

    def __and__(self, other: "Coverage") -> "Coverage":
        """What both carry, at whatever time."""
        return Coverage(self.pairs & other.pairs, min(self.far_cut_hz, other.far_cut_hz))

    def inputs(self, pipelines: Iterable[str], features: str) -> tuple[Pair, ...]:
        """The inputs that a model with these settings takes here, in the order of its feature columns."""
        return tuple(pair for pair in wanted_inputs(pipelines, features) if pair in self.pairs)

    def combined_inputs(self, mock: "Coverage") -> tuple[Pair, ...]:
        """Every search's FAR, and the one kind of template mass that most of them cover in the mock too."""
        templated = [pair for pair in self.pairs & mock.pairs if pair.pipeline not in UNMODELLED_PIPELINES]
        kinds = [[pair for pair in templated if pair.quantity == each] for each in ("chirp_mass", "total_mass")]
        fars = (Pair(pipeline, "far_hz") for pipeline in self.pipelines)
        return tuple(sorted([*fars, *max(kinds, key=len)], key=lambda pair: pair.pipeline))

    def describe_change(self, earlier: "Coverage") -> str:
        """What this gains and loses against an earlier coverage. Empty if they are equal."""
        parts = {
            "gains": earlier.describe_missing(sorted(self.pairs)),
            "loses": self.describe_missing(sorted(earlier.pairs)),
            "has a gap of": describe_gaps(gap for gap in self.gaps if gap not in earlier.gaps),
            "no longer has a gap of": describe_gaps(gap for gap in earlier.gaps if gap not in self.gaps),
            "FAR cut": (
                f"from {describe_far_cut(earlier.far_cut_hz)} to {describe_far_cut(self.far_cut_hz)}"
                if earlier.far_cut_hz != self.far_cut_hz
                else ""
            ),
        }
        return "; ".join(f"{name} {text}" for name, text in parts.items() if text)

    def describe_missing(self, wanted: Iterable[Pair]) -> str:
        """Name what is wanted and not covered, as "cWB; the chirp mass of MBTA". Empty if nothing is."""
        missing = [pair for pair in wanted if pair not in self.pairs]
        absent = [pipeline for pipeline in pipelines_of(missing) if pipeline not in self.pipelines]
        partial = describe_pairs(pair for pair in missing if pair.pipeline not in absent)
        return "; ".join(filter(None, [listed(map(printed_pipeline, absent)), partial]))


def describe_gaps(gaps: Iterable[Gap]) -> str:
    """Put gaps into words: "MBTA in O3a and GstLAL from 2020-01-14 to the end of O3b". Empty if there are none."""
    return listed((f"{printed_pipeline(gap.pipeline)} {gap.period}" for gap in gaps), most=6)


def chance_of_silence(share: Any, n_times: int) -> Any:
    """At most the chance that so many times, spread evenly at random, leave a stretch of this share with none."""
    return (n_times + 1) * (1 - share) ** n_times


def wanted_inputs(pipelines: Iterable[str], features: str) -> tuple[Pair, ...]:
    """The inputs that a model with these settings takes where everything is covered."""
    return tuple(
        Pair(pipeline, quantity)
        for pipeline in sorted(pipelines)
        for quantity in FEATURE_SETS[features]
        if not (pipeline in UNMODELLED_PIPELINES and needs_template(quantity))
    )


def pipelines_of(pairs: Iterable[Pair]) -> tuple[str, ...]:
    """The pipelines among some pairs, sorted."""
    return tuple(sorted({pair.pipeline for pair in pairs}))


def describe_pairs(pairs: Iterable[Pair]) -> str:
    """Put pairs into words, with pipelines that have the same quantities together."""
    quantities: dict[str, list[str]] = {}
    for pipeline, quantity in pairs:
        quantities.setdefault(printed_pipeline(pipeline), []).append(printed_quantity(quantity))
    pipelines: dict[str, list[str]] = {}
    for pipeline, names in quantities.items():
        pipelines.setdefault(listed(names, most=4), []).append(pipeline)
    return "; ".join(f"the {names} of {listed(sharing)}" for names, sharing in pipelines.items())
