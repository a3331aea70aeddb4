"""A pipeline's p_astro: the rate of signals over that of signals and noise, at a trigger's FAR and mass."""

import numpy as np

from gwcatdb.domain.pipelines import UNMODELLED_PIPELINES
from gwcatdb.domain.units import SECONDS_PER_DAY
from gwcatdb.simulation.arrays import Floats
from gwcatdb.simulation.presets import Preset
from gwcatdb.simulation.searches import Search, along, inverse

#: The template total masses that part BNS from NSBH, and NSBH from BBH.
_CLASS_EDGES = np.array([4.2, 18.0])
#: The share of injections that a pipeline finds in one decade of FAR, where p_astro is neither 0 nor 1.
_FOUND_PER_DECADE = 0.02
#: Templates stray across the edges, and light BBHs lie below the upper one.
_STRAY_SHARE = 0.1


def p_astro(far_hz: Floats, total_mass: Floats, search: Search, preset: Preset) -> Floats:
    """One search's p_astro for its triggers.

    It takes the FAR at its word and knows the preset's rates, but not which triggers are signals.
    """
    signal_shares = (1 - _STRAY_SHARE) * np.array(preset.source_shares) + _STRAY_SHARE / 3
    if search.pipeline in UNMODELLED_PIPELINES:
        # With no mass to go by, it expects BBHs alone.
        mass_odds = np.full_like(far_hz, signal_shares[-1])
    else:
        noise_shares = np.diff(along(inverse(search.noise_total_mass), _CLASS_EDGES), prepend=0, append=1)
        kind = np.digitize(total_mass, _CLASS_EDGES)
        with np.errstate(divide="ignore"):
            mass_odds = signal_shares[kind] / noise_shares[kind]
    signals_hz = _FOUND_PER_DECADE * preset.injections_per_day / SECONDS_PER_DAY * mass_odds
    noise_hz = np.log(10) * far_hz * preset.noise_scale
    return np.asarray(1 - noise_hz / (signals_hz + noise_hz))
