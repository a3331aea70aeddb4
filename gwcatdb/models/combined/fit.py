"""Fitting `combined` to a mock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from gwcatdb.arrays import Floats
from gwcatdb.cores import one_thread
from gwcatdb.domain.coverage import Pair, pipelines_of
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.models.combined.limits import weight_limits
from gwcatdb.models.combined.model import Combiner, log_ratio_by_far
from gwcatdb.models.combined.rate import SIGNIFICANT_PER_YEAR
from gwcatdb.models.combined.sightings import Sightings
from gwcatdb.models.combined.terms import Term, design_matrix, mass_knots, terms
from gwcatdb.models.combined.weights import noise_rates, signal_weights

#: A search is modelled if the mock has this many of its noise triggers within the cut, and signals below 1 a year.
FEWEST_NOISE, FEWEST_SIGNALS = 200, 100
#: Above the ratio of this many of the mock's noise events, their rate is too uncertain to be more than a bound.
_RAREST_NOISE = 10
_NOISE_KNOTS = 200
#: Penalties on the squares of the weights, and of the bends of a curve.
_RIDGE, _STIFFNESS = 1.0, 3.0
_ITERATIONS = 500
#: A limit with less room than this is holding the weights.
_AT_LIMIT = 1e-6
#: Below this best FAR a candidate counts in proportion to it, down to this share.
_DOUBTFUL_PER_YEAR, _LEAST_COUNT = 3.0, 0.02
#: These reach captions and freezes, so they give no figure of a mock that may be private.
_LACKS, _TOO_SMALL = "the mock has no such search", "the mock is too small at this FAR cut"
_NO_MASS = "No mass is used, since the mock's injections lack masses, or lack most of the kinds that the sky has."


@dataclass(frozen=True)
class CombinedFit:
    """A model with the figures that describe its making. `remark` says what the mock could not teach, if anything."""

    model: Combiner
    n_signals: int
    n_noise: int
    auc: float
    remark: str


def fit_combined(
    loudest: pd.DataFrame,
    truth: pd.DataFrame,
    inputs: Sequence[Pair],
    far_cut_hz: float | Floats,
    *,
    caps_gain: bool = True,
) -> CombinedFit:
    """Fit `combined` to a mock.

    `loudest` has the triggers of all the mock's searches. `truth` has `is_signal` and the injected `chirp_mass`, or
    else a `weight`. The cut is one for all the searches, or one for each.
    """
    in_mock = set(loudest["pipeline"].unique())
    all_noise = Sightings.of(loudest, [Pair(each, "far_hz") for each in in_mock]).evidence(np.inf)
    all_noise = all_noise.rows(~truth["is_signal"][all_noise.candidate_ids].to_numpy() & all_noise.has_trigger)
    rates = pd.Series(noise_rates(all_noise), all_noise.candidate_ids)

    cut_per_year = far_cut_hz * SECONDS_PER_YEAR
    seen = Sightings.of(loudest, inputs).evidence(cut_per_year)
    is_signal = truth["is_signal"][seen.candidate_ids].to_numpy()
    signals, noise = (seen.rows(seen.has_trigger & (is_signal == each)) for each in (True, False))
    n_significant = (signals.far_per_year < SIGNIFICANT_PER_YEAR).sum(axis=0)
    is_modelled = (noise.is_seen.sum(axis=0) >= FEWEST_NOISE) & (n_significant >= FEWEST_SIGNALS)
    thin = [each for each in compress(pipelines_of(inputs), ~is_modelled) if each in in_mock]
    absent = [each for each in pipelines_of(inputs) if each not in in_mock]
    remarks = [_by_far_alone(cause, names) for cause, names in ((_LACKS, absent), (_TOO_SMALL, thin)) if names]

    model = Combiner(tuple(inputs), caps_gain, is_modelled, cut_per_year, *np.empty((3, 0)))
    if is_modelled.any():
        taught = [each.searches(is_modelled) for each in (signals, noise)]
        taught = [each.rows(each.has_trigger) for each in taught]
        shares = signal_weights(truth.loc[taught[0].candidate_ids])
        if shares is None:
            remarks += [_NO_MASS] if np.isfinite(taught[0].mass).any() else []
            taught = [replace(each, mass=np.full_like(each.mass, np.nan)) for each in taught]
            shares = np.ones(len(taught[0].mass))
        own_rates = np.asarray(rates[taught[1].candidate_ids], np.float64)
        # One thread gives the same model on any number of cores.
        with one_thread():
            weights, pulls = _fit_weights(inputs, float(np.max(cut_per_year)), taught[0], shares, taught[1], own_rates)
        model = replace(model, weights=weights)
        model = _with_noise(model, model.fitted_log_ratio(taught[1]) + pulls, own_rates)
    own_rates = np.asarray(rates[noise.candidate_ids], np.float64)
    auc = _auc(model.rank(signals).log_ratio, model.rank(noise).log_ratio, own_rates)
    return CombinedFit(model, len(signals.mass), len(noise.mass), auc, " ".join(remarks))


def _by_far_alone(cause: str, searches: Sequence[str]) -> str:
    verb = "counts by its FAR" if len(searches) == 1 else "count by their FARs"
    return f"{listed(map(printed_pipeline, searches))} {verb} alone, since {cause}."


def _fit_weights(
    inputs: Sequence[Pair], cut_per_year: float, signals: Sightings, shares: Floats, noise: Sightings, rates: Floats
) -> tuple[Floats, Floats]:
    """Logistic regression of signals against noise, in which the offset undoes the rates at which each was drawn.

    It also gives how far each noise event has pulled its own log ratio down, by one Newton step of leaving it out.
    New noise has no such pull, and would otherwise outrank the mock's.
    """
    from scipy.linalg import null_space
    from scipy.optimize import LinearConstraint, minimize
    from scipy.special import expit

    both = Sightings(*(np.concatenate(pair) for pair in zip(vars(signals).values(), vars(noise).values(), strict=True)))
    is_signal = np.arange(len(both.mass)) < len(shares)
    of_signals = shares * shares.sum() / (shares @ shares)
    n_significant = of_signals[signals.best_far_per_year < SIGNIFICANT_PER_YEAR].sum()
    # Each noise event counts about once, whether its neighbours in FAR are decimated or not.
    log_far, order = np.log(both.best_far_per_year), np.argsort(noise.best_far_per_year)
    bands = np.array_split(order, max(len(order) // FEWEST_NOISE, 1))
    centres = [log_far[~is_signal][band].mean() for band in bands]
    log_usual = np.interp(log_far, centres, np.log([rates[band].mean() for band in bands]))
    counts = np.concatenate([of_signals, rates / np.exp(log_usual[~is_signal])])
    # The terms cannot fit every FAR at once. They must fit where p_astro is in doubt, not where most of the mock is.
    counts *= np.clip(both.best_far_per_year / _DOUBTFUL_PER_YEAR, _LEAST_COUNT, 1)
    offset = log_ratio_by_far(both.best_far_per_year, both.mass.shape[1]) + np.log(n_significant) + log_usual

    knots = mass_knots(inputs)
    design, penalty = design_matrix(both, knots), _penalty(list(terms(both.rows(slice(1)), knots)))
    rows, floors = weight_limits(both, knots, cut_per_year)
    # The search takes far fewer steps where the loss is about as steep in every direction.
    steepness = design.T * (counts * expit(offset) * expit(-offset)) @ design + penalty
    to_weights = np.linalg.inv(np.linalg.cholesky(steepness)).T

    def loss(scaled: Floats) -> tuple[float, Floats]:
        weights = to_weights @ scaled
        log_odds = design @ weights + offset
        value = counts @ (np.logaddexp(0, log_odds) - is_signal * log_odds) + weights @ penalty @ weights / 2
        return value, ((counts * (expit(log_odds) - is_signal)) @ design + penalty @ weights) @ to_weights

    limits, options = LinearConstraint(rows @ to_weights, floors), {"maxiter": _ITERATIONS, "ftol": 1e-8}
    best = minimize(loss, np.zeros(len(penalty)), jac=True, method="SLSQP", constraints=limits, options=options)
    if not best.success:
        raise RuntimeError(f"The fit of `combined` did not converge: {best.message}")
    weights = to_weights @ best.x

    # The directions in which no limit holds the weights.
    held = rows[rows @ weights - floors < _AT_LIMIT]
    directions, chance = null_space(held.T @ held), expit(design @ weights + offset)
    free, curvature = design @ directions, counts * chance * (1 - chance)
    reach = (free @ np.linalg.inv(free.T * curvature @ free + directions.T @ penalty @ directions) * free).sum(axis=1)
    return weights, (counts * chance * reach / (1 - curvature * reach))[~is_signal]


def _penalty(found: Sequence[Term]) -> Floats:
    from scipy.linalg import block_diag

    blocks = []
    for term in found:
        identity = np.eye(term.columns.shape[1])
        bends = np.diff(identity, 2, axis=0) * term.is_curve
        blocks.append(_RIDGE * identity + _STIFFNESS * bends.T @ bends)
    return np.asarray(block_diag(*blocks))


def _with_noise(model: Combiner, log_ratios: Floats, rates: Floats) -> Combiner:
    """Add the rate of noise above each ratio, at even steps of its logarithm: a curve, and none of the mock's rows."""
    order = np.argsort(-log_ratios, kind="stable")
    log_rates = np.log(np.cumsum(rates[order]))[_RAREST_NOISE - 1 :]
    knots = np.linspace(log_rates[-1], log_rates[0], _NOISE_KNOTS)
    at_knots = np.interp(knots, log_rates, log_ratios[order][_RAREST_NOISE - 1 :])
    return replace(model, noise_log_ratios=at_knots, noise_log_rates=knots)


def _auc(signals: Floats, noise: Floats, rates: Floats) -> float:
    """The chance that a signal outranks a noise event. It is a half where the mock lacks either."""
    if not len(signals) or not len(noise):
        return 0.5
    order = np.argsort(noise)
    below = np.append(0, np.cumsum(rates[order]))
    return float(below[np.searchsorted(noise[order], signals)].mean() / below[-1])
