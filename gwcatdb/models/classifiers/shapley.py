"""SHAP values in log-odds: arXiv:2607.07272, B.4.

They are interventional: an input that is left out takes its value from each background row in turn. Shapley
values are linear in the model, so those of a mean of members are the mean of the members' own. So too
for a member with a ceiling, whose line and classifier are mixed in the shares that they have for the candidate.
Its lowest FAR sets those shares, and so takes the step from the background's own log-odds to that mixture's.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from scipy.special import comb

from gwcatdb.arrays import Booleans, Floats, Integers
from gwcatdb.cores import one_thread
from gwcatdb.models.classifiers import import_shap
from gwcatdb.models.classifiers.predictor import Predictor
from gwcatdb.models.cut_and_caps import has_trigger
from gwcatdb.progress import tracked

#: The cost is in proportion to this.
BACKGROUND_ROWS = 50
#: Kernel SHAP tries this many coalitions, or 12 for each input if that is more. Up to 7 inputs, there are no more.
COALITIONS = 160
#: XGBoost adds its trees up in 32-bit floats.
ADDITIVITY_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Attribution:
    """Some rows' log-odds, each as a baseline and a contribution from each input.

    For each row, `baselines` plus the sum of `contributions` is `log_odds`. All are NaN for a row ranked last.
    """

    baselines: Floats
    contributions: Floats
    log_odds: Floats


def attribute(predictor: Predictor, matrix: Floats, keys: Integers, background: Floats) -> Attribution:
    """Explain rows of raw features against others, of which at least one must have a trigger within the cut."""
    preparation = predictor.preparation
    within_cut = preparation.cut(matrix)
    is_ranked = has_trigger(within_cut)
    baselines, log_odds = np.full((2, len(matrix)), np.nan)
    contributions = np.full(matrix.shape, np.nan)
    if is_ranked.any():
        is_used = predictor.members_for(keys[is_ranked])
        with one_thread():
            reference = _representative(predictor, preparation.cut(background))
            log_odds[is_ranked] = predictor.log_odds(matrix[is_ranked], keys[is_ranked])
            baselines[is_ranked], contributions[is_ranked] = _explained(
                predictor, within_cut[is_ranked], reference, is_used / is_used.sum(axis=0), log_odds[is_ranked]
            )
        gap = np.abs(baselines + contributions.sum(axis=1) - log_odds)[is_ranked].max()
        if not gap <= ADDITIVITY_TOLERANCE:
            raise RuntimeError(f"shap's values miss the log-odds of {predictor.settings.classifier} by {gap:.3g}")
    return Attribution(baselines, contributions, log_odds)


def _explained(
    predictor: Predictor, within_cut: Floats, background: Floats, weights: Floats, log_odds: Floats
) -> tuple[Floats, Floats]:
    """Each row's baseline and contributions, given each member's weight in its score."""
    rows, reference = map(predictor.preparation.cap, (within_cut, background))
    of_reference = [member.log_odds(reference) for member in predictor.members]
    of_scores = [each.applied(background, of_reference[number]) for number, each in enumerate(predictor.ceilings)]
    baselines, weights = np.mean(of_scores or of_reference, axis=1) @ weights, weights.copy()
    of_mixture, from_lines = np.zeros(len(rows)), np.zeros(rows.shape)
    for number, ceiling in enumerate(predictor.ceilings):
        weight = weights[number] * ceiling.mixture(within_cut, predictor.members[number].log_odds(rows))[1]
        centre = reference[:, ceiling.columns].mean(axis=0)
        of_mixture += weight * (ceiling.intercept + centre @ ceiling.slopes)
        from_lines[:, ceiling.columns] += weight[:, np.newaxis] * (ceiling.raised(within_cut) - centre) * ceiling.slopes
        weights[number] -= weight
    of_mixture += np.mean(of_reference, axis=1) @ weights
    found = _exact(predictor, rows, reference, weights)
    if found is None:
        found = _estimated(predictor, rows, reference, weights, log_odds - of_mixture - from_lines.sum(axis=1))
    if predictor.ceilings:
        columns = predictor.ceilings[0].columns
        from_lines[np.arange(len(rows)), columns[within_cut[:, columns].argmax(axis=1)]] += of_mixture - baselines
    return baselines, from_lines + found


def _representative(predictor: Predictor, background: Floats) -> Floats:
    """Rows at even steps of rank, whose mean log-odds is nearer to that of all than a random sample's would be."""
    rows = background[has_trigger(background)]
    if len(rows) <= BACKGROUND_ROWS:
        return rows
    order = np.argsort(predictor.log_odds(rows), kind="stable")
    return rows[order[((np.arange(BACKGROUND_ROWS) + 0.5) * len(rows) / BACKGROUND_ROWS).astype(int)]]


def _exact(predictor: Predictor, rows: Floats, reference: Floats, weights: Floats) -> Floats | None:
    total = np.zeros(rows.shape)
    for member, weight in zip(predictor.members, weights, strict=True):
        if (uses := weight > 0).any():
            if (values := member.exact_contributions(rows[uses], reference)) is None:
                return None
            total[uses] += weight[uses, np.newaxis] * values
    return total


def _estimated(predictor: Predictor, rows: Floats, reference: Floats, weights: Floats, gains: Floats) -> Floats:
    """Kernel SHAP, posed as one game over the inputs with a payout for each candidate.

    So every candidate is tried on the same coalitions, and its values do not depend on what else is explained.
    `gains` is the payout of all the inputs together.
    """
    n_inputs = rows.shape[1]

    def payout(is_kept: Booleans) -> Floats:
        if is_kept.all() or not is_kept.any():
            return gains * is_kept.all()
        total = np.zeros(len(rows))
        for member, weight in zip(predictor.members, weights, strict=True):
            if (uses := weight > 0).any():
                total[uses] += weight[uses] * member.mean_gain(rows[uses], reference, is_kept)
        return total

    if 2**n_inputs <= COALITIONS:
        return _from_every_coalition(payout, n_inputs)
    explainer = import_shap().KernelExplainer(
        lambda coalitions: np.array([payout(each > 0) for each in tracked(coalitions)]), np.zeros((1, n_inputs))
    )
    with _fixed_draws():
        values = explainer.shap_values(np.ones(n_inputs), nsamples=max(COALITIONS, 12 * n_inputs), l1_reg=False)
    return np.reshape(values, (n_inputs, len(rows))).T


def _from_every_coalition(payout: Callable[[Booleans], Floats], n_inputs: int) -> Floats:
    """Shapley's own sum, which Kernel SHAP comes to when it tries them all. It spares loading shap."""
    is_kept = (np.arange(2**n_inputs)[:, np.newaxis] >> np.arange(n_inputs) & 1).astype(bool)
    n_others = is_kept.sum(axis=1, keepdims=True) - is_kept
    weights = np.where(is_kept, 1, -1) / (n_inputs * comb(n_inputs - 1, n_others))
    return np.asarray(np.column_stack([payout(each) for each in tracked(is_kept)]) @ weights)


@contextmanager
def _fixed_draws() -> Iterator[None]:
    """shap draws coalitions from NumPy's global state, which is seeded here and then put back."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(0)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002
