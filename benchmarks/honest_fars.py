"""Measure how often the check of FARs refuses a simulated release.

python benchmarks/honest_fars.py [--releases N]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
from combined_arrays import O3_SIZED, Frames
from mock_arrays import print_table

from gwcatdb.domain.coverage import Coverage
from gwcatdb.domain.units import NO_FAR_CUT, SECONDS_PER_DAY, SECONDS_PER_HOUR, SECONDS_PER_YEAR
from gwcatdb.ingest.segments.livetime import livetime_of
from gwcatdb.models.honest_fars import excesses
from gwcatdb.simulation import Preset

#: The check was designed on lower seeds.
FIRST_SEED = 70_000
HOURLY = replace(O3_SIZED, far_cut_hz=1 / SECONDS_PER_HOUR)
CUTS_HZ = (1 / SECONDS_PER_HOUR, 1 / SECONDS_PER_DAY, 30 / SECONDS_PER_YEAR)
#: The days, and how many times O3's rate of signals.
HONEST = ((2, 1), (10, 1), (150, 1), (730, 1), (10, 30), (150, 30), (730, 30), (30, 100))


def is_refused(loudest: pd.DataFrame, truth: pd.DataFrame) -> bool:
    candidates = truth.loc[loudest["candidate_id"].unique(), ["gps_time"]].assign(label=None)
    if candidates.empty:
        return False
    livetime = livetime_of(candidates["gps_time"], None, None)
    return bool(excesses(loudest, candidates, Coverage(frozenset(), NO_FAR_CUT), livetime))


def honest_lists(loudest: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The lists that could be published of one run."""
    for cut_hz in CUTS_HZ:
        yield "Whole, at three cuts", loudest[loudest["far_hz"] <= cut_hz]
    daily = loudest[loudest["far_hz"] <= 1 / SECONDS_PER_DAY]
    for _, own in daily.groupby("pipeline"):
        yield "Each search alone", own
        yield "The same, with a floor", own.assign(far_hz=own["far_hz"].clip(0.1 / SECONDS_PER_YEAR))
    best_per_year = daily.groupby("candidate_id")["far_hz"].transform("min") * SECONDS_PER_YEAR
    for limit in (2, 0.01):
        yield "Significant events", daily[best_per_year < limit]
        yield "Significant events", daily[daily["far_hz"] * SECONDS_PER_YEAR < limit]


def runs(days: float, times_o3: float, n_releases: int, preset: Preset = HOURLY) -> Iterator[Frames]:
    preset = replace(preset, days=days, injections_per_day=times_o3 * preset.injections_per_day)
    return (Frames.simulated(preset, FIRST_SEED + number) for number in range(n_releases))


def false_refusals(n_releases: int) -> Iterator[dict[str, object]]:
    for days, times_o3 in HONEST:
        outcomes: dict[str, list[bool]] = {}
        n_significant = 0
        for run in runs(days, times_o3, n_releases):
            n_significant += run.loudest["candidate_id"][run.loudest["far_hz"] < 1 / SECONDS_PER_YEAR].nunique()
            for kind, loudest in honest_lists(run.loudest):
                outcomes.setdefault(kind, []).append(is_refused(loudest, run.truth))
        row = {"Days": days, "Below 1 a year, a year": f"{n_significant / n_releases / days * 365.25:,.0f}"}
        yield row | {kind: f"{sum(each)} of {len(each):,}" for kind, each in outcomes.items()}


def true_refusals(n_releases: int) -> Iterator[dict[str, object]]:
    """GstLAL's FARs are too low by each factor, in a list that is then cut at one a day."""
    for days, times_o3 in ((10, 1), (150, 1), (150, 30)):
        refused = dict.fromkeys((1.5, 2.5, 4, 12, 1e4), 0)
        for run in runs(days, times_o3, n_releases):
            for factor in refused:
                far_hz = run.loudest["far_hz"].mask(run.loudest["pipeline"] == "gstlal", run.loudest["far_hz"] / factor)
                refused[factor] += is_refused(run.loudest.assign(far_hz=far_hz)[far_hz <= CUTS_HZ[1]], run.truth)
        shares = {f"{factor:,g}": f"{count / n_releases:.0%}" for factor, count in refused.items()}
        yield {"Days": days, "Times O3's signals": times_o3} | shares


def partial_refusals(n_releases: int) -> Iterator[dict[str, object]]:
    """GstLAL's FARs are in a wrong unit for the last part of 150 days, in a list that was cut at one a day."""
    units = {"Per month": 12, "Per day": 365.25, "Hz": SECONDS_PER_YEAR}
    releases = list(runs(150, 1, n_releases, O3_SIZED))
    for share in (0.1, 0.2, 0.5, 0.8):
        refused = dict.fromkeys(units, 0)
        for run in releases:
            times, far_hz = run.loudest["candidate_id"].map(run.truth["gps_time"]), run.loudest["far_hz"]
            is_wrong = (run.loudest["pipeline"] == "gstlal") & (times > times.max() - share * 150 * SECONDS_PER_DAY)
            for unit, factor in units.items():
                as_read = run.loudest.assign(far_hz=far_hz.mask(is_wrong, far_hz / factor))
                refused[unit] += is_refused(as_read, run.truth)
        yield {"Share of the run": share} | {unit: f"{count / n_releases:.0%}" for unit, count in refused.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--releases", type=int, default=40, help="how many runs of each kind")
    n_releases = parser.parse_args().releases
    print_table("Honest lists that are refused", false_refusals(n_releases))
    print_table("Refusals where one search's FARs are too low by a factor", true_refusals(n_releases))
    print_table("Refusals where a part of one search's FARs is wrongly read as per year", partial_refusals(n_releases))


if __name__ == "__main__":
    main()
