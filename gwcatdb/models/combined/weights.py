"""How much each of a mock's candidates counts: its noise by the searches' FARs, and its signals by the sky's masses."""

import numpy as np
import pandas as pd

from gwcatdb.arrays import Floats
from gwcatdb.domain.quantities import chirp_mass_of
from gwcatdb.models.combined.sightings import Sightings

#: Detector-frame chirp masses that part neutron stars, mixed pairs, and light, usual and heavy black holes.
CHIRP_MASS_EDGES = np.array([2.0, 5.0, 15.0, 40.0, 80.0])
#: The share of each among the signals that are found. They are the built-in mock's, but for about twice its neutron
#: stars, as a hedge.
SKY_SHARES = np.array([0.04, 0.07, 0.2, 0.4, 0.26, 0.03])
FEWEST_IN_CLASS = 10
#: A mock that lacks more of the sky than this cannot be weighted to it.
_MOST_MISSING_SHARE = 0.2

_CANDIDATES_PER_BAND = 50
#: Noise that other searches rank higher can seem to use up a band's whole rate, where a mock is small.
_LEAST_OWN_SHARE = 0.1
_ROUNDS = 10


def noise_rates(noise: Sightings) -> Floats:
    """How many noise events a year each candidate stands for, if each search's noise below a FAR comes at that rate.

    So neither the mock's length nor its count of noise matters, and its weak noise may be decimated. A candidate
    belongs to a band of FAR of the search that ranks it best. Its band shares what other searches' candidates leave.
    """
    far_per_year, rates = noise.far_per_year, np.zeros(len(noise.mass))
    leader = far_per_year.argmin(axis=1)
    bands = []
    for search in np.unique(leader):
        leads, follows = leader == search, (leader != search) & noise.is_seen[:, search]
        own = np.sort(far_per_year[leads, search])
        tops = np.unique(own[::-1][::_CANDIDATES_PER_BAND][: max(len(own) // _CANDIDATES_PER_BAND, 1)])
        bands.append((leads, follows, np.diff(tops, prepend=0), np.searchsorted(tops, far_per_year[:, search])))
    for _ in range(_ROUNDS):
        for leads, follows, widths, band in bands:
            taken = np.bincount(band[follows], rates[follows], len(widths) + 1)[:-1]
            rates[leads] = (np.maximum(widths - taken, _LEAST_OWN_SHARE * widths) / np.bincount(band[leads]))[
                band[leads]
            ]
    return rates


def injected_chirp_masses(injections: pd.DataFrame) -> pd.Series:
    """In the detector frame. Source-frame masses with no redshift stand in, since the classes are wide."""
    source = chirp_mass_of(injections["mass1_source"], injections["mass2_source"])
    return chirp_mass_of(injections["mass1"], injections["mass2"]).fillna(
        source * (1 + injections["redshift"].fillna(0))
    )


def signal_weights(signals: pd.DataFrame) -> Floats | None:
    """The `population_weights` of these rows of a mock's truth. A campaign's rows have their `weight` already."""
    return signals["weight"].to_numpy() if "weight" in signals else population_weights(signals["chirp_mass"].to_numpy())


def population_weights(chirp_masses: Floats) -> Floats | None:
    """Weights that give signals the sky's mix of masses, or None if too few masses, or too few kinds, are known."""
    is_known = np.isfinite(chirp_masses)
    classes = np.digitize(chirp_masses, CHIRP_MASS_EDGES)
    counts = np.bincount(classes[is_known], minlength=len(SKY_SHARES))
    if 2 * is_known.sum() < len(is_known) or SKY_SHARES[counts < FEWEST_IN_CLASS].sum() > _MOST_MISSING_SHARE:
        return None
    return np.asarray(is_known * (SKY_SHARES / np.maximum(counts, FEWEST_IN_CLASS))[classes])
