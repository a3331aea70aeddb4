"""Other groups' catalogues, whose tables need more than their headers say. Each is known by its columns' names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from gwcatdb.domain.detectors import LIGO
from gwcatdb.domain.names import is_gw_name
from gwcatdb.domain.quantities import DETECTORS
from gwcatdb.domain.units import NO_FAR_CUT, NO_FAR_HZ
from gwcatdb.readers.columns import Table
from gwcatdb.readers.numbers import decimal_marks, numbers
from gwcatdb.readers.placeholders import are_placeholders
from gwcatdb.readers.request import Reading
from gwcatdb.readers.searches import squashed
from gwcatdb.readers.typed_columns import as_text

_IFAR = "IFAR (yr)"
#: Any IFAR will do that stands for more than `NO_FAR_HZ`.
_NO_IFAR = "<1e-30"


@dataclass(frozen=True)
class PublishedTable:
    """The layout of another group's catalogue, and how to mend what is read from it.

    `marks` are the columns that it is known by. `meant` has our names for some, in turn where one is repeated.
    `mend_columns` is applied before the cells are read, and `mend_triggers` after. `main_table` is the one to read, of
    a file that has several in this layout.
    """

    format: str
    marks: frozenset[str]
    meant: Mapping[str, Sequence[str]]
    mend_triggers: Callable[[pd.DataFrame, Reading], pd.DataFrame]
    mend_columns: Callable[[Table], Table]
    far_cut_hz: float | None = None
    main_table: str | None = None

    def names(self, written: Sequence[str]) -> list[str]:
        ours = {key: iter(names) for key, names in self.meant.items()}
        return [next(ours.get(squashed(name), iter(())), name) for name in written]

    def prepared(self, table: Table) -> Table:
        names = self.names([column.name for column in table])
        return self.mend_columns([replace(column, name=name) for column, name in zip(table, names, strict=True)])

    def finished(self, reading: Reading) -> Reading:
        if (triggers := reading.triggers) is not None:
            is_gap = triggers["far_bound"].eq(">") & (triggers["far_hz"] > NO_FAR_HZ)
            if is_gap.any():
                reading.remarks["Candidates with no IFAR, which were stored without a FAR"] = int(is_gap.sum())
            triggers = triggers.assign(far_hz=triggers["far_hz"].mask(is_gap, NO_FAR_HZ))
            triggers = self.mend_triggers(triggers, reading)
        return replace(reading, format=self.format, triggers=triggers, far_cut_hz=self.far_cut_hz)


def _with_ifars(mend: Callable[[pd.Series], pd.Series], table: Table) -> Table:
    """The table with its IFARs, as text, put through `mend`."""
    mended = list(table)
    for position, column in enumerate(table):
        if column.name == _IFAR and not (cells := mend(column.text())).equals(column.text()):
            mended[position] = column.with_text(cells)
    return mended


def _with_one_time(table: Table) -> Table:
    """Replace 2-OGC's time in each detector by the first detector's, and by the list of those that have one."""
    named = {squashed(column.name): column for column in table}
    own = {each.upper(): named[f"{each}endtime"] for each in DETECTORS if f"{each}endtime" in named}
    marks = decimal_marks(own.values())
    times = pd.DataFrame({detector: numbers(column, marks) for detector, column in own.items()})
    times = times.where(times > 0)
    added = {
        "gps_time": times.bfill(axis=1).iloc[:, 0].map(as_text, na_action="ignore"),
        "triggered": times.notna().dot(times.columns.to_numpy(dtype=object)),
    }
    others = [column for column in table if not any(column is each for each in own.values())]
    return [*others, *(replace(table[0], name=name).with_text(cells.astype("str")) for name, cells in added.items())]


def _ogc_ifars(cells: pd.Series) -> pd.Series:
    """Mark the IFARs that 4-OGC lacks.

    It gives a candidate of one detector, such as GW190425, a p_astro and no IFAR.
    """
    return cells.mask(are_placeholders(cells), _NO_IFAR)


def _ias_ifars(cells: pd.Series) -> pd.Series:
    """Turn the IAS's zero and infinite IFARs into bounds.

    They come in steps of about a day, so 0 is a low one, rounded. An infinite one is only above all the others.
    """
    years = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)
    if len(finite := years[np.isfinite(years) & (years > 0)]):
        cells = cells.mask(np.isposinf(years), ">" + cells[finite.idxmax()])
    return cells.mask(years.eq(0), _NO_IFAR)


def _ogc_triggers(triggers: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    # An event keeps its first name, and a weak candidate's 191219_163120 must not keep out GW191219_163120.
    names = triggers["name"]
    is_stamp = ~names.fillna("").map(is_gw_name).astype(bool) & triggers["gps_time"].notna() & triggers["alias"].isna()
    return triggers.assign(name=names.mask(is_stamp), alias=triggers["alias"].mask(is_stamp, names))


def _ias_triggers(triggers: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    # It searched for coincidences of the two LIGO detectors.
    triggers = triggers.assign(triggered=triggers["triggered"].fillna("".join(LIGO)))
    if np.isclose(triggers["snr_l1"], triggers["snr_h1"]).mean() <= 1 / 2:
        return triggers
    reading.leave_unread("columns", ["'L1_snr' (it repeats 'H1_snr')"])
    return triggers.assign(snr_l1=np.nan)


_TABLES = (
    PublishedTable(
        "4-OGC table",
        frozenset(("name", "gpstime", "obs", "triggered", "pastro", "ifar", "snrh", "snrl", "snrv")),
        {"ifar": [_IFAR], "snrh": ["SNR_H1"], "snrl": ["SNR_L1"], "snrv": ["SNR_V1"]}
        # The second mass has the first one's header, which pandas reads as M1_template.1.
        | {"m1template": ["mass1", "mass2"], "m1template1": ["mass2"], "m2template": ["mass2"]},
        _ogc_triggers,
        partial(_with_ifars, _ogc_ifars),
        # Its candidates were chosen by p_astro, so they do not fill the cut that their FARs suggest.
        NO_FAR_CUT,
    ),
    PublishedTable(
        "IAS trigger table",
        frozenset(("h1snr", "l1snr", "ifar", "pastro", "time", "mass1", "mass2", "spin1z", "spin2z", "stat")),
        {"ifar": [_IFAR]},
        _ias_triggers,
        partial(_with_ifars, _ias_ifars),
    ),
    PublishedTable(
        "2-OGC table",
        frozenset(("name", "far", "mass1", "mass2", "h1endtime", "l1endtime", "h1snr", "l1snr")),
        {"far": ["FAR (1/yr)"]},
        _ogc_triggers,
        _with_one_time,
        main_table="complete",
    ),
)


def published_table(names: Sequence[str]) -> PublishedTable | None:
    keys = set(map(squashed, names))
    return next((each for each in _TABLES if each.marks <= keys), None)
