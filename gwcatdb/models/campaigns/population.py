"""Weights that turn a campaign's injections into the signals of a population."""

import numpy as np
import pandas as pd

from gwcatdb.arrays import Floats
from gwcatdb.domain.campaign_content import spin_magnitude
from gwcatdb.domain.campaigns import NEUTRON_STAR_MASS, largest_spin
from gwcatdb.domain.cosmology import volume_time_per_redshift_gpc3
from gwcatdb.domain.quantities import chirp_mass_of
from gwcatdb.models.combined.weights import CHIRP_MASS_EDGES, FEWEST_IN_CLASS, SKY_SHARES

#: Versions store this name, so other constants here need another.
POPULATION = "gwtc-3"
#: What each class of `SKY_SHARES` is called. The first two have a neutron star.
CLASSES = (
    "pairs of neutron stars",
    "neutron stars with black holes",
    "light black holes",
    "usual black holes",
    "heavy black holes",
    "very heavy black holes",
)
# The medians of GWTC-3's "power law + peak" (arXiv:2111.03634), in solar masses.
_POWER, _RATIO_POWER, _LIGHTEST, _TAPER_WIDTH, _HEAVIEST = -3.4, 1.1, 5.08, 4.83, 86.85
_PEAK_SHARE, _PEAK_MASS, _PEAK_WIDTH = 0.04, 33.73, 3.56
#: The rate of mergers grows as this power of 1 + z.
_REDSHIFT_POWER = 2.9
_LIGHTEST_NEUTRON_STAR = 1.0
#: A neutron star's black hole is spread over the logarithm of this range. Such pairs are as common as black holes.
_COMPANION_MASSES = (2.5, 20.0)
_MASS_GRID = np.linspace(_LIGHTEST, _HEAVIEST, 2000)


def volume_weights(rows: pd.DataFrame) -> Floats:
    """What each row adds to the sum for a sensitive volume, but for the density of the masses.

    The sources are even in comoving volume, and their spins isotropic and even in size.
    """
    weights = rows["weight"].to_numpy() * np.exp(-rows["log_draw_density"].to_numpy())
    for body in (1, 2):
        size, largest = spin_magnitude(rows, body), largest_spin(rows[f"mass{body}_source"].to_numpy())
        weights *= (size <= largest) / (4 * np.pi * size**2 * largest)
    return np.asarray(weights * volume_time_per_redshift_gpc3(rows["redshift"].to_numpy()))


def black_hole_weights(rows: pd.DataFrame) -> Floats:
    """What each row adds to the expected number of GWTC-3's black holes, in any unit."""
    return _of_sky(rows, _black_holes(rows["mass1_source"].to_numpy(), rows["mass2_source"].to_numpy()))


def sky_weights(rows: pd.DataFrame) -> tuple[Floats, list[str]]:
    """Weights that give found injections the sky's mix, and the classes that are too rare in them and are left out."""
    mass1, mass2 = rows["mass1_source"].to_numpy(), rows["mass2_source"].to_numpy()
    weights = _of_sky(rows, _black_holes(mass1, mass2) + _with_neutron_stars(mass1, mass2))
    classes = np.digitize(chirp_mass_of(mass1, mass2) * (1 + rows["redshift"].to_numpy()), CHIRP_MASS_EDGES)

    def by_class(values: Floats) -> Floats:
        return np.bincount(classes, values, len(SKY_SHARES)).astype(np.float64)

    # The very lightest black holes cannot stand in for neutron stars.
    typical = weights * ((classes > 1) | (mass2 < NEUTRON_STAR_MASS))
    is_lacking = by_class(typical) ** 2 <= FEWEST_IN_CLASS * by_class(typical**2)
    scales = np.divide(SKY_SHARES, by_class(weights), out=np.zeros(len(SKY_SHARES)), where=~is_lacking)
    return weights * scales[classes], [name for name, lacks in zip(CLASSES, is_lacking, strict=True) if lacks]


def _of_sky(rows: pd.DataFrame, mass_density: Floats) -> Floats:
    return np.asarray(mass_density * volume_weights(rows) * (1 + rows["redshift"].to_numpy()) ** _REDSHIFT_POWER)


def _black_holes(mass1: Floats, mass2: Floats) -> Floats:
    power_law = _MASS_GRID**_POWER * (_POWER + 1) / (_HEAVIEST ** (_POWER + 1) - _LIGHTEST ** (_POWER + 1))
    peak = np.exp(-(((_MASS_GRID - _PEAK_MASS) / _PEAK_WIDTH) ** 2) / 2) / (_PEAK_WIDTH * np.sqrt(2 * np.pi))
    taper, step = _taper(_MASS_GRID), _MASS_GRID[1] - _MASS_GRID[0]
    first, second = ((1 - _PEAK_SHARE) * power_law + _PEAK_SHARE * peak) * taper, _MASS_GRID**_RATIO_POWER * taper
    below = np.maximum(np.cumsum(second) * step, np.finfo(float).tiny)
    of_mass1 = np.interp(mass1, _MASS_GRID, first / (first.sum() * step) / below, left=0, right=0)
    return np.asarray(of_mass1 * np.interp(mass2, _MASS_GRID, second, left=0))


def _taper(masses: Floats) -> Floats:
    """It rises smoothly from 0 at the lightest mass to 1."""
    above = np.clip(masses - _LIGHTEST, 1e-6, _TAPER_WIDTH - 1e-6)
    return np.asarray(np.exp(-np.logaddexp(0, _TAPER_WIDTH / above + _TAPER_WIDTH / (above - _TAPER_WIDTH))))


def _with_neutron_stars(mass1: Floats, mass2: Floats) -> Floats:
    def neutron_star(mass: Floats) -> Floats:
        is_inside = (mass >= _LIGHTEST_NEUTRON_STAR) & (mass < NEUTRON_STAR_MASS)
        return is_inside / (NEUTRON_STAR_MASS - _LIGHTEST_NEUTRON_STAR)

    low, high = _COMPANION_MASSES
    companion = ((low <= mass1) & (mass1 < high)) / (mass1 * np.log(high / low))
    return np.asarray((2 * neutron_star(mass1) + companion) * neutron_star(mass2))
