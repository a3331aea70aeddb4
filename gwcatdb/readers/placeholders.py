"""Numbers that files write in place of one that they do not have: a FAR of zero, and -1 or 0 for a missing figure."""

import logging

import numpy as np
import pandas as pd

from gwcatdb.domain.frames import Quote, places, trigger_frame
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import DETECTOR_QUANTITIES, QUANTITIES
from gwcatdb.domain.units import SECONDS_PER_YEAR

logger = logging.getLogger(__name__)

#: The bound that the catalogue papers print for a trigger that is louder than all of its background.
ZERO_FAR_PER_YEAR = 1e-5
ZERO_FAR_HZ = ZERO_FAR_PER_YEAR / SECONDS_PER_YEAR
PLACEHOLDERS = (-1, -99, -999, -9999)
#: Followed by a quantity, it names a column that marks the rows which had a stand-in for it.
_HAD = "had a stand-in for "


def checked_triggers(columns: pd.DataFrame, file: str | list[str], quote: Quote | None = None) -> pd.DataFrame:
    """`trigger_frame`, once the stand-ins are replaced. The frame marks them, for `noting_stand_ins`."""
    found = {name: rows for name, rows in _stand_ins(columns).items() if rows.any()}
    replaced = {name: columns[name].mask(rows) for name, rows in found.items()}
    if "far_hz" in found:
        replaced["far_hz"] = columns["far_hz"].mask(found["far_hz"], ZERO_FAR_HZ)
        replaced["far_bound"] = _far_bounds(columns).mask(found["far_hz"], "<")
    frame = trigger_frame(columns.assign(**replaced), file, quote)
    return frame.assign(**{_HAD + name: rows.to_numpy() for name, rows in found.items()})


def noting_stand_ins(triggers: pd.DataFrame) -> pd.DataFrame:
    """Say, once for all the files, what was replaced, and take the marks off."""
    marks = [name for name in triggers.columns if name.startswith(_HAD)]
    had = triggers[marks].eq(True).rename(columns=lambda name: name.removeprefix(_HAD))
    if "far_hz" in had:
        logger.warning(
            "A FAR of 0, or an infinite IFAR, was stored as the bound <%g a year, in %s.",
            ZERO_FAR_PER_YEAR, _where(triggers[had.pop("far_hz")]),
        )  # fmt: skip
    if len(had.columns):
        logger.warning(
            "A placeholder such as -1 or 0 was read as a missing %s, in %s.",
            listed(had.columns), _where(triggers[had.any(axis=1)]),
        )  # fmt: skip
    return triggers.drop(columns=marks)


def are_placeholders(cells: pd.Series) -> pd.Series:
    """Whether each cell, which is still text, is a placeholder such as -1."""
    plain = cells.str.replace("\u2212", "-").str.replace(r",0+$", "", regex=True)
    return pd.to_numeric(plain, errors="coerce").isin(PLACEHOLDERS)


def _stand_ins(columns: pd.DataFrame) -> dict[str, pd.Series]:
    found = {
        name: pd.Series(np.isin(columns[name], PLACEHOLDERS), columns.index) for name in QUANTITIES if name in columns
    }
    for name in (name for name in found if name.startswith("spin")):
        # A spin can be -1, so that is a placeholder only where its body's mass or its detector's SNR is one.
        body, detector = name[len("spin")], name[len("spin1z") :]
        witnesses = [found[each] for each in (f"mass{body}{detector}", detector and f"snr{detector}") if each in found]
        found[name] &= columns[name].ne(-1) | sum(witnesses, pd.Series(False, columns.index))
    for name in (name for name in found if name in DETECTOR_QUANTITIES):
        # A detector that took no part may have zeros for its SNR and for all else.
        if (snr := f"snr_{name.rpartition('_')[2]}") in columns:
            found[name] |= columns[snr].eq(0) & columns[name].eq(0)
    if "far_hz" in columns:
        # Every FAR is above zero, so ">0" says nothing, and is refused as a negative one is.
        is_zero = columns["far_hz"].eq(0)
        found["far_hz"] = is_zero & _far_bounds(columns).ne(">") if is_zero.any() else is_zero
    return found


def _far_bounds(columns: pd.DataFrame) -> pd.Series:
    return columns.reindex(columns=["far_bound"])["far_bound"].astype("str")


def _where(rows: pd.DataFrame) -> str:
    return f"{counted(len(rows), 'trigger')}: {places(rows.head(3))}{', among others' if len(rows) > 3 else ''}"
