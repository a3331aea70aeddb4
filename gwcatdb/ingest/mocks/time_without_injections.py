"""Triggers outside the time that a mock's injections cover. Nothing says that they are noise."""

import logging

import numpy as np
import pandas as pd

from gwcatdb.arrays import Floats
from gwcatdb.domain.frames import places, refuse_rows
from gwcatdb.domain.prose import counted
from gwcatdb.ingest.clustering import WINDOW_S, nearest

log = logging.getLogger(__name__)

#: In median gaps: how far past its last row a stretch may run, and how far from a row a time inside it may lie.
#: Random times reach these about once in a thousand ends, and once in 10^18 gaps.
_PAST_THE_END, _FROM_A_ROW = 10, 30


def report_uninjected(triggers: pd.DataFrame, injection_times: Floats) -> None:
    unlabelled = triggers.loc[triggers["label"].isna(), ["time", "file", "row"]]
    outside = unlabelled[_is_outside(unlabelled["time"].to_numpy(), injection_times)]
    if len(outside) and len(injection_times) > 1:
        log.warning(
            "Far from every injection, and labelled as noise: %s (%s). Check that no injection file is missing.",
            counted(len(outside), "trigger"), places(outside.head(10)),
        )  # fmt: skip


def refuse_new_stretch(triggers: pd.DataFrame, injection_times: Floats, *, has_new_injections: bool) -> None:
    """Refuse unlabelled triggers that are added outside the stretch that a mock and all its injections cover."""
    carried = triggers[triggers["is_carried"]]
    added = triggers[~triggers["is_carried"] & triggers["label"].isna()]
    covered = np.union1d(carried.groupby("candidate")["time"].first(), injection_times)
    times = added["time"].to_numpy()
    is_new = ~added["candidate"].isin(carried["candidate"]).to_numpy()
    is_beyond = is_new & ((times < covered[0] - WINDOW_S) | (times > covered[-1] + WINDOW_S))
    # Any search may have a trigger just past the last injection, but more of a stored search is new data.
    if has_new_injections:
        is_beyond[:] = False
    elif is_beyond.sum() <= len(added) / 2:
        is_beyond &= added["pipeline"].isin(carried["pipeline"]).to_numpy()
    refuse_rows(
        added[is_beyond | (is_new & _is_outside(times, covered))],
        lambda _: (
            "the trigger lies outside the time that this mock and its injections cover, so it would be labelled "
            "as noise whatever it is. Give --injections for the new stretch or, if it has none, a label column."
        ),
    )


def _is_outside(times: Floats, covered: Floats) -> np.ndarray:
    gaps_s = np.diff(covered)
    gaps_s = gaps_s[gaps_s > WINDOW_S]
    usual_gap_s = np.median(gaps_s) if len(gaps_s) else WINDOW_S
    is_between = (covered[0] <= times) & (times <= covered[-1])
    return nearest(times, covered)[1] > usual_gap_s * np.where(is_between, _FROM_A_ROW, _PAST_THE_END)
