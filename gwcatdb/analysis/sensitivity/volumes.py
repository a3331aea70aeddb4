"""Sensitive volume-times, as sums over the injections that a selection found."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtr

from gwcatdb.arrays import Booleans, Floats
from gwcatdb.domain.campaign_content import CampaignContent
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
#: In widths: a campaign must reach so far on each side, which holds 99%, and rows farther away add nothing.
_NEEDED_WIDTHS, _FARTHEST_WIDTHS = 2.33, 7
#: A volume is a lower bound if more of it than this may be missing.
_LEAST_MISSING_SHARE = 0.01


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


def reference_volumes(
    content: CampaignContent, is_found: Mapping[str, Booleans], is_unknown: Mapping[str, Booleans]
) -> Iterator[Volume]:
    """Each selection's volume, for each pair of masses that the campaign spans.

    `is_unknown` marks the rows that a selection may have found too, had the campaign every result.
    """
    weights, masses = volume_weights(content.rows), content.rows[["mass1_source", "mass2_source"]]
    mass1, mass2 = (masses[name].to_numpy() for name in masses.columns)
    log_masses = np.log(mass1), np.log(mass2)
    for centres in REFERENCE_MASSES:
        offsets = [np.abs(values - np.log(centre)) / _WIDTH for values, centre in zip(log_masses, centres, strict=True)]
        near = np.flatnonzero(np.maximum(*offsets) < _FARTHEST_WIDTHS)
        if not _is_spanned(masses, centres) or not (np.maximum(*offsets)[near] < _NEEDED_WIDTHS).any():
            continue
        terms = weights[near] * reference_density(mass1[near], mass2[near], *centres)
        for selection, is_in in is_found.items():
            own, missing = terms[is_in[near]], terms[(is_unknown[selection] & ~is_in)[near]]
            figures = volume_time(own, content.total_generated, content.analysis_time_s)
            is_lower_bound = bool(missing.sum() > _LEAST_MISSING_SHARE * own.sum())
            yield Volume(selection, float(centres[0]), float(centres[1]), *figures, is_lower_bound)


def _is_spanned(masses: pd.DataFrame, centres: tuple[float, float]) -> bool:
    reach = np.exp(_NEEDED_WIDTHS * _WIDTH)
    return bool(
        masses["mass1_source"].max() >= centres[0] * reach and masses["mass2_source"].min() <= centres[1] / reach
    )
