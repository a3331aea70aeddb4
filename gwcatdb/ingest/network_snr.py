"""The network SNR of triggers that give only their detectors'."""

import logging
from itertools import combinations

import numpy as np
import pandas as pd

from gwcatdb.domain.detectors import NETWORK
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.quantities import DETECTORS

log = logging.getLogger(__name__)

_COLUMNS = {detector.upper(): f"snr_{detector}" for detector in DETECTORS}
#: Two detectors can have the same SNR by chance, but not so many different ones.
_FEWEST_REPEATED = 3


def with_network_snr(triggers: pd.DataFrame) -> pd.DataFrame:
    """Add the detectors' SNRs in quadrature, for each search where that leaves no trigger without one.

    A sum for only some of them would be no input to a model. A search that `--add` brings nothing to stays as stored.
    """
    is_lacking = triggers["snr"].isna()
    if not is_lacking.any():
        return triggers
    columns = triggers.reindex(columns=["pipeline", "triggered", "is_carried", *_COLUMNS.values()])
    for pipeline, rows in columns.groupby("pipeline"):
        snrs = rows[list(_COLUMNS.values())].set_axis(list(_COLUMNS), axis=1)
        snrs, lacking = snrs.where(snrs > 0), is_lacking[rows.index]
        if rows["is_carried"].eq(True).all() or not snrs[lacking].notna().any(axis=None):
            continue
        printed = printed_pipeline(str(pipeline))
        if doubt := _doubt(snrs, rows["triggered"], lacking):
            log.warning("No network SNR was made from the detectors' for %s, since %s.", printed, doubt)
        else:
            log.warning("The network SNR of %s is the detectors' in quadrature, where it is not given.", printed)
            triggers = triggers.assign(snr=triggers["snr"].fillna((snrs[lacking] ** 2).sum(axis=1) ** 0.5))
    return triggers


def _doubt(snrs: pd.DataFrame, triggered: pd.Series, is_lacking: pd.Series) -> str | None:
    is_given = snrs.notna().reindex(columns=NETWORK, fill_value=False)
    if not is_given[is_lacking].any(axis=1).all():
        return "some of its triggers have none"
    for detector in NETWORK:
        if (is_lacking & triggered.str.contains(detector) & ~is_given[detector]).any():
            return f"{detector} triggered and has none"
    if is_given.any().sum() == 1 and triggered[is_lacking].isna().any():
        return "only one detector's is given, and others may have triggered"
    for first, second in combinations(snrs.columns, 2):
        both = snrs[[first, second]].dropna()
        same = both[first][np.isclose(both[first], both[second])]
        if same.nunique() >= _FEWEST_REPEATED and len(same) > len(both) / 2:
            return f"{second}'s repeats {first}'s"
    return None
