"""What is done to a feature matrix before a classifier sees it: a FAR cut, and caps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gwcatdb.arrays import Booleans, Floats, Integers
from gwcatdb.domain.campaigns import CampaignSettings
from gwcatdb.domain.coverage import Pair
from gwcatdb.domain.units import FAR_CUT_SLACK

#: Above this a trigger is simply loud, and a mock has too few examples to say more.
SNR_CAP = 20.0
#: Just under the log10 IFAR of 1e-5 a year, where GWOSC clips its FARs.
LOG_IFAR_CAP = 12.499


def far_columns(inputs: Sequence[Pair]) -> Integers:
    """For each input, the column that holds its pipeline's log10 IFAR."""
    return np.array([inputs.index(Pair(pipeline, "far_hz")) for pipeline, _ in inputs])


def cut_log_ifar(far_cut_hz: float) -> float:
    """The lowest log10 IFAR that passes the cut."""
    return float(-np.log10(far_cut_hz * FAR_CUT_SLACK))


def without_weak_triggers(matrix: Floats, far_column: Integers, lowest_log_ifar: float | Floats) -> Floats:
    """Turn each trigger beyond the cut into "no trigger"."""
    return np.where(matrix[:, far_column] >= lowest_log_ifar, matrix, 0.0)


def has_trigger(matrix: Floats) -> Booleans:
    return np.asarray(matrix.any(axis=1))


def within_cut(inputs: Sequence[Pair], matrix: Floats, far_cut_hz: float) -> Floats:
    """The features as they would be, had no trigger beyond this cut been kept."""
    return without_weak_triggers(matrix, far_columns(inputs), cut_log_ifar(far_cut_hz))


def lowest_far_hz(inputs: Sequence[Pair], matrix: Floats) -> Floats:
    """Each row's lowest FAR. It is 1 Hz where there is no trigger."""
    return np.asarray(10 ** -matrix[:, far_columns(inputs)].max(axis=1))


@dataclass(frozen=True)
class Preparation:
    """A model's FAR cut and caps.

    Triggers below `lowest_log_ifar` become "no trigger", and no feature exceeds its entry in `caps`. A model that
    learnt from a campaign has a cut for each column, and `highest` lowers a log IFAR to that of the campaign's floor.
    """

    far_column: Integers
    lowest_log_ifar: float | Floats
    caps: Floats
    highest: Floats | None = None

    @classmethod
    def none(cls, inputs: Sequence[Pair]) -> "Preparation":
        return cls(far_columns(inputs), -np.inf, np.full(len(inputs), np.inf))

    @classmethod
    def capped(cls, inputs: Sequence[Pair], far_cut_hz: float, training: Floats) -> "Preparation":
        """Cap SNRs and FARs, and let no feature go beyond the highest that training saw."""
        fixed = [
            LOG_IFAR_CAP if quantity == "far_hz" else SNR_CAP if quantity.startswith("snr") else np.inf
            for _, quantity in inputs
        ]
        caps = np.minimum(fixed, training.max(axis=0, initial=0))
        return cls(far_columns(inputs), cut_log_ifar(far_cut_hz), caps)

    def for_campaign(self, inputs: Sequence[Pair], campaign: CampaignSettings) -> "Preparation":
        lowest = [cut_log_ifar(campaign.far_cuts_hz[pipeline]) for pipeline, _ in inputs]
        floors = {Pair(name, "far_hz"): -np.log10(floor_hz) for name, floor_hz in campaign.far_floors_hz.items()}
        highest = [floors.get(pair, np.inf) for pair in inputs]
        return replace(self, lowest_log_ifar=np.array(lowest), highest=np.array(highest))

    def cut(self, matrix: Floats) -> Floats:
        if np.all(self.lowest_log_ifar == -np.inf):
            return matrix
        if self.highest is not None:
            matrix = np.minimum(matrix, self.highest)
        return without_weak_triggers(matrix, self.far_column, self.lowest_log_ifar)

    def cap(self, matrix: Floats) -> Floats:
        return np.minimum(matrix, self.caps)
