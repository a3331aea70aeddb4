"""The layout of the GWTC-2.1 and GWTC-3 candidate releases.

Each search has a folder of trigger files, IFOS-PIPELINE_Tag-GPS-1.xml, with p_astro in pastro/ under the same stem.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.pipelines import known_pipeline, narrowest_search, pipeline_in
from gwcatdb.domain.prose import counted
from gwcatdb.domain.rows import Record
from gwcatdb.readers.details import ROUNDING, class_record
from gwcatdb.readers.request import Reading, Request
from gwcatdb.readers.values import number

logger = logging.getLogger(__name__)

_SEARCH_FOLDER = re.compile(r"[a-z]+_(?:all_?sky|highmass)", re.IGNORECASE)
_STEM = re.compile(r"(?:[A-Z]\d)+-([A-Za-z_]+)-(\d{9,10})-\d+")
_SKY_MAP_FOLDER = re.compile(r"skymaps?(?:_ligolw)?", re.IGNORECASE)

#: A folder, and what files in it share if they belong together.
_Key = tuple[PurePosixPath, str]


def is_aside(place: PurePosixPath) -> bool:
    """Whether XML here is a by-product in a subfolder of a search, and not a trigger."""
    return bool(_SKY_MAP_FOLDER.fullmatch(place.parent.name) or _SEARCH_FOLDER.fullmatch(place.parent.parent.name))


def pipeline_at(place: PurePosixPath, stated: str | None) -> str | None:
    """The pipeline of a trigger file, from its name, its folder, and what its content has `stated`."""
    stem = _STEM.match(place.name)
    by_name, by_folder = known_pipeline(stem[1]) if stem else None, known_pipeline(place.parent.name)
    is_published = _SEARCH_FOLDER.fullmatch(place.parent.name)
    pipeline = (by_folder if is_published else None) or by_name or stated or by_folder
    return pipeline and narrowest_search(pipeline, by_name, by_folder)


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and ("Astro" in document or "Terrestrial" in document)


def read(document: dict[str, Any], request: Request) -> Reading:
    reading = Reading("p_astro JSON")
    reading.probabilities = probabilities_of(document, request.file, reading)
    return reading


def probabilities_of(classes: dict[str, Any], where: str, reading: Reading) -> Record:
    """`p_astro`, and those of the source classes that are given."""
    astro, terrestrial = (number(classes, key, where) for key in ("Astro", "Terrestrial"))
    p_astro = 1 - terrestrial if astro is None and terrestrial is not None else astro
    if p_astro is None or not -ROUNDING <= p_astro <= 1 + ROUNDING:
        raise InputError(f"{where}: p_astro is {p_astro}, but must lie between 0 and 1. Correct Astro or Terrestrial.")
    # It is a sum over the classes of source, which rounding can take just past 1.
    return {"p_astro": min(max(p_astro, 0.0), 1.0)} | class_record(classes, reading)


def attach_p_astro(records: Mapping[PurePosixPath, list[Record]], p_astros: Mapping[PurePosixPath, Record]) -> None:
    """Give each p_astro to the one trigger in its folder that has its stem, else its GPS second, else is alone.

    Copies of a trigger, as in a file that is given twice or lies beside its gzipped form, count as one.
    """
    triggers: dict[_Key, list[Record]] = defaultdict(list)
    for place, found in records.items() if p_astros else ():
        folder, stem, second = _parts(place)
        for record in found:
            seconds = {second, f"{record['gps_time'] or 0:.9f}".partition(".")[0]}
            for shared in (f"stem {stem}", "alone", *filter(None, seconds)):
                triggers[folder, shared].append(record)
    agreed: dict[_Key, Record] = {}
    for place, given in p_astros.items():
        # Files that agree on p_astro may differ on the classes, as a later estimate of those does.
        for key in _keys(place):
            agreed[key] = dict(agreed.get(key, given).items() & given.items())
    unmatched = []
    for place in p_astros:
        keys = [key for key in _keys(place) if "p_astro" in agreed[key] and _are_its_trigger(triggers[key], place)]
        for record in triggers[keys[0]] if keys else ():
            record.update(agreed[keys[0]])
        if not keys:
            unmatched.append(place.name)
    if unmatched:
        logger.warning(
            "Not used, for want of one trigger file with the same name: %s, such as %s.",
            counted(len(unmatched), "p_astro file"), unmatched[0],
        )  # fmt: skip


def _are_its_trigger(records: list[Record], p_astro_file: PurePosixPath) -> bool:
    if len({(each["pipeline"], each["gps_time"], each["far_hz"], each["snr"]) for each in records}) != 1:
        return False
    named = pipeline_in(p_astro_file.name)
    return named is None or named.partition("_")[0] == records[0]["pipeline"].partition("_")[0]


def _keys(p_astro_file: PurePosixPath) -> list[_Key]:
    folder, stem, second = _parts(p_astro_file)
    return [(folder, f"stem {stem}"), (folder, second or "alone")]


def _parts(place: PurePosixPath) -> tuple[PurePosixPath, str, str | None]:
    """The search's folder, the file's stem, and the GPS second in that."""
    folder = place.parent.parent if place.parent.name.lower() in ("pastro", "p_astro") else place.parent
    stem = re.sub(r"(?:\.(?:xml|json|txt|gz|bz2|xz))+$", "", place.name)
    second = re.search(r"(?<!\d)\d{10}(?!\d)", stem)
    return folder, stem, second[0] if second else None
