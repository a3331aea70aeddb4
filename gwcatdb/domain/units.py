"""Units of time and of false-alarm rate (FAR), and the usual FAR cuts."""

import math
import re
from typing import Any

from gwcatdb.domain.errors import InputError

SECONDS_PER_HOUR = 3600.0
SECONDS_PER_DAY = 86400.0
SECONDS_PER_YEAR = 365.25 * SECONDS_PER_DAY

NO_FAR_CUT = math.inf
#: From the tightest to the loosest.
STANDARD_FAR_CUTS_HZ = {
    "one a day": 1 / SECONDS_PER_DAY,
    "two a day": 2 / SECONDS_PER_DAY,
    "one an hour": 1 / SECONDS_PER_HOUR,
    "none": NO_FAR_CUT,
}
#: Most triggers above one a month are noise. The margin is for rounding.
WEAK_FAR_HZ = 13.2 / SECONDS_PER_YEAR
#: A FAR that sits on a cut can cross it in the last bits when its unit is converted.
FAR_CUT_SLACK = 1 + 1e-9
#: A value that comes back in another unit can differ by this share, in its last bits, and has not changed.
UNIT_ROUNDING = 1e-14
#: Where a search gave no FAR, this one is stored as a lower bound, so that it ranks last. It is never shown.
NO_FAR_HZ = 1.0

_SECONDS_PER = {
    "hz": 1.0,
    "s": 1.0,
    "hour": SECONDS_PER_HOUR,
    "hr": SECONDS_PER_HOUR,
    "day": SECONDS_PER_DAY,
    "year": SECONDS_PER_YEAR,
    "yr": SECONDS_PER_YEAR,
}
_RATE = re.compile(rf"(one|two|\d*\.?\d+(?:e[+-]?\d+)?)[ _-]*(?:/|per|an?)?[ _-]*({'|'.join(_SECONDS_PER)})")


def lacks_far(far_hz: Any, far_bound: Any) -> Any:
    """Whether the search gave no FAR, for one trigger or for columns of them."""
    return (far_hz == NO_FAR_HZ) & (far_bound == ">")


def parse_far_cut_hz(text: str) -> float:
    """Read a FAR cut such as "2/day", "one an hour", "1e-5 Hz" or "none". A bare number is refused."""
    words = text.strip().lower()
    if words == "none":
        return NO_FAR_CUT
    if match := _RATE.fullmatch(words):
        count = float({"one": "1", "two": "2"}.get(match[1], match[1]))
        if count > 0:
            cut_hz = count / _SECONDS_PER[match[2]]
            # 730.5 a year is two a day, and must compare equal to it.
            return next(
                (each for each in STANDARD_FAR_CUTS_HZ.values() if math.isclose(each, cut_hz, rel_tol=1e-4)), cut_hz
            )
    raise InputError(
        f"'{text}' is not a FAR cut. Give a positive rate with its unit, such as 1/day, 2/day, 1/hour, "
        "730.5/year or 2.3e-5Hz, or 'none'."
    )


def describe_far_cut(far_cut_hz: float) -> str:
    """Put a FAR cut into words: "two a day", "none" or "100 a year"."""
    for words, standard_hz in STANDARD_FAR_CUTS_HZ.items():
        if math.isclose(far_cut_hz, standard_hz):
            return words
    return " a ".join(_rate_and_period(far_cut_hz))


def far_cut_option(far_cut_hz: float) -> str:
    """A FAR cut as `--far-cut` takes it without quotation marks: "2/day"."""
    if far_cut_hz == NO_FAR_CUT:
        return "none"
    if math.isclose(far_cut_hz, 1 / SECONDS_PER_HOUR):
        return "1/hour"
    return "/".join(_rate_and_period(far_cut_hz))


def _rate_and_period(far_hz: float) -> tuple[str, str]:
    """A whole number a day, or else any number a year."""
    per_day = round(far_hz * SECONDS_PER_DAY)
    if math.isclose(far_hz * SECONDS_PER_DAY, per_day):
        return str(per_day), "day"
    return f"{far_hz * SECONDS_PER_YEAR:.6g}", "year"


def tightest_far_cut_hz(highest_far_hz: float) -> float:
    """The tightest standard cut that a trigger with this FAR passes."""
    return next(cut for cut in STANDARD_FAR_CUTS_HZ.values() if highest_far_hz <= cut * FAR_CUT_SLACK)
