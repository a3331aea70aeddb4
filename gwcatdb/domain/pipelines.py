"""Search pipelines: the names that we store, the spellings that files use, and the names that we print."""

import re
import unicodedata
from collections.abc import Iterable

from gwcatdb.domain.errors import InputError

DEFAULT_PIPELINES = ("cwb", "gstlal", "mbta", "pycbc")
#: Searches with no template bank. A mass that one reports is stored, but is never a feature.
UNMODELLED_PIPELINES = frozenset({"cwb", "cwb_bbh", "mly", "olib"})

_PRINTED = {
    "aframe": "Aframe",
    "cwb": "cWB",
    "cwb_bbh": "cWB-BBH",
    "gstlal": "GstLAL",
    "mbta": "MBTA",
    "mly": "MLy",
    "olib": "oLIB",
    "pycbc": "PyCBC",
    "pycbc_bbh": "PyCBC-BBH",
    "spiir": "SPIIR",
}
_SPELLINGS = {name.replace("_", ""): name for name in _PRINTED} | {
    "cwb2g": "cwb",
    "mbtaonline": "mbta",
    "pycbcbroad": "pycbc",
    "pycbchighmass": "pycbc_bbh",
    "pycbchyperbank": "pycbc",
    "pycbclive": "pycbc",
}
_SEPARATORS = re.compile(r"[\s_\-\u2010-\u2015]+")

_GAP = r"[\s_\-\u2010-\u2015]?"
#: A known pipeline as a word or words inside a longer name. The longest spelling is tried first.
PIPELINE_INSIDE = re.compile(
    rf"(?<![a-z])(?:{'|'.join(_GAP.join(spelling) for spelling in sorted(_SPELLINGS, key=len, reverse=True))})"
    rf"(?:{_GAP}all{_GAP}sky)?(?![a-z])",
    re.IGNORECASE,
)


def known_pipeline(spelling: str) -> str | None:
    """The stored name of a pipeline that we know, however it is spelt: "PyCBC_HighMass" is "pycbc_bbh"."""
    return _SPELLINGS.get(_SEPARATORS.sub("", _folded(spelling)).removesuffix("allsky"))


def pipeline_in(name: str) -> str | None:
    """The known pipeline that a longer name mentions: "gstlal_inspiral", "GWTC-3_pycbc_bbh_191118"."""
    # SPIIR's program is named after the library that it is built on: gstlal_inspiral_postcohspiir_online.
    if "spiir" in name.casefold():
        return "spiir"
    match = PIPELINE_INSIDE.search(name)
    return known_pipeline(match[0]) if match else None


def stored_pipeline(spelling: str) -> str:
    """The name to store. A pipeline that we do not know keeps its own, in lower case."""
    return known_pipeline(spelling) or _SEPARATORS.sub("_", _folded(spelling))


def parse_pipelines(spellings: str | Iterable[str]) -> tuple[str, ...]:
    """Read "GstLAL,pycbc", or a list of names, as sorted stored names."""
    parts = spellings.split(",") if isinstance(spellings, str) else spellings
    names = {stored_pipeline(part) for part in parts if part.strip()}
    if not names:
        raise InputError("The list of pipelines is empty. Give names with commas between them: gstlal,pycbc.")
    return tuple(sorted(names))


def printed_pipeline(pipeline: str) -> str:
    """The name as the catalogue papers print it."""
    return _PRINTED.get(pipeline, pipeline)


def _folded(spelling: str) -> str:
    return unicodedata.normalize("NFKC", spelling).strip().rstrip(".").casefold()
