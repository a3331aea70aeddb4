"""What a campaign's fields must say of each other. The reader has met no real file, so it takes nothing on trust."""

import logging
from collections.abc import Mapping

import numpy as np
import pandas as pd

from gwcatdb.arrays import Booleans, Floats
from gwcatdb.domain.campaign_content import spin_magnitude
from gwcatdb.domain.cosmology import luminosity_distance_mpc
from gwcatdb.domain.quantities import chirp_mass_of
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.domain.units import SECONDS_PER_DAY
from gwcatdb.readers.campaigns.fields import Fields

log = logging.getLogger(__name__)

#: Far above the rounding of a float32.
_ROUNDING = 1e-3
#: The cosmologies in use differ by less, and a comoving distance by more.
_DISTANCE_TOLERANCE = 0.05
#: O4a's campaign starts 24 days before the run.
_OUTSIDE_A_RUN_S = 60 * SECONDS_PER_DAY
#: An analysis time is at least this share of the rows' span, as a cumulative file's is, and at most this many times the
#: length of their runs, as that of one run's rows may be. Any other unit than the second lies outside.
_LEAST_SHARE_OF_SPAN, _MOST_RUNS = 0.05, 5
#: A spread of FARs says something of their unit only where there are this many.
_FEWEST_TO_JUDGE = 100
#: A fifth of what a search finds is above this FAR per year, and nothing that it keeps is above as many hertz.
_WEAK_FAR = 0.01
_MOST_SHARE_AT_ZERO = 0.3


def totals(fields: Fields, gps_times: Floats, time_attribute: str) -> tuple[int, float]:
    """The number that were drawn and the analysis time, once they fit the rows."""
    n_generated, time_s = fields.attribute("total_generated"), fields.attribute(time_attribute)
    if not n_generated or not time_s:
        raise fields.error(f"its attribute {time_attribute if n_generated else 'total_generated'} is missing or zero")
    if not 0 < len(gps_times) <= n_generated < 2**62:
        raise fields.error(f"has {len(gps_times):,} rows, and a total_generated of {n_generated:,.0f}")
    n_accepted, n_rejected = fields.attribute("n_accepted"), fields.attribute("n_rejected")
    if n_accepted is not None and n_rejected is not None and abs(n_accepted + n_rejected - n_generated) > 1:
        raise fields.error("n_accepted and n_rejected do not add up to total_generated")
    if not len(gps_times) <= (n_accepted or fields.attribute("num_accepted") or n_generated) <= n_generated:
        raise fields.error("the number accepted is not between the number of rows and total_generated")
    is_near = {
        (start, end): (start - _OUTSIDE_A_RUN_S < gps_times) & (gps_times < end + _OUTSIDE_A_RUN_S)
        for start, end in OBSERVING_RUNS.values()
    }
    fields.require(np.any(list(is_near.values()), axis=0), "the time is not a GPS time in or near an observing run")
    runs_s = sum(end - start for (start, end), near in is_near.items() if near.any())
    if not _LEAST_SHARE_OF_SPAN * np.ptp(gps_times) <= time_s <= _MOST_RUNS * runs_s:
        days = np.ptp(gps_times) / SECONDS_PER_DAY
        raise fields.error(f"{time_attribute} is {time_s:g}, which cannot be the seconds in its {days:,.0f} days")
    return round(n_generated), time_s


def whole(fields: Fields, is_found: Booleans) -> None:
    """O3's layout has a row for each accepted injection. Only those that were not found may have been taken out."""
    n_accepted = fields.attribute("n_accepted") or 0
    if len(is_found) < n_accepted:
        if not is_found.all():
            raise fields.error(f"has only {len(is_found):,} of the {n_accepted:,.0f} rows that n_accepted states")
        log.warning("%s has fewer rows than n_accepted. The others are taken as not found.", fields.file)


def truth(fields: Fields, rows: pd.DataFrame, field_of: Mapping[str, str]) -> None:
    """The true parameters must be possible, and in the frames and units that their names state."""
    values = {name: rows[name].to_numpy() for name in rows.columns}
    for name, column in values.items():
        fields.require(np.isfinite(column), f"{field_of[name]} is not a finite number")
    for name in ("mass2_source", "redshift", "weight"):
        fields.require(values[name] > 0, f"{field_of[name]} is not above zero")
    fields.require(values["mass2_source"] <= values["mass1_source"], "mass2_source is above mass1_source")
    for body in (1, 2):
        mass, size = f"mass{body}", spin_magnitude(rows, body)
        if mass in values:
            stretch = values[mass] / values[f"{mass}_source"]
            is_close = np.isclose(stretch, 1 + values["redshift"], _ROUNDING)
            fields.require(is_close, f"{field_of[mass]} is not {mass}_source times one plus the redshift")
        fields.require((size > 0) & (size <= 1 + _ROUNDING), f"the size of spin{body} is zero or above 1")
        if (stated := f"spin{body}_magnitude") in fields:
            fields.require(np.isclose(size, fields[stated], _ROUNDING), f"{stated} is not the size of spin{body}")
        if not (values[f"spin{body}x"].any() or values[f"spin{body}y"].any()):
            raise fields.error(f"every spin{body} is aligned, so its density cannot be one in six spin components")
    if "distance_mpc" in values:
        is_close = np.isclose(values["distance_mpc"], luminosity_distance_mpc(values["redshift"]), _DISTANCE_TOLERANCE)
        fields.require(is_close, f"{field_of['distance_mpc']} is not the redshift's luminosity distance in Mpc")


def fars(fields: Fields, of_search: Mapping[str, str], is_found: Booleans) -> None:
    name = of_search["far"]
    far = fields[name]
    fields.require(~is_found | (far >= 0), f"{name} is negative")
    if "ifar" in of_search:
        ifar = fields[of_search["ifar"]]
        with np.errstate(all="ignore"):
            # At the lowest FARs one of the two may have overflowed.
            agrees = np.isclose(far, 1 / ifar, _ROUNDING, atol=1e-30) | (np.isnan(far) & ~(ifar > 0))
        fields.require(agrees, f"{name} is not the inverse of {of_search['ifar']}, as it would be per year")
    if is_found.sum() >= _FEWEST_TO_JUDGE:
        if (far[is_found] == 0).mean() > _MOST_SHARE_AT_ZERO:
            raise fields.error(f"{name} is so often zero that this may stand for nothing found, which should be inf")
        if far[is_found].max() < _WEAK_FAR:
            raise fields.error(f"{name} never reaches {_WEAK_FAR}, so it seems to be in hertz, and not per year")


def template_frame(fields: Fields, name: str, figures: Mapping[str, Floats], rows: pd.DataFrame) -> None:
    """A clear signal's template has about its chirp mass, in the detector frame."""
    is_clear = (figures["far_per_year"] < 1) & np.isfinite(figures["chirp_mass"])
    if is_clear.sum() >= _FEWEST_TO_JUDGE:
        clear = rows[is_clear]
        to_source = np.log(
            figures["chirp_mass"][is_clear] / chirp_mass_of(clear["mass1_source"], clear["mass2_source"])
        )
        if np.abs(to_source).median() < np.abs(to_source - np.log1p(clear["redshift"])).median() / 2:
            raise fields.error(f"{name} follows the injections' masses in the source frame, not the detector frame")


def polar_angles(fields: Fields) -> None:
    for name in ("lnpdraw_spin1_polar_angle", "lnpdraw_spin2_polar_angle"):
        if len(fields[name]) >= _FEWEST_TO_JUDGE and np.allclose(fields[name], -np.log(2)):
            raise fields.error(f"{name} is a density in the cosine of the angle, and not in the angle")
