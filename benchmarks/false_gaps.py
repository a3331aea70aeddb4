"""Measure how often ingest finds a gap in a simulated release that has none, and how long a true one must be.

python benchmarks/false_gaps.py [--releases N] [--first-seed N]
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from mock_arrays import O3_FOLDER, print_table

from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_HOUR
from gwcatdb.ingest.clustering import cluster
from gwcatdb.ingest.coverage.silences import find_silences
from gwcatdb.simulation import PRESETS, simulate

PRESET = replace(PRESETS["catalogue"], searches=PRESETS["sky"].searches, far_cut_hz=1 / SECONDS_PER_HOUR)
Edit = Callable[[pd.DataFrame], pd.DataFrame]


@cache
def o3a_segments(detector: str) -> np.ndarray:
    return np.loadtxt(O3_FOLDER.parent / "segments" / f"o3a_{detector}_times.dat")[:, :2].ravel()


def cut(triggers: pd.DataFrame, per_day: int) -> pd.DataFrame:
    return triggers[triggers["far_hz"] <= per_day / SECONDS_PER_DAY]


def with_o3a_duty(triggers: pd.DataFrame) -> pd.DataFrame:
    """GstLAL needs one detector, cWB both of LIGO's, and the others any two."""
    h1, l1, v1 = (np.searchsorted(o3a_segments(each), triggers["time"]) % 2 for each in ("H1", "L1", "V1"))
    needed = np.where(triggers["pipeline"] == "gstlal", 1, 2)
    return triggers[np.where(triggers["pipeline"] == "cwb", h1 + l1 == 2, h1 + l1 + v1 >= needed)]


def without(days: float, *, is_alone: bool) -> Edit:
    """MBTA stops for so many days, and so does every other search but GstLAL unless it `is_alone`."""

    def edit(triggers: pd.DataFrame) -> pd.DataFrame:
        is_then = (triggers["time"] - PRESET.gps_start).div(SECONDS_PER_DAY).between(50, 50 + days)
        stops = triggers["pipeline"] == "mbta" if is_alone else triggers["pipeline"] != "gstlal"
        return with_o3a_duty(cut(triggers[~(is_then & stops)], 1))

    return edit


WHOLE: dict[str, Edit] = {
    "One a day": lambda triggers: with_o3a_duty(cut(triggers, 1)),
    "Two a day": lambda triggers: with_o3a_duty(cut(triggers, 2)),
    "One an hour": with_o3a_duty,
}
STOPPED = {
    f"{who} for {days} days": without(days, is_alone=who == "MBTA")
    for who in ("MBTA", "All but GstLAL")
    for days in (14, 28, 42)
}


def outcomes(edits: dict[str, Edit], seeds: range) -> Iterator[dict[str, object]]:
    counts = {name: Counter[str]() for name in edits}
    for seed in seeds:
        triggers = simulate(PRESET, seed).triggers.sort_values("gps_time")
        times = triggers["gps_time"].to_numpy()
        triggers = triggers[["pipeline", "far_hz"]].assign(time=times, candidate=cluster(times, times), far_bound=None)
        for name, edit in edits.items():
            found = find_silences(edit(triggers), [search.pipeline for search in PRESET.searches])
            counts[name]["Asks" if found.doubtful else "Gap" if found.plain else "No gap"] += 1
    for name, count in counts.items():
        yield {"Release": name, **{outcome: count[outcome] for outcome in ("Gap", "Asks", "No gap")}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--releases", type=int, default=3000, help="how many without a gap")
    parser.add_argument("--first-seed", type=int, default=200_000)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.releases)
    print_table("Simulated releases with O3a's duty and no stop", outcomes(WHOLE, seeds))
    print_table("Simulated releases at one a day, with O3a's duty and a stop", outcomes(STOPPED, seeds[:100]))


if __name__ == "__main__":
    main()
