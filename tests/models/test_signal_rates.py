"""The rate of signals over breaks, later observing runs and spans. All times here are simulated."""

import numpy as np
import pytest

from gwcatdb.domain.rates import rates_sentence
from gwcatdb.domain.runs import LONG_BREAKS, OBSERVING_RUNS
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_YEAR
from gwcatdb.models.combined.rate import SpanYield, rates_at, signal_rates
from gwcatdb.models.combined.searched_time import searched_s

CUT_PER_YEAR = 365.25
O3B_START, O3B_END = OBSERVING_RUNS["O3b"]
O4C_START, O4C_END = OBSERVING_RUNS["O4c"]


def stretch(rng, start, end, signals_per_year, n_searches=4, noise_per_year=CUT_PER_YEAR):
    """Random times, with just the expected counts: their times, and their best FARs."""
    years = (end - start) / SECONDS_PER_YEAR
    significant = np.geomspace(1e-9, 0.9, round((signals_per_year + n_searches) * years))
    fars = np.append(significant, np.full(round(n_searches * noise_per_year * years), 100.0))
    return rng.uniform(start, end, len(fars)), fars


def joined(*stretches):
    return [np.concatenate(columns) for columns in zip(*stretches, strict=True)]


@pytest.mark.parametrize("noise_per_year", [0, CUT_PER_YEAR])
def test_the_pause_in_o4c_is_no_part_of_its_time(noise_per_year):
    rng, (stop, resume) = np.random.default_rng(1), LONG_BREAKS["V1"][0]
    parts = (O4C_START, stop), (resume, O4C_END)
    times, fars = joined(*(stretch(rng, *part, 240, noise_per_year=noise_per_year) for part in parts))
    [rate] = signal_rates(times, fars, 4, CUT_PER_YEAR)
    assert (rate.observing_run, rate.per_year) == ("O4c", 240)
    [as_released] = signal_rates(times, fars, 4, CUT_PER_YEAR, heeds_breaks=False)
    assert as_released.per_year == 190


@pytest.mark.parametrize("noise_per_year", [0, CUT_PER_YEAR])
def test_each_run_after_a_long_break_has_its_own_rate(noise_per_year):
    rng, year = np.random.default_rng(2), SECONDS_PER_YEAR
    runs = [
        (O4C_END - year / 2, O4C_END + year / 10, 130),
        (O4C_END + year, O4C_END + 2 * year, 240),
        (O4C_END + 2.2 * year, O4C_END + 3 * year, 2400),
    ]
    times, fars = joined(*(stretch(rng, *run, noise_per_year=noise_per_year) for run in runs))
    rates = signal_rates(times, fars, 4, CUT_PER_YEAR)
    assert [rate.observing_run[:20] for rate in rates] == ["O4c", "the run from 2026-11", "the run from 2028-01"]
    assert rates_at(rates, np.array([start + 1 for start, *_ in runs])).tolist() == [130, 240, 2400]
    assert len(signal_rates(times, fars, 4, CUT_PER_YEAR, heeds_breaks=False)) == 1


def test_one_rate_is_scaled_in_each_span_by_what_its_searches_find():
    rng, edges = np.random.default_rng(3), np.linspace(O3B_START, O3B_END, 4)
    whole, half = {"signals_per_year": 600}, {"signals_per_year": 300, "n_searches": 1}
    times, fars = joined(*(stretch(rng, *edges[n : n + 2], **own) for n, own in enumerate([whole, half, whole])))
    spans = [
        SpanYield(-np.inf, edges[1], (), 8.0),
        SpanYield(edges[1], edges[2], ("gstlal", "mbta", "pycbc"), 4.0),
        SpanYield(edges[2], np.inf, (), 8.0),
    ]
    rates = signal_rates(times, fars, 4, CUT_PER_YEAR, spans=spans)
    assert rates_at(rates, np.array([edges[1] - 1, edges[1], edges[2] - 1, edges[2]])).tolist() == [600, 300, 300, 600]
    assert "600 a year in O3b (90%" in rates_sentence(rates)
    assert rates_sentence(rates).endswith("down to 300 while fewer searches ran.")

    unknown = [spans[0], spans[1]._replace(found=np.nan), spans[2]]
    assert {rate.per_year for rate in signal_rates(times, fars, 4, CUT_PER_YEAR, spans=unknown)} == {500}


@pytest.mark.parametrize("count", [4, 12, 40, 500])
def test_chance_alone_seldom_makes_a_break(count):
    times = np.random.default_rng(count).uniform(0, 50 * SECONDS_PER_DAY, (1000, count))
    has_break = [searched_s(own, leaves_out_breaks=True) != searched_s(own, leaves_out_breaks=False) for own in times]
    assert sum(has_break) <= 5
