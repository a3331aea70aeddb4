"""Campaigns: injections into real strain, with what each search said of them. They have no noise.

A campaign is stored as a revision with no triggers, so it is numbered, logged and retracted as a release is.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from gwcatdb.domain.coverage import Coverage, Gap, Pair
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.pipelines import UNMODELLED_PIPELINES, printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.runs import OBSERVING_RUNS

#: What `simulate` and `sensitivity` call the one that they write into a folder.
CAMPAIGN_FILE = "campaign.hdf"
#: O4's cWB-BBH is stored as `cwb`, as it is in a release that has no other.
CAMPAIGN_SEARCHES = ("cwb", "gstlal", "mbta", "pycbc", "pycbc_bbh")
#: What a search may say of an injection. The masses are its template's, in the detector frame.
TEMPLATE_MASSES = ("chirp_mass", "total_mass")
SEARCH_FIGURES = ("far_per_year", "p_astro", "snr", *TEMPLATE_MASSES)
SPINS = ("spin1x", "spin1y", "spin1z", "spin2x", "spin2y", "spin2z")
#: What every row has. The draw density is in the two source masses, the redshift and the six Cartesian spins.
TRUTH = ("gps_time", "mass1_source", "mass2_source", "redshift", *SPINS, "log_draw_density", "weight")
#: The O4 layout gives that density as these terms, with the spins in polar form. They are kept to write it again.
DRAW_TERMS = (
    "lnpdraw_mass1_source",
    "lnpdraw_mass2_source_given_mass1_source",
    "lnpdraw_z",
    *(f"lnpdraw_spin{body}_{part}" for body in "12" for part in ("magnitude", "polar_angle", "azimuthal_angle")),
)
#: In the LVK's reference populations, a lighter body is a neutron star, and spins more slowly.
NEUTRON_STAR_MASS = 2.0


def largest_spin(mass: Any) -> Any:
    """For one mass in the source frame, or for each of an array."""
    return 0.4 * (mass < NEUTRON_STAR_MASS) + 0.998 * (mass >= NEUTRON_STAR_MASS)


def figure_column(figure: str, search: str) -> str:
    return f"{figure}_{search}"


FIGURE_COLUMNS = tuple(
    figure_column(figure, search)
    for search in CAMPAIGN_SEARCHES
    for figure in SEARCH_FIGURES
    if not (search in UNMODELLED_PIPELINES and figure in TEMPLATE_MASSES)
)
CAMPAIGN_COLUMNS = (*TRUTH, "distance_mpc", *FIGURE_COLUMNS, *DRAW_TERMS)


@dataclass(frozen=True)
class SearchReach:
    """How far one search's results go, in the part of one observing run that a campaign covers.

    It has no trigger beyond `far_cut_hz`, and its FARs pile up at `far_floor_hz`, which is zero if they do not. It
    lacks results for total masses, in the source frame, below `lightest` and above `heaviest`.
    """

    observing_run: str
    pipeline: str
    gps_start: float
    gps_end: float
    far_cut_hz: float
    far_floor_hz: float
    lightest: float
    heaviest: float
    has_p_astro: bool
    has_masses: bool

    @property
    def pairs(self) -> frozenset[Pair]:
        """What a model may read. That is never an SNR: real signals are quieter than simulated noise of their FAR."""
        masses = TEMPLATE_MASSES if self.has_masses else ()
        return frozenset(Pair(self.pipeline, quantity) for quantity in ("far_hz", *masses))

    @property
    def lacking_masses(self) -> str:
        """In words. Empty if it lacks none."""
        ends = {f"below {self.lightest:.3g}": self.lightest > 0, f"above {self.heaviest:.3g}": self.heaviest < math.inf}
        return listed(words for words, is_lacking in ends.items() if is_lacking)

    def __and__(self, other: "SearchReach") -> "SearchReach":
        """What holds in both runs."""
        return replace(
            self,
            far_cut_hz=min(self.far_cut_hz, other.far_cut_hz),
            far_floor_hz=max(self.far_floor_hz, other.far_floor_hz),
            lightest=max(self.lightest, other.lightest),
            heaviest=min(self.heaviest, other.heaviest),
            has_p_astro=self.has_p_astro and other.has_p_astro,
            has_masses=self.has_masses and other.has_masses,
        )


@dataclass(frozen=True)
class Campaign:
    """A campaign's totals, and the reach of each search in each run. `layout` is "O3", "O4" or "cumulative".

    `total_generated` and `analysis_time_s` are the N and T of the sum for a volume, and are never rescaled. In its
    `gaps` it lacks one search's results, within a run in which it has that search.
    """

    layout: str
    total_generated: int
    analysis_time_s: float
    reaches: tuple[SearchReach, ...]
    gaps: tuple[Gap, ...]

    @property
    def periods(self) -> dict[str, tuple[float, float]]:
        """The GPS times that it covers, by the observing run that they are nearest to."""
        return {reach.observing_run: (reach.gps_start, reach.gps_end) for reach in self.reaches}

    @property
    def coverage(self) -> Coverage:
        """All that any of its runs has."""
        pairs = frozenset(pair for reach in self.reaches for pair in reach.pairs)
        return Coverage(pairs, max(reach.far_cut_hz for reach in self.reaches), self.gaps)

    def shared_runs(self, name: str, release: str, release_runs: Collection[str]) -> tuple[str, ...]:
        """The observing runs that it has of a release's. It refuses a release of which it has none."""
        if runs := tuple(run for run in OBSERVING_RUNS if run in self.periods and run in release_runs):
            return runs
        raise RefusedError(
            f"{name} covers {listed(self.periods)}, and {release} has candidates only of "
            f"{listed(sorted(release_runs))}. Give a campaign of the release's own runs."
        )

    def shared_with(self, coverage: Coverage, runs: Collection[str]) -> dict[str, SearchReach]:
        """By name, each of a release's searches that the campaign has in all of these runs in which that one ran."""
        by_key, shared = {(reach.observing_run, reach.pipeline): reach for reach in self.reaches}, {}
        for search in coverage.pipelines:
            own_runs = [run for run in runs if ran_in(coverage, search, run)]
            reaches = [by_key[run, search] for run in own_runs if (run, search) in by_key]
            # After O3 the campaign's cWB is cWB-BBH, which is not the cWB of a release that has both.
            is_other = search == "cwb" and "cwb_bbh" in coverage.pipelines and set(own_runs) - {"O3a", "O3b"}
            if reaches and len(reaches) == len(own_runs) and not is_other:
                shared[search] = narrowest(reaches)
        return shared


def narrowest(reaches: Iterable[SearchReach]) -> SearchReach:
    first, *others = reaches
    for other in others:
        first &= other
    return first


def ran_in(coverage: Coverage, search: str, run: str) -> bool:
    """Whether a release has the search in any part of the run."""
    start, end = OBSERVING_RUNS[run]
    return not any(gap.pipeline == search and gap.gps_start <= start and end <= gap.gps_end for gap in coverage.gaps)


def lacking_masses_phrase(reaches: Iterable[SearchReach]) -> str:
    """Continues "The campaign ...". Empty if no search lacks any."""
    lacks = [f"{printed_pipeline(reach.pipeline)} {reach.lacking_masses}" for reach in reaches if reach.lacking_masses]
    return f"lacks results at some total masses, in the source frame: {'; '.join(lacks)}" if lacks else ""


@dataclass(frozen=True)
class CampaignSettings:
    """What decides a version that learnt from a campaign, beside its other settings.

    The signals are those of the `observing_runs`, weighted to the `population`, and the noise is that of `noise_mock`.
    `release` is the one that it was trained for, if any. It may read the `pairs`. Each search has a FAR cut, and may
    have a floor.
    """

    release: str | None
    observing_runs: tuple[str, ...]
    population: str
    noise_mock: str
    pairs: tuple[Pair, ...]
    far_cuts_hz: Mapping[str, float]
    far_floors_hz: Mapping[str, float]

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "CampaignSettings":
        """From JSON, which has turned the tuples into lists."""
        pairs = tuple(Pair(*pair) for pair in record["pairs"])
        return cls(**{**record, "observing_runs": tuple(record["observing_runs"]), "pairs": pairs})

    @property
    def coverage(self) -> Coverage:
        return Coverage(frozenset(self.pairs), max(self.far_cuts_hz.values()))
