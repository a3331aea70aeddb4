"""Labelling a mock's candidates, from its injections and from the triggers' own `label` column."""

import numpy as np
import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import Delivery, places, refuse_rows
from gwcatdb.ingest.clustering import WINDOW_S, nearest


def makes_a_mock(delivery: Delivery) -> bool:
    """Whether a delivery has injections, labels or known signals, or is simulated."""
    has_injections = delivery.injections is not None and len(delivery.injections)
    has_labels = delivery.signal_times is not None or delivery.triggers["label"].notna().any()
    return bool(has_injections or has_labels or delivery.is_simulated)


def label_candidates(triggers: pd.DataFrame, injections: pd.DataFrame) -> pd.DataFrame:
    """Each candidate's `label` and the position of its `injection`. Both are NaN in a real release.

    A candidate is a signal if an injection lies within a window of one of its triggers, or if it is
    labelled so. That is how a replay marks the real signals in it.
    """
    given = triggers.groupby("candidate")["label"].agg(["min", "max"])
    torn = given.index[given["min"] < given["max"]]
    if len(torn):
        raise InputError(
            f"{places(triggers[triggers['candidate'] == torn[0]])}: these triggers form one candidate, but "
            "are labelled both signal and noise. Give them one label."
        )
    label = given["max"]
    injection = _nearest_injections(triggers, injections).reindex(given.index)
    if len(injections):
        _refuse_noise_on_injections(triggers, injection)
        label = label.fillna(injection.notna().astype("float64"))
    elif label.notna().any():
        refuse_rows(
            triggers[triggers["candidate"].map(label).isna()],
            lambda _: "the label is empty, though other candidates have one. Label all, or give --injections.",
        )
    return pd.DataFrame({"label": label, "injection": injection})


def _nearest_injections(triggers: pd.DataFrame, injections: pd.DataFrame) -> pd.Series:
    positions, distances_s = nearest(triggers["time"].to_numpy(), injections["gps_time"].to_numpy())
    close = np.flatnonzero(distances_s <= WINDOW_S)
    close = close[np.argsort(distances_s[close], kind="stable")]
    found = pd.Series(positions[close], index=triggers["candidate"].to_numpy()[close], dtype="float64")
    return found[~found.index.duplicated()]


def _refuse_noise_on_injections(triggers: pd.DataFrame, injection: pd.Series) -> None:
    refuse_rows(
        triggers[(triggers["label"] == 0) & triggers["candidate"].map(injection).notna()],
        lambda _: "the label is noise, but an injection lies there. Correct the label, or remove the injection.",
    )
