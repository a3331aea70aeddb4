"""Distances and redshifts."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gwcatdb.domain.cosmology import HUBBLE_KM_S_MPC, MATTER_DENSITY

Values = NDArray[np.float64]

KNOWN_COSMOLOGIES = ("Planck15", "Planck15_LAL", "Planck18", "Planck13", "WMAP9")
#: The closest two, Planck13 and Planck15, differ by 4 parts in 10,000.
_MATCH_TOLERANCE = 1.5e-4


def redshift_at(distance_mpc: Values, cosmology: str, *, is_comoving: bool = False) -> Values:
    """The redshift at a luminosity distance, or a comoving one. NaN beyond a redshift of 100."""
    redshifts, distances = _curve(cosmology)
    return _interpolated(distance_mpc, distances / (1 + redshifts) if is_comoving else distances, redshifts)


def distance_at(redshift: Values, cosmology: str) -> Values:
    """The luminosity distance in Mpc."""
    return _interpolated(redshift, *_curve(cosmology))


def matching_cosmology(redshift: Values, distance_mpc: Values) -> str | None:
    """The known cosmology in which these samples have these distances."""
    for name in KNOWN_COSMOLOGIES:
        if np.median(np.abs(distance_at(redshift, name) / distance_mpc - 1)) < _MATCH_TOLERANCE:
            return name
    return None


def known_cosmology(stated: str | None) -> str | None:
    return next((name for name in KNOWN_COSMOLOGIES if stated and name.lower() == stated.lower()), None)


def _interpolated(values: Values, grid: Values, results: Values) -> Values:
    return np.exp(np.interp(np.log(values), np.log(grid), np.log(results), left=np.nan, right=np.nan))


@cache
def _curve(name: str) -> tuple[Values, Values]:
    from astropy import cosmology
    from scipy.integrate import cumulative_simpson

    of_lvk = cosmology.FlatLambdaCDM(H0=HUBBLE_KM_S_MPC, Om0=MATTER_DENSITY)
    model: Any = of_lvk if name == "Planck15_LAL" else getattr(cosmology, name)
    redshifts = np.geomspace(1e-8, 100, 6000)
    comoving = cumulative_simpson(model.inv_efunc(redshifts), x=redshifts, initial=redshifts[0])
    return redshifts, (1 + redshifts) * comoving * model.hubble_distance.to_value("Mpc")
