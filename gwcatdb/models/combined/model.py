"""A fitted `combined`: each candidate's likelihood ratio and combined FAR, and the model's stored form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gwcatdb.arrays import Booleans, Floats, Integers, pack, unpack
from gwcatdb.domain.coverage import Pair
from gwcatdb.models.combined.sightings import Sightings
from gwcatdb.models.combined.terms import BEST_FAR, mass_knots, terms

#: The number of signals below a best FAR grows as this power of it, around one a year, in the built-in mock.
SIGNAL_SLOPE = 0.055
#: The share of the combined FAR that is kept for a search's own FAR, so that the model cannot overrule it.
RESERVED_SHARE = 0.2
#: For p_astro, the ratio has a floor at that share of the one by FAR alone. It fades out above this best FAR.
_FLOOR_FAR_PER_YEAR = 0.03
#: Real noise is too scarce to vouch for a combined FAR that is more than this many times lower than the best FAR.
LARGEST_GAIN = 30
FLOOR, CAP = "floor", "cap"
_PART = "member-combined.npz"
#: Bounds the memory that the terms take.
_ROWS_PER_BATCH = 20_000


@dataclass(frozen=True)
class Ranking:
    """What the model says of candidates, whatever the rate of signals and whatever else is ranked.

    The ratio is in years: times the signals a year below a best FAR of one a year, it is the odds. A side is -1 where
    the figure is an upper bound, and 1 where it is a lower bound.
    """

    log_ratio: Floats
    ratio_side: Integers
    far_per_year: Floats
    far_side: Integers


@dataclass(frozen=True)
class Combiner:
    """A fitted `combined`, which gives each candidate a likelihood ratio and a combined FAR.

    `is_modelled` marks the searches that the mock taught; the others count by their FARs alone. Noise with a log ratio
    of `noise_log_ratios` or more, which rise, comes `exp(noise_log_rates)` times a year. `caps_gain` says whether
    `LARGEST_GAIN` holds. The cut is one for all the searches or, after a campaign, one for each.
    """

    inputs: tuple[Pair, ...]
    caps_gain: bool
    is_modelled: Booleans
    cut_per_year: float | Floats
    weights: Floats
    noise_log_ratios: Floats
    noise_log_rates: Floats

    def rank(self, sightings: Sightings) -> Ranking:
        """Each candidate's likelihood ratio and combined FAR.

        A candidate with no trigger within the cut is ranked as it would be at best, and its figures are bounds.
        """
        evidence, at_best = sightings.evidence(self.cut_per_year), sightings.at_their_best(self.cut_per_year)
        has_none = ~evidence.has_trigger
        seen = Sightings(
            sightings.candidate_ids,
            np.where(has_none[:, np.newaxis], at_best.far_per_year, evidence.far_per_year),
            evidence.far_side,
            np.where(has_none[:, np.newaxis], at_best.mass, evidence.mass),
        )
        inside, outside = seen.searches(self.is_modelled), seen.searches(~self.is_modelled)
        n_searches, n_modelled = len(self.is_modelled), int(self.is_modelled.sum())
        log_ratio, far_per_year = np.full(len(has_none), -np.inf), np.full(len(has_none), np.inf)
        is_rarest = np.zeros(len(has_none), dtype=bool)
        if (rows := inside.has_trigger).any():
            fitted = np.minimum(self.fitted_log_ratio(inside.rows(rows)), self._cap(inside.rows(rows)))
            log_ratio[rows] = np.maximum(fitted, _floor(inside.rows(rows)))
            of_noise = np.exp(np.interp(fitted, self.noise_log_ratios, self.noise_log_rates))
            of_best = n_modelled * inside.best_far_per_year[rows] / RESERVED_SHARE
            far_per_year[rows] = np.minimum(of_noise / (1 - RESERVED_SHARE), of_best) * n_searches / n_modelled
            is_rarest[rows] = fitted > self.noise_log_ratios[-1]
        log_ratio = np.maximum(log_ratio, log_ratio_by_far(outside.best_far_per_year, n_searches))
        far_per_year = np.minimum(far_per_year, n_searches * outside.best_far_per_year)
        if self.caps_gain:
            # The cap on the ratio leaves this to do where the curve is level, and for FARs beyond the cut.
            best_far_per_year = np.where(has_none, sightings.best_far_per_year, seen.best_far_per_year)
            far_per_year = np.maximum(far_per_year, best_far_per_year / LARGEST_GAIN)
        is_bound = (seen.far_side < 0).any(axis=1)
        # A FAR that is only known to lie below a figure beyond the cut may be as low as any.
        bounds = np.where(sightings.far_side < 0, sightings.far_per_year, np.inf).min(axis=1, initial=np.inf)
        is_open = has_none & np.isfinite(bounds)
        return Ranking(
            log_ratio=np.where(is_open, np.inf, log_ratio),
            ratio_side=np.where(has_none, -1, is_bound),
            far_per_year=np.where(is_open, n_searches * bounds / RESERVED_SHARE, far_per_year),
            far_side=np.where(has_none & ~is_open, 1, -1 * (is_rarest | is_bound | is_open)),
        )

    def fitted_log_ratio(self, inside: Sightings) -> Floats:
        """The log ratio before its cap and floor, of candidates that each have a trigger.

        The modelled searches are the columns.
        """
        batches = (slice(start, start + _ROWS_PER_BATCH) for start in range(0, len(inside.mass), _ROWS_PER_BATCH))
        return np.concatenate([sum(self._fitted_parts(inside.rows(rows)).values(), np.zeros(1)) for rows in batches])

    def parts_of_ratio(self, sightings: Sightings) -> tuple[Sightings, dict[str, Floats]]:
        """The triggers that decide each ratio, and by topic what adds up to its log. They may be none."""
        seen = sightings.evidence(self.cut_per_year)
        by_far = log_ratio_by_far(seen.searches(~self.is_modelled).best_far_per_year, len(self.is_modelled))
        is_inside = seen.has_trigger & (self.rank(sightings).log_ratio > by_far)
        parts = {BEST_FAR: np.where(is_inside, 0, by_far)}
        if is_inside.any():
            fitted = self._fitted_parts(inside := seen.searches(self.is_modelled).rows(is_inside))
            fitted[CAP] = np.minimum(self._cap(inside) - sum(fitted.values()), 0)
            fitted[FLOOR] = np.maximum(_floor(inside) - sum(fitted.values()), 0)
            for topic, values in fitted.items():
                parts.setdefault(topic, np.zeros(len(by_far)))[is_inside] = values
        deciding = seen.only(is_inside[:, np.newaxis] == self.is_modelled)
        return replace(deciding, mass=np.where(self.is_modelled, deciding.mass, np.nan)), parts

    def _fitted_parts(self, inside: Sightings) -> dict[str, Floats]:
        parts, start = {BEST_FAR: log_ratio_by_far(inside.best_far_per_year, inside.mass.shape[1])}, 0
        for term in terms(inside, mass_knots(self.inputs)):
            weights = self.weights[start : start + term.columns.shape[1]]
            # Not a matrix product, whose last bits depend on the batch.
            parts[term.topic] = parts.get(term.topic, 0) + (term.columns * weights).sum(axis=1)
            start += len(weights)
        return parts

    def _cap(self, inside: Sightings) -> Floats:
        """The log ratio at which the curve of noise gives the lowest combined FAR that each candidate may have.

        Beyond the mock's rarest noise, the curve goes on as the ratio by FAR alone does.
        """
        if not self.caps_gain:
            return np.full(len(inside.mass), np.inf)
        share = (1 - RESERVED_SHARE) * self.is_modelled.mean()
        log_rate = np.log(inside.best_far_per_year) + np.log(share / LARGEST_GAIN)
        on_curve = np.interp(log_rate, self.noise_log_rates[::-1], self.noise_log_ratios[::-1])
        return np.asarray(on_curve + (1 - SIGNAL_SLOPE) * np.maximum(self.noise_log_rates[-1] - log_rate, 0))

    def to_parts(self) -> dict[str, bytes]:
        """All but what the version's own record says."""
        arrays = {name: value for name, value in vars(self).items() if name not in ("inputs", "caps_gain")}
        return {_PART: pack(**arrays)}

    @classmethod
    def from_parts(cls, inputs: Sequence[Pair], parts: Mapping[str, bytes], *, caps_gain: bool) -> "Combiner":
        arrays: dict[str, Any] = unpack(parts[_PART])
        return cls(tuple(inputs), caps_gain, cut_per_year=arrays.pop("cut_per_year")[()], **arrays)


def log_ratio_by_far(best_far_per_year: Floats, n_searches: int) -> Floats:
    """The ratio that the best FAR alone gives: signals spread over its logarithm, and noise over the FAR itself."""
    return np.asarray(np.log(SIGNAL_SLOPE / n_searches) + (SIGNAL_SLOPE - 1) * np.log(best_far_per_year))


def _floor(inside: Sightings) -> Floats:
    best = inside.best_far_per_year
    share = RESERVED_SHARE * np.minimum(1, _FLOOR_FAR_PER_YEAR / best)
    return np.asarray(log_ratio_by_far(best, inside.mass.shape[1]) + np.log(share))
