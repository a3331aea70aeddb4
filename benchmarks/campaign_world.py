"""What the benchmarks and tests of campaigns share: a simulated world with searches unlike the built-in mocks'."""

from dataclasses import replace

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.special import ndtri

from gwcatdb.domain.cosmology import luminosity_distance_mpc, volume_time_per_redshift_gpc3
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_YEAR
from gwcatdb.simulation import PRESETS
from gwcatdb.simulation.mock import simulate_sources
from gwcatdb.simulation.population import observed
from gwcatdb.simulation.searches import OFFLINE_SEARCHES
from gwcatdb.simulation.templates import Binaries

_CWB, _GSTLAL, _MBTA, _PYCBC = OFFLINE_SEARCHES
#: In the built-in mocks GstLAL finds the most, and the searches mostly agree. Here cWB and MBTA lead, GstLAL and PyCBC
#: each miss over a third, and each discounts signals for reasons of its own.
SEARCHES = (
    replace(_CWB, efficiency=0.97, recovered_snr=((1.2, 0.5), (3, 0.8), (10, 1.1), (30, 1.15)), misfit_share=0.3),
    replace(_GSTLAL, efficiency=0.55, recovered_snr=((1, 0.9),), ranking_scatter=0.9),
    replace(_MBTA, recovered_snr=((1, 1.1),), misfit_share=0.3),
    replace(_PYCBC, efficiency=0.65, ranking_scatter=0.8, misfit_share=0.7),
)
FURTHEST_REDSHIFT = 1.6


def world(first_run, last_run=None):
    """Its catalogues over these runs. Their sky is the simulator's own, which is neither GWTC-3's nor a campaign's."""
    start, end = OBSERVING_RUNS[first_run][0], OBSERVING_RUNS[last_run or first_run][1]
    return replace(
        PRESETS["catalogue"],
        gps_start=start,
        days=(end - start) / SECONDS_PER_DAY,
        far_cut_hz=1 / SECONDS_PER_DAY,
        searches=SEARCHES,
        common_misfit_share=0.2,
        # So deep that the weakest signals are all there. About 35 in 150 days are below a FAR of 1 a year.
        depth=1.5,
        injections_per_day=7,
    )


def reference_sky(preset, mass, rate_per_gpc3_yr, seed):
    """A catalogue whose sources are the LVK's reference population round two equal masses, at a known rate."""
    rng, redshifts = np.random.default_rng(seed), np.linspace(0, FURTHEST_REDSHIFT, 4000)
    volumes = cumulative_trapezoid(volume_time_per_redshift_gpc3(redshifts), redshifts, initial=0)
    count = rng.poisson(rate_per_gpc3_yr * volumes[-1] * preset.seconds / SECONDS_PER_YEAR)
    redshift = np.interp(rng.uniform(0, volumes[-1], count), volumes, redshifts)
    # The second mass is cut at the first, and so is its quantile.
    mass1, mass2 = mass * np.exp(0.1 * ndtri(np.cumprod(rng.random((2, count)), axis=0)))
    spins = rng.uniform(0, 0.998, (2, count)) * rng.uniform(-1, 1, (2, count))
    binaries = Binaries(mass1 * (1 + redshift), mass2 * (1 + redshift), *spins)
    return simulate_sources(observed(binaries, luminosity_distance_mpc(redshift), redshift, preset, rng), preset, rng)
