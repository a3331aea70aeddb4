"""A study's splits taken together: means, 90% bands and binomial intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import beta

from gwcatdb.analysis.validation.measures import precision_at
from gwcatdb.analysis.validation.splits import Key, Sample, SplitResult
from gwcatdb.arrays import Floats
from gwcatdb.domain.studies import METRIC_COLUMNS

#: The ends of every band and interval.
TAILS = (0.05, 0.95)
#: False up-rankings are counted in a list of this many candidates.
LIST_LENGTH = 1000


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Band:
    """A curve's mean and percentiles over the splits. NaN marks where most splits leave it undefined."""

    mean: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Tested:
    """The size of one split's test set. `n_signals` includes those lost to the FAR cut."""

    n_signals: int
    n_lost: int
    n_noise: int


@dataclass(frozen=True)
class Summary:
    """A study's results over all of its splits.

    `metrics` has a row for each feature set, method and metric. `rates` hold the binomial intervals.
    """

    metrics: pd.DataFrame
    rates: dict[Key, dict[str, Interval]]
    bands: dict[Key, dict[str, Band]]
    tested: Tested


def binomial_interval(rate: float, trials: float) -> Interval:
    """The 90% interval of Clopper and Pearson. The count behind a mean over splits need not be whole."""
    count = rate * trials
    low = beta.ppf(TAILS[0], count, trials - count + 1) if rate > 0 else 0
    high = beta.ppf(TAILS[1], count + 1, trials - count) if rate < 1 else 1
    return Interval(rate, float(low), float(high))


def summarise(results: Sequence[SplitResult], sample: Sample, signal_fraction: float) -> Summary:
    first = results[0]
    is_signal = sample.is_signal[first.test_rows]
    tested = Tested(int(is_signal.sum()), int((~sample.survives[first.test_rows]).sum()), int((~is_signal).sum()))
    # Splits test the same candidates again and again, and a candidate is evidence only once.
    distinct = sample.is_signal[np.unique(np.concatenate([result.test_rows for result in results]))]
    trials = int(distinct.sum()), int((~distinct).sum())
    rows, rates, bands = [], {}, {}
    for key in first.metrics:
        by_split = pd.DataFrame([result.metrics[key] for result in results])
        pooled = {}
        if "tp" in by_split:
            rates[key] = _rates(by_split.mean(), tested, *trials, signal_fraction)
            at_fraction = _at_fraction(by_split, tested, signal_fraction)
            by_split = by_split.assign(**at_fraction)
            # Most splits have no false positive at all, so their percentiles would claim a certainty that is not there.
            pooled = {name: rates[key][name] for name in at_fraction}
        for name, values in by_split.items():
            spread = pooled.get(str(name)) or Interval(values.mean(), *values.quantile(TAILS))
            rows.append((*key, name, spread.value, values.std(), spread.low, spread.high))
        bands[key] = {name: _band([result.curves[key][name] for result in results]) for name in first.curves[key]}
    return Summary(pd.DataFrame(rows, columns=list(METRIC_COLUMNS)), rates, bands, tested)


def _at_fraction(by_split: pd.DataFrame, tested: Tested, signal_fraction: float) -> dict[str, Floats]:
    """Each split's precision and false up-rankings in a list with this share of signals.

    A list's signals are those with a trigger, so lost ones do not count here.
    """
    found = by_split["tp"].to_numpy() / (tested.n_signals - tested.n_lost)
    columns = {
        "precision_at_fraction": precision_at(signal_fraction, found, by_split["false_positive_rate"].to_numpy())
    }
    if "up_noise" in by_split:
        up_rate = by_split["up_noise"].to_numpy() / tested.n_noise
        columns["false_up_rankings"] = LIST_LENGTH * (1 - signal_fraction) * up_rate
    return columns


def _rates(
    means: pd.Series, tested: Tested, signal_trials: int, noise_trials: int, signal_fraction: float
) -> dict[str, Interval]:
    n_found = tested.n_signals - tested.n_lost
    found_trials = signal_trials * n_found / tested.n_signals
    found = binomial_interval(means["tp"] / n_found, found_trials)
    false = binomial_interval(means["fp"] / tested.n_noise, noise_trials)
    precisions = precision_at(
        signal_fraction, np.array([found.value, found.low, found.high]), np.array([false.value, false.high, false.low])
    )
    rates = {
        "sensitivity": binomial_interval(means["tp"] / tested.n_signals, signal_trials),
        "false_positive_rate": false,
        "precision_at_fraction": Interval(*precisions.tolist()),
    }
    if "up_noise" in means:
        for name, rate, share in (
            ("true_up_rankings", binomial_interval(means["up_signals"] / n_found, found_trials), signal_fraction),
            (
                "false_up_rankings",
                binomial_interval(means["up_noise"] / tested.n_noise, noise_trials),
                1 - signal_fraction,
            ),
        ):
            rates[name] = Interval(*(LIST_LENGTH * share * each for each in (rate.value, rate.low, rate.high)))
    return rates


def _band(curves: Sequence[Floats]) -> Band:
    stacked = np.array(curves)
    is_defined = np.isfinite(stacked).mean(axis=0) > 0.5
    lines = np.full((3, stacked.shape[1]), np.nan)
    if is_defined.any():
        lines[0, is_defined] = np.nanmean(stacked[:, is_defined], axis=0)
        lines[1:, is_defined] = np.nanquantile(stacked[:, is_defined], TAILS, axis=0)
    return Band(*lines)
