"""The observing runs of the LIGO-Virgo-KAGRA network."""

from bisect import bisect_right
from collections.abc import Iterable

#: GPS start and end, from GWOSC and the LVK's sensitivity releases. O4c is taken to start as O4b ends.
#: Catalogues also hold events from engineering runs, which lie in none of these.
OBSERVING_RUNS = {
    "O1": (1126051217, 1137254417),
    "O2": (1164556817, 1187733618),
    "O3a": (1238166018, 1253977218),
    "O3b": (1256655618, 1269363618),
    "O4a": (1368975618, 1389456018),
    "O4b": (1396796418, 1422118818),
    "O4c": (1422118818, 1447516818),
}
_NAMES = list(OBSERVING_RUNS)
_STARTS = [start for start, _ in OBSERVING_RUNS.values()]


def nearest_run(gps_time: float, runs: Iterable[str] = OBSERVING_RUNS) -> str:
    """The one of these runs that holds this time, or else is nearest to it."""
    return min(runs, key=lambda run: max(OBSERVING_RUNS[run][0] - gps_time, gps_time - OBSERVING_RUNS[run][1]))


def observing_run(gps_time: float) -> str | None:
    """The run that holds this time, if any."""
    run = _NAMES[bisect_right(_STARTS, gps_time) - 1]
    start, end = OBSERVING_RUNS[run]
    return run if start <= gps_time < end else None
