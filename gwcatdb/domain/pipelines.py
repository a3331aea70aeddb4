"""Search pipelines: the names that we store, the spellings that files use, and the names that we print."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import combinations_with_replacement

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.names import LONGEST_NAME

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
    "sgnl": "SGNL",
    "spiir": "SPIIR",
}
#: Words that say which program ran, or when, and leave the search the same.
_DECORATIONS = "2g|allsky|broad|hyperbank|inspiral|live|ll|lowlatency|offline|online|pipeline|postcoh|search"
#: Searches of any pipeline whose FAR and SNR do not compare with those of its main one.
_SEARCHES_APART = "earlywarning|ssm"
_BBH_SEARCHES = {("cwb", "bbh"), ("pycbc", "bbh"), ("pycbc", "highmass")}
_PIPELINE = re.compile("|".join(name for name in _PRINTED if "_" not in name))
_WORD = f"{_DECORATIONS}|{_SEARCHES_APART}|bbh|highmass"
#: SPIIR's program is named after the library that it is built on: gstlal_inspiral_postcohspiir_online.
_SPELLING = re.compile(
    rf"(?:gstlal(?=.*spiir))?(?:{_DECORATIONS})*(?P<pipeline>{_PIPELINE.pattern})(?P<words>(?:{_WORD})*)"
)
_SEPARATORS = re.compile(r"[\s_\-\u2010-\u2015]+")
_PUNCTUATION = re.compile(r"[\s_\-\u2010-\u2015.,:/()\[\]]+")


def known_pipeline(spelling: str) -> str | None:
    """The stored name of a search that we know, however it is spelt: "GstLAL (offline)" is "gstlal".

    Every word must be known, so "pycbc_mine" is none of ours.
    """
    match = _SPELLING.fullmatch(_squashed(spelling))
    if match is None:
        return None
    pipeline, searches = match["pipeline"], []
    for word in re.findall(_WORD, match["words"]):
        if (pipeline, word) in _BBH_SEARCHES:
            searches.append("bbh")
        elif re.fullmatch(_SEARCHES_APART, word):
            searches.append(word)
        elif not re.fullmatch(_DECORATIONS, word):
            return None
    return "_".join([pipeline, *dict.fromkeys(searches)])


def stored_pipeline(spelling: str, search: str = "") -> str:
    """The name to store. A pipeline that we do not know keeps its own, in lower case.

    `search` is what GraceDB gives beside the pipeline. It counts only where it names a search that is apart.
    """
    pipeline, search = known_pipeline(spelling) or _SEPARATORS.sub("_", _folded(spelling)), _squashed(search)
    if pipeline and re.fullmatch(_SEARCHES_APART, search) and not pipeline.endswith(search):
        return f"{pipeline}_{search}"
    return known_pipeline(f"{pipeline} {search}") or pipeline


def find_pipeline(name: str) -> tuple[str, str] | None:
    """The known search that a longer name mentions, in the most words, and what is left of the name without it."""
    if len(name) > LONGEST_NAME or not _PIPELINE.search(_squashed(name)):
        return None
    words = re.finditer(r"[^\W\d_]+|\d+", name)
    spans = [(first.start(), last.end()) for first, last in combinations_with_replacement(words, 2)]
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        if pipeline := known_pipeline(name[start:end]):
            return pipeline, name[:start] + name[end:]
    return None


def pipeline_in(name: str) -> str | None:
    """The known search that a title mentions, whatever else it says: "GWTC-3_pycbc_bbh_191118"."""
    found = find_pipeline(name)
    return found[0] if found else None


def narrowest_search(pipeline: str, *others: str | None) -> str:
    """The pipeline, or a search of it that is among `others`. Such searches run one program, and say only its name."""
    return next((other for other in others if other and other.startswith(f"{pipeline}_")), pipeline)


def parse_pipelines(spellings: str | Iterable[str]) -> tuple[str, ...]:
    """Read "GstLAL,pycbc", or a list of names, as sorted stored names."""
    parts = spellings.split(",") if isinstance(spellings, str) else spellings
    names = {stored_pipeline(part) for part in parts if part.strip()}
    if not names:
        raise InputError("The list of pipelines is empty. Give names with commas between them: gstlal,pycbc.")
    if max(map(len, names)) > LONGEST_NAME:
        raise InputError(f"A pipeline's name has over {LONGEST_NAME} characters. Give names with commas between them.")
    return tuple(sorted(names))


def parse_pipeline(spelling: str) -> str:
    """Read `--pipeline` as a stored name."""
    if not isinstance(spelling, str) or "," in spelling or not 0 < len(stored_pipeline(spelling)) <= LONGEST_NAME:
        raise InputError(f"--pipeline is {spelling!r:.60}, but takes the name of one search, such as pycbc.")
    return stored_pipeline(spelling)


def printed_pipeline(pipeline: str) -> str:
    """The name as the catalogue papers print it."""
    return _PRINTED.get(pipeline, pipeline)


def _folded(spelling: str) -> str:
    return unicodedata.normalize("NFKC", spelling).strip().rstrip(".").casefold()


def _squashed(spelling: str) -> str:
    return _PUNCTUATION.sub("", _folded(spelling))


def printed_pipelines(pipelines: Iterable[str]) -> str:
    """The pipelines that saw one candidate, as "GstLAL + MBTA"."""
    return " + ".join(map(printed_pipeline, sorted(pipelines)))
