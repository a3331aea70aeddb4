"""Binaries, and the template that a matched-filter search reports for one."""

from dataclasses import dataclass

import numpy as np

from gwcatdb.domain.quantities import chirp_mass_of
from gwcatdb.simulation.arrays import Flags, Floats

HEAVIEST_NEUTRON_STAR = 3.0
NEUTRON_STAR_SPIN = 0.05
_BLACK_HOLE_SPIN = 0.98
#: The edges of the bank. A mass ratio is the lighter mass over the heavier.
_LIGHTEST_MASS = 1.0
_RATIOS = np.geomspace(0.02, 1, 200)


#: For each of `_RATIOS`, the lowest chirp mass in the bank.
_LOWEST_CHIRP_MASSES = chirp_mass_of(_LIGHTEST_MASS / _RATIOS, np.full_like(_RATIOS, _LIGHTEST_MASS))


@dataclass(frozen=True)
class Binaries:
    """Detector-frame masses, the heavier first, and aligned spins."""

    mass1: Floats
    mass2: Floats
    spin1z: Floats
    spin2z: Floats

    def __getitem__(self, kept: Flags) -> "Binaries":
        return Binaries(self.mass1[kept], self.mass2[kept], self.spin1z[kept], self.spin2z[kept])

    @property
    def chirp_mass(self) -> Floats:
        return chirp_mass_of(self.mass1, self.mass2)

    @property
    def total_mass(self) -> Floats:
        return self.mass1 + self.mass2


def draw_from_bank(total_mass: Floats, rng: np.random.Generator) -> Binaries:
    """Binaries of these total masses, spread over the bank as noise is."""
    lowest_ratio = np.maximum(_LIGHTEST_MASS / (total_mass - _LIGHTEST_MASS), 0.1)
    ratio = lowest_ratio ** rng.random(len(total_mass))
    mass1 = total_mass / (1 + ratio)
    return Binaries(mass1, mass1 * ratio, *rng.uniform(-0.8, 0.8, (2, len(total_mass))))


def best_template(binaries: Binaries, snr: Floats, rng: np.random.Generator) -> Binaries:
    """Draw one search's template. Noise goes through this too, so that both meet the same edges of the bank.

    A long inspiral fixes the chirp mass closely. The mass ratio and the spins are always measured poorly.
    """
    # The spacing of the bank limits what a loud signal gains.
    blur = np.maximum(10 / snr, 0.5)
    chirp_error, ratio_error, *spin_errors = blur * rng.standard_normal((4, len(snr)))
    chirp_mass = binaries.chirp_mass
    chirp_mass = chirp_mass * np.exp(np.minimum(4e-4 * chirp_mass**1.9, 0.13) * chirp_error)
    chirp_mass = np.maximum(chirp_mass, _LOWEST_CHIRP_MASSES[-1])
    lowest_ratio = np.interp(chirp_mass, _LOWEST_CHIRP_MASSES[::-1], _RATIOS[::-1])
    ratio = np.exp(-np.abs(np.log(binaries.mass2 / binaries.mass1) + 0.4 * ratio_error))
    ratio = np.maximum(ratio, lowest_ratio)
    mass1 = chirp_mass * (1 + ratio) ** 0.2 / ratio**0.6
    mass2 = mass1 * ratio
    return Binaries(
        mass1,
        mass2,
        _within_bank(binaries.spin1z + 0.35 * spin_errors[0], mass1),
        _within_bank(binaries.spin2z + 0.5 * spin_errors[1], mass2),
    )


def _within_bank(spin: Floats, mass: Floats) -> Floats:
    return np.where(mass < HEAVIEST_NEUTRON_STAR, NEUTRON_STAR_SPIN, _BLACK_HOLE_SPIN) * np.tanh(1.2 * spin)
