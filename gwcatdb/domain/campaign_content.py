"""A campaign's rows, and what the LVK's layouts call their fields."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gwcatdb.domain.campaigns import CAMPAIGN_COLUMNS, CAMPAIGN_SEARCHES, SPINS, figure_column
from gwcatdb.domain.result import Result

_SHARED_FIELDS = {name: name for name in ("mass1_source", "mass2_source", *SPINS)}
_EVENTS_FIELDS = {"gps_time": "time_geocenter", "distance_mpc": "luminosity_distance", "weight": "weights"}
#: By layout, the field that holds each of these columns. `mass1` and `mass2` are in the detector frame.
LAYOUT_FIELDS = {
    "O3": _SHARED_FIELDS
    | {name: name for name in ("gps_time", "redshift", "mass1", "mass2")}
    | {"distance_mpc": "distance", "weight": "mixture_weight"},
    "O4": _SHARED_FIELDS | _EVENTS_FIELDS | {"redshift": "z", "mass1": "mass1_detector", "mass2": "mass2_detector"},
    "cumulative": _SHARED_FIELDS | _EVENTS_FIELDS | {"redshift": "redshift"},
}
TIME_ATTRIBUTES = {"O3": "analysis_time_s", "O4": "total_analysis_time", "cumulative": "total_analysis_time"}
JOINT_DENSITY_FIELD = "_".join(["lnpdraw_mass1_source_mass2_source_redshift", *SPINS])


def draw_term_field(column: str) -> str:
    return column.replace("_given_", "_GIVEN_")


def spin_magnitude(rows: pd.DataFrame, body: int) -> Any:
    return np.sqrt(sum(rows[f"spin{body}{axis}"].to_numpy() ** 2 for axis in "xyz"))


@dataclass(frozen=True, repr=False)
class CampaignContent(Result):
    """A campaign that is not stored: a row for each injection that a search found, and the totals.

    `rows` has those of `CAMPAIGN_COLUMNS` that the layout gives. A search that found nothing has NaN for each figure.
    """

    layout: str
    rows: pd.DataFrame
    total_generated: int
    analysis_time_s: float
    is_simulated: bool

    @property
    def searches(self) -> list[str]:
        """Those that found anything."""
        fars = {search: self.rows.get(figure_column("far_per_year", search)) for search in CAMPAIGN_SEARCHES}
        return [search for search, far in fars.items() if far is not None and far.notna().any()]

    @cached_property
    def sha256(self) -> str:
        totals = self.layout, int(self.total_generated), float(self.analysis_time_s), self.is_simulated
        digest = hashlib.sha256(repr(totals).encode())
        for name in CAMPAIGN_COLUMNS:
            if name in self.rows and self.rows[name].notna().any():
                values = self.rows[name].to_numpy()
                # A database keeps neither the sign of a zero nor the bits of a NaN.
                digest.update(name.encode() + np.where(np.isnan(values), np.inf, values + 0.0).astype("<f8").tobytes())
        return digest.hexdigest()

    def __str__(self) -> str:
        injections = "simulated injections" if self.is_simulated else "injections"
        return f"{len(self.rows):,} {injections} that a search found, of {self.total_generated:,} that were drawn"
