"""Whether injections belong to a set of triggers and, if they are on another clock, what the offset is.

The share of injections that is found says little: searches miss most, and an excerpt of triggers holds few. What
tells is whether more candidates match than chance would give, and how closely. Closeness matters because injections
often sit on a grid, where an offset that is wrong by whole steps still brings every one within the window.
"""

import logging
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.arrays import Floats
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import counted
from gwcatdb.ingest.clustering import WINDOW_S, nearest

log = logging.getLogger(__name__)

#: Searches time a signal to some tens of milliseconds.
_CLOSE_S = 0.05
#: The rate of chance matches is taken from the injections this near to each candidate.
_LOCAL_S = 300.0
_LOG_UNLIKELY = math.log(1e-3)
#: Matches are plenty at this share of the candidates or of the injections, whichever are fewer.
_PLENTY = 0.2
#: Fewer matches than this, in number and in share, are too few even where they are no accident.
_FEW, _FEW_SHARE = 10, 0.05
_MOST_PAIRS, _MOST_PROBES, _PEAKS_TRIED = 2_000_000, 200, 8


@dataclass(frozen=True)
class _Fit:
    """How candidates meet injections that are moved by `shift_s`. Residuals are those of the matches."""

    shift_s: float
    residuals_s: Floats
    n_possible: int
    n_by_chance: float

    @property
    def n_matched(self) -> int:
        return len(self.residuals_s)

    @property
    def deviations_s(self) -> Floats:
        return np.abs(self.residuals_s - np.median(self.residuals_s)) if self.n_matched else self.residuals_s

    @property
    def scatter_s(self) -> float:
        return float(np.median(self.deviations_s)) if self.n_matched else math.inf

    @property
    def score(self) -> float:
        """A count of matches in which a loose one counts for little."""
        return float(np.sum(1 / (1 + (self.deviations_s / _CLOSE_S) ** 2)))

    @property
    def log_chance(self) -> float:
        n_close = int(np.sum(self.deviations_s <= _CLOSE_S))
        return min(
            log_poisson_tail(self.n_matched, self.n_by_chance),
            # The median is close to itself, so one match is no evidence.
            log_poisson_tail(n_close - 1, self.n_by_chance * _CLOSE_S / WINDOW_S),
        )

    @property
    def is_enough(self) -> bool:
        share = self.n_matched / self.n_possible
        if self.log_chance < _LOG_UNLIKELY:
            return share >= _FEW_SHARE or self.n_matched >= _FEW
        # A handful of rows can never beat chance.
        return share >= _PLENTY and self.n_by_chance < _FEW / 2

    def __str__(self) -> str:
        scatter = f", with timing residuals of {self.scatter_s * 1000:.0f} ms" if self.n_matched > 2 else ""
        return f"{counted(self.n_matched, 'injection')} within {WINDOW_S:g} s of a trigger{scatter}"


def require_alignment(triggers: pd.DataFrame, injection_times: Floats, time_offset_s: float) -> None:
    """Refuse injections that few triggers match. `time_offset_s` has been added to their sorted times already."""
    times = _closest_per_candidate(triggers, injection_times)
    given = _fit(times, injection_times, 0.0)
    if given.is_enough and given.scatter_s <= _CLOSE_S:
        return
    best = _best_shift(triggers, times, injection_times)
    if best and best.score > 2 * given.score and (not given.is_enough or best.scatter_s < given.scatter_s / 2):
        offset_s = time_offset_s + best.shift_s
        printed = f"{offset_s:.0f}" if abs(offset_s - round(offset_s)) <= _CLOSE_S else f"{offset_s:.2f}"
        raise InputError(
            f"The injections seem to be on another clock than the triggers. As given, they put {given}. "
            f"Give --time-offset {printed}, which puts {best}."
        )
    if not given.is_enough:
        raise InputError(
            f"Too few injections match: of {len(injection_times):,}, there is {given}, where chance would give "
            f"{given.n_by_chance:.1f}. Signals would be labelled as noise, and no --time-offset was found that does "
            "better. Check that the injections belong to these triggers."
        )
    if given.n_matched >= _FEW and given.scatter_s > 2 * _CLOSE_S:
        log.warning("There are %s, which is more than a search's error. Check that they belong together.", given)


def _closest_per_candidate(triggers: pd.DataFrame, injection_times: Floats) -> Floats:
    times = triggers["time"].to_numpy()
    distances_s = pd.Series(nearest(times, injection_times)[1])
    return times[distances_s.groupby(triggers["candidate"].to_numpy()).idxmin().to_numpy()]


def _fit(times: Floats, injection_times: Floats, shift_s: float) -> _Fit:
    moved = times - shift_s
    positions, distances_s = nearest(moved, injection_times)
    is_match = distances_s <= WINDOW_S
    earlier, later = (np.searchsorted(injection_times, moved + reach) for reach in (-_LOCAL_S, _LOCAL_S))
    n_by_chance = float(np.sum(-np.expm1((earlier - later) * WINDOW_S / _LOCAL_S)))
    residuals_s = moved[is_match] - injection_times[positions[is_match]]
    return _Fit(shift_s, residuals_s, min(len(times), len(injection_times)), n_by_chance)


def _best_shift(triggers: pd.DataFrame, times: Floats, injection_times: Floats) -> _Fit | None:
    """The offset that best puts the injections on the triggers, if any is sound.

    The most significant candidates are nearly all signals, so their gaps to the injections pile up at the offset.
    """
    n_probes = min(_MOST_PROBES, max(_FEW, _MOST_PAIRS // len(injection_times)))
    # Ties, as at a search's lowest FAR, go to the loudest.
    ranked = triggers[["candidate", "time", "far_hz", "snr"]].sort_values(["far_hz", "snr"], ascending=[True, False])
    probes = ranked.drop_duplicates("candidate")["time"].to_numpy()[:n_probes]
    gaps_s = np.sort(np.subtract.outer(probes, injection_times), axis=None)
    counts = np.searchsorted(gaps_s, gaps_s + 2 * _CLOSE_S) - np.arange(len(gaps_s))
    fits = []
    for _ in range(_PEAKS_TRIED):
        peak = int(counts.argmax())
        if counts[peak] < 3:
            break
        shift_s = float(gaps_s[peak + counts[peak] // 2])
        counts[slice(*np.searchsorted(gaps_s, [shift_s - WINDOW_S, shift_s + WINDOW_S]))] = 0
        shift_s += float(np.median(_fit(probes, injection_times, shift_s).residuals_s))
        fits.append(_fit(times, injection_times, shift_s))
    # So many offsets were tried that the best of them must beat chance by that much more.
    threshold = _LOG_UNLIKELY - math.log(len(gaps_s)) / 2
    sound = [fit for fit in fits if fit.is_enough and fit.log_chance < threshold and fit.scatter_s <= 2 * _CLOSE_S]
    return max(sound, key=lambda fit: fit.score, default=None)


def log_poisson_tail(count: int, mean: float) -> float:
    """Chernoff's bound on the chance of at least this count."""
    return 0.0 if count <= mean or mean <= 0 else count - mean + count * math.log(mean / count)
