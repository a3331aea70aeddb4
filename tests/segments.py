"""Files of segments, with times in days after T0 or another origin."""

from pathlib import Path

from tests.sky import DAY_S
from tests.support import T0


def write_segments(path, days, origin=T0):
    times = [(round(origin + start * DAY_S), round(origin + end * DAY_S)) for start, end in days]
    Path(path).write_text("".join(f"{start} {end} {end - start}\n" for start, end in times))
    return Path(path)


def write_network(prefix="", origin=T0, **days):
    """A file for each detector that is given, named after it."""
    return [write_segments(f"{prefix}_{detector}.txt", each, origin) for detector, each in days.items()]


def daily(n_days, start, end):
    """The same part of every day."""
    return [(day + start, day + end) for day in range(n_days)]
