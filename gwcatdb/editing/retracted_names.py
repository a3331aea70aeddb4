"""What a retraction takes back from the real sky's events: names, listings and their figures."""

from collections.abc import Sequence

import sqlalchemy as sa

from gwcatdb.db.event_lists import (
    add_list_retractions,
    add_listed_figures,
    load_entries,
    load_lists,
    named_events,
    newest_listed_figures,
)
from gwcatdb.db.revisions import load_candidates
from gwcatdb.domain.listings import EventList, ListingKey, merged_entries, with_figures
from gwcatdb.domain.records import Revision
from gwcatdb.domain.rows import Record
from gwcatdb.editing.rename import rename_after_retraction


def withdraw_revision(connection: sa.Connection, revision: Revision, reason: str, change_id: int) -> None:
    """A real revision takes its names with it, and any list that came in the same files."""
    if revision.is_mock:
        return
    lists = load_lists(connection, change_id).values()
    own = [each for each in lists if each.revision_change_id == revision.change.id and not each.is_retracted]
    withdraw_lists(connection, own, reason, change_id, load_candidates(connection, revision)["event_id"].tolist())


def withdraw_lists(
    connection: sa.Connection,
    lists: Sequence[EventList],
    reason: str,
    change_id: int,
    other_event_ids: Sequence[int] = (),
) -> None:
    """Retract the lists, and give their events and these others the names and figures of whatever still stands."""
    add_list_retractions(connection, lists, reason, change_id)
    add_listed_figures(connection, _figures_without(connection, lists, change_id), change_id)
    rename_after_retraction(connection, sorted({*other_event_ids, *named_events(connection, lists)}), change_id)


def _figures_without(connection: sa.Connection, lists: Sequence[EventList], change_id: int) -> dict[ListingKey, Record]:
    """All the figures of each listing that loses or changes one, now that these lists are retracted."""
    stored = newest_listed_figures(connection)
    standing = [each for each in load_lists(connection, change_id).values() if not each.is_retracted]
    left, nothing = merged_entries(load_entries(connection, standing)), with_figures({}, {})
    figures = {key: left.get(key, nothing) for key, _ in load_entries(connection, lists) if key in stored}
    return {key: each for key, each in figures.items() if not each.items() <= stored[key].items()}
