"""Writing how releases and events stand in the published record."""

from collections.abc import Iterable, Mapping

import sqlalchemy as sa

from gwcatdb.db.tables import gwosc_listings, listed_names, supersession_changes, supersessions
from gwcatdb.db.tables.publications import listed_figures
from gwcatdb.domain.rows import Record

#: An event's id, a catalogue at GWOSC, and the event's version there.
ListingKey = tuple[int, str, int]


def add_supersessions(connection: sa.Connection, release_id: int, superseded: Iterable[int], change_id: int) -> None:
    """Record that a release replaces others. Those that were recorded before, and withdrawn since, stand again."""
    query = sa.select(supersessions.c.superseded_release_id).where(supersessions.c.release_id == release_id)
    withdrawn = set(connection.scalars(query))
    for each in superseded:
        insert = supersession_changes.insert().values(stands=True) if each in withdrawn else supersessions.insert()
        connection.execute(insert.values(release_id=release_id, superseded_release_id=each, change_id=change_id))


def withdraw_supersession(connection: sa.Connection, release_id: int, superseded_id: int, change_id: int) -> None:
    links = {"release_id": release_id, "superseded_release_id": superseded_id, "change_id": change_id}
    connection.execute(supersession_changes.insert().values(stands=False, **links))


def stored_gwosc_listings(connection: sa.Connection) -> set[ListingKey]:
    rows = connection.execute(sa.select(*gwosc_listings.c["event_id", "catalogue", "version"]))
    return {(row.event_id, row.catalogue, row.version) for row in rows}


def add_gwosc_listings(connection: sa.Connection, names: Mapping[ListingKey, str], change_id: int) -> None:
    rows = [
        {"event_id": int(event_id), "catalogue": catalogue, "version": version, "name": name, "change_id": change_id}
        for (event_id, catalogue, version), name in names.items()
    ]
    connection.execute(gwosc_listings.insert(), rows)


def newest_listed_figures(connection: sa.Connection) -> dict[ListingKey, Record]:
    rows = connection.execute(listed_figures.select().order_by(listed_figures.c.change_id))
    return {(row.event_id, row.catalogue, row.version): row._asdict() for row in rows}


def add_listed_figures(connection: sa.Connection, figures: Mapping[ListingKey, Record], change_id: int) -> None:
    rows = [
        record | {"event_id": int(event_id), "catalogue": catalogue, "version": version, "change_id": change_id}
        for (event_id, catalogue, version), record in figures.items()
    ]
    connection.execute(listed_figures.insert(), rows)


def add_listed_names(connection: sa.Connection, is_alias: Mapping[tuple[int, str], bool], change_id: int) -> None:
    """Store the names that a list from GWOSC gave. `is_alias` is by event id and name."""
    rows = [{"event_id": event_id, "name": name, "is_alias": flag} for (event_id, name), flag in is_alias.items()]
    connection.execute(listed_names.insert().values(change_id=change_id), rows)
