"""Whether a catalogue resembles a model's mock, allowing for their different shares of signals."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from gwcatdb.analysis.drift.distributions import TOLERATED_ERROR, Shares, compare_kinds, compare_values
from gwcatdb.arrays import Booleans, Floats, Integers
from gwcatdb.domain.coverage import Pair, pipelines_of
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.models.classifiers.predictor import Predictor
from gwcatdb.models.conformal import Calibration
from gwcatdb.models.cut_and_caps import has_trigger, lowest_far_hz, within_cut
from gwcatdb.models.honest_fars import WEAK_FACTOR
from gwcatdb.models.noise_counts import (
    ALARM_RATE_PER_KIND,
    FEWEST_CANDIDATES,
    FEWEST_EXPECTED,
    LOOSEST_CUT_HZ,
    ExpectedCount,
    lacks_weak,
    weak_rate_hz,
)
from gwcatdb.models.stated_rate import counts_by_far

#: A candidate is strong below this FAR, and marginal above it.
STRONG_FAR_HZ = 2 / SECONDS_PER_YEAR


@dataclass(frozen=True)
class _Scoped:
    #: The part of the release that is tested, in words, where that is not the whole.
    scope: str = field(default="", kw_only=True)


@dataclass(frozen=True)
class CountCheck(_Scoped):
    """A test of how many weak triggers one pipeline has.

    They pass if either account explains them: FAR x time, or for a labelled mock the training mock's own rate.
    """

    pipeline: str
    observed: int
    by_far: ExpectedCount
    by_mock: ExpectedCount | None

    @property
    def p_value(self) -> float:
        return max(each.p_value(self.observed) for each in (self.by_far, self.by_mock) if each)

    def allowed(self, level: float) -> list[tuple[int, int]]:
        """The ranges of counts that raise no alarm at this level, ends included: two, if the accounts lie apart."""
        ranges = sorted(each.allowed(level) for each in (self.by_far, self.by_mock) if each)
        (lowest, end), (start, highest) = ranges[0], ranges[-1]
        return ranges if start > end + 1 else [(lowest, max(end, highest))]


@dataclass(frozen=True)
class CombinedCheck(CountCheck):
    """A test of how many candidates have a combined FAR in one decade."""


@dataclass(frozen=True)
class ValueCheck(_Scoped):
    """A test of the spread of one input in one group of candidates or, without a pair, of the noise p-values."""

    pair: Pair | None
    group: str
    values: Floats
    mock_values: Floats
    mock_weights: Floats
    p_value: float


@dataclass(frozen=True)
class PatternCheck(_Scoped):
    """A test of which pipelines trigger together. A last bin beyond `patterns` holds the rare ones."""

    group: str
    patterns: list[tuple[str, ...]]
    shares: Shares
    p_value: float


Check = CountCheck | ValueCheck | PatternCheck


def combined_checks(scores: pd.DataFrame, far_cut_hz: float, livetime_s: tuple[float, float]) -> list[CombinedCheck]:
    counts = counts_by_far(scores, far_cut_hz, livetime_s)
    return [CombinedCheck("combined", each.observed, each.expected, None, scope=each.fars) for each in counts]


def kind_of(check: Check) -> str:
    if isinstance(check, ValueCheck):
        return "features" if check.pair else "p-values"
    return {CountCheck: "counts", CombinedCheck: "combined", PatternCheck: "patterns"}[type(check)]


def alarm_levels(checks: Sequence[Check]) -> dict[str, float]:
    """By kind, the p-value below which a check raises an alarm, by Bonferroni's rule."""
    return {kind: ALARM_RATE_PER_KIND / size for kind, size in Counter(map(kind_of, checks)).items()}


def failed(checks: Sequence[Check]) -> list[Check]:
    """The checks that raise an alarm."""
    levels = alarm_levels(checks)
    return [check for check in checks if check.p_value < levels[kind_of(check)]]


class DriftTests:
    """A catalogue beside the sample that a model keeps of its mock, both within one FAR cut.

    `livetime_s` gives the shortest and the longest live time that the catalogue may have. `mock_span_s` is given
    only for a catalogue that is a labelled mock too, and so may have as much noise as the model's.
    """

    def __init__(
        self,
        predictor: Predictor,
        matrix: Floats,
        log_odds: Floats,
        *,
        far_cut_hz: float,
        livetime_s: tuple[float, float],
        mock_span_s: float = 0.0,
    ) -> None:
        sample = predictor.training.sample
        if sample is None:
            raise ValueError("The model keeps no sample of its mock.")
        self.predictor, self.inputs, self.pipelines = predictor, predictor.inputs, pipelines_of(predictor.inputs)
        self.far_cut_hz, self.livetime_s, self.mock_span_s = min(far_cut_hz, LOOSEST_CUT_HZ), livetime_s, mock_span_s
        as_scored = predictor.preparation.cut(matrix)
        matrix, mock_matrix = (within_cut(self.inputs, each, self.far_cut_hz) for each in (as_scored, sample.matrix))
        # A model that heeds no cut has scored triggers that the mock's side of the comparison lacks.
        log_odds, is_changed = log_odds.copy(), (matrix != as_scored).any(axis=1)
        log_odds[is_changed] = predictor.log_odds(matrix[is_changed])
        self.matrix, self.log_odds = matrix[has_trigger(matrix)], log_odds[has_trigger(matrix)]
        self.mock, self.mock_matrix = sample.take(has_trigger(mock_matrix)), mock_matrix[has_trigger(mock_matrix)]
        self.far_hz, self.mock_far_hz = (lowest_far_hz(self.inputs, each) for each in (self.matrix, self.mock_matrix))

    @property
    def is_possible(self) -> bool:
        return len(self.matrix) >= FEWEST_CANDIDATES and 0 < self.mock.is_signal.sum() < len(self.mock.is_signal)

    @cached_property
    def lacks_weak_triggers(self) -> bool:
        """Whether the list holds significant events only, whatever FAR cut its triggers happen to pass."""
        log_ifars = np.concatenate([self._log_ifar(self.matrix, pipeline) for pipeline in self.pipelines])
        return lacks_weak(10**-log_ifars, self.far_cut_hz, len(self.pipelines) * self.livetime_s[0])

    @cached_property
    def signal_share(self) -> float:
        """The share of signals that best explains the catalogue's lowest FARs, by maximum likelihood."""
        edges = self.far_cut_hz / 10 ** np.array([3, 2, 1, 0.5])
        counts, signals, noise = (
            np.bincount(np.searchsorted(edges, far_hz), minlength=len(edges) + 1)
            for far_hz in (self.far_hz, self.mock_far_hz[self.mock.is_signal], self.mock_far_hz[~self.mock.is_signal])
        )
        signal_shares, noise_shares = ((each + 0.01) / (each + 0.01).sum() for each in (signals, noise))
        trials = np.linspace(0.0005, 0.9995, 1000)[:, np.newaxis]
        likelihood = np.log(trials * signal_shares + (1 - trials) * noise_shares) @ counts
        return float(trials[likelihood.argmax(), 0])

    def checks(self) -> list[Check]:
        """Every check that there are enough candidates for."""
        if not self.is_possible:
            return []
        is_strong, mock_is_strong = self.far_hz < STRONG_FAR_HZ, self.mock_far_hz < STRONG_FAR_HZ
        checks = list(self._group_checks("strong", is_strong, mock_is_strong))
        if self.lacks_weak_triggers:
            return checks
        marginal = self._group_checks("marginal", ~is_strong, ~mock_is_strong)
        return [*self._count_checks(), *marginal, *checks, *self._p_value_checks()]

    def _weights(self, is_signal: Booleans) -> Floats:
        """Weights that turn these rows of the mock into a catalogue of this one's size and share of signals."""
        share = self.signal_share
        return len(self.matrix) * np.where(is_signal, share / is_signal.sum(), (1 - share) / (~is_signal).sum())

    def _log_ifar(self, matrix: Floats, pipeline: str) -> Floats:
        return matrix[:, self.inputs.index(Pair(pipeline, "far_hz"))]

    def _is_weak(self, matrix: Floats, pipeline: str) -> Booleans:
        log_ifar = self._log_ifar(matrix, pipeline)
        return np.asarray((log_ifar > 0) & (log_ifar < np.log10(WEAK_FACTOR / self.far_cut_hz)))

    def _count_checks(self) -> Iterator[CountCheck]:
        weights = self._weights(self.mock.is_signal)
        least, most = (weak_rate_hz(self.far_cut_hz) * seconds for seconds in self.livetime_s)
        campaign = self.predictor.settings.campaign
        # A search that the model cuts short has no weak trigger left to count.
        uncut = [name for name in self.pipelines if not campaign or campaign.far_cuts_hz[name] >= self.far_cut_hz]
        for pipeline in uncut if most else ():
            observed = int(self._is_weak(self.matrix, pipeline).sum())
            is_weak = self._is_weak(self.mock_matrix, pipeline)
            signals = float(weights[is_weak & self.mock.is_signal].sum())
            if max(observed, most + signals) < FEWEST_EXPECTED:
                continue
            by_mock = None
            if (n_mock := int((is_weak & ~self.mock.is_signal).sum())) and self.mock_span_s:
                # A mock of time slides has more noise than its span gives, and so has another made like it.
                as_in_mock = n_mock / float(self.mock.noise_share) * self.livetime_s[1] / self.mock_span_s
                variance = as_in_mock**2 * (1 / n_mock + TOLERATED_ERROR**2)
                by_mock = ExpectedCount(as_in_mock, as_in_mock, signals, variance)
            yield CountCheck(pipeline, observed, ExpectedCount(least, most, signals), by_mock)

    def _group_checks(self, group: str, rows: Booleans, mock_rows: Booleans) -> Iterator[Check]:
        weights = self._weights(self.mock.is_signal)[mock_rows]
        matrix, mock = map(self.predictor.preparation.cap, (self.matrix[rows], self.mock_matrix[mock_rows]))
        if compared := compare_kinds(self._patterns(matrix), self._patterns(mock), weights):
            codes, shares = compared
            patterns = [tuple(name for bit, name in enumerate(self.pipelines) if code >> bit & 1) for code in codes]
            yield PatternCheck(group, patterns, shares, shares.p_value)
        for column, pair in enumerate(self.inputs):
            seen, mock_seen = (self._log_ifar(each, pair.pipeline) > 0 for each in (matrix, mock))
            sides = matrix[seen, column], mock[mock_seen, column], weights[mock_seen]
            if spread := compare_values(*sides):
                yield ValueCheck(pair, group, *sides, spread.p_value)

    def _patterns(self, matrix: Floats) -> Integers:
        seen = np.column_stack([self._log_ifar(matrix, pipeline) > 0 for pipeline in self.pipelines])
        return np.asarray(seen @ 2 ** np.arange(len(self.pipelines)))

    def _p_value_checks(self) -> Iterator[ValueCheck]:
        is_fair = self.predictor.scores_fairly(self.mock.keys)
        is_signal = self.mock.is_signal[is_fair]
        if not self.predictor.calibrations or is_signal.all() or not is_signal.any():
            return
        mock_log_odds = self.predictor.log_odds(self.mock_matrix[is_fair], self.mock.keys[is_fair])
        weights = self._weights(is_signal)
        log_odds = self.log_odds
        if not any(quantity == "snr" for _, quantity in self.inputs):
            # Without an SNR, weak candidates pile up on a few values, which differ with the members that score them.
            # So each is scored by as few as a row of the mock is.
            keys = np.random.default_rng(0).choice(self.mock.keys[is_fair], len(self.matrix))
            log_odds = self.predictor.log_odds(self.matrix, keys)
        if spread := compare_values(log_odds, mock_log_odds, weights):
            as_p_value = Calibration.fit(mock_log_odds, is_signal).noise_p_value
            yield ValueCheck(None, "all", as_p_value(log_odds), as_p_value(mock_log_odds), weights, spread.p_value)
