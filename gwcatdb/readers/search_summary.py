"""The SearchSummaryTable of GWTC-4.0 and later.

`search_summary` describes one preferred pipeline for each candidate, so the triggers come from the pipelines' own
datasets. The summary adds the superevent, the data-quality status, the observing detectors, and a time where a
dataset has none.
"""

import logging
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import refuse_rows, respelt
from gwcatdb.domain.pipelines import known_pipeline, stored_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import QUANTITIES
from gwcatdb.readers.details import ROUNDING, read_details, with_details
from gwcatdb.readers.fields import KnownColumn
from gwcatdb.readers.headers import understand
from gwcatdb.readers.injection_sets import StoredTables
from gwcatdb.readers.numbers import numbers
from gwcatdb.readers.placeholders import checked_triggers
from gwcatdb.readers.request import Reading, Request
from gwcatdb.readers.typed_columns import typed_column
from gwcatdb.readers.unread import figure_names

logger = logging.getLogger(__name__)

_SUMMARY = "search_summary"
_TEXT = ("name", "alias", "pipeline", "dq_status")
_CLASSES = ("p_bbh", "p_bns", "p_nsbh")
_NUMBERS = (*QUANTITIES, "gps_time", "nanoseconds", "p_terrestrial", *_CLASSES)
_DETECTOR_SNRS = [name for name in QUANTITIES if name.startswith("snr_")]
#: Where a dataset has two columns of one meaning, these win.
_PREFERRED = ("combined_far", "gps_time", "snr")
#: On the logarithm of the ratio of two SNRs: from one pipeline, and from two that saw one candidate.
_SAME_SNR, _LIKE_SNR = 0.02, 0.7


def recognises(tables: StoredTables) -> bool:
    return _SUMMARY in map(str.lower, tables)


def read(tables: StoredTables, request: Request) -> Reading:
    reading = Reading("SearchSummaryTable", far_unit="Hz")
    summary_path = next(path for path in tables if path.lower() == _SUMMARY)
    summary = _frame(tables[summary_path], f"{request.file}/{summary_path}", needed={"name": "gw_name"})
    summary_details = _details(tables[summary_path], f"{request.file}/{summary_path}", reading)
    searches = {path: pipeline for path in tables if (pipeline := known_pipeline(path))}
    frames = []
    for path, pipeline in searches.items():
        file = f"{request.file}/{path}"
        rows = _frame(tables[path], file, needed={"name": "gw_name", "far_hz": "combined_far"})
        reading.leave_unread("columns", figure_names(sorted(tables[path].keys() - _names_read(tables[path]).values())))
        is_empty = ~rows["far_hz"].between(0, np.inf, inclusive="left")
        if any((header := understand(name)) and header.meaning == "snr" for name in tables[path]):
            # Only the SNR tells a blank row from a trigger so loud that its FAR was written as zero.
            is_empty |= rows["far_hz"].eq(0) & ~rows["snr"].gt(0)
        else:
            logger.warning("%s has no column for the SNR. The columns found are %s.", file, listed(tables[path]))
            refuse_rows(
                pd.DataFrame({"file": file, "row": rows.index[rows["far_hz"].eq(0)]}),
                lambda _: (
                    "the FAR is 0, and there is no SNR to tell a loud trigger from a blank row. "
                    "Save the triggers as a trigger table."
                ),
            )
        if is_empty.any():
            reading.remarks["Rows with no FAR, which count as no trigger"] += int(is_empty.sum())
        if is_empty.all():
            continue
        theirs = _summary_rows(rows[~is_empty], summary)
        is_preferred = respelt(theirs["pipeline"], stored_pipeline) == pipeline
        rows = _with_summary(rows[~is_empty], theirs, is_preferred, pipeline, file)
        is_placed = rows["name"].notna() | rows["gps_time"].notna()
        if not is_placed.all():
            reading.remarks["Rows with neither a name nor a time, which were left out"] += int((~is_placed).sum())
        triggers = checked_triggers(rows[is_placed].drop(columns=list(_CLASSES)), file)
        summarised = summary_details.reindex(theirs["row"]).set_axis(theirs.index)
        for name in summarised.columns.difference(["stated_observing"]):
            summarised[name] = summarised[name].where(is_preferred)
        frames.append(with_details(with_details(triggers, _details(tables[path], file, reading)), summarised))
    if not frames:
        raise InputError(
            f"{request.file} has no triggers in a pipeline's own dataset (gstlal, pycbc, MBTA or CWB), and its "
            f"summary describes only one pipeline for each candidate. The datasets found are {listed(tables)}."
        )
    reading.triggers = pd.concat(frames, ignore_index=True)
    if n_absent := int((~summary["name"].dropna().isin(reading.triggers["name"])).sum()):
        reading.remarks["Candidates of the summary that no pipeline's dataset has, which were left out"] = n_absent
    if n_lacking := _count_lacking_preferred(summary, reading.triggers):
        reading.remarks["Candidates with no row in their preferred pipeline's dataset, so without it"] = n_lacking
    reading.leave_unread("datasets", (repr(path or "/") for path in tables if path not in (summary_path, *searches)))
    return reading


def _count_lacking_preferred(summary: pd.DataFrame, triggers: pd.DataFrame) -> int:
    kept = summary[summary["name"].isin(triggers["name"].dropna())].dropna(subset="pipeline")
    preferred = zip(kept["name"], respelt(kept["pipeline"], stored_pipeline), strict=True)
    return len(set(preferred) - set(zip(triggers["name"], triggers["pipeline"], strict=True)))


def _names_read(names: Iterable[str]) -> dict[str, str]:
    """The column that is read for each meaning."""
    read: dict[str, str] = {}
    for name in sorted(names, key=lambda name: name not in _PREFERRED):
        header = understand(name)
        meaning = {"far": "far_hz", "time": "gps_time"}.get(header.meaning, header.meaning) if header else name.lower()
        if meaning in (*_TEXT, *_NUMBERS):
            read.setdefault(meaning, name)
    return read


def _frame(stored: Mapping[str, Callable[[], Any]], file: str, needed: Mapping[str, str]) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    for meaning, name in _names_read(stored).items():
        column = typed_column(file, name, stored[name]())
        columns[meaning] = column.text() if meaning in _TEXT else column.cells
        if meaning in _NUMBERS and not column.is_numeric:
            columns[meaning] = numbers(column, {"."})
        if meaning == "far_hz" and (header := understand(name)):
            columns[meaning] = columns[meaning] / (header.scale or 1)
    if missing := [printed for meaning, printed in needed.items() if meaning not in columns]:
        raise InputError(f"{file} needs a column for {listed(missing)}. The columns found are {listed(stored)}.")
    frame = pd.DataFrame(columns).reindex(columns=[*_TEXT, *_NUMBERS]).astype(dict.fromkeys(_TEXT, "str"))
    frame["gps_time"] += (frame["nanoseconds"].fillna(0) / 1e9).where(frame["gps_time"] % 1 == 0, 0)
    # A negative number can only stand for a missing one, except in a spin. Rounding can take a sum past 1.
    unsigned = [name for name in _NUMBERS if not name.startswith("spin")]
    frame[unsigned] = frame[unsigned].where(frame[unsigned] >= 0)
    from_classes = frame[list(_CLASSES)].sum(axis=1, min_count=len(_CLASSES))
    p_astro = frame["p_astro"].fillna(1 - frame["p_terrestrial"]).fillna(from_classes)
    return frame.assign(p_astro=p_astro.mask((p_astro - p_astro.clip(0, 1)).abs() < ROUNDING, p_astro.clip(0, 1)))


def _details(stored: Mapping[str, Callable[[], Any]], file: str, reading: Reading) -> pd.DataFrame:
    headers = {name: header for name in stored if (header := understand(name)) and header.is_detail}
    fields = [KnownColumn(typed_column(file, name, stored[name]()), header) for name, header in headers.items()]
    details, used = read_details(fields, reading)
    reading.leave_unread("columns", map(repr, sorted(headers.keys() - {column.name for column in used})))
    return details


def _summary_rows(rows: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """The summary's row, with its number, for each of these."""

    def under(key: str) -> pd.DataFrame:
        distinct = summary.assign(row=summary.index).dropna(subset=key).drop_duplicates(key).set_index(key, drop=False)
        return distinct.reindex(rows[key]).set_axis(rows.index)

    theirs = under("alias")
    return theirs.where(theirs["alias"].notna(), under("name"), axis=0)


def _with_summary(
    rows: pd.DataFrame, theirs: pd.DataFrame, is_preferred: pd.Series, pipeline: str, file: str
) -> pd.DataFrame:
    filled = {name: rows[name].fillna(theirs[name]) for name in ("name", "alias", "dq_status", "gps_time")}
    rows = rows.assign(**filled, p_astro=rows["p_astro"].fillna(theirs["p_astro"].where(is_preferred)))
    if pipeline == "cwb":
        if rows["snr"].notna().any() and _is_squared(rows["snr"], theirs["snr"], is_preferred, file):
            rows["snr"] = np.sqrt(rows["snr"])
        rows[_DETECTOR_SNRS] = _plain_detector_snrs(rows, file)
        # cWB has no other class of source.
        if rows[["p_bns", "p_nsbh"]].isna().all(axis=None):
            rows["p_astro"] = rows["p_astro"].fillna(rows["p_bbh"])
    return rows.assign(pipeline=pipeline)


def _plain_detector_snrs(rows: pd.DataFrame, file: str) -> pd.DataFrame:
    """cWB's SNR in each detector, not squared.

    The detectors' squares add up to the square of the network's plain SNR.
    """
    written = rows[_DETECTOR_SNRS]
    is_given = (written > 0).any(axis=1)
    if not is_given.any():
        return written
    detectors = written[is_given & (rows["snr"] > 0)]
    if detectors.empty:
        logger.warning("%s: the detectors' SNRs were not read. No network SNR shows whether they are squared.", file)
        return written * np.nan
    network = rows.loc[detectors.index, "snr"] ** 2
    as_squares, as_plain = (np.median(np.abs(np.log((detectors**power).sum(axis=1) / network))) for power in (1, 2))
    return written.apply(np.sqrt) if as_squares < as_plain else written


def _is_squared(snr: pd.Series, summary_snr: pd.Series, is_preferred: pd.Series, file: str) -> bool:
    """Whether cWB's SNRs are written as squares.

    The summary's SNR is plain. Where it is cWB's own it settles the matter; elsewhere it is at least alike.
    """
    known = (snr > 0) & (summary_snr > 0)
    rows, tolerance = (known & is_preferred, _SAME_SNR) if (known & is_preferred).any() else (known, _LIKE_SNR)
    plain, squared = (
        rows.any() and np.median(np.abs(np.log(snr[rows] ** power / summary_snr[rows]))) < tolerance
        for power in (1, 0.5)
    )
    if plain == squared:
        raise InputError(
            f"{file}: the summary does not settle whether cWB's SNR is squared here, since it matches neither that "
            "SNR nor its root. Save the triggers as a trigger table, with the plain SNR."
        )
    return bool(squared)
