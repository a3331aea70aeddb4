"""Times that a spreadsheet has rounded, so that events would merge."""

import numpy as np
import pandas as pd

from gwcatdb.domain.frames import places
from gwcatdb.domain.prose import counted

#: Fewer distinct times than this can be round by chance. Where triggers have merged, the first number is enough.
_FEWEST, _FEWEST_TIMES = 5, 10
_COARSE_S = 10


def rounding_fault(rows: pd.DataFrame) -> str | None:
    """The message for rows whose times are rounded to many seconds, if they are."""
    is_whole = rows["gps_time"].round() == rows["gps_time"]
    # A few rows may have been typed in since.
    if not is_whole.sum() > rows["gps_time"].count() / 2:
        return None
    rows = rows[is_whole]
    times = rows["gps_time"]
    distinct, n_at_each = np.unique(times.astype(np.int64), return_counts=True)
    different = rows.drop_duplicates(["gps_time", "pipeline", "far_hz", "snr"])
    n_merged = int(different.duplicated(["gps_time", "pipeline"]).sum())
    gaps_s = np.diff(distinct)
    # Made-up times are round too, but follow a pattern. Rounded UTC is not round in GPS, though its gaps are.
    if n_merged >= 2 and len(distinct) >= _FEWEST and len({*gaps_s}) + len({*n_at_each}) > 3:
        step_s = np.gcd.reduce(gaps_s)
    elif len(distinct) >= _FEWEST_TIMES and len(np.unique(gaps_s)) > len(gaps_s) / 4 + 2:
        step_s = np.gcd.reduce(distinct)
    else:
        return None
    if step_s < _COARSE_S:
        return None
    merges = f", which puts {counted(n_merged, 'trigger')} onto another of the same search" if n_merged else ""
    return (
        f"{places(rows.head(3))}: the times are rounded to {step_s:,} s{merges}. Events would merge, and be stored "
        "under wrong names. Go back to the original, and save the times with all of their digits."
    )
