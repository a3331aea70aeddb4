"""Which of its many revisions an event's page shows, so that a long history makes no page or report large."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.revisions import candidates_of_events, triggers_of_events
from gwcatdb.domain.columns import TEMPLATE_COLUMNS
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Record
from gwcatdb.history.causes import Topic, only

#: The revisions that one page shows are shared out from this total, within these limits.
_TOTAL_SHOWN, _FEWEST_SHOWN, _MOST_SHOWN = 8_000, 4, 25
_SHOWN_COLUMNS = (
    "pipeline", "is_loudest", "gps_time", "far_hz", "far_bound", "snr", "p_astro", "p_astro_bound",
    *TEMPLATE_COLUMNS, "dq_status", "triggered",
)  # fmt: skip


@dataclass(frozen=True)
class LeftOut:
    """How many of the revisions that hold an event are not shown: those that changed nothing of it, and others."""

    n_unchanged: int
    n_changed: int
    first_candidate_id: int


def abridge(
    connection: sa.Connection, registry: Registry, event_ids: Collection[int], reported: Collection[Revision]
) -> tuple[list[int], dict[int, LeftOut]]:
    """The ids of the candidates to show, and by event id what is left out.

    A short history is whole. A long one keeps its first revision, the reported ones and the newest that changed it.
    """
    most = min(max(_TOTAL_SHOWN // (len(event_ids) or 1), _FEWEST_SHOWN), _MOST_SHOWN)
    held = candidates_of_events(connection, event_ids)
    held = held[held["revision_id"].isin([each.id for each in registry.revisions])]
    is_long = held.groupby("event_id")["id"].transform("size") > most
    if not is_long.any():
        return held["id"].tolist(), {}
    release_ids = {each.id: each.release_id for each in registry.revisions}
    long = held[is_long].assign(release_id=held["revision_id"].map(release_ids))
    long = long.sort_values(["event_id", "release_id", "revision_id"])
    state = pd.DataFrame(
        {
            "triggers": _trigger_hashes(connection, registry, long["event_id"].unique()).loc[long["id"]].to_numpy(),
            "scoring": long["revision_id"].map(_scorings(registry)),
            "event_id": long["event_id"],
        }
    )
    is_last = ~long.duplicated(["event_id", "release_id"], keep="last")
    is_pinned = ~long.duplicated("event_id") | long["revision_id"].isin([each.id for each in reported])
    # Shifting would turn the hashes into floats.
    is_turn = is_pinned | is_last | (state != state.shift(fill_value=0)).any(axis=1)
    n_newer = is_turn[::-1].groupby(long["event_id"]).cumsum()[::-1]
    is_shown = is_pinned | (is_turn & (n_newer < most))
    counts = pd.DataFrame({"unchanged": ~is_turn, "changed": is_turn & ~is_shown}).groupby(long["event_id"]).sum()
    counts = counts[counts.any(axis=1)].join(long.groupby("event_id")["id"].first())
    left_out = {event_id: LeftOut(*numbers) for event_id, *numbers in counts.itertuples()}
    return [*held["id"][~is_long].tolist(), *long["id"][is_shown].tolist()], left_out


def after_gaps(scores: list[Record], left_out: Mapping[int, LeftOut]) -> list[Record]:
    """Where changes are left out, a model's first score may be among them, so none after them is called that."""
    for score in scores:
        gap = left_out.get(score["event_id"])
        is_after_gap = gap and gap.n_changed and score["candidate_id"] != gap.first_candidate_id
        if is_after_gap and score["cause"].are_only(Topic.FIRST_SCORE):
            score["cause"] = only(Topic.FIRST_SHOWN)
    return scores


def _trigger_hashes(connection: sa.Connection, registry: Registry, event_ids: Collection[int]) -> pd.Series:
    """By candidate id: one number for all that a page shows of its triggers, or that a model reads."""
    columns = sorted({*_SHOWN_COLUMNS, *(quantity for each in registry.versions for _, quantity in each.inputs)})
    return pd.concat(
        pd.util.hash_pandas_object(triggers[columns], index=False).groupby(triggers["candidate_id"]).sum()
        for triggers in triggers_of_events(connection, event_ids, columns)
    )


def _scorings(registry: Registry) -> dict[int, int]:
    """By revision id: a number that revisions share only if equal triggers would have equal confidences in them."""
    numbers: dict[object, int] = {}

    def number(revision: Revision) -> int:
        runs = frozenset((run.version.id, run.scores_sha256) for run in registry.runs_of(revision))
        return numbers.setdefault((revision.release_id, revision.is_retracted, revision.coverage, runs), len(numbers))

    return {each.id: number(each) for each in registry.revisions}
