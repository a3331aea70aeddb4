"""Values that were given as log-odds, but are on another scale.

Each scale has a range that log-odds seldom keep to. A table that does keep to it is read both ways, and the reading
that fits better wins: to the labels in a mock, and to the calibration in a release.
"""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit
from scipy.stats import betabinom

from gwcatdb.arrays import Booleans, Floats
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.records import ModelVersion
from gwcatdb.models.conformal import Calibration
from gwcatdb.models.supplied.slips import SAME_LOG_ODDS

log = logging.getLogger(__name__)

#: What chance gives less often than this is refused.
_BY_CHANCE = 1e-4
#: Two readings whose losses differ by less than this share cannot be told apart.
_LOSS_MARGIN = 0.1
#: So that an overconfident classifier's few mistakes do not decide its loss.
_LEAST_PROBABILITY = 0.02
_AT_THE_END = 0.01
_N_BINS = 20
#: A release's population differs from its mock's, so a value that is less than this much likelier either way says
#: nothing. Hundreds of those would otherwise add up to a refusal.
_LEAST_RATIO = 3
#: In log-odds. A release's weakest candidates can crowd just below the mock's, at the FAR cut.
_FAR_OUTSIDE = 1


@dataclass(frozen=True)
class _Scale:
    name: str
    low: float
    high: float
    from_log_odds: Callable[[Floats], Floats]
    to_probability: Callable[[Floats], Floats]

    def holds(self, values: Floats) -> Booleans:
        return (values >= self.low) & (values <= self.high)


_SCALES = (
    _Scale("probabilities", 0, 1, expit, lambda p: p),
    _Scale("percentages", 0, 100, lambda x: 100 * expit(x), lambda percent: percent / 100),
    _Scale("odds", 0, math.inf, lambda x: np.exp(np.minimum(x, 100)), lambda odds: odds / (1 + odds)),
    _Scale("logarithms of probabilities", -math.inf, 0, log_expit, np.exp),
)


def require_log_odds(file: str, values: Floats, is_signal: Booleans) -> None:
    """Refuse a mock's values that foretell its labels clearly better on another scale, by their log loss.

    Their range alone says little: where most candidates are signals, a linear model's log-odds are often all positive.
    """
    as_log_odds, ratios = -log_expit(np.where(is_signal, values, -values)).mean(), {}
    for scale in _possible_scales(values):
        probability = np.clip(scale.to_probability(values), _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        ratios[scale] = -np.log(np.where(is_signal, probability, 1 - probability)).mean() / as_log_odds
    # Log-odds have no reason to stop just short of a scale's end, however poorly calibrated they are.
    _refuse(file, values, [s for s in ratios if ratios[s] < 1 - _LOSS_MARGIN or s.high - values.max() < _AT_THE_END])
    if doubtful := [scale for scale in ratios if ratios[scale] < 1 + _LOSS_MARGIN]:
        _note(file, values, doubtful)


def require_same_scale(
    file: str, values: Floats, is_significant: Booleans, version: ModelVersion, calibration: Calibration
) -> None:
    """Refuse a release's values on another scale than those that calibrate the version.

    A few candidates can lie anywhere by chance, so those get a note where many would be refused.
    """
    signals, noise = (each[np.isfinite(each)] for each in (calibration.signals, calibration.noise))
    evidence = {each: _evidence(each, values, is_significant, signals, noise) for each in _possible_scales(values)}
    _refuse(file, values, [scale for scale in evidence if evidence[scale] > -math.log(_BY_CHANCE)])

    lowest, highest = min(signals.min(), noise.min()), max(signals.max(), noise.max())
    beyond = np.maximum(lowest - values, values - highest)
    n_outside = int((beyond > SAME_LOG_ODDS).sum())
    outside = (
        f"{file}: {n_outside:,} of {len(values):,} log_odds lie outside those that {version} is calibrated on, "
        f"{lowest:.3g} to {highest:.3g}. Check that the same classifier gave both, on the same scale."
    )
    # A significant candidate may be louder than any in the mock. The others fall among its noise, and so beyond the two
    # extremes of that with a chance that is known whatever the classifier.
    n_others, n_far = int((~is_significant).sum()), int((beyond[~is_significant] > _FAR_OUTSIDE).sum())
    if n_far > n_others / 2 and betabinom.sf(n_far - 1, n_others, 2, len(noise) - 1) < _BY_CHANCE:
        raise InputError(outside)
    if doubtful := [scale for scale in evidence if evidence[scale] > 0]:
        _note(file, values, doubtful)
    elif n_outside > len(values) / 2:
        log.warning("%s", outside)


def _possible_scales(values: Floats) -> list[_Scale]:
    return [each for each in _SCALES if len(values) and each.holds(values).all()]


def _evidence(scale: _Scale, values: Floats, is_significant: Booleans, signals: Floats, noise: Floats) -> float:
    """The logarithm of how much likelier the values are on this scale than as log-odds.

    A significant candidate is taken for a signal. Any other is taken for noise, unless as log-odds it passes better for
    a signal, so that doubt favours the table.
    """
    samples = [signals, noise, scale.from_log_odds(signals), scale.from_log_odds(noise)]
    pooled = np.concatenate(samples)
    edges = _bin_edges(pooled[scale.holds(pooled)])

    def share(sample: Floats) -> Floats:
        """How much of the sample is in each value's bin. No bin counts as empty."""
        counts = np.bincount(np.searchsorted(edges, sample[scale.holds(sample)]), minlength=len(edges) + 1)
        return np.asarray((counts[np.searchsorted(edges, values)] + 1) / (len(sample) + len(counts)))

    as_signal, as_noise, scaled_signal, scaled_noise = map(share, samples)
    ratios = np.log(np.where(is_significant, scaled_signal / as_signal, scaled_noise / np.maximum(as_signal, as_noise)))
    return float(ratios[np.abs(ratios) > math.log(_LEAST_RATIO)].sum())


def _bin_edges(sample: Floats) -> Floats:
    """Edges near its quantiles, but between its values: trees give the same few many times, each with some noise."""
    distinct = np.unique(sample)
    between = (distinct[1:] + distinct[:-1]) / 2
    wanted = np.searchsorted(between, np.quantile(sample, np.linspace(0, 1, _N_BINS + 1)[1:-1]))
    return np.asarray(between[np.unique(wanted[wanted < len(between)])])


def _refuse(file: str, values: Floats, seeming: Sequence[_Scale]) -> None:
    if seeming:
        raise InputError(
            f"{_span(file, values)}, and seem to be {' or '.join(scale.name for scale in seeming)}. "
            "Give log(p / (1 - p)), which is `decision_function` in scikit-learn."
        )


def _note(file: str, values: Floats, doubtful: Sequence[_Scale]) -> None:
    log.warning("%s. Check that they are not %s.", _span(file, values), " or ".join(scale.name for scale in doubtful))


def _span(file: str, values: Floats) -> str:
    return f"{file}: the log_odds run from {values.min():.3g} to {values.max():.3g}"
