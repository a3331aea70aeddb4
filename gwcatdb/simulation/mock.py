"""Put signals and noise on one time line, as a table of triggers and a table of injections."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.result import Result
from gwcatdb.domain.settings import checked_seed
from gwcatdb.simulation.arrays import Floats
from gwcatdb.simulation.noise import noise_triggers
from gwcatdb.simulation.p_astro import p_astro
from gwcatdb.simulation.population import Population, draw_population
from gwcatdb.simulation.presets import Preset
from gwcatdb.simulation.signals import signal_triggers
from gwcatdb.simulation.triggers import MEASURED_COLUMNS, Triggers, measured_columns

_TRIGGER_COLUMNS = ["gps_time", "pipeline", "far_hz", "snr", "p_astro", *MEASURED_COLUMNS[1:]]
#: Injections and bursts of noise stay this far apart, so that clustering and labelling by time are exact.
_GAP_SECONDS = 3.0
_TIMING_ERROR_SECONDS = 0.01
_RERANKED_PIPELINES = ("gstlal", "pycbc")


@dataclass(frozen=True, repr=False)
class Simulation(Result):
    """A simulated mock: its triggers, and every injection, found or missed. Both are frames, in order of time."""

    triggers: pd.DataFrame
    injections: pd.DataFrame

    def __str__(self) -> str:
        return f"{len(self.triggers):,} simulated triggers, and {len(self.injections):,} injections."


def simulate(preset: Preset, seed: int) -> Simulation:
    """Simulate a mock. A trigger comes from a signal exactly when an injection lies within 1 s of it."""
    rng = np.random.default_rng(checked_seed(seed))
    return simulate_sources(draw_population(preset, rng), preset, rng)


def simulate_sources(population: Population, preset: Preset, rng: np.random.Generator) -> Simulation:
    """A mock of these sources, in place of those that the preset would draw."""
    n_injections = len(population.redshift)
    signals = signal_triggers(population, preset, rng)
    noise, n_bursts = noise_triggers(preset, n_injections, rng)
    gps_times = _draw_times(n_injections + n_bursts, preset, rng)
    triggers = pd.concat([_rows(part, gps_times, preset, rng) for part in (*signals, *noise)])
    injections = _injection_rows(population, gps_times[:n_injections])
    return Simulation(
        _with_p_astro(triggers.sort_values("gps_time", kind="stable", ignore_index=True), preset),
        injections.sort_values("gps_time", ignore_index=True),
    )


def reanalyse(simulation: Simulation, preset: Preset, seed: int) -> Simulation:
    """The same data, ranked anew by GstLAL and PyCBC. Triggers that fall beyond the cut go; none is new."""
    # A stream of its own, since the caller may well pass the seed that made the simulation.
    rng = np.random.default_rng(checked_seed(seed)).spawn(1)[0]
    triggers = simulation.triggers
    far_hz = triggers["far_hz"].to_numpy()
    decades_within_cut = np.log10(preset.far_cut_hz / far_hz)
    moved = decades_within_cut * rng.lognormal(0, 0.2, len(far_hz)) + rng.normal(0, 0.06, len(far_hz))
    is_reranked = triggers["pipeline"].isin(_RERANKED_PIPELINES)
    far_hz = np.where(is_reranked, _significant_digits(preset.far_cut_hz / 10**moved), far_hz)
    kept = triggers.assign(far_hz=far_hz)[far_hz <= preset.far_cut_hz].reset_index(drop=True)
    return Simulation(_with_p_astro(kept, preset), simulation.injections.copy())


def _draw_times(count: int, preset: Preset, rng: np.random.Generator) -> Floats:
    free_seconds = preset.seconds - count * _GAP_SECONDS
    if free_seconds < 0:
        raise InputError(
            f"{count:,} injections and bursts of noise do not fit into {preset.days:g} days at "
            f"{_GAP_SECONDS:g} s apart. Lower the mock's injection rate, noise scale or FAR cut."
        )
    offsets = np.sort(rng.uniform(0, free_seconds, count)) + (np.arange(count) + 0.5) * _GAP_SECONDS
    return rng.permutation(preset.gps_start + offsets)


def _rows(triggers: Triggers, gps_times: Floats, preset: Preset, rng: np.random.Generator) -> pd.DataFrame:
    rows = measured_columns(triggers, rng).assign(
        gps_time=rng.normal(gps_times[triggers.origin], _TIMING_ERROR_SECONDS).round(4),
        pipeline=triggers.search.pipeline,
        far_hz=_significant_digits(10**-triggers.log_ifar),
    )
    return rows[rows["far_hz"] <= preset.far_cut_hz]


def _with_p_astro(triggers: pd.DataFrame, preset: Preset) -> pd.DataFrame:
    far_hz, total_mass = triggers["far_hz"].to_numpy(), triggers["total_mass"].to_numpy()
    values = np.full(len(triggers), np.nan)
    for search in preset.searches:
        own = (triggers["pipeline"] == search.pipeline).to_numpy()
        values[own] = p_astro(far_hz[own], total_mass[own], search, preset)
    return triggers.assign(p_astro=values.round(6))[_TRIGGER_COLUMNS]


def _injection_rows(population: Population, gps_times: Floats) -> pd.DataFrame:
    binaries, stretch = population.binaries, 1 + population.redshift
    columns = {
        "gps_time": gps_times,
        "mass1": binaries.mass1,
        "mass2": binaries.mass2,
        "mass1_source": binaries.mass1 / stretch,
        "mass2_source": binaries.mass2 / stretch,
        "distance_mpc": population.distance_mpc,
    }
    return pd.DataFrame(columns).round(4).assign(redshift=population.redshift.round(6))


def _significant_digits(values: Floats) -> Floats:
    """Round to five digits through text, since scaling by a large power of ten leaves stray last digits."""
    return np.array([float(f"{value:.4e}") for value in values.tolist()])
