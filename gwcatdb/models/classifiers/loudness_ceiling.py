"""What makes sure that loudness never costs a clear candidate, whatever the classifier.

A classifier rightly learns that too much SNR for a FAR marks a glitch. Among clear candidates it has next to no noise
to learn from, so there its slopes are chance. Each member therefore has a line in the log10 IFARs, with no negative
slope, and a clear candidate's log-odds are that line's. Nothing else may enter: a weak trigger that comes within the
FAR cut brings its masses with it, and they could cost.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gwcatdb.arrays import Floats, Integers, pack, require, unpack
from gwcatdb.domain.coverage import Pair
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.models.classifiers import Member
from gwcatdb.models.cut_and_caps import LOG_IFAR_CAP, far_columns

#: The hyperparameter that gives a version ceilings. A candidate with a FAR this low is clear.
CLEAR_FAR = "clear_far_per_year"
#: The classifier's say fades over this many decades of FAR, so that a score has no step where it becomes clear.
_FADE_DECADES = 1.0
#: In a mock with few clear candidates, a line is fitted to this share of the rows, those of lowest FAR.
_LEAST_FITTED_SHARE = 0.05
#: At this quantile of the fitted rows, a line lies no lower than its member.
_WEAKEST_SHARE = 0.01


@dataclass(frozen=True)
class Ceiling:
    """One member's line in the log10 IFARs, which gives the log-odds of its clear candidates.

    A candidate that is not clear scores no higher than it would if one of its FARs were. Without that bound, a lower
    FAR could cost on the way to becoming clear. Every `matrix` here has had the FAR cut and no caps, since a mock's
    caps may stop short of the clear FAR.
    """

    columns: Integers
    clear_log_ifar: float
    intercept: float
    slopes: Floats

    @classmethod
    def fit(cls, settings: ModelSettings, inputs: Sequence[Pair], member: Member, training: Floats) -> "Ceiling":
        """Follow the member's own log-odds on the clear rows that it was fitted to, so both have one scale."""
        from scipy.optimize import nnls

        columns, clear_log_ifar = _terms(settings, inputs)
        best = training[:, columns].max(axis=1)
        rows = training[best >= min(clear_log_ifar, np.quantile(best, 1 - _LEAST_FITTED_SHARE))]
        log_ifars, log_odds = rows[:, columns], member.log_odds(rows)
        centre = log_ifars.mean(axis=0)
        steps, gains = log_ifars - centre, log_odds - log_odds.mean()
        # Pipelines' FARs go together, so slopes of their own are unsteady and often zero. One for all tempers them.
        slopes = (nnls(steps, gains)[0] + nnls(steps.sum(axis=1, keepdims=True), gains)[0]) / 2
        # An MLP's odds can soar for the loudest. A line that followed them would sink the weakest among the noise.
        line_drop, own_drop = -np.quantile([steps @ slopes, gains], _WEAKEST_SHARE, axis=1)
        if line_drop > own_drop > 0:
            slopes *= own_drop / line_drop
        return cls(columns, clear_log_ifar, float(log_odds.mean() - centre @ slopes), slopes)

    def raised(self, matrix: Floats) -> Floats:
        """The log10 IFARs that the line reads. In a row that is not clear, the trigger that gains least is made so."""
        log_ifars = np.minimum(matrix[:, self.columns], LOG_IFAR_CAP)
        shortfalls = np.maximum(self.clear_log_ifar - log_ifars, 0)
        cells = np.arange(len(matrix)), np.where(log_ifars != 0, shortfalls * self.slopes, np.inf).argmin(axis=1)
        log_ifars[cells] += shortfalls[cells]
        return np.asarray(log_ifars)

    def mixture(self, matrix: Floats, log_odds: Floats) -> tuple[Floats, Floats]:
        """The line's value for each row, and its share in the score. The classifier's `log_odds` have the rest."""
        line = self.intercept + (self.raised(matrix) * self.slopes).sum(axis=1)
        faded = np.clip(1 + (matrix[:, self.columns].max(axis=1) - self.clear_log_ifar) / _FADE_DECADES, 0, 1)
        return line, np.where(log_odds > line, 1.0, faded)

    def applied(self, matrix: Floats, log_odds: Floats) -> Floats:
        """The member's log-odds, with the line's share mixed in."""
        line, share = self.mixture(matrix, log_odds)
        return share * line + (1 - share) * log_odds


def pack_ceilings(ceilings: Sequence[Ceiling]) -> bytes:
    return pack(intercepts=[each.intercept for each in ceilings], slopes=[each.slopes for each in ceilings])


def unpack_ceilings(settings: ModelSettings, inputs: Sequence[Pair], data: bytes) -> tuple[Ceiling, ...]:
    arrays, (columns, clear_log_ifar) = unpack(data), _terms(settings, inputs)
    require(arrays["slopes"].shape[1:] == columns.shape, "its ceilings do not have a slope for each pipeline")
    lines = zip(arrays["intercepts"], arrays["slopes"], strict=True)
    return tuple(Ceiling(columns, clear_log_ifar, float(intercept), slopes) for intercept, slopes in lines)


def _terms(settings: ModelSettings, inputs: Sequence[Pair]) -> tuple[Integers, float]:
    return np.unique(far_columns(inputs)), float(np.log10(SECONDS_PER_YEAR / settings.hyperparameters[CLEAR_FAR]))
