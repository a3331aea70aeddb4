"""The injected binaries: masses, spins, distances and the SNR that they give each detector."""

from dataclasses import dataclass

import numpy as np

from gwcatdb.domain.quantities import chirp_mass_of
from gwcatdb.simulation.arrays import Floats, Indices
from gwcatdb.simulation.network import HORIZON_PER_RANGE, draw_response
from gwcatdb.simulation.presets import Preset
from gwcatdb.simulation.searches import Curve, along
from gwcatdb.simulation.templates import HEAVIEST_NEUTRON_STAR, NEUTRON_STAR_SPIN, Binaries

#: Quantile -> source-frame mass. These are masses as detected, so heavy binaries are already favoured.
_NEUTRON_STAR: Curve = ((0, 1.0), (0.6, 1.55), (1, 2.2))
_NSBH_PRIMARY: Curve = ((0, 3.5), (0.5, 8), (0.85, 16), (1, 40))
_BBH_PRIMARY: Curve = ((0, 6), (0.2, 13), (0.35, 26), (0.75, 42), (0.95, 65), (1, 100))

#: Flat Lambda-CDM, with H0 = 67.9 km/s/Mpc.
_HUBBLE_DISTANCE_MPC = 4415.0
_MATTER_DENSITY = 0.3065
_REDSHIFTS = np.linspace(0, 5, 2001)

_RANGE_SNR = 8.0
_RANGE_CHIRP_MASS = 1.219
#: Above this total mass, most of the inspiral lies below the detectors' band.
_TURNOVER_TOTAL_MASS = 90.0


@dataclass(frozen=True)
class Population:
    """A mock's injections. `binaries` is in the detector frame, and `expected_snr` is per detector, without noise."""

    binaries: Binaries
    distance_mpc: Floats
    redshift: Floats
    expected_snr: Floats


def draw_population(preset: Preset, rng: np.random.Generator) -> Population:
    """Draw a Poisson number of injections, uniform in the cube of luminosity distance."""
    count = rng.poisson(preset.injections_per_day * preset.days)
    mass1, mass2 = _draw_source_masses(rng.choice(3, count, p=preset.source_shares), rng)
    distance_mpc = furthest_mpc(mass1, mass2, preset) * np.cbrt(1 - rng.random(count))
    redshift = redshift_at(distance_mpc)
    spins = (_draw_spins(mass, rng) for mass in (mass1, mass2))
    binaries = Binaries(mass1 * (1 + redshift), mass2 * (1 + redshift), *spins)
    return observed(binaries, distance_mpc, redshift, preset, rng)


def observed(
    binaries: Binaries, distance_mpc: Floats, redshift: Floats, preset: Preset, rng: np.random.Generator
) -> Population:
    """These binaries, each in a random direction and orientation, as the preset's detectors respond to them."""
    snr_per_horizon = _RANGE_SNR * _loudness(binaries.mass1, binaries.mass2) / distance_mpc
    horizons_mpc = HORIZON_PER_RANGE * np.array(preset.bns_range_mpc)
    expected_snr = np.outer(snr_per_horizon, horizons_mpc) * draw_response(len(redshift), rng)
    return Population(binaries, distance_mpc, redshift, expected_snr)


def furthest_mpc(mass1: Floats, mass2: Floats, preset: Preset) -> Floats:
    """How far out sources with these masses, in the source frame, are drawn."""
    horizon_mpc, distance_mpc = HORIZON_PER_RANGE * max(preset.bns_range_mpc), np.zeros(len(mass1))
    # The horizon depends on the masses as redshifted to it. Two rounds come close enough.
    for _ in range(2):
        stretch = 1 + redshift_at(distance_mpc)
        distance_mpc = preset.depth * horizon_mpc * _loudness(mass1 * stretch, mass2 * stretch)
    return distance_mpc


def redshift_at(distance_mpc: Floats) -> Floats:
    # SciPy takes a while to load, and every ingest imports this package for the names of its presets.
    from scipy.integrate import cumulative_trapezoid

    mpc_per_redshift = _HUBBLE_DISTANCE_MPC / np.sqrt(_MATTER_DENSITY * (1 + _REDSHIFTS) ** 3 + 1 - _MATTER_DENSITY)
    distances_mpc = (1 + _REDSHIFTS) * cumulative_trapezoid(mpc_per_redshift, _REDSHIFTS, initial=0)
    return np.asarray(np.interp(distance_mpc, distances_mpc, _REDSHIFTS))


def _draw_source_masses(kind: Indices, rng: np.random.Generator) -> tuple[Floats, Floats]:
    first, second = rng.random((2, len(kind)))
    one = np.choose(kind, [along(curve, first) for curve in (_NEUTRON_STAR, _NSBH_PRIMARY, _BBH_PRIMARY)])
    neutron_star = along(_NEUTRON_STAR, second)
    black_hole = 5 + (one - 5) * second ** (1 / 3)
    other = np.choose(kind, [neutron_star, neutron_star, black_hole])
    return np.maximum(one, other), np.minimum(one, other)


def _draw_spins(source_mass: Floats, rng: np.random.Generator) -> Floats:
    largest = np.where(source_mass < HEAVIEST_NEUTRON_STAR, NEUTRON_STAR_SPIN, 0.7)
    return largest * rng.triangular(-1, 0, 1, len(source_mass))


def _loudness(mass1: Floats, mass2: Floats) -> Floats:
    """The SNR as a multiple of a 1.4 + 1.4 binary's at the same place."""
    inspiral = (chirp_mass_of(mass1, mass2) / _RANGE_CHIRP_MASS) ** (5 / 6)
    return np.asarray(inspiral / np.sqrt(1 + ((mass1 + mass2) / _TURNOVER_TOTAL_MASS) ** 2.3))
