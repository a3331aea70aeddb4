"""The scores of `combined`: each candidate's FAR and p_astro, from a model and a revision's rates of signals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gwcatdb.domain.best import SIDES
from gwcatdb.domain.rates import SignalRate
from gwcatdb.domain.thresholds import P_ASTRO_THRESHOLD
from gwcatdb.models.combined.model import Combiner
from gwcatdb.models.combined.rate import SpanYield, rates_at, signal_rates
from gwcatdb.models.combined.sightings import Sightings

_SIGNS = {side: sign for sign, side in SIDES.items()}
#: A bound on p_astro is rounded outwards, to this many parts.
_BOUND_STEPS = 1000


def fitted_rates(
    model: Combiner,
    loudest: pd.DataFrame,
    candidates: pd.DataFrame,
    livetime_s: float | None = None,
    spans: Sequence[SpanYield] = (SpanYield(),),
    *,
    heeds_breaks: bool = True,
) -> tuple[SignalRate, ...]:
    """The rates of signals that a whole revision gives.

    `candidates` has each one's `gps_time` and `superevent_status`, by its id.
    """
    seen = Sightings.of(loudest, model.inputs).evidence(model.cut_per_year)
    own, n_searches = candidates.loc[seen.candidate_ids], len(model.is_modelled)
    # A retracted superevent is no signal, however loud, but its time was searched.
    far_per_year = np.where(own["superevent_status"].isna(), seen.best_far_per_year, np.inf)
    gps_times, cut = own["gps_time"].to_numpy(), float(np.max(model.cut_per_year))
    return tuple(signal_rates(gps_times, far_per_year, n_searches, cut, livetime_s, spans, heeds_breaks=heeds_breaks))


def combined_scores(
    model: Combiner,
    rates: Sequence[SignalRate],
    loudest: pd.DataFrame,
    gps_times: pd.Series,
    *,
    is_training_mock: bool = False,
) -> pd.DataFrame:
    """Each candidate's combined FAR, per year, and p_astro, indexed by id and in that order.

    One with no trigger within the cut is ranked last, as under the classifiers, and has a bound for each figure. An
    upper bound on p_astro that reaches the threshold says nothing, and is left empty.
    """
    seen = Sightings.of(loudest, model.inputs)
    ranking, rate = model.rank(seen), rates_at(rates, gps_times[seen.candidate_ids].to_numpy())
    log_odds, side = ranking.log_ratio + np.log(rate), ranking.ratio_side
    p_astro = np.exp(-np.logaddexp(0, -log_odds))
    above, below = np.ceil(p_astro * _BOUND_STEPS), np.minimum(np.floor(p_astro * _BOUND_STEPS), _BOUND_STEPS - 1)
    shown = np.select([side < 0, side > 0], [above / _BOUND_STEPS, below / _BOUND_STEPS], p_astro)
    is_open = (side < 0) & (shown >= P_ASTRO_THRESHOLD)
    scores = pd.DataFrame(
        {
            "log_odds": np.where(side < 0, np.nan, log_odds),
            "probability": np.where(side < 0, 0, p_astro),
            "was_trained_on": is_training_mock & (side >= 0),
            "outlier_reason": pd.Series(index=range(len(side)), dtype="str"),
            "combined_far_per_year": ranking.far_per_year,
            "combined_p_astro": np.where(is_open, np.nan, shown),
            "combined_far_bound": pd.Series(ranking.far_side).map(_SIGNS).astype("str"),
            "combined_p_astro_bound": pd.Series(np.where(is_open, 0, side)).map(_SIGNS).astype("str"),
            "signal_rate_per_year": rate,
        }
    )
    return scores.set_axis(pd.Index(seen.candidate_ids))
