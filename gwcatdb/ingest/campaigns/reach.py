"""How far each search's results go in a campaign. No file says, so it is judged from the rows."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from gwcatdb.arrays import Booleans, Floats
from gwcatdb.domain.campaign_content import CampaignContent
from gwcatdb.domain.campaigns import Campaign, SearchReach, figure_column
from gwcatdb.domain.coverage import RUN_EDGES, Gap
from gwcatdb.domain.units import NO_FAR_CUT, SECONDS_PER_YEAR, STANDARD_FAR_CUTS_HZ
from gwcatdb.ingest.coverage.silences import SHORTEST_GAP_S

#: Where this many rows are expected, chance leaves none about once in 20,000 times.
_TELLING_COUNT = 10
#: A run with a smaller share of the rows is only the end of a campaign that overran its own.
_LEAST_SHARE_OF_ROWS = 0.01
#: Signals spread about evenly over the log of the FAR. Below a search's cut they thin out to a half, at the least.
_LEAST_DENSITY_SHARE = 0.2
_USUAL_FARS_PER_YEAR = (0.01, 1.0)
_ROUND_CUTS_HZ = (*(per_year / SECONDS_PER_YEAR for per_year in (1, 2, 10, 100)), *STANDARD_FAR_CUTS_HZ.values())
#: Stragglers can carry the last trigger this far beyond a round cut, in the log.
_ROUNDING = 0.05
#: With this share of a search's rows at its lowest FAR, that is a floor. No model reads a FAR below the lowest here.
_LEAST_SHARE_AT_FLOOR, _LOWEST_FLOOR_PER_YEAR = 0.01, 1e-5
#: Total masses, in the source frame, that every search is made for.
_USUAL_MASSES = (30.0, 60.0)
#: These do not look for neutron stars, so their silence there is their result.
_BLACK_HOLE_SEARCHES = ("cwb", "pycbc_bbh")
#: A figure that more of a search's rows lack is not given.
_MOST_MISSING_SHARE = 0.05


def campaign_of(content: CampaignContent) -> Campaign:
    reaches: list[SearchReach] = []
    gps_times = content.rows["gps_time"]
    for run, edges in RUN_EDGES.items():
        if (is_inside := gps_times.between(*edges, inclusive="left")).mean() >= _LEAST_SHARE_OF_ROWS:
            reaches += _reaches(run, content, is_inside.to_numpy())
    gaps = sorted(gap for reach in reaches for gap in _gaps(content.rows, reach))
    return Campaign(content.layout, content.total_generated, content.analysis_time_s, tuple(reaches), tuple(gaps))


def _gaps(rows: pd.DataFrame, reach: SearchReach) -> Iterator[Gap]:
    """The long times in which the search finds nothing, while the others go on."""
    is_inside = rows["gps_time"].between(reach.gps_start, reach.gps_end)
    is_found = is_inside & rows[figure_column("far_per_year", reach.pipeline)].notna()
    times, marks = np.sort(rows["gps_time"][is_inside]), np.sort(rows["gps_time"][is_found])
    marks = np.concatenate([[reach.gps_start], marks, [reach.gps_end]])
    expected = np.diff(np.searchsorted(times, marks)) * is_found.sum() / len(times)
    for first in np.flatnonzero((np.diff(marks) > SHORTEST_GAP_S) & (expected > 2 * _TELLING_COUNT)):
        # A gap holds its start, and the search found the row of that very time.
        yield Gap(reach.pipeline, float(np.nextafter(marks[first], np.inf)), float(marks[first + 1]))


def _reaches(run: str, content: CampaignContent, is_inside: Booleans) -> Iterator[SearchReach]:
    def column(name: str) -> Floats:
        return content.rows[name].to_numpy()[is_inside] if name in content.rows else np.full(is_inside.sum(), np.nan)

    times, masses = column("gps_time"), column("mass1_source") + column("mass2_source")
    # The first and the last row lie a little inside the time that was searched.
    margin_s = _TELLING_COUNT * np.ptp(times) / len(times)
    period = max(times.min() - margin_s, RUN_EDGES[run][0]), min(times.max() + margin_s, RUN_EDGES[run][1])
    fars = {search: column(figure_column("far_per_year", search)) for search in content.searches}
    by_mass = np.argsort(masses)
    for search, far in fars.items():
        if not (is_found := ~np.isnan(far)).any():
            continue
        is_clear_to_others = sum((other < 1 for name, other in fars.items() if name != search), np.zeros(len(far))) > 0
        clear = by_mass[is_clear_to_others[by_mass]]
        lightest, heaviest = _mass_range(masses[clear], is_found[clear])
        has_p_astro, has_masses = (
            bool(np.isnan(column(figure_column(figure, search))[is_found]).mean() <= _MOST_MISSING_SHARE)
            for figure in ("p_astro", "chirp_mass")
        )
        yield SearchReach(
            run,
            search,
            gps_start=float(period[0]),
            gps_end=float(period[1]),
            far_cut_hz=far_cut_hz(far[is_found]),
            far_floor_hz=far_floor_hz(far[is_found]),
            lightest=0.0 if search in _BLACK_HOLE_SEARCHES else lightest,
            heaviest=heaviest,
            has_p_astro=has_p_astro,
            has_masses=has_masses,
        )


def far_cut_hz(fars_per_year: Floats) -> float:
    """Where a search's triggers end, or thin out to stragglers. It is a round figure wherever the rows allow one."""
    low, high = _USUAL_FARS_PER_YEAR
    per_log_far = ((low < fars_per_year) & (fars_per_year <= high)).sum() / math.log(high / low)
    weak = np.sort(fars_per_year[fars_per_year > low])
    if not per_log_far:
        return NO_FAR_CUT
    # The surplus of rows over the least that are expected stops growing at the cut.
    surplus = np.arange(len(weak)) - _LEAST_DENSITY_SHARE * per_log_far * np.log(weak)
    last_hz = float(weak[surplus.argmax()]) / SECONDS_PER_YEAR
    # Too tight a cut only wastes triggers, so the tightest that chance allows is taken.
    allowed = (cut for cut in _ROUND_CUTS_HZ if -_ROUNDING < math.log(cut / last_hz) < _TELLING_COUNT / per_log_far)
    return min(allowed, default=float(f"{last_hz * SECONDS_PER_YEAR:.2g}") / SECONDS_PER_YEAR)


def far_floor_hz(fars_per_year: Floats) -> float:
    lowest = float(fars_per_year.min())
    is_floor = (fars_per_year == lowest).sum() >= max(_TELLING_COUNT, _LEAST_SHARE_AT_FLOOR * len(fars_per_year))
    return lowest / SECONDS_PER_YEAR if is_floor and lowest > _LOWEST_FLOOR_PER_YEAR else 0.0


def _mass_range(masses: Floats, is_found: Booleans) -> tuple[float, float]:
    """The masses between which a search finds its share of what the others clearly do. `masses` are sorted."""
    start, end = np.searchsorted(masses, _USUAL_MASSES)
    if end - start < _TELLING_COUNT:
        return 0.0, math.inf
    least_share = _LEAST_DENSITY_SHARE * is_found[start:end].mean()

    def edge(outwards: slice, otherwise: float) -> float:
        surplus = np.cumsum(is_found[outwards] - least_share)
        falls_short = surplus.max() - surplus[-1] > _LEAST_DENSITY_SHARE * 2 * _TELLING_COUNT
        return float(f"{masses[outwards][surplus.argmax()]:.3g}") if falls_short else otherwise

    return edge(slice(end - 1, None, -1), 0.0), edge(slice(start, None), math.inf)
