"""Names of events, releases and models."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import date
from itertools import count

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.gps import gps_from_utc, utc_stamp

#: Events published before names carried a time of day. GW190521 is not GW190521_074359, so no rule
#: could replace the list.
_TIMES_OF_DAY = {
    "GW150914": "095045",
    "GW151012": "095443",
    "GW151226": "033853",
    "GW170104": "101158",
    "GW170608": "020116",
    "GW170729": "185629",
    "GW170809": "082821",
    "GW170814": "103043",
    "GW170817": "124104",
    "GW170818": "022509",
    "GW170823": "131358",
    "GW190412": "053044",
    "GW190425": "081805",
    "GW190521": "030229",
    "GW190814": "211039",
}
LONG_NAMES = {short: f"{short}_{time_of_day}" for short, time_of_day in _TIMES_OF_DAY.items()}
_OTHER_FORM = LONG_NAMES | {long: short for short, long in LONG_NAMES.items()}

_GW_NAME = re.compile(r"GW\d{6}(_\d{6})?", re.IGNORECASE)
_DATED_NAME = re.compile(r"(?:GW)?(\d\d)(\d\d)(\d\d)_(\d\d)(\d\d)(\d\d)")
_PUBLISHED_NAME = re.compile(r"(GW)?\d{6}_\d{6}|GW\d{6}|[MT]?S\d{6}[a-z]+", re.IGNORECASE)
_SUPEREVENT_ID = re.compile(r"([MT]?S)([0-9]{6}[a-z]+)", re.IGNORECASE)
_STAMP = re.compile(r"(?:GW)?(\d{6}_\d{6})|GW(\d{6})(?!\d)", re.IGNORECASE)
_WITH_ORDINAL = re.compile(r"(GW\d{6}_\d{6})\.\d+")
_LATEX = re.compile(r"\^\{[^{}]*\}|\\[a-z]+|[\\${}~\s]")
_NUMBERED = re.compile(r"(.+)@([0-9]+)", re.DOTALL)
LONGEST_NAME = 200

Names = str | Iterable[str]


def as_names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def tidy_event_name(text: str) -> str:
    """Trim a given name, undo the LaTeX of one that was copied from a paper, and put a GW name into capitals."""
    name = text.strip()
    if _PUBLISHED_NAME.fullmatch(plain := _LATEX.sub("", name.replace(r"\textunderscore", "_"))):
        name = plain
    return name.upper() if _GW_NAME.fullmatch(name) else name


def name_forms(name: str) -> list[str]:
    """The name, followed by its short or long form if it has one."""
    return [name, _OTHER_FORM[name]] if name in _OTHER_FORM else [name]


def spellings(text: str) -> list[str]:
    """What a typed name may be stored as, the likeliest first. A database may hold one that was never tidied."""
    name = tidy_event_name(text)
    superevent = _SUPEREVENT_ID.fullmatch(name)
    usual = [superevent[1].upper() + superevent[2].lower()] if superevent else []
    return list(dict.fromkeys([*name_forms(name), *usual, text.strip(), name.replace("_", r"\_")]))


def is_gw_name(name: str) -> bool:
    return bool(_GW_NAME.fullmatch(name))


def is_superevent_id(name: str) -> bool:
    return bool(_SUPEREVENT_ID.fullmatch(name))


def stated_stamp(name: str) -> str | None:
    """The yymmdd_hhmmss that a name begins with, or the yymmdd of a GW name that has no time of day."""
    match = _STAMP.match(LONG_NAMES.get(name, name))
    return match[1] or match[2] if match else None


def without_ordinal(name: str) -> str:
    """The name without the number that tells two events of one second apart: GW151012_095443.2 loses its .2."""
    match = _WITH_ORDINAL.fullmatch(name)
    return match[1] if match else name


def is_time_name(name: str) -> bool:
    """Whether it is a real event's name that says its time and nothing else."""
    name = without_ordinal(LONG_NAMES.get(name, name))
    return is_gw_name(name) and bool(_DATED_NAME.fullmatch(name))


def gps_time_of_name(name: str) -> float | None:
    """The middle of the second that a name states, or None if it states none.

    Raises ValueError for a name that has the form of a time, but not a possible one.
    """
    match = _DATED_NAME.fullmatch(LONG_NAMES.get(name, name))
    if match is None:
        return None
    year, month, day, hour, minute, second = map(int, match.groups())
    return gps_from_utc(date(2000 + year, month, day), hour, minute, second) + 0.5


def name_from_time(gps_time: float, mock_release: str | None, ordinal: int = 1) -> str:
    """The name that a GPS time gives an event: GWyymmdd_hhmmss, in UTC.

    A mock's is yymmdd_hhmmss_RELEASE, which cannot pass for a real one.
    """
    stamp = utc_stamp(gps_time) + (f".{ordinal}" if ordinal > 1 else "")
    return f"GW{stamp}" if mock_release is None else f"{stamp}_{mock_release}"


def with_free_ordinal(gps_time: float, mock_release: str | None, is_free: Callable[[str], bool]) -> str:
    """The name that a GPS time gives an event, with a number after it if that name is taken.

    An event can hold a neighbouring second's name. As at GWOSC (151012.2), the later one gets a number.
    """
    return next(filter(is_free, (name_from_time(gps_time, mock_release, ordinal) for ordinal in count(1))))


def split_reference(reference: str) -> tuple[str, int | None]:
    """Split NAME@N into the name and the number, which is None for a bare name."""
    match = _NUMBERED.fullmatch(reference)
    return (match[1], int(match[2])) if match else (reference, None)


def check_new_name(kind: str, name: str) -> None:
    """Refuse a name for a release, a model or an event that could not be typed again or told from NAME@N."""
    if not name.strip():
        problem = "is empty"
    elif name != name.strip():
        problem = "begins or ends with a space"
    elif name.startswith("-"):
        problem = "begins with a dash, as an option does"
    elif any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        problem = "holds a control character"
    elif len(name) > LONGEST_NAME:
        problem = f"is longer than {LONGEST_NAME} characters"
    elif split_reference(name)[1] is not None:
        problem = "ends in @N, and gwcatdb gives those numbers itself"
    else:
        return
    raise InputError(f"The {kind} name {name[:LONGEST_NAME]!r} {problem}. Choose another name.")


def refuse_twin(kind: str, name: str, known: Iterable[str]) -> None:
    """Refuse a new name that differs from a known one only in letter case or punctuation."""
    known = list(known)
    twins = [each for each in known if _letters_and_digits(each) == _letters_and_digits(name)]
    if twins and name not in known and _letters_and_digits(name):
        raise InputError(
            f"The {kind} name {name} differs from {twins[0]} only in letter case or punctuation. "
            f"Give {twins[0]} if you mean that {kind}, or else a name that differs in a letter or a digit."
        )


def _letters_and_digits(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))
