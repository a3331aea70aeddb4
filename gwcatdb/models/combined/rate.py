"""Fitting the rate of signals to a release's significant candidates. The rate of noise is never fitted."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from gwcatdb.arrays import Floats, Integers
from gwcatdb.domain.frames import read_by
from gwcatdb.domain.gps import utc_text
from gwcatdb.domain.rates import SHIPPED_SIGNAL_COUNTS, SignalRate
from gwcatdb.domain.runs import OBSERVING_RUNS, nearest_run
from gwcatdb.domain.units import FAR_CUT_SLACK, SECONDS_PER_YEAR
from gwcatdb.models.combined.searched_time import restarts, searched_s
from gwcatdb.models.combined.weights import signal_weights

SIGNIFICANT_PER_YEAR = 1.0
#: With fewer, the rate is uncertain by over a third.
FEWEST_SIGNALS = 10
#: A list with this many candidates above ten a year kept its noise, so it is taken to have kept its signals too.
_WEAK_PER_YEAR, _FEWEST_WEAK = 10.0, 20
#: Any other list is a selection. With under this share of the shipped rate, it has left signals out.
_LEAST_SHARE_OF_SHIPPED = 0.5
#: In a whole list, one significant signal in five is above this FAR. This many with none have been cut short.
_MARGINAL_PER_YEAR, _FEWEST_FOR_A_MARGINAL = 0.01, 25


class SpanYield(NamedTuple):
    """A span of a revision, with how many of the mock's signals its searches find below 1 a year.

    `found` is in any unit, and NaN where the mock cannot tell.
    """

    gps_start: float = -np.inf
    gps_end: float = np.inf
    searches_off: tuple[str, ...] = ()
    found: float = np.nan


def signals_found(loudest: pd.DataFrame, truth: pd.DataFrame, searches: Sequence[str]) -> float:
    """How many of a mock's signals, weighted to the sky's masses, these searches find below 1 a year.

    A search that the mock lacks adds nothing. It is NaN if they find none.
    """
    signals = truth[truth["is_signal"]]
    weights = signal_weights(signals)
    significant = loudest[loudest["far_hz"] * SECONDS_PER_YEAR < SIGNIFICANT_PER_YEAR]
    is_found = signals.index.isin(read_by(significant, searches)["candidate_id"])
    found = float(is_found.sum() if weights is None else weights[is_found].sum())
    return found or np.nan


def signal_rates(
    gps_times: Floats,
    best_far_per_year: Floats,
    n_searches: int,
    cut_per_year: float,
    livetime_s: float | None = None,
    spans: Sequence[SpanYield] = (SpanYield(),),
    *,
    heeds_breaks: bool = True,
) -> list[SignalRate]:
    """A rate for each span of each observing run that has candidates.

    Each run has one rate, which is scaled in a span by the share that its searches find. The live time, if given, is
    shared out by the time that the candidates show. Versions without `SPAN_RULE` do not heed breaks.
    """
    candidates = pd.DataFrame({"gps_time": gps_times, "far": best_far_per_year, "run": _runs(gps_times, heeds_breaks)})
    candidates = candidates.join(_placed(gps_times, spans)).sort_values("gps_time")
    # A row for each run and set of searches.
    sets = candidates.groupby(["run", "set"]).agg(
        seconds=("clock_s", lambda times: searched_s(times.to_numpy(), leaves_out_breaks=heeds_breaks)),
        n_off=("n_off", "first"),
        found=("found", "first"),
    )
    total_s, rates = sets["seconds"].sum(), []
    sets["years"] = sets["seconds"] * (livetime_s / total_s if livetime_s and total_s else 1) / SECONDS_PER_YEAR
    for run, own in candidates.groupby("run", sort=False):
        its_sets, fars = sets.loc[str(run)], own["far"].to_numpy()
        shares = (its_sets["found"] / its_sets["found"].max()).fillna(1)
        years = float((shares * its_sets["years"]).sum())
        count = int((fars < SIGNIFICANT_PER_YEAR).sum())
        noise = float(((n_searches - its_sets["n_off"]) * SIGNIFICANT_PER_YEAR * its_sets["years"]).sum())
        known = nearest_run(own["gps_time"].iloc[0])
        shipped_for = nearest_run(sum(OBSERVING_RUNS[known]) / 2, SHIPPED_SIGNAL_COUNTS)
        shipped = SHIPPED_SIGNAL_COUNTS[shipped_for], 0, np.ptp(OBSERVING_RUNS[shipped_for]) / SECONDS_PER_YEAR
        if reason := _obstacle(fars, count - noise, years, cut_per_year, _figures(*shipped)[0]):
            count, noise, years = shipped
        first, last = own["gps_time"].iloc[[0, -1]]
        for number, key in own.groupby("span")["set"].first().items():
            span = spans[cast("int", number)]
            where = str(run), float(max(span.gps_start, first)), float(min(span.gps_end, last))
            figures = _figures(count, noise, years / shares[key])
            rates.append(SignalRate(*where, *figures, shipped_for if reason else None, reason))
    return rates


def _runs(gps_times: Floats, heeds_breaks: bool) -> pd.Series:
    """Each time's observing run, or the nearest. After the last that we know of, a long break starts another."""
    runs = pd.Series(np.array(list(OBSERVING_RUNS))[_nearest(np.array(list(OBSERVING_RUNS.values())), gps_times)])
    last_start, last_end = max(OBSERVING_RUNS.values())
    if heeds_breaks:
        # With the last run's start among them, a release that begins long after it has a break too.
        for start in restarts(np.append(gps_times[gps_times >= last_start], last_start)):
            if start > last_end:
                runs[gps_times >= start] = f"the run from {utc_text(start).split()[0]}"
    return runs


def _placed(gps_times: Floats, spans: Sequence[SpanYield]) -> pd.DataFrame:
    """For each time, its `span`, and that span's `set` of searches, `n_off` and `found`.

    `clock_s` is the time by a clock that stands still while another set runs.
    """
    rows = []
    sets = [span.searches_off for span in spans]
    for number, span in enumerate(spans):
        first = sets.index(span.searches_off)
        others = (other for other in spans[first:number] if other.searches_off != span.searches_off)
        stood_s = sum(other.gps_end - other.gps_start for other in others)
        rows.append((number, first, len(span.searches_off), span.found, stood_s))
    placed = pd.DataFrame(rows, columns=["span", "set", "n_off", "found", "stood_s"])
    placed = placed.iloc[np.searchsorted([span.gps_end for span in spans], gps_times, side="right")]
    return placed.reset_index(drop=True).assign(clock_s=gps_times - placed["stood_s"].to_numpy())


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


def _nearest(spans: Floats, gps_times: Floats) -> Integers:
    """For each time, the row of `spans` that holds it or is nearest. They are in order, and do not overlap."""
    return np.searchsorted((spans[:-1, 1] + spans[1:, 0]) / 2, gps_times, side="right")
