"""The LVK's cosmology: its rounding of Planck 2015, which is flat and has no radiation (LIGO-T2000185)."""

from typing import Any

import numpy as np

HUBBLE_KM_S_MPC = 67.9
MATTER_DENSITY = 0.3065
_HUBBLE_DISTANCE_MPC = 299_792.458 / HUBBLE_KM_S_MPC
_REDSHIFTS = np.linspace(0, 30, 30_001)


def _mpc_per_redshift(redshift: Any) -> Any:
    return _HUBBLE_DISTANCE_MPC / np.sqrt(MATTER_DENSITY * (1 + redshift) ** 3 + 1 - MATTER_DENSITY)


_STEPS_MPC = _mpc_per_redshift((_REDSHIFTS[1:] + _REDSHIFTS[:-1]) / 2) * np.diff(_REDSHIFTS)
_COMOVING_MPC = np.append(0, np.cumsum(_STEPS_MPC))


def luminosity_distance_mpc(redshift: Any) -> Any:
    return (1 + redshift) * np.interp(redshift, _REDSHIFTS, _COMOVING_MPC)


def volume_time_per_redshift_gpc3(redshift: Any) -> Any:
    """The comoving volume in a unit of redshift, over 1 + z, by which the sources' clocks run slow."""
    comoving_mpc = np.interp(redshift, _REDSHIFTS, _COMOVING_MPC)
    return 4e-9 * np.pi * comoving_mpc**2 * _mpc_per_redshift(redshift) / (1 + redshift)
