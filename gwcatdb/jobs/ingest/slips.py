"""Values that are each in range, but together cannot be right: FARs in another unit, and times on another clock.

Only tables are judged, since the other formats fix their units. A check can be wrong, so each can be overruled.
"""

import logging
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import Delivery, places, with_far
from gwcatdb.domain.gps import utc_stamp
from gwcatdb.domain.names import gps_time_of_name
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.domain.settings import P_ASTRO_THRESHOLD
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_HOUR, SECONDS_PER_YEAR

log = logging.getLogger(__name__)

#: Fewer distinct values than this can be chance, or placeholders.
_FEWEST, _FEWEST_TIMES, _FEWEST_FOR_A_SPAN = 5, 10, 50
_NOISE_P_ASTRO, _SIGNAL_P_ASTRO = 0.1, 0.9
_FAINT_SNR, _NOISE_SNR, _LOUD_SNR = 9.0, 10.0, 12.0
#: A search's FARs are wrong if its noise is this many times as frequent as they promise, or as rare.
_TOO_MANY, _TOO_FEW = 100, 1000
#: One an hour, given in Hz and read as per year, is still below this. One significant signal in four is above it.
_RARE_HZ = 1e-3 / SECONDS_PER_YEAR
#: Triggers a second apart are one candidate, so no more can come.
_HIGHEST_HZ = 1.0
#: The rank correlation above which FARs grow with p_astro or SNR. True ones fall.
_RISING = 0.5
#: Unix time less GPS time, to within the leap seconds.
_UNIX_AHEAD_S = 315964782
_LAST_RUN_END = max(end for _, end in OBSERVING_RUNS.values())
_COARSE_S = 10


@dataclass(frozen=True)
class Slip:
    """Values of one file that cannot be right. `kind` is the word that `--confirm` takes for it."""

    kind: str
    message: str


def refuse_slips(delivery: Delivery, confirmed: Collection[str], *, is_mock: bool) -> None:
    for slip in find_slips(delivery, is_mock=is_mock):
        if slip.kind not in confirmed:
            kinds = ",".join([*confirmed, slip.kind])
            raise InputError(f"{slip.message} If they are right as they stand, declare --confirm {kinds}.")


def report_slips(delivery: Delivery, *, is_mock: bool, kinds: Collection[str] = ("fars", "times")) -> None:
    """Warn of the slips that ingest would refuse, for a command that stores nothing."""
    for slip in (each for each in find_slips(delivery, is_mock=is_mock) if each.kind in kinds):
        log.warning("%s Ingest would refuse this.", slip.message)


def find_slips(delivery: Delivery, *, is_mock: bool) -> Iterator[Slip]:
    columns = ["file", "row", "pipeline", "name", "gps_time", "far_hz", "far_bound", "snr", "p_astro"]
    triggers = delivery.triggers.loc[delivery.triggers["file"].isin(delivery.tables), columns]
    for file, rows in triggers.groupby("file", sort=False):
        # One search's figures can have come another way than the rest.
        parts = {"the FARs": rows} | {
            f"{printed_pipeline(str(pipeline))}'s FARs": own for pipeline, own in rows.groupby("pipeline")
        }
        for whose, part in parts.items():
            if fault := _far_fault(with_far(part), is_mock=is_mock):
                yield Slip(
                    "fars",
                    f"{file}: {whose} cannot be right. {fault} Name the true unit in the header, as in far_hz, "
                    "far_per_year or ifar_years, or with --far-unit where the header has none.",
                )
                break
        if not is_mock and (fault := _unix_fault(rows)):
            yield Slip("times", fault)
        if fault := next(filter(None, map(_rounding_fault, parts.values())), None):
            yield Slip("times", fault)


def _far_fault(rows: pd.DataFrame, *, is_mock: bool) -> str | None:
    span_s = np.nan_to_num(rows["gps_time"].max() - rows["gps_time"].min())
    if evidence := _too_high(rows, span_s):
        likely = "per year, and were read as Hz" if rows["far_hz"].max() > 10 else "per year or per day"
    elif evidence := _too_low(rows, span_s, is_mock=is_mock):
        likely = "in Hz, and were read as per year" if rows["far_hz"].median() < _RARE_HZ else "per day or per hour"
    else:
        return None
    strength = rows["p_astro"] if rows["p_astro"].nunique() > 1 else rows["snr"]
    is_varied = min(rows["far_hz"].nunique(), strength.nunique()) >= _FEWEST
    if is_varied and strength.rank().corr(rows["far_hz"].rank()) > _RISING:
        likely = "inverse FARs, since they rise with the triggers' strength"
    return f"{evidence} They are probably {likely}."


def _too_high(rows: pd.DataFrame, span_s: float) -> str | None:
    far_hz = rows["far_hz"]
    if len(wild := rows[far_hz > _HIGHEST_HZ]):
        return f"They reach {far_hz.max():,.4g} Hz, which is more than a false alarm a second ({places(wild.head(3))})."
    signals = far_hz[rows["p_astro"] >= _SIGNAL_P_ASTRO]
    if (n_poor := (signals > 1 / SECONDS_PER_HOUR).sum()) >= max(3, len(signals) / 4):
        return f"They are above one an hour for {counted(n_poor, 'trigger')} with a p_astro of 0.9 or more."
    if far_hz.nunique() >= _FEWEST_TIMES and far_hz.median() > 0.01 and far_hz.median() * span_s > _TOO_FEW * len(rows):
        return (
            f"Half are above {far_hz.median():.2g} Hz, at which {_days(span_s)} would give "
            f"{far_hz.median() * span_s:,.0f} triggers, and there are {len(rows):,}."
        )
    return None


def _too_low(rows: pd.DataFrame, span_s: float, *, is_mock: bool) -> str | None:
    unloud = rows[~(rows["snr"] >= _NOISE_SNR)]
    noise = unloud["far_hz"][unloud["p_astro"] < _NOISE_P_ASTRO]
    faint = unloud["far_hz"][(unloud["p_astro"] < P_ASTRO_THRESHOLD) | (unloud["snr"] < _FAINT_SNR)]
    # An excerpt may be from a far longer search, and a trigger that is merely faint may be a signal.
    promised = noise.median() * max(span_s, SECONDS_PER_YEAR)
    for far_hz, kind, is_wrong in (
        (noise, f"a p_astro below {_NOISE_P_ASTRO:g} look like noise", len(noise) / 2 > _TOO_MANY * promised),
        (faint, "a low SNR or p_astro are marginal at best", faint.median() < _RARE_HZ / 10),
    ):
        if is_wrong and far_hz.nunique() >= _FEWEST:
            return (
                f"In {_days(span_s)}, {counted(len(far_hz), 'trigger')} with {kind}, yet half are below "
                f"{far_hz.median() * SECONDS_PER_YEAR:.2g} a year."
            )
    is_all_rare = rows["far_hz"].max() < _RARE_HZ and rows["far_hz"].nunique() >= _FEWEST_FOR_A_SPAN
    if is_all_rare and not is_mock and not rows["snr"].median() >= _LOUD_SNR:
        return (
            f"All {len(rows):,} triggers in {_days(span_s)} are below {rows['far_hz'].max() * SECONDS_PER_YEAR:.2g} "
            "a year, with not one that is marginal."
        )
    return None


def _days(span_s: float) -> str:
    return counted(max(1, round(span_s / SECONDS_PER_DAY)), "day") if span_s else "this file"


def _unix_fault(rows: pd.DataFrame) -> str | None:
    """The message for times that seem to be Unix times, if any do.

    A Unix time, read as GPS, lies ten years on. No clock is asked, so that a file fares the same on any day.
    """
    late = rows[rows["gps_time"] >= _LAST_RUN_END]
    # A name that states a time is checked against it.
    late = late[~late["name"].map(_states_a_time).astype(bool)]
    as_unix = late["gps_time"] - _UNIX_AHEAD_S
    spans = [*OBSERVING_RUNS.values(), (_LAST_RUN_END, np.inf)]
    suspects = late[np.logical_or.reduce([as_unix.between(*span) for span in spans])]
    if suspects.empty:
        return None
    time = suspects["gps_time"].iloc[0]
    return (
        f"{places(suspects.head(3))}: the times seem to be Unix times ({counted(len(suspects), 'row')}). As GPS, "
        f"{time:.2f} is in 20{utc_stamp(time)[:2]}, after every observing run that gwcatdb knows. As Unix time it is "
        f"in 20{utc_stamp(time - _UNIX_AHEAD_S)[:2]}. Give GPS seconds or UTC dates."
    )


def _states_a_time(name: object) -> bool:
    try:
        return isinstance(name, str) and gps_time_of_name(name) is not None
    except ValueError:
        return True


def _rounding_fault(rows: pd.DataFrame) -> str | None:
    is_whole = rows["gps_time"] % 1 == 0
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
    merges = f", which puts {counted(n_merged, 'trigger')} onto another of the same search" * bool(n_merged)
    return (
        f"{places(rows.head(3))}: the times are rounded to {step_s:,} s{merges}. Events would merge, and be stored "
        "under wrong names. Go back to the original, and save the times with all of their digits."
    )
