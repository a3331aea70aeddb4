"""Putting injections and known real signals on the clock of a replay's triggers."""

import logging
import math
from dataclasses import replace

import numpy as np
import pandas as pd

from gwcatdb.arrays import Floats
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import Delivery, refuse_rows
from gwcatdb.domain.gps import EARLIEST_GPS, LATEST_GPS
from gwcatdb.domain.prose import counted
from gwcatdb.ingest.clustering import WINDOW_S, nearest

log = logging.getLogger(__name__)


def shifted(delivery: Delivery, time_offset_s: float, signal_offset_s: float | None) -> Delivery:
    """Add the offsets. Known signals move with the injections, unless they have an offset of their own."""
    injections, signal_times = delivery.injections, delivery.signal_times
    if not math.isfinite(time_offset_s + (signal_offset_s or 0)):
        raise InputError("An offset must be a finite number of seconds.")
    if signal_offset_s is not None and signal_times is None:
        raise InputError("--signal-offset shifts known signals, and there are none. Give --known-signals too.")
    if time_offset_s and injections is None and (signal_times is None or signal_offset_s is not None):
        raise InputError("--time-offset shifts injections, and there are none. Give --injections too.")
    if injections is not None and time_offset_s:
        injections = injections.assign(gps_time=injections["gps_time"] + time_offset_s)
        if not injections["gps_time"].between(EARLIEST_GPS, LATEST_GPS).all():
            raise InputError("--time-offset moves the injections out of the years 2000 to 2099. Give it in seconds.")
    if signal_times is not None:
        if not len(signal_times):
            raise InputError("The list of known signals holds no real event. Check it, or leave it out.")
        signal_times = signal_times + (time_offset_s if signal_offset_s is None else signal_offset_s)
    return replace(delivery, injections=injections, signal_times=signal_times)


def label_known_signals(triggers: pd.DataFrame, times: pd.Series, signal_times: Floats) -> pd.DataFrame:
    """Label as signals the triggers, at `times`, that lie within a window of a known one."""
    positions, distances_s = nearest(times.to_numpy(), signal_times)
    is_signal = distances_s <= WINDOW_S
    if not is_signal.any():
        raise InputError(
            f"None of the {counted(len(signal_times), 'known signal')} lies within {WINDOW_S:g} s of a trigger. "
            "Give --signal-offset, the seconds that the replay adds to their true times, or leave the list out."
        )
    refuse_rows(
        triggers[is_signal & (triggers["label"] == 0)],
        lambda _: "the label is noise, but a known signal lies there. Correct the label, or the list of signals.",
    )
    log.warning("Known signals with a trigger, labelled as signals: %d.", len(np.unique(positions[is_signal])))
    return triggers.assign(label=triggers["label"].mask(is_signal, 1.0))
