"""The trigger frame and the injection frame: what every reader and the simulator hand to ingest.

Each frame has all of its columns, in one order, with NaN for a missing value. `file` and `row` say where
a row came from, so that a later refusal can name it; they are not stored.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gwcatdb.domain.columns import TEMPLATE_COLUMNS
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.gps import EARLIEST_GPS, LATEST_GPS
from gwcatdb.domain.listings import Listing
from gwcatdb.domain.names import LONGEST_NAME, tidy_event_name
from gwcatdb.domain.pipelines import stored_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import INJECTION_QUANTITIES, QUANTITIES, SOURCE_CLASSES
from gwcatdb.domain.records import Source
from gwcatdb.domain.units import lacks_far

#: `alias` is a second name for the event, such as a superevent id. A bound is "<" or ">". `triggered` are the
#: detectors behind the trigger, and `stated_observing` those that its file says were taking data.
TRIGGER_TEXT = (
    "pipeline", "name", "alias", "far_bound", "p_astro_bound", "dq_status", "triggered", "stated_observing",
    "superevent_status",
)  # fmt: skip
TRIGGER_NUMBERS = tuple(dict.fromkeys(["gps_time", *QUANTITIES, "label", *SOURCE_CLASSES, *TEMPLATE_COLUMNS]))
TRIGGER_COLUMNS = (*TRIGGER_TEXT, *TRIGGER_NUMBERS)
#: A row that lacks these is the same trigger as one that has them.
TRIGGER_DETAILS = ("triggered", "stated_observing", "superevent_status", *SOURCE_CLASSES)
TRIGGER_IDENTITY = tuple(name for name in TRIGGER_COLUMNS if name not in TRIGGER_DETAILS)
INJECTION_COLUMNS = ("gps_time", *INJECTION_QUANTITIES)

#: Given our name for a column and a row's number, says what the file has there: "FAR (1/yr) is -3".
Quote = Callable[[str, int], str]

_Check = tuple[Callable[[pd.Series], pd.Series], str]
_POSITIVE: _Check = (lambda values: values > 0, "must be above zero")
_NOT_NEGATIVE: _Check = (lambda values: values >= 0, "cannot be negative")
#: Keyed by the start of a column's name, so that one check serves every detector. The first match applies.
_CHECKS: dict[str | tuple[str, ...], _Check] = {
    "gps_time": (
        lambda values: values.between(EARLIEST_GPS, LATEST_GPS, inclusive="left"),
        "must be a GPS time, in seconds, between the years 2000 and 2099",
    ),
    ("snr_", "chisq", "redshift"): _NOT_NEGATIVE,
    ("far_hz", "snr", "chirp_mass", "total_mass", "mass", "distance"): _POSITIVE,
    ("p_astro", *SOURCE_CLASSES): (lambda values: values.between(0, 1), "must lie between 0 and 1"),
    "spin": (lambda values: values.between(-1, 1), "must lie between -1 and 1"),
    "label": (lambda values: values.isin([0, 1]), "must be 1 for a signal or 0 for noise"),
    "": (lambda values: values.notna(), "must be a number"),
}


@dataclass(frozen=True)
class Delivery:
    """What a set of files, or a simulation, holds.

    `triggers` has a column `is_test` if a format marks test events, `is_exported` if some are from gwcatdb's own
    export, and `is_dated` if a table gives times as dates.
    `signal_times` are those of known real signals, and `far_units` the units that the files were written in.
    `tables` are the files that list triggers in rows, as the triggers' `file` names them, and are not a pipeline's or
    a service's own records. `far_cut_hz` is the cut that a published catalogue's files are known to have.
    `is_fetched` says that `fetch` brought them, so that they are public.
    """

    triggers: pd.DataFrame
    injections: pd.DataFrame | None
    sources: tuple[Source, ...]
    is_simulated: bool = False
    listings: tuple[Listing, ...] = ()
    signal_times: np.ndarray | None = None
    far_units: tuple[str, ...] = ()
    tables: frozenset[str] = frozenset()
    far_cut_hz: float | None = None
    is_fetched: bool = False


def with_far(triggers: pd.DataFrame) -> pd.DataFrame:
    """The triggers for which the search gave a FAR."""
    has_none = lacks_far(triggers["far_hz"], triggers["far_bound"])
    return triggers[~has_none] if has_none.any() else triggers


def is_carried(rows: pd.DataFrame) -> pd.Series:
    """Which rows `--add` has brought from the last revision."""
    return rows.reindex(columns=["is_carried"])["is_carried"].eq(True)


def read_by(loudest: pd.DataFrame, pipelines: Iterable[str]) -> pd.DataFrame:
    """The triggers that a model of these pipelines reads. One with no FAR would pass for weak, so it is left out."""
    return with_far(loudest[loudest["pipeline"].isin(list(pipelines))])


def places(rows: pd.DataFrame) -> str:
    """Say where rows came from: "a.csv, rows 2, 5 and 9"."""
    return "; ".join(
        f"{file}, {'rows' if len(group) > 1 else 'row'} {listed(group['row'].sort_values(), most=10)}"
        for file, group in rows[["file", "row"]].drop_duplicates().groupby("file", sort=False)
    )


class RowError(InputError):
    """A row is wrong. `cause` is the message without the file and the row."""

    cause = ""


def refuse_rows(rows: pd.DataFrame, cause: Callable[[pd.Series], str]) -> None:
    """If there are any `rows`, raise an error that names the first and gives its `cause`."""
    if len(rows):
        others = f" The same fault is in {counted(len(rows) - 1, 'other row')}." if len(rows) > 1 else ""
        words = cause(rows.iloc[0])
        error = RowError(f"{places(rows.iloc[:1])}: {words}{others}")
        error.cause = words
        raise error


def trigger_frame(columns: pd.DataFrame, file: str | list[str], quote: Quote | None = None) -> pd.DataFrame:
    """Complete and check triggers whose columns already have our names and units.

    The index of `columns` numbers the rows as a user would count them in `file`, which may differ by row.
    """
    frame = _complete(columns, file, TRIGGER_TEXT, TRIGGER_NUMBERS)
    frame["pipeline"] = respelt(frame["pipeline"], stored_pipeline)
    # A large file has as many names as events, and most need no work.
    names = frame["name"].dropna()
    if len(untidy := names[~names.str.fullmatch(r"GW[0-9_]+")]):
        frame.loc[untidy.index, "name"] = respelt(untidy, tidy_event_name)
    _require(frame, {"pipeline": "pipeline", "far_hz": "FAR"})
    refuse_rows(
        frame[frame["pipeline"].str.len() > LONGEST_NAME],
        lambda _: f"the pipeline's name has over {LONGEST_NAME} characters. Check that the column holds pipelines.",
    )
    refuse_rows(
        frame[frame["gps_time"].isna() & frame["name"].isna()],
        lambda _: "there is neither a gps_time nor a name. Give at least one.",
    )
    # Files write zero for a mass that the search did not measure.
    for column in (column for column in QUANTITIES if "mass" in column and column in columns):
        frame[column] = frame[column].mask(frame[column] == 0)
    _check_ranges(frame, TRIGGER_NUMBERS, quote)
    return frame


def injection_frame(columns: pd.DataFrame, file: str, quote: Quote | None = None) -> pd.DataFrame:
    """Complete and check injections, as `trigger_frame` does triggers."""
    frame = _complete(columns, file, (), INJECTION_COLUMNS)
    _require(frame, {"gps_time": "gps_time"})
    _check_ranges(frame, INJECTION_COLUMNS, quote)
    return frame


def _complete(
    columns: pd.DataFrame, file: str | list[str], text: Sequence[str], numbers: Sequence[str]
) -> pd.DataFrame:
    types = dict.fromkeys(text, "str") | dict.fromkeys(numbers, "float64")
    given = columns[[name for name in types if name in columns]].reset_index(drop=True)
    given = given.astype({name: types[name] for name in given.columns})
    # As text, a long path in every row would be most of what is copied whenever rows are chosen.
    files = pd.Categorical([file]).repeat(len(given)) if isinstance(file, str) else pd.Categorical(file)
    return _with_empty_columns(given, types).assign(file=files, row=columns.index)


def take_rows(frame: pd.DataFrame, positions: np.ndarray) -> pd.DataFrame:
    """These rows, numbered anew, without the cost of copying columns that hold nothing."""
    filled = frame[[name for name in frame.columns if frame[name].first_valid_index() is not None]]
    return _with_empty_columns(filled.take(positions).reset_index(drop=True), frame.dtypes.to_dict())


def _with_empty_columns(frame: pd.DataFrame, types: Mapping[Any, Any]) -> pd.DataFrame:
    """Most files have a few of our forty columns. The rest share one array, which pandas copies if it is written to."""
    absent = {dtype for name, dtype in types.items() if name not in frame}
    empty = {dtype: pd.Series([None], dtype=dtype).repeat(len(frame)).set_axis(frame.index) for dtype in absent}
    columns = {name: frame[name] if name in frame else empty[dtype] for name, dtype in types.items()}
    return pd.DataFrame(columns, index=frame.index, copy=False)


def respelt(texts: pd.Series, respell: Callable[[str], str | None]) -> pd.Series:
    """Apply a function once to each distinct text. An empty result is a missing value."""
    codes, distinct = texts.factorize()
    spellings = pd.Series([respell(str(text)) or None for text in distinct.tolist()], dtype="str").array
    return pd.Series(spellings.take(codes, allow_fill=True), index=texts.index)


def _require(frame: pd.DataFrame, printed_names: Mapping[str, str]) -> None:
    for column, printed in printed_names.items():
        cause = f"the {printed} is empty. Fill it in, or remove the row."
        refuse_rows(frame[frame[column].isna()], lambda _, cause=cause: cause)  # type: ignore[misc]


def _check_ranges(frame: pd.DataFrame, columns: Sequence[str], quote: Quote | None) -> None:
    for column in columns:
        _check_range(frame, column, quote)


def _check_range(frame: pd.DataFrame, column: str, quote: Quote | None) -> None:
    holds, requirement = next(check for start, check in _CHECKS.items() if column.startswith(start))

    def cause(row: pd.Series) -> str:
        found = quote(column, row["row"]) if quote else f"{column} is {row[column]:.12g}"
        remedy = "remove the row" if column in ("gps_time", "far_hz") else "leave it empty if it is not known"
        return f"{found}, but {requirement if np.isfinite(row[column]) else 'must be finite'}. Correct it, or {remedy}."

    values = frame[column]
    if (is_given := values.notna()).any() and (is_wrong := is_given & ~(holds(values) & np.isfinite(values))).any():
        refuse_rows(frame[is_wrong], cause)
