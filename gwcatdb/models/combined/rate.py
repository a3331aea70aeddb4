"""Fitting the rate of signals to a release's significant candidates. The rate of noise is never fitted."""

from collections.abc import Sequence

import numpy as np

from gwcatdb.arrays import Floats, Integers
from gwcatdb.domain.rates import SHIPPED_SIGNAL_COUNTS, SignalRate
from gwcatdb.domain.runs import OBSERVING_RUNS, nearest_run
from gwcatdb.domain.units import FAR_CUT_SLACK, SECONDS_PER_DAY, SECONDS_PER_YEAR

SIGNIFICANT_PER_YEAR = 1.0
#: With fewer, the rate is uncertain by over a third.
FEWEST_SIGNALS = 10
#: A list with this many candidates above ten a year kept its noise, so it is taken to have kept its signals too.
_WEAK_PER_YEAR, _FEWEST_WEAK = 10.0, 20
#: Any other list is a selection. With under this share of the shipped rate, it has left signals out.
_LEAST_SHARE_OF_SHIPPED = 0.5
#: In a whole list, one significant signal in five is above this FAR. This many with none have been cut short.
_MARGINAL_PER_YEAR, _FEWEST_FOR_A_MARGINAL = 0.01, 25
#: A longer wait between candidates is a break in observing.
_LONGEST_WAIT_S = 60 * SECONDS_PER_DAY


def signal_rates(
    gps_times: Floats, best_far_per_year: Floats, n_searches: int, cut_per_year: float, livetime_s: float | None = None
) -> list[SignalRate]:
    """A rate for each observing run that has candidates. The live time, if given, is shared out by their spans."""
    runs = list(OBSERVING_RUNS)
    nearest = _nearest(np.array(list(OBSERVING_RUNS.values())), gps_times)
    spans_s = {run: _span_s(gps_times[nearest == run]) for run in np.unique(nearest)}
    total_s, rates = sum(spans_s.values()), []
    for run, span_s in spans_s.items():
        times, fars = gps_times[nearest == run], best_far_per_year[nearest == run]
        years = span_s * (livetime_s / total_s if livetime_s and total_s else 1) / SECONDS_PER_YEAR
        count, noise = int((fars < SIGNIFICANT_PER_YEAR).sum()), n_searches * SIGNIFICANT_PER_YEAR * years
        where = runs[run], float(times.min()), float(times.max())
        shipped_for = nearest_run(sum(OBSERVING_RUNS[runs[run]]) / 2, SHIPPED_SIGNAL_COUNTS)
        shipped_years = np.ptp(OBSERVING_RUNS[shipped_for]) / SECONDS_PER_YEAR
        shipped = _figures(SHIPPED_SIGNAL_COUNTS[shipped_for], 0, shipped_years)
        if reason := _obstacle(fars, count - noise, years, cut_per_year, shipped[0]):
            rates.append(SignalRate(*where, *shipped, shipped_for, reason))
        else:
            rates.append(SignalRate(*where, *_figures(count, noise, years)))
    return rates


def rates_at(rates: Sequence[SignalRate], gps_times: Floats) -> Floats:
    """The rate that holds at each time."""
    nearest = _nearest(np.array([(each.gps_start, each.gps_end) for each in rates]), gps_times)
    return np.array([each.per_year for each in rates])[nearest]


def _obstacle(fars: Floats, n_signals: float, years: float, cut_per_year: float, shipped_per_year: float) -> str | None:
    if n_signals < FEWEST_SIGNALS or not years:
        return "the release has too few signals below a FAR of 1 a year"
    is_selection = (np.isfinite(fars) & (fars > _WEAK_PER_YEAR)).sum() < _FEWEST_WEAK
    is_sparse = n_signals / years < _LEAST_SHARE_OF_SHIPPED * shipped_per_year
    stops_short = n_signals >= _FEWEST_FOR_A_MARGINAL and not (np.isfinite(fars) & (fars > _MARGINAL_PER_YEAR)).any()
    if cut_per_year * FAR_CUT_SLACK < SIGNIFICANT_PER_YEAR or (is_selection and (is_sparse or stops_short)):
        return "the release is incomplete even below a FAR of 1 a year"
    return None


def _figures(count: int, noise: float, years: float) -> tuple[float, float, float]:
    """The rate and its 90% interval, to two figures, so that a slight change of the span moves no p_astro."""
    from scipy.special import gammaincinv

    counts = count, *gammaincinv(count + 0.5, [0.05, 0.95])
    per_year, low, high = (float(f"{max(each - noise, 0) / years:.2g}") for each in counts)
    return per_year, low, high


def _span_s(gps_times: Floats) -> float:
    """The first and the last of n times lie, on average, one wait inside the time that was searched."""
    waits = np.minimum(np.diff(np.sort(gps_times)), _LONGEST_WAIT_S)
    return float(waits.mean() * (len(waits) + 2)) if len(waits) else 0.0


def _nearest(spans: Floats, gps_times: Floats) -> Integers:
    """For each time, the row of `spans` that holds it or is nearest. They are in order, and do not overlap."""
    return np.searchsorted((spans[:-1, 1] + spans[1:, 0]) / 2, gps_times, side="right")
