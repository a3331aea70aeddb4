"""Grouping triggers into candidates, in a way that does not depend on the order of the rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from gwcatdb.domain.detectors import parse_detectors
from gwcatdb.domain.frames import TRIGGER_DETAILS, TRIGGER_IDENTITY, places, refuse_rows, respelt, take_rows
from gwcatdb.domain.gps import utc_stamp
from gwcatdb.domain.names import gps_time_of_name
from gwcatdb.ingest.clustering import cluster
from gwcatdb.ingest.network_snr import with_network_snr
from gwcatdb.ingest.repeated_triggers import with_shared_details

NAME_TOLERANCE_S = 2.0
#: Two times that each pass for one name can be twice the tolerance apart, and an event's own a second more.
SHARED_NAME_SPAN_S = 2 * NAME_TOLERANCE_S + 1
#: Details come last, so that they never decide which of two equal triggers is the loudest.
_ORDER = [*TRIGGER_IDENTITY, *TRIGGER_DETAILS]

#: The GPS time of the stored event with a name, if there is one.
StoredTime = Callable[[str], float | None]


def group_triggers(triggers: pd.DataFrame, stored_time: StoredTime) -> pd.DataFrame:
    """Sort the triggers, keep the first of identical rows, and add `time`, `candidate` and `is_loudest`.

    `time` is `gps_time`, or where that is missing what the trigger's name stands for.
    """
    triggers = with_network_snr(triggers)
    triggers = _in_canonical_order(triggers.assign(time=trigger_times(triggers, stored_time)))
    tied_until = np.fmax(_last_time_under(triggers, "name"), _last_time_under(triggers, "alias"))
    triggers["candidate"] = cluster(triggers["time"].to_numpy(), np.nan_to_num(tied_until))
    if triggers["gps_time"].isna().any():
        # What a name stands for depends on what is stored, and the order of the content must not.
        triggers = triggers.sort_values(["candidate", *_ORDER], ignore_index=True)
    triggers["is_loudest"] = is_loudest(triggers, "candidate")
    return triggers


def is_loudest(triggers: pd.DataFrame, candidate_column: str) -> pd.Series:
    """Mark each pipeline's loudest trigger in each candidate: that of highest SNR or, if any has none, lowest FAR."""
    keys = [candidate_column, "pipeline"]
    rivals = triggers.loc[triggers.duplicated(keys, keep=False), [*keys, "far_hz", "snr"]]
    is_comparable = rivals["snr"].notna().groupby([rivals[key] for key in keys]).transform("all")
    ranked = rivals.iloc[np.lexsort((rivals["far_hz"], -rivals["snr"].where(is_comparable, 0)))]
    return ~ranked.duplicated(keys).reindex(triggers.index, fill_value=False)


def by_significance(triggers: pd.DataFrame) -> pd.DataFrame:
    """Each candidate's triggers from the lowest FAR up, with those that have no time of their own last."""
    keys = (-triggers["snr"], triggers["far_hz"], triggers["gps_time"].isna(), triggers["candidate"])
    return triggers.iloc[np.lexsort(keys)]


def summarise(triggers: pd.DataFrame) -> pd.DataFrame:
    """Each candidate's `gps_time`, which is its lowest-FAR trigger's, and what its triggers say together."""
    contenders = triggers[["candidate", "time", "gps_time", "far_hz", "snr"]]
    # Only a candidate's lowest FAR among those with a time can come first, so only ties for that need sorting.
    far_hz = contenders["far_hz"].mask(contenders["gps_time"].isna(), np.inf)
    lowest = contenders[far_hz == far_hz.groupby(contenders["candidate"]).transform("min")]
    is_tied = lowest["candidate"].duplicated(keep=False)
    ranked = pd.concat([lowest[~is_tied], by_significance(lowest[is_tied])])
    times = triggers.groupby("candidate")["time"]
    first, span_s = ranked.groupby("candidate")["time"].first(), times.max() - times.min()
    detectors = {
        name: _of_any_trigger(triggers, name).reindex(first.index) for name in ("triggered", "stated_observing")
    }
    status = triggers[["candidate", "superevent_status"]].dropna().groupby("candidate")["superevent_status"].first()
    return pd.DataFrame({"gps_time": first, "span_s": span_s, **detectors}).join(status)


def _of_any_trigger(triggers: pd.DataFrame, column: str) -> pd.Series:
    given = triggers[["candidate", column]].dropna().drop_duplicates()
    return respelt(given.groupby("candidate")[column].sum(), parse_detectors)


def trigger_times(triggers: pd.DataFrame, stored_time: StoredTime) -> pd.Series:
    """Each trigger's GPS time: its own or, where it has none, the one that its name stands for."""
    named = triggers[triggers["name"].notna()]
    stated = named["name"].map({name: _stated_time(name, named) for name in named["name"].unique()})
    stated = stated.astype("float64")
    refuse_rows(
        named[(named["gps_time"] - np.floor(stated)).abs() > NAME_TOLERANCE_S],
        lambda row: (
            f"the name {row['name']} is more than {NAME_TOLERANCE_S:g} s from its time, GPS {row['gps_time']}, "
            f"which is {utc_stamp(row['gps_time'])} in UTC. Correct one of them."
        ),
    )
    times = named["gps_time"].fillna(named.groupby("name")["gps_time"].transform("min"))
    untimed = named.loc[times.isna(), "name"]
    stored = untimed.map({name: stored_time(name) for name in untimed.unique()}).astype("float64")
    times = times.fillna(stored).fillna(stated)
    refuse_rows(
        named[times.isna()],
        lambda row: (
            f"{row['name']} has no gps_time, and is not a name that states a time or that is stored. "
            "Give its time, or its full name in the form GWyymmdd_hhmmss."
        ),
    )
    return triggers["gps_time"].fillna(times)


def _stated_time(name: str, named: pd.DataFrame) -> float | None:
    try:
        return gps_time_of_name(name)
    except ValueError as error:
        cause = f"the name {name} is not a possible date and time ({error}). Correct it."
    refuse_rows(named[named["name"] == name], lambda _: cause)
    return None


def _in_canonical_order(triggers: pd.DataFrame) -> pd.DataFrame:
    triggers = triggers.reset_index(drop=True)
    pipelines, times = pd.factorize(triggers["pipeline"], sort=True)[0], triggers["time"].to_numpy()
    order = np.lexsort((pipelines, times))
    # Few rows share a time and a pipeline, so only those pay for a comparison of every column.
    is_like_next = (np.diff(times[order]) == 0) & (np.diff(pipelines[order]) == 0)
    is_in_tie = np.append(is_like_next, False) | np.append(False, is_like_next)
    if is_in_tie.any():
        is_tied = pd.Series(triggers.index.isin(order[is_in_tie]))
        triggers = with_shared_details(triggers, is_tied)
        # `_ORDER` begins with the pipeline, so each tie keeps its place.
        tied = triggers[is_tied].sort_values(["time", *_ORDER])
        order[is_in_tie] = tied.index
        order = order[~np.isin(order, tied.index[tied.duplicated(_ORDER)])]
    return take_rows(triggers, order)


def _last_time_under(triggers: pd.DataFrame, column: str) -> np.ndarray:
    if triggers[column].first_valid_index() is None:
        return np.full(len(triggers), np.nan)
    last = triggers.groupby(column)["time"].transform("max")
    gap_s = last - triggers["time"]
    refuse_rows(
        triggers.assign(gap_s=gap_s)[gap_s > SHARED_NAME_SPAN_S],
        lambda row: (
            f"the {column} {row[column]} is also given to a trigger {row['gap_s']:.1f} s later "
            f"({places(triggers[triggers[column] == row[column]].tail(1))}). One {column} means one event."
        ),
    )
    return last.to_numpy(dtype=np.float64)
