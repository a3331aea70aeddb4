"""FARs that are in another unit than they were read in, or are inverse FARs."""

import numpy as np
import pandas as pd

from gwcatdb.domain.frames import places
from gwcatdb.domain.prose import counted
from gwcatdb.domain.thresholds import P_ASTRO_THRESHOLD
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_HOUR, SECONDS_PER_YEAR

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


def far_fault(rows: pd.DataFrame, *, is_mock: bool) -> str | None:
    """The evidence that these triggers' FARs are in another unit, and the likely one, if there is any."""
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
    if far_hz.max() > _HIGHEST_HZ:
        wild = rows[far_hz > _HIGHEST_HZ]
        return f"They reach {far_hz.max():,.4g} Hz, which is more than a false alarm a second ({places(wild.head(3))})."
    signals = far_hz[rows["p_astro"] >= _SIGNAL_P_ASTRO]
    if (n_poor := (signals > 1 / SECONDS_PER_HOUR).sum()) >= max(3, len(signals) / 4):
        return f"They are above one an hour for {counted(n_poor, 'trigger')} with a p_astro of 0.9 or more."
    if far_hz.median() > 0.01 and far_hz.median() * span_s > _TOO_FEW * len(rows) and far_hz.nunique() >= _FEWEST_TIMES:
        return (
            f"Half are above {far_hz.median():.2g} Hz, at which {_days(span_s)} would give "
            f"{far_hz.median() * span_s:,.0f} triggers, and there are {len(rows):,}."
        )
    return None


def _too_low(rows: pd.DataFrame, span_s: float, *, is_mock: bool) -> str | None:
    is_unloud = ~(rows["snr"] >= _NOISE_SNR)
    noise = rows["far_hz"][is_unloud & (rows["p_astro"] < _NOISE_P_ASTRO)]
    faint = rows["far_hz"][is_unloud & ((rows["p_astro"] < P_ASTRO_THRESHOLD) | (rows["snr"] < _FAINT_SNR))]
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
