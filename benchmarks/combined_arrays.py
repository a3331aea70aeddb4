"""What the benchmarks and the tests of `combined` share: simulated catalogues as frames, and models of them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from gwcatdb.domain.coverage import Pair
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_YEAR
from gwcatdb.ingest.clustering import WINDOW_S, cluster, nearest
from gwcatdb.models.combined.fit import CombinedFit, fit_combined
from gwcatdb.models.combined.model import Combiner
from gwcatdb.models.combined.scores import combined_scores, fitted_rates
from gwcatdb.models.combined.weights import injected_chirp_masses
from gwcatdb.simulation import PRESETS, Preset, simulate

ONE_A_DAY_HZ = 1 / SECONDS_PER_DAY
SKY = PRESETS["sky"]
#: 150 days, with about 33 candidates below 1 a year, as half of O3 has.
O3_SIZED = replace(PRESETS["catalogue"], searches=SKY.searches, far_cut_hz=ONE_A_DAY_HZ, injections_per_day=1.25)
#: As a user might have of the same searches: the MDC's length and sources, with 30 time slides and no PyCBC-BBH.
NEUTRON_STAR_MOCK = replace(
    PRESETS["catalogue"],
    days=40,
    noise_scale=30,
    far_cut_hz=ONE_A_DAY_HZ,
    injections_per_day=580,
    source_mix=PRESETS["mdc"].source_mix,
)


def inputs_of(searches: Iterable[str], mass: str | None) -> tuple[Pair, ...]:
    pairs = (Pair(search, quantity) for search in sorted(searches) for quantity in ("far_hz", mass) if quantity)
    return tuple(pair for pair in pairs if pair.pipeline != "cwb" or pair.quantity == "far_hz")


O3A = inputs_of(["gstlal", "pycbc", "pycbc_bbh"], "total_mass")
O3B = inputs_of(["gstlal", "mbta", "pycbc", "pycbc_bbh"], "total_mass")
O4 = inputs_of(["cwb", "gstlal", "mbta", "pycbc"], "chirp_mass")


@dataclass(frozen=True)
class Frames:
    """Each search's loudest triggers, and by candidate id the `gps_time`, `is_signal` and injected `chirp_mass`."""

    loudest: pd.DataFrame
    truth: pd.DataFrame

    @classmethod
    def of(cls, triggers: pd.DataFrame, injections: pd.DataFrame) -> "Frames":
        triggers = triggers.filter(["gps_time", "pipeline", "far_hz", "snr", "chirp_mass", "total_mass"])
        triggers = triggers.sort_values("gps_time")
        times = triggers["gps_time"].to_numpy()
        triggers = triggers.assign(candidate_id=cluster(times, times), far_bound=None)
        truth = triggers.groupby("candidate_id")[["gps_time"]].first().assign(is_signal=False, chirp_mass=np.nan)
        if len(injections):
            position, distance_s = nearest(truth["gps_time"].to_numpy(), injections["gps_time"].to_numpy())
            masses = injected_chirp_masses(injections).to_numpy()[position]
            truth = truth.assign(
                is_signal=distance_s <= WINDOW_S, chirp_mass=np.where(distance_s <= WINDOW_S, masses, np.nan)
            )
        return cls(triggers.sort_values("snr").drop_duplicates(["candidate_id", "pipeline"], keep="last"), truth)

    @classmethod
    def simulated(cls, preset: Preset, seed: int) -> "Frames":
        simulation = simulate(preset, seed)
        return cls.of(simulation.triggers, simulation.injections)

    def where(self, is_kept: pd.Series) -> "Frames":
        return replace(self, loudest=self.loudest[is_kept])

    def scored(self, model: Combiner) -> pd.DataFrame:
        """As `score` would store them, with the truth, the `best_far_per_year` and `n_searches`."""
        own = self.loudest[self.loudest["pipeline"].isin({pair.pipeline for pair in model.inputs})]
        best = own.groupby("candidate_id")["far_hz"].min() * SECONDS_PER_YEAR
        rates = fitted_rates(model, own, self.truth.assign(superevent_status=None))
        scores = combined_scores(model, rates, own, self.truth["gps_time"])
        return scores.assign(best_far_per_year=best, n_searches=own.groupby("candidate_id").size()).join(self.truth)


@cache
def training_frames(preset: Preset = SKY, seed: int = 0) -> Frames:
    return Frames.simulated(preset, seed)


@cache
def trained(
    inputs: tuple[Pair, ...], far_cut_hz: float = ONE_A_DAY_HZ, preset: Preset = SKY, seed: int = 0
) -> CombinedFit:
    """By default, what `curate` trains."""
    mock = training_frames(preset, seed)
    return fit_combined(mock.loudest, mock.truth, inputs, far_cut_hz)
