"""Sensitive volume-times, as sums over the injections that a selection found."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtr

from gwcatdb.analysis.sensitivity.found import LEAST_MISSING_SHARE, Found
from gwcatdb.arrays import Floats
from gwcatdb.domain.campaign_content import CampaignContent, spin_magnitude
from gwcatdb.domain.campaigns import largest_spin
from gwcatdb.domain.coverage import chance_of_silence
from gwcatdb.domain.sensitivity import Volume
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.models.campaigns.population import volume_weights

#: Those of GWTC-3's table of sensitivities (arXiv:2111.03606), in solar masses, in the source frame.
REFERENCE_MASSES = (
    (35, 35), (35, 20), (35, 1.5), (20, 20), (20, 10), (20, 1.5), (10, 10), (10, 5), (10, 1.5), (5, 5), (5, 1.5),
    (1.5, 1.5),
)  # fmt: skip
#: Of the logarithm of each mass.
_WIDTH = 0.1
#: In widths: 98% of each mass lies within the first, and rows beyond the second add nothing.
_CORE_WIDTHS, _FARTHEST_WIDTHS = 2.33, 7
#: The rows are not drawn from the reference population, and in parts of it may be this many times as sparse.
_SPARSENESS, _LEAST_CHANCE = 4, 1e-3
#: Sources go on beyond the draw if the farthest twentieth of its redshifts has this share of a volume, in enough rows.
_EDGE_SHARE, _FEWEST_AT_EDGE = 0.05, 10


def reference_density(mass1: Floats, mass2: Floats, centre1: float, centre2: float) -> Floats:
    """Each mass is log-normal. The second is cut at the first, and renormalised."""
    first, second = np.log(mass1 / centre1) / _WIDTH, np.log(mass2 / centre2) / _WIDTH
    below = ndtr(np.log(mass1 / centre2) / _WIDTH)
    return np.asarray(np.exp(-(first**2 + second**2) / 2) / (2 * np.pi * _WIDTH**2 * mass1 * mass2 * below))


def volume_time(terms: Floats, total_generated: int, analysis_time_s: float) -> tuple[float, float, float]:
    """The volume-time that these found injections give, with its error and its effective count."""
    scale = analysis_time_s / SECONDS_PER_YEAR / total_generated
    vt = scale * float(terms.sum())
    variance = scale**2 * float(np.square(terms).sum()) - vt**2 / total_generated
    return (vt, variance**0.5, vt**2 / variance) if variance > 0 else (vt, vt, 0.0)


def reference_volumes(content: CampaignContent, found: Found) -> Iterator[Volume]:
    """Each selection's volume, for each pair of masses at which the campaign has any injection."""
    weights = volume_weights(content.rows)
    mass1, mass2 = (content.rows[f"mass{body}_source"].to_numpy() for body in "12")
    log_masses = np.log([mass1, mass2])
    for centres in REFERENCE_MASSES:
        offsets = np.abs(log_masses - np.log(centres)[:, np.newaxis]).max(axis=0) / _WIDTH
        if not (is_core := offsets < _CORE_WIDTHS).any():
            continue
        near = np.flatnonzero(offsets < _FARTHEST_WIDTHS)
        terms = weights[near] * reference_density(mass1[near], mass2[near], *centres)
        is_partial = _has_hole(content.rows[is_core], centres) or _stops_short(
            content.rows["redshift"].iloc[near], terms
        )
        for selection, is_found in found.is_found.items():
            figures = volume_time(terms[is_found[near]], content.total_generated, content.analysis_time_s)
            is_lower_bound = is_partial or found.may_lack(selection, terms, near)
            yield Volume(selection, float(centres[0]), float(centres[1]), *figures, is_lower_bound)


def _has_hole(rows: pd.DataFrame, centres: tuple[float, float]) -> bool:
    """Whether a stretch of the reference population's masses or spins has no injection, beyond chance."""
    masses = [rows[f"mass{body}_source"].to_numpy() for body in "12"]
    first, second = (ndtr(np.log(mass / centre) / _WIDTH) for mass, centre in zip(masses, centres, strict=True))
    second /= ndtr(np.log(masses[0] / centres[1]) / _WIDTH)
    spins = (spin_magnitude(rows, body) / largest_spin(mass) for body, mass in enumerate(masses, start=1))
    for quantiles in (first, second, *spins):
        inside = np.sort(quantiles[quantiles <= 1])
        widest = np.diff(inside, prepend=0, append=1).max()
        if widest > LEAST_MISSING_SHARE and chance_of_silence(widest, len(inside) // _SPARSENESS) < _LEAST_CHANCE:
            return True
    return False


def _stops_short(redshifts: pd.Series, terms: Floats) -> bool:
    is_at_edge = (redshifts > 0.95 * redshifts.max()).to_numpy()
    edge = terms[is_at_edge]
    return bool(edge.sum() > _EDGE_SHARE * terms.sum() and edge.sum() ** 2 > _FEWEST_AT_EDGE * (edge @ edge))
