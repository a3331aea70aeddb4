"""Log-odds that cannot be right."""

import math
from collections.abc import Sequence

import pandas as pd

from gwcatdb.domain.coverage import Pair, pipelines_of
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import places, refuse_rows
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion
from gwcatdb.domain.units import NO_FAR_CUT, SECONDS_PER_YEAR, WEAK_FAR_HZ, describe_far_cut

#: Beyond this, a double has too few digits for the decimals that ranks are taken on.
_LARGEST_LOG_ODDS = 1e6
#: A classifier in single precision can give one input log-odds this far apart, in batches of different sizes.
SAME_LOG_ODDS = 1e-4
#: A normal distribution lies this far out once in 10,000.
_BEYOND_CHANCE_SIGMAS = 3.7


def require_numbers(rows: pd.DataFrame) -> None:
    refuse_rows(rows[rows["log_odds"].isna()], lambda row: f"{row['event']} has no log_odds. Fill it in.")
    refuse_rows(
        rows[rows["log_odds"].abs() > _LARGEST_LOG_ODDS],
        lambda row: (
            f"the log_odds are {row['log_odds']:g}, but must lie within {_LARGEST_LOG_ODDS:,.0f} of zero. "
            "Take them from the classifier before it turns them into probabilities, which saturate."
        ),
    )


def is_significant(far_hz: pd.Series) -> pd.Series:
    return far_hz * SECONDS_PER_YEAR < 1


def require_order(file: str, log_odds: pd.Series, far_hz: pd.Series, version: ModelVersion) -> None:
    """Refuse log-odds that do not rank a release's candidates as the version ranked its mock's.

    A release has no labels, but its significant candidates are mostly signals, and its weak ones mostly noise.
    """
    significant, weak = log_odds[is_significant(far_hz)], log_odds[far_hz > WEAK_FAR_HZ]
    if significant.empty or weak.empty:
        return
    ranks = pd.concat([significant, weak]).rank().iloc[: len(significant)]
    auc = (ranks.mean() - (len(significant) + 1) / 2) / len(weak)
    # The spread of an AUC is at its widest for rows in random order.
    spread = math.sqrt((1 / len(significant) + 1 / len(weak)) / 12)
    if auc < min((version.test_auc + 1 / 2) / 2, version.test_auc - _BEYOND_CHANCE_SIGMAS * spread):
        raise InputError(
            f"{file}: the log_odds put a candidate below 1 a year above a weak one only {auc:.0%} of the time, though "
            f"{version} has a test AUC of {version.test_auc:.2f}. The sign is wrong, or the rows are out of step."
        )


def require_blindness(blank: pd.DataFrame, inputs: Sequence[Pair], far_cut_hz: float) -> None:
    """Refuse log-odds that tell apart the `blank` candidates, which have no trigger that the model may read.

    A classifier that reads no other sees them alike. One that tells them apart has also read such triggers of the other
    candidates. It has then seen the mock and the release differently, which voids the guarantee, and which we cannot
    undo without running it.
    """
    given = blank[blank["log_odds"].notna()]
    if not len(given) or given["log_odds"].max() - given["log_odds"].min() <= SAME_LOG_ODDS:
        return
    pair = given.loc[[given["log_odds"].idxmin(), given["log_odds"].idxmax()]]
    pipelines = " or ".join(map(printed_pipeline, pipelines_of(inputs)))
    is_cut = far_cut_hz != NO_FAR_CUT
    within = f" within the FAR cut of {describe_far_cut(far_cut_hz)}" if is_cut else ""
    beyond = f"above {far_cut_hz * SECONDS_PER_YEAR:.10g} a year or " if is_cut else ""
    raise InputError(
        f"{places(pair)}: {listed(pair['event'])} have no trigger from {pipelines}"
        f"{within}, yet their log_odds differ. So the "
        "classifier has read triggers that the mock and the release do not both keep, and its confidence would be "
        "wrong. Before it scores, empty every column of a trigger that is from another search, or whose FAR is "
        f"{beyond}only a lower bound. If it reads more than "
        "triggers, then give one and the same log_odds to all the candidates that this leaves with none."
    )
