"""Copies of one trigger, of which only some give its detectors or its source classes."""

import logging

import pandas as pd

from gwcatdb.domain.frames import TRIGGER_DETAILS, TRIGGER_IDENTITY, is_carried, places

log = logging.getLogger(__name__)


def with_shared_details(triggers: pd.DataFrame, may_repeat: pd.Series) -> pd.DataFrame:
    """Give every copy what any of them has, so that they are identical rows.

    What files disagree on is unknown. One that contradicts a stored value stays another row, which `--add` refuses.
    """
    rows = triggers[may_repeat]
    given = [name for name in TRIGGER_DETAILS if rows[name].first_valid_index() is not None]
    if not given or not len(rows := rows[rows.duplicated(list(TRIGGER_IDENTITY), keep=False)]):
        return triggers
    trigger = rows.groupby(list(TRIGGER_IDENTITY), dropna=False, sort=False).ngroup()
    for name in given:
        copies = rows[name].groupby(trigger)
        is_disputed = copies.transform("nunique") > 1
        is_open = ~(is_disputed & (is_carried(rows) & rows[name].notna()).groupby(trigger).transform("any"))
        if len(disputed := rows[is_disputed & is_open]):
            log.warning(
                "Copies of one trigger disagree on %s, so it was left empty: %s.", name, places(disputed.head(4))
            )
        shared = copies.transform("first").mask(is_disputed)[is_open]
        triggers = triggers.assign(**{name: triggers[name].mask(triggers.index.isin(shared.index), shared)})
    return triggers
