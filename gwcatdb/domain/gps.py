"""GPS time and UTC, with leap seconds.

The table is ours so that naming an event needs neither astropy's start-up nor its downloads. A test
compares it with astropy's, and fails when a new leap second is announced.
"""

from bisect import bisect_left, bisect_right
from datetime import date, datetime, timedelta
from functools import cache

_EPOCH = datetime(1980, 1, 6)
#: The first UTC moment after each leap second.
_LEAP_ENDS = [
    datetime(year, month, 1)
    for year, month in (
        (1981, 7), (1982, 7), (1983, 7), (1985, 7), (1988, 1), (1990, 1), (1991, 1), (1992, 7), (1993, 7),
        (1994, 7), (1996, 1), (1997, 7), (1999, 1), (2006, 1), (2009, 1), (2012, 7), (2015, 7), (2017, 1),
    )
]  # fmt: skip
#: The GPS second that UTC calls 23:59:60.
_LEAP_GPS = [int((end - _EPOCH).total_seconds()) + earlier for earlier, end in enumerate(_LEAP_ENDS)]

#: A name has two digits for the year, so it can only tell times from 2000 to 2099 apart.
EARLIEST_GPS = 630720013.0
LATEST_GPS = 3786480018.0
#: Unix time counts no leap seconds, so it is ahead of GPS time by this less those since 1980.
GPS_EPOCH_IN_UNIX = 315964800
_TWO_DIGITS = [f"{second:02}" for second in range(61)]


@cache
def _day_stamp(days_since_epoch: int) -> str:
    return f"{_EPOCH + timedelta(days=days_since_epoch):%y%m%d}"


@cache
def _minute_stamp(minute_of_day: int) -> str:
    return f"_{minute_of_day // 60:02}{minute_of_day % 60:02}"


def utc_stamp(gps_time: float) -> str:
    """The UTC time as yymmdd_hhmmss, truncated to the second."""
    gps_second = int(gps_time)
    leaps = bisect_left(_LEAP_GPS, gps_second)
    in_leap = leaps < len(_LEAP_GPS) and _LEAP_GPS[leaps] == gps_second
    days, seconds = divmod(gps_second - leaps - in_leap, 86400)
    return f"{_day_stamp(days)}{_minute_stamp(seconds // 60)}{_TWO_DIGITS[seconds % 60 + in_leap]}"


def utc_day(gps_time: float) -> str:
    """The UTC date: 2027-01-02."""
    stamp = utc_stamp(gps_time)
    return f"20{stamp[:2]}-{stamp[2:4]}-{stamp[4:6]}"


def utc_text(gps_time: float) -> str:
    """The UTC time for a message: 2027-01-02 13:00:00 UTC."""
    stamp = utc_stamp(gps_time)
    return f"{utc_day(gps_time)} {stamp[7:9]}:{stamp[9:11]}:{stamp[11:]} UTC"


def gps_from_unix(unix_time: float) -> float:
    elapsed_s = unix_time - GPS_EPOCH_IN_UNIX
    return elapsed_s + bisect_right(_LEAP_ENDS, _EPOCH + timedelta(seconds=elapsed_s))


def gps_from_utc(day: date, hour: int, minute: int, second: float) -> float:
    """The GPS time of a UTC clock reading. Raises ValueError for a reading that no clock showed."""
    minute_start = datetime(day.year, day.month, day.day, hour, minute)
    if not 0 <= second < 60 + (minute_start + timedelta(minutes=1) in _LEAP_ENDS):
        raise ValueError(f"that minute has no second {second:g}")
    return (minute_start - _EPOCH).total_seconds() + bisect_right(_LEAP_ENDS, minute_start) + second
