"""Testing whether a catalogue's values are spread as those of a weighted sample of a mock are."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from gwcatdb.arrays import Floats, Integers

#: Each side needs about this many in a bin for the chi-squared law to hold.
FEWEST_PER_BIN = 8
#: A bin's share may be off by this much of itself. Else a long catalogue would raise an alarm over nothing.
TOLERATED_ERROR = 0.04
_MOST_BINS = 8


@dataclass(frozen=True)
class Shares:
    """Each bin's share of the catalogue and of the mock, and their difference in standard deviations."""

    catalogue: Floats
    mock: Floats
    deviations: Floats

    @property
    def p_value(self) -> float:
        return float(chdtrc(len(self.deviations) - 1, self.deviations @ self.deviations))


def effective_size(weights: Floats) -> float:
    """How many equally weighted rows would tell as much."""
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


def compare_bins(bins: Integers, mock_bins: Integers, weights: Floats, n_bins: int) -> Shares:
    """A two-sample chi-squared comparison. Every bin must hold something on one side or the other."""
    weights = weights / weights.sum()
    size, mock_size = len(bins), effective_size(weights)
    shares = np.bincount(bins, minlength=n_bins) / size
    mock_shares = np.bincount(mock_bins, weights, n_bins).astype(np.float64)
    pooled = (size * shares + mock_size * mock_shares) / (size + mock_size)
    squares = np.bincount(mock_bins, weights**2, n_bins)
    usual_weight = np.divide(squares, mock_shares, out=np.full(n_bins, 1 / mock_size), where=mock_shares > 0)
    variance = pooled * (1 / size + usual_weight) + (TOLERATED_ERROR * pooled) ** 2
    return Shares(shares, mock_shares, (shares - mock_shares) / np.sqrt(variance))


def compare_values(values: Floats, mock_values: Floats, weights: Floats) -> Shares | None:
    """Compare in bins that hold equal shares of both sides together. None where there are too few for two bins."""
    mock_size = effective_size(weights)
    n_bins = min(int(min(len(values), mock_size) // FEWEST_PER_BIN), _MOST_BINS)
    if n_bins < 2:
        return None
    pooled_weights = np.concatenate([np.ones(len(values)), weights * mock_size / weights.sum()])
    pooled = np.concatenate([values, mock_values])
    edges = quantiles(pooled, pooled_weights, np.arange(1, n_bins) / n_bins)
    # Values on a cap tie, and get a bin of their own.
    _, bins = np.unique(np.searchsorted(edges, pooled, side="right"), return_inverse=True)
    return compare_bins(bins[: len(values)], bins[len(values) :], weights, bins.max() + 1) if bins.any() else None


def compare_kinds(kinds: Integers, mock_kinds: Integers, weights: Floats) -> tuple[Integers, Shares] | None:
    """Compare unordered kinds. Returns those with a bin of their own; the rare ones share one more bin."""
    mock_size = effective_size(weights)
    if not min(len(kinds), mock_size):
        return None
    distinct, codes = np.unique(np.concatenate([kinds, mock_kinds]), return_inverse=True)
    pooled = np.bincount(codes, np.concatenate([np.ones(len(kinds)), weights * mock_size / weights.sum()]))
    expected = pooled / pooled.sum() * min(len(kinds), mock_size)
    order = np.argsort(-expected, kind="stable")
    left_over = expected.sum() - np.cumsum(expected[order])
    is_last = np.arange(len(order)) == len(order) - 1
    n_own = int(np.cumprod((expected[order] >= FEWEST_PER_BIN) & ((left_over >= FEWEST_PER_BIN) | is_last)).sum())
    bins = np.minimum(np.argsort(order), n_own)[codes]
    if not bins.any():
        return None
    return distinct[order[:n_own]], compare_bins(bins[: len(kinds)], bins[len(kinds) :], weights, bins.max() + 1)


def quantiles(values: Floats, weights: Floats, levels: Floats | float) -> Floats:
    return np.asarray(np.quantile(values, levels, weights=weights, method="inverted_cdf"))
