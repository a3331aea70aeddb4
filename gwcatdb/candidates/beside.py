"""What one release says of the events of another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.candidates.searched_time import SearchedTime
from gwcatdb.domain.caveats import coverage_sentences
from gwcatdb.domain.columns import COLUMNS, Column
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import LISTED, NOT_LISTED, NOT_SEARCHED, RETRACTED
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry

_FIGURES = (
    "best_far_per_year", "best_far_bound", "best_p_astro", "best_p_astro_bound", "snr", "chirp_mass", "total_mass",
    "pipelines", "gps_time",
)  # fmt: skip
#: What a release says of an event.
SAID_COLUMNS = {
    "status": Column("status", "listed, retracted, not listed, or not searched where it did not search then"),
    **{name: COLUMNS[name] for name in _FIGURES},
}
SAME_STRAIN = "The same strain was searched, so agreement is no proof."


@dataclass(frozen=True)
class OtherRelease:
    """One revision, which stands beside others.

    `label` ends the names of its columns, and `events` has its figures by event id.
    """

    revision: Revision
    label: str
    events: pd.DataFrame
    searched: SearchedTime

    def on(self, candidates: pd.DataFrame, theirs: Revision) -> pd.DataFrame:
        """What it says of each of these candidates of another revision: a `status`, and its figures if it has any."""
        is_covered = self.searched.covers(candidates) & _share_a_sky(self.revision, theirs)
        standing = self.events[self.events["superevent_status"].isna()]
        is_listed, is_held = (candidates["event_id"].isin(each.index) for each in (standing, self.events))
        status = np.select([is_listed, is_held, is_covered], [LISTED, RETRACTED, NOT_LISTED], NOT_SEARCHED)
        figures = standing.reindex(candidates["event_id"]).set_axis(candidates.index)
        return figures.assign(status=status)[list(SAID_COLUMNS)]

    @property
    def sentence(self) -> str:
        return (
            f"By its candidates, {self.revision} searched {self.searched}. {coverage_sentences(self.revision)}".strip()
        )


def chosen_beside(registry: Registry, references: Sequence[str], shown: Sequence[Revision]) -> list[Revision]:
    """The revisions that `--beside` names."""
    others = list(dict.fromkeys(map(registry.revision, references)))
    for other in others:
        if other in shown:
            raise InputError(f"{other} is shown already. Give --beside another release.")
        require_one_sky(other, shown)
    return others


def require_one_sky(revision: Revision, others: Sequence[Revision]) -> None:
    if not any(_share_a_sky(revision, each) for each in others):
        raise InputError(
            f"{revision} can share no event with {listed(others)}, since a mock's events are its own. "
            "Give real releases, or revisions of one mock."
        )


def _share_a_sky(a: Revision, b: Revision) -> bool:
    return a.release_id == b.release_id or not (a.is_mock or b.is_mock)
