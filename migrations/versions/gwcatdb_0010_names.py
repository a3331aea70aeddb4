"""Keep each event's names in a table of their own, show the newest in the views, and let a name pass to another."""

import re

import sqlalchemy as sa
from alembic import context, op

from gwcatdb.db.guards import make_append_only

revision = "gwcatdb_0010"
down_revision = "gwcatdb_0009"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_OF_TABLE = "WHERE type = 'table' AND name = ?"

# A join, where a subquery would read every event to find one by name. "> 1" lets it use the small index of renames.
NAMED = """
FROM events e
JOIN event_names n ON n.event_id = e.id AND NOT EXISTS (
    SELECT 1 FROM event_names newer WHERE newer.event_id = n.event_id AND newer.number > n.number AND newer.number > 1
)"""

# A list's names were not marked as such: they are those that GWOSC's versions have, or that no revision brought.
LISTED = """
INSERT INTO listed_names (event_id, name, change_id, is_alias)
SELECT event_id, name, min(change_id), min(is_alias) = 1 FROM (
    SELECT event_id, name, change_id, 0 AS is_alias FROM gwosc_listings
    UNION ALL
    SELECT e.id, e.name, e.change_id, 0 FROM events e
    WHERE e.mock_release_id IS NULL AND NOT EXISTS (
        SELECT 1 FROM candidates c JOIN revisions rev ON rev.id = c.revision_id
        WHERE c.event_id = e.id AND rev.change_id = e.change_id
    )
    UNION ALL
    SELECT a.event_id, a.name, a.change_id, 1 FROM aliases a
    WHERE a.mock_release_id IS NULL AND (
        NOT EXISTS (
            SELECT 1 FROM candidates c JOIN revisions rev ON rev.id = c.revision_id
            WHERE c.event_id = a.event_id AND rev.change_id = a.change_id
        )
        OR EXISTS (SELECT 1 FROM gwosc_listings g WHERE g.event_id = a.event_id AND g.change_id = a.change_id)
    )
) given
GROUP BY event_id, name
"""


def upgrade() -> None:
    connection = op.get_bind()
    is_sqlite = connection.dialect.name == "sqlite"
    if is_sqlite:
        _loosen_sqlite(connection)
    else:
        op.drop_constraint("uq_events_name", "events")
        op.drop_constraint("uq_aliases_name_mock_release_id", "aliases")
        op.create_index("ix_aliases_name_mock_release_id", "aliases", ["name", "mock_release_id"])
    op.drop_index("uq_aliases_real_name", "aliases")

    op.create_table(
        "event_names",
        sa.Column("event_id", ID, primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("is_chosen", sa.Boolean(), nullable=False),
        sa.Column("change_id", ID, sa.ForeignKey("changes.id")),
        sa.CheckConstraint("(number = 1) = (change_id IS NULL)", name="renames_are_logged"),
        sqlite_with_rowid=False,
    )
    op.execute("INSERT INTO event_names (event_id, number, name, is_chosen) SELECT id, 1, name, 1 = 0 FROM events")
    op.create_index("ix_event_names_name", "event_names", ["name"])
    op.execute("CREATE INDEX ix_event_names_renames ON event_names (event_id, number) WHERE number > 1")
    op.create_table(
        "listed_names",
        sa.Column("event_id", ID, sa.ForeignKey("events.id"), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("change_id", ID, sa.ForeignKey("changes.id"), primary_key=True),
        sa.Column("is_alias", sa.Boolean(), nullable=False),
    )
    op.execute(LISTED)
    make_append_only(connection, ["event_names", "listed_names"])

    for name, view in _views(is_sqlite).items():
        view = view.replace("e.name AS event", "n.name AS event").replace("\nFROM events e", NAMED)
        if is_sqlite:
            op.execute(f"DROP VIEW {name}")
        # Replacing a view keeps its grants, and users' own views of it.
        op.execute(view if is_sqlite else view.replace("CREATE VIEW", "CREATE OR REPLACE VIEW"))
    if not is_sqlite and connection.scalar(sa.text("SELECT count(*) FROM events")):
        # Until it has statistics, the planner takes a large table for an empty one.
        op.execute("ANALYZE event_names")


def _views(is_sqlite: bool) -> dict[str, str]:
    """Those that name an event, as the last migration left them."""
    views, rules, combined = (context.script.get_revision(f"gwcatdb_000{number}").module for number in (2, 7, 9))
    source = "\nFROM events e"
    added = rules.BOUND.replace(source, "".join(f", s.{name}" for name in combined.COLUMNS) + source)
    pipelines = (
        "json_extract(value, '$[0]') FROM json_each(m.inputs)"
        if is_sqlite
        else "value ->> 0 FROM json_array_elements(m.inputs)"
    )
    return {
        "event_triggers": views.EVENT_TRIGGERS.replace(source, f", t.total_mass{source}"),
        "score_history": views.SCORE_HISTORY.replace(source, added).format(pipelines=pipelines),
        "catalogue": combined.CATALOGUE.format(joined="group_concat" if is_sqlite else "string_agg"),
    }


def _loosen_sqlite(connection: sa.Connection) -> None:
    """Turn two unique constraints into plain indexes, which SQLite stores in just the same way.

    Unlike a rebuilt table, this copies no row, and keeps the guards and users' own views and indexes.
    """
    version = connection.exec_driver_sql("PRAGMA schema_version").scalar_one()
    op.execute("PRAGMA writable_schema = ON")
    for table, position, columns in (("events", 1, ["name"]), ("aliases", 2, ["name", "mock_release_id"])):
        stem, listed = "_".join([table, *columns]), ", ".join(columns)
        definition = connection.exec_driver_sql(f"SELECT sql FROM sqlite_master {_OF_TABLE}", (table,)).scalar_one()
        before, after = re.split(rf",\s*CONSTRAINT uq_{stem} UNIQUE \([^)]*\)", definition)
        connection.exec_driver_sql(f"UPDATE sqlite_master SET sql = ? {_OF_TABLE}", (before + after, table))
        connection.exec_driver_sql(
            "UPDATE sqlite_master SET name = ?, sql = ? WHERE type = 'index' AND name = ?",
            (f"ix_{stem}", f"CREATE INDEX ix_{stem} ON {table} ({listed})", f"sqlite_autoindex_{table}_{position}"),
        )
    op.execute(f"PRAGMA schema_version = {version + 1}")
    op.execute("PRAGMA writable_schema = RESET")
    op.drop_index("ix_events_name", "events")
