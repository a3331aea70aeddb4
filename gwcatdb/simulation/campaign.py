"""A simulated campaign: sources from a known density, with what the simulated searches say of each."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gwcatdb.domain.campaign_content import CampaignContent
from gwcatdb.domain.campaigns import FIGURE_COLUMNS, figure_column, largest_spin
from gwcatdb.domain.cosmology import luminosity_distance_mpc
from gwcatdb.domain.settings import checked_seed
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.simulation.arrays import Floats
from gwcatdb.simulation.network import network_snr
from gwcatdb.simulation.p_astro import p_astro
from gwcatdb.simulation.population import furthest_mpc, observed, redshift_at
from gwcatdb.simulation.presets import Preset
from gwcatdb.simulation.signals import signal_triggers
from gwcatdb.simulation.templates import Binaries

_HEAVIEST_MASS = 100.0
#: This share of the first masses is spread over the logarithm of this range, where most signals are.
_USUAL_SHARE, _USUAL_MASSES = 0.3, (20.0, 50.0)
#: This share of the second masses is spread over their logarithm. The rest favour equal masses, as the sky does.
_UNEQUAL_SHARE = 0.4
#: In horizons of the best detector. Next to nothing is found beyond.
_DEPTH = 1.8


def simulate_campaign(preset: Preset, seed: int, n_generated: int = 400_000) -> CampaignContent:
    """Inject sources over the preset's time into its searches, whose FAR cut holds."""
    rng = np.random.default_rng(checked_seed(seed))
    rows = _draw_sources(preset, n_generated, rng)
    stretch = 1 + rows["redshift"].to_numpy()
    masses = (rows[f"mass{body}_source"].to_numpy() * stretch for body in "12")
    binaries = Binaries(*masses, *(rows[f"spin{body}z"].to_numpy() for body in "12"))
    population = observed(binaries, rows["distance_mpc"].to_numpy(), stretch - 1, preset, rng)
    for triggers in signal_triggers(population, preset, rng):
        far_hz, templates, search = 10**-triggers.log_ifar, triggers.templates, triggers.search
        figures = {
            "far_per_year": far_hz * SECONDS_PER_YEAR,
            "p_astro": p_astro(far_hz, templates.total_mass, search, preset),
            "snr": network_snr(triggers.detector_snr),
            "chirp_mass": templates.chirp_mass,
            "total_mass": templates.total_mass,
        }
        found = pd.DataFrame(figures, triggers.origin)[far_hz <= preset.far_cut_hz]
        rows = rows.join(found.rename(columns={name: figure_column(name, search.pipeline) for name in figures}))
    rows = rows.drop(columns=[name for name in rows.columns if "_mass_" in name and name not in FIGURE_COLUMNS])
    is_found = rows.filter(like="far_per_year").notna().any(axis=1)
    return CampaignContent("O3", rows[is_found].reset_index(drop=True), n_generated, preset.seconds, is_simulated=True)


def _draw_sources(preset: Preset, count: int, rng: np.random.Generator) -> pd.DataFrame:
    """The redshift is even in its square, and each spin in its size and direction."""
    first, second, first_kind, second_kind, depth = 1 - rng.random((5, count))
    low, high = _USUAL_MASSES
    mass1 = np.where(first_kind < _USUAL_SHARE, low * (high / low) ** first, _HEAVIEST_MASS**first)
    is_usual = (low <= mass1) & (mass1 <= high)
    of_mass1 = (_USUAL_SHARE * is_usual / np.log(high / low) + (1 - _USUAL_SHARE) / np.log(_HEAVIEST_MASS)) / mass1
    mass2 = np.where(second_kind < _UNEQUAL_SHARE, mass1**second, np.sqrt(1 + second * (mass1**2 - 1)))
    furthest = redshift_at(furthest_mpc(mass1, mass2, replace(preset, depth=_DEPTH)))
    redshift = furthest * np.sqrt(depth)
    of_mass2 = _UNEQUAL_SHARE / (mass2 * np.log(mass1)) + (1 - _UNEQUAL_SHARE) * 2 * mass2 / (mass1**2 - 1)
    density = of_mass1 * of_mass2 * 2 * redshift / furthest**2
    spins: dict[str, Floats] = {}
    for body, mass in ((1, mass1), (2, mass2)):
        largest = largest_spin(mass)
        size, direction = largest * (1 - rng.random(count)), rng.standard_normal((3, count))
        parts = size * direction / np.linalg.norm(direction, axis=0)
        spins |= {f"spin{body}{axis}": part for axis, part in zip("xyz", parts, strict=True)}
        density /= 4 * np.pi * size**2 * largest
    sources = {
        "gps_time": preset.gps_start + np.sort(rng.uniform(0, preset.seconds, count)),
        "mass1_source": mass1,
        "mass2_source": mass2,
        "redshift": redshift,
        "distance_mpc": luminosity_distance_mpc(redshift),
    }
    return pd.DataFrame(sources | spins | {"log_draw_density": np.log(density), "weight": 1.0})
