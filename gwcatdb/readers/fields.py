"""From a file's columns to values in our units, with columns that mean the same joined."""

import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import TRIGGER_TEXT, respelt
from gwcatdb.domain.names import tidy_event_name
from gwcatdb.domain.pipelines import stored_pipeline
from gwcatdb.readers.columns import FileColumn
from gwcatdb.readers.headers import FAR_UNITS, Header
from gwcatdb.readers.numbers import bound_signs, bounds, decimal_marks, flags, numbers, proven_marks
from gwcatdb.readers.placeholders import ZERO_FAR_HZ
from gwcatdb.readers.request import Request, UnstatedUnitError
from gwcatdb.readers.times import gps_times

logger = logging.getLogger(__name__)

#: Papers put these after some names.
FOOTNOTE_MARKS = "\u2020\u2021* "
_FLAGS = ("label", "simulated")
_RESPELLINGS: dict[str, Callable[[str], str]] = {"pipeline": stored_pipeline, "name": tidy_event_name}
#: Columns in different units agree if they do so to the three figures that tables often print.
_CONVERSION_TOLERANCE = 5e-3
#: Fewer values than this can all be round by chance.
_FEWEST_ON_A_GRID = 20


@dataclass(frozen=True)
class KnownColumn:
    """A column that we read."""

    column: FileColumn
    header: Header

    @property
    def target(self) -> str:
        return self.header.target


_Parts = list[tuple[KnownColumn, pd.Series]]


@dataclass(frozen=True)
class Converted:
    """A table's values, under our names and in our units.

    `frame` has a column for each target. `parts` says which of the file's columns each came from.
    """

    frame: pd.DataFrame
    parts: dict[str, _Parts]

    def quote(self, target: str, row: int) -> str:
        """The cell that gave a value, as a message shows it."""
        return next(field for field, values in self.parts[target] if pd.notna(values[row])).column.quote(row)


def converted(fields: list[KnownColumn], marks: set[str]) -> Converted:
    parts: dict[str, _Parts] = defaultdict(list)
    # Where columns agree, the one that needs no conversion gives the value.
    for field in sorted(
        fields, key=lambda field: (field.header.meaning in ("utc", "time", "ifar"), field.header.scale != 1)
    ):
        for target, values in _values(field, marks).items():
            parts[target].append((field, values))
    columns = pd.DataFrame({target: _merged(part) for target, part in parts.items()}, copy=False)
    if "nanoseconds" in columns and "gps_time" in columns:
        _add_nanoseconds(columns, parts["nanoseconds"][0][0].column)
    if "p_astro_bound" in columns:
        columns["p_astro_bound"] = columns["p_astro_bound"].where(
            columns.reindex(columns=["p_astro"])["p_astro"].notna()
        )
    return Converted(columns, parts)


def marks_of(fields: list[KnownColumn]) -> set[str]:
    return decimal_marks(field.column for field in fields if field.target not in (*TRIGGER_TEXT, *_FLAGS))


def with_unit(field: KnownColumn, request: Request) -> KnownColumn:
    header, name = field.header, field.column.name
    if header.unknown_unit:
        raise InputError(
            f"{request.file}: the column {name!r} is in {header.unknown_unit!r}, which is not a unit that "
            f"gwcatdb knows for it. Convert it and name it {field.target}, or remove it."
        )
    given_scale = FAR_UNITS.get(request.far_unit or "")
    if header.scale is None:
        if given_scale is None:
            raise UnstatedUnitError(
                f"{request.file}: the column {name!r} states no unit. Give --far-unit hz|per-year "
                "(an IFAR is then in seconds or in years), or name it far_hz, far_per_year or ifar_years."
            )
        return KnownColumn(field.column, replace(header, scale=given_scale))
    if field.target == "far_hz" and given_scale not in (None, header.scale):
        logger.warning("%s: the column %r states its own unit, so --far-unit does not apply to it.", request.file, name)
    return field


def _values(field: KnownColumn, marks: set[str]) -> dict[str, pd.Series]:
    """What one column gives to the frame, in our units."""
    column, target, meaning = field.column, field.target, field.header.meaning
    if len(marks) > 1:
        # The table uses both marks, so only the column itself can settle a doubt.
        marks = proven_marks([column]) or marks
    scale = field.header.scale or 1
    if target == "gps_time":
        return {target: gps_times(column, meaning, marks)}
    if target in _FLAGS:
        return {target: flags(column)}
    if target.endswith("_bound"):
        return {target: bound_signs(column)}
    if target == "name":
        return {target: column.text().str.rstrip(FOOTNOTE_MARKS)}
    if target in TRIGGER_TEXT:
        return {target: column.text()}
    values = numbers(column, marks, bounded=target in ("far_hz", "p_astro"), finite=meaning != "ifar")
    if meaning == "far":
        _refuse_rounded_to_zero(column, values, scale)
        return {target: values / scale, "far_bound": bounds(column)}
    if meaning == "ifar":
        column.refuse(values <= 0, lambda _: "but must be above zero. Correct it, or remove the row.")
        return {target: 1 / (values * scale), "far_bound": respelt(bounds(column), {"<": ">", ">": "<"}.get)}
    if meaning == "p_astro":
        return {target: values, "p_astro_bound": bounds(column)}
    return {target: values * scale}


def _refuse_rounded_to_zero(column: FileColumn, values: pd.Series, period_s: float) -> None:
    """Refuse a FAR that seems to have been rounded to zero.

    A FAR of 0 is taken as very significant, unless fixed decimals may have cut any FAR short to make it.
    """
    if len((zeros := column.only(values == 0)).cells):
        decimals = zeros.text().str.extract(r"^0?[.,](00+)\W*$", expand=False).str.len()
        steps = (10.0**-decimals).fillna(_fixed_step(values[values > 0]))
        zeros.refuse(
            steps / 2 / period_s > ZERO_FAR_HZ,
            lambda _: (
                "which seems to have been rounded to zero. Save the column with its exponents or, for a trigger "
                f"that is louder than all of its background, write <{ZERO_FAR_HZ * period_s:.3g}."
            ),
        )


def _fixed_step(values: pd.Series) -> float:
    """The last decimal place to which all of many values were rounded, or 0 if they were not."""
    if len(values) < _FEWEST_ON_A_GRID:
        return 0.0
    step = float(10 ** np.floor(np.log10(values.min() * (1 + 1e-6))))
    return step if np.allclose(values / step, (values / step).round(), rtol=1e-6) else 0.0


def _merged(parts: _Parts) -> pd.Series:
    """Join columns that mean the same. They may fill each other's gaps, but must not disagree."""
    merged = parts[0][1]
    for number, (field, values) in enumerate(parts[1:], start=1):
        for earlier in parts[:number]:
            _refuse_disagreement(*earlier, field, values)
        merged = merged.fillna(values)
    return merged


def _refuse_disagreement(first: KnownColumn, ours: pd.Series, second: KnownColumn, theirs: pd.Series) -> None:
    is_converted = first.header != second.header
    if ours.dtype == "str":
        respell = _RESPELLINGS.get(first.target, str)
        agree = respelt(ours, respell) == respelt(theirs, respell)
    elif first.target == "gps_time":
        # A time beside the GPS time is often cut to the second.
        agree = (ours - theirs).abs() < (1 if is_converted else 1e-6)
    else:
        agree = (ours - theirs).abs() <= np.abs(ours) * (_CONVERSION_TOLERANCE if is_converted else 1e-12)
    first.column.refuse(
        ours.notna() & theirs.notna() & ~agree,
        lambda row: f"but {second.column.quote(row)}, and they disagree. Remove or rename the wrong column.",
    )


def _add_nanoseconds(columns: pd.DataFrame, column: FileColumn) -> None:
    nanoseconds = columns["nanoseconds"].fillna(0)
    column.refuse(
        ~nanoseconds.between(0, 1e9, inclusive="left") | ((nanoseconds > 0) & (columns["gps_time"] % 1 > 0)),
        lambda _: "but must be the nanoseconds after a whole GPS second. Correct it, or remove the column.",
    )
    columns["gps_time"] += nanoseconds / 1e9
