"""What a column's name means, and the unit that it states."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache

from gwcatdb.domain.columns import TEMPLATE_COLUMNS
from gwcatdb.domain.frames import TRIGGER_DETAILS
from gwcatdb.domain.pipelines import find_pipeline
from gwcatdb.domain.quantities import DETECTOR_QUANTITIES, SOURCE_CLASSES
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_HOUR, SECONDS_PER_YEAR

#: The seconds in the period of each value of `--far-unit`.
FAR_UNITS = {"hz": 1.0, "per-year": SECONDS_PER_YEAR}
#: Added to the name of a mass that the file's description puts in the source frame.
SOURCE_FRAME = " (source frame)"

#: Names are compared without case, spaces or punctuation, so "GPS time" is "gpstime".
_SPELLINGS = {
    "gps_time": "gps gpsseconds timegps tgps endtime geocenttime geocentendtime timegeocenter tc t0",
    "nanoseconds": "gpstimens endtimens geocentendtimens",
    "utc": "utctime timeutc datetimeutc utcdatetime dateutc timestamputc eventtimeutc",
    "time": "eventtime triggertime injectiontime datetime",
    "name": "event eventname commonname gwname",
    "alias": "superevent supereventid",
    "pipeline": "pipelinename searchpipeline",
    "search": "",
    "far": "falsealarmrate combinedfar",
    "ifar": "inversefar inversefalsealarmrate",
    "far_bound": "",
    "p_astro": "astrophysicalprobability",
    "p_astro_bound": "",
    "snr": "networksnr snrnetwork netsnr snrnet networkmatchedfiltersnr signaltonoiseratio",
    "chisq": "chi2 chisquared",
    "chirp_mass": "mchirp mc",
    "total_mass": "mtotal mtot",
    "mass1": "m1",
    "mass2": "m2",
    "mass1_source": "m1source m1src mass1src sourcemass1 srcmass1 mass1sourceframe m1sourceframe",
    "mass2_source": "m2source m2src mass2src sourcemass2 srcmass2 mass2sourceframe m2sourceframe",
    "spin1z": "s1z chi1z",
    "spin2z": "s2z chi2z",
    "distance": "dist luminositydistance dl",
    "redshift": "z",
    "label": "issignal",
    "dq_status": "dataquality",
    "simulated": "issimulated",
    "triggered": "ifos ifo trig triggeredifos triggereddetectors triggeredinstruments",
    "instruments": "inst detectors",
    "stated_observing": "obs observing observingifos observingdetectors observinginstruments oninstruments",
    "superevent_status": "labels supereventlabels",
}
_SPELLINGS |= {name: "" for name in (*SOURCE_CLASSES, *TEMPLATE_COLUMNS) if name not in _SPELLINGS}
_TARGETS = {"far": "far_hz", "ifar": "far_hz", "distance": "distance_mpc", "search": "pipeline"}
_TARGETS |= dict.fromkeys(("utc", "time"), "gps_time") | {"instruments": "triggered"}
#: yr-1, yr ^ -1, yr**(-1), {yr}$^{-1}$, yr<sup>-1</sup> and the like.
_TO_THE_MINUS_ONE = re.compile(r"([a-z]+)(?:[\s{}()$^*]|<sup>)*[-\u2010-\u2015\u2212]\s*1\b(?:</sup>)?")
_LATEX_UPRIGHT = re.compile(r"\\(?:mathrm|textrm|text|rm)")
#: The things that a rate counts do not change its unit.
_COUNTED = re.compile("^(?:events?|counts?)(?=per)")


def _squashed(text: str) -> str:
    text = _LATEX_UPRIGHT.sub(" ", unicodedata.normalize("NFKC", text).casefold())
    text = _TO_THE_MINUS_ONE.sub(_inverse_period, text)
    text = re.sub(r"(?:\b1|(?<=_)1)?\s*/", "per", text)
    return re.sub(r"[\W_]", "", text.replace("%", "percent").replace("\u2609", "sun").replace("\u2299", "sun"))


def _inverse_period(match: re.Match[str]) -> str:
    return f"per{match[1]}" if f"per{match[1]}" in _UNITS["far"] else match[0]


def _stems() -> dict[str, str]:
    spellings = {name: [name.replace("_", ""), *others.split()] for name, others in _SPELLINGS.items()}
    for name in ("chirp_mass", "total_mass", "mass1", "mass2"):
        frames = ("", "det", "detector", "detectorframe")
        spellings[name] = [stem + frame for stem in spellings[name] for frame in frames]
    for name in DETECTOR_QUANTITIES:
        quantity, detector = name.split("_")
        spellings[name] = [form for stem in spellings[quantity] for form in (stem + detector, detector + stem)]
    return {stem: name for name, stems in spellings.items() for stem in stems}


_STEMS = _stems()
_PERIODS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), SECONDS_PER_HOUR),
    **dict.fromkeys(("d", "day", "days"), SECONDS_PER_DAY),
    **dict.fromkeys(("y", "yr", "yrs", "year", "years"), SECONDS_PER_YEAR),
}
_TIME_UNITS = dict.fromkeys(("", "s", "sec", "seconds", "gps", "gpss", "gpsseconds"), 1.0)
_MASS_UNITS = dict.fromkeys(("", "msun", "msol", "modot", "solmass", "solarmass", "solarmasses"), 1.0)
_UNITS: dict[str, dict[str, float]] = {
    "far": dict.fromkeys(("hz", "hertz"), 1.0)
    | dict.fromkeys(("yr", "year", "pera", "perannum"), SECONDS_PER_YEAR)
    | {f"per{period}": seconds for period, seconds in _PERIODS.items()},
    "ifar": _PERIODS,
    "distance": {"": 1.0, "mpc": 1.0, "gpc": 1e3, "kpc": 1e-3, "pc": 1e-6},
    "gps_time": _TIME_UNITS,
    "time": _TIME_UNITS,
    "p_astro": {"": 1.0},
    "utc": {"": 1.0, "iso": 1.0},
} | {name: _MASS_UNITS for name in _STEMS.values() if "mass" in name}


@dataclass(frozen=True)
class Header:
    """A column's meaning.

    `scale` is the size of its unit: in Mpc for a distance, and the period in seconds for a FAR or an IFAR.
    It is None where the unit is needed and not stated, or is the `unknown_unit`.
    """

    meaning: str
    scale: float | None
    unknown_unit: str | None = None

    @property
    def target(self) -> str:
        """The frame's column that it fills."""
        return _TARGETS.get(self.meaning, self.meaning)

    @property
    def is_detail(self) -> bool:
        return self.target in TRIGGER_DETAILS


@lru_cache(maxsize=4096)
def understand(name: str) -> Header | None:
    """What a column of this name holds, or None if we do not know it."""
    if SOURCE_FRAME in name:
        header = understand(name.replace(SOURCE_FRAME, ""))
        if header is None or header.meaning not in ("mass1", "mass2"):
            return None
        return replace(header, meaning=f"{header.meaning}_source")
    key = _squashed(name)
    for length in range(len(key), 0, -1) if len(key) < 80 else ():
        if meaning := _STEMS.get(key[:length]):
            units, unit = _UNITS.get(meaning, {"": 1.0}), key[length:]
            unit = _COUNTED.sub("", unit)
            # "distance in Mpc" and "distance / Mpc" are both in Mpc.
            scale = units.get(unit, units.get(re.sub("^(?:in|per)(?=.)", "", unit)))
            if scale or not unit:
                return Header(meaning, scale)
    # A source-frame mass is another quantity, not another unit.
    if (bracketed := re.fullmatch(r"([^(\[]+)[(\[]([^)\]]+)[)\]]", name)) and not re.search("source|src", key):
        header = understand(bracketed[1])
        if header and header.meaning in _UNITS:
            return Header(header.meaning, None, bracketed[2])
    return None


@lru_cache(maxsize=4096)
def split_pipeline(name: str) -> tuple[str, str] | None:
    """The pipeline and the rest of a name such as "FAR_cWB" or "GstLAL SNR", if we know both."""
    found = find_pipeline(name)
    if found is None:
        return None
    rest = re.sub(r"[(\[]\s*[)\]]+", "", found[1]).lstrip(" _-)]").rstrip(" _-")
    return (found[0], rest) if understand(rest) else None
