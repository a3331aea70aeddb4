"""A trigger's detectors, source classes and status. They are optional, so what cannot be read is unknown."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import pandas as pd

from gwcatdb.domain.detectors import parse_detectors
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import respelt
from gwcatdb.domain.quantities import SOURCE_CLASSES
from gwcatdb.domain.rows import Record
from gwcatdb.readers.columns import FileColumn
from gwcatdb.readers.fields import KnownColumn
from gwcatdb.readers.numbers import bounds, decimal_marks, numbers
from gwcatdb.readers.placeholders import PLACEHOLDERS
from gwcatdb.readers.request import Reading
from gwcatdb.readers.searches import squashed, superevent_status

#: A sum of probabilities, or one that was kept in single precision, can pass 0 or 1 by this much.
ROUNDING = 1e-6


@lru_cache(maxsize=1024)
def detectors_in(text: str) -> str | None:
    try:
        return parse_detectors(text)
    except ValueError:
        return None


def detector_record(pipeline: str, ifos: str, instruments: str) -> Record:
    """The detectors that `triggered`, and those that are `stated_observing`.

    They come from LIGO_LW's coinc_inspiral.ifos and coinc_event.instruments, which GraceDB repeats. The second is meant
    for the detectors that were on, and GstLAL writes those. PyCBC repeats the first there, so from any other search it
    tells what was on only if it names more.
    """
    triggered, on = detectors_in(ifos), detectors_in(instruments)
    if pipeline.partition("_")[0] != "gstlal" and triggered in (None, on):
        return {"triggered": on, "stated_observing": None}
    holds_all = on and parse_detectors(on + (triggered or "")) == on
    return {"triggered": triggered, "stated_observing": on if holds_all else None}


def class_record(probabilities: Mapping[str, Any], reading: Reading) -> Record:
    """The source classes, from the object that a search's p_astro comes in: {"BNS": 0.9, "NSBH": 0.02, ...}."""
    given = {squashed(key).removeprefix("p"): value for key, value in probabilities.items()}
    record: Record = {}
    for name in SOURCE_CLASSES:
        value = given.get(name.removeprefix("p_"))
        if isinstance(value, int | float) and -ROUNDING <= value <= 1 + ROUNDING:
            record[name] = min(max(float(value), 0.0), 1.0)
        elif value is not None:
            reading.remarks["Source classes that are no probability, which were left empty"] += 1
    return record


def read_details(fields: Sequence[KnownColumn], reading: Reading) -> tuple[pd.DataFrame, list[FileColumn]]:
    """The details by row, with a column for each meaning, and the file's columns that gave them.

    Of several with one meaning, the first that holds such values is read.
    """
    found: dict[str, pd.Series] = {}
    used = []
    for field in fields:
        column, meaning = field.column, field.header.meaning
        if column.cells.isna().all():
            used.append(column)
        elif meaning not in found:
            values = _values(column, meaning, reading)
            if values is not None:
                found[meaning] = values
                used.append(column)
    return pd.DataFrame(found), used


def with_details(triggers: pd.DataFrame, details: pd.DataFrame) -> pd.DataFrame:
    """Fill in what these triggers lack from their rows of `details`.

    `instruments` are those that triggered, unless another column gives those, as in a table made from LIGO_LW.
    """
    if details.empty:
        return triggers
    details = details.reindex(triggers["row"]).set_axis(triggers.index)
    if {"instruments", "triggered"} <= set(details):
        cells = zip(triggers["pipeline"], *(details[n].fillna("") for n in ("triggered", "instruments")), strict=True)
        meant = pd.DataFrame([detector_record(*each) for each in cells], index=triggers.index, dtype="str")
        details = details.drop(columns=["triggered", "instruments"]).combine_first(meant)
    details = details.rename(columns={"instruments": "triggered"})
    return triggers.assign(**{str(name): triggers[name].fillna(values) for name, values in details.items()})


def _values(column: FileColumn, meaning: str, reading: Reading) -> pd.Series | None:
    """None where the column holds something else."""
    if meaning == "superevent_status":
        statuses = respelt(column.text(), superevent_status)
        return statuses if statuses.count() else None
    return _probabilities(column, reading) if meaning in SOURCE_CLASSES else _detectors(column, reading)


def _detectors(column: FileColumn, reading: Reading) -> pd.Series | None:
    texts = column.text()
    found = respelt(texts, detectors_in)
    n_other = int(texts.count() - found.count())
    if n_other and not found.count():
        return None
    if n_other:
        reading.remarks[f"Cells of {column.name!r} that are no list of detectors, which were left empty"] += n_other
    return found


def _probabilities(column: FileColumn, reading: Reading) -> pd.Series | None:
    """A column's probabilities, or None if it holds none.

    One value out of range puts them all in doubt: they may be percentages.
    """
    try:
        values = numbers(column, decimal_marks([column]), bounded=True)
    except InputError:
        return None
    values = values.mask(values.isin(PLACEHOLDERS))
    if not values.dropna().between(-ROUNDING, 1 + ROUNDING).all():
        return None
    # No column would mark it as a bound.
    is_bound = bounds(column).notna()
    if is_bound.any():
        reading.remarks["Source classes that are only bounds, which were left empty"] += int(is_bound.sum())
    return values.mask(is_bound, math.nan).clip(0, 1)
