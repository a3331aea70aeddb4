"""Reading, damaging and ageing a database behind gwcatdb's back."""

import sqlalchemy as sa

from gwcatdb.db import schema
from gwcatdb.db.guards import make_append_only
from gwcatdb.db.tables import metadata

ENDLESS_ROWS = "with recursive n(i) as (select 1 union all select i + 1 from n) select i from n"
ENDLESS_COUNT = f"select count(*) from ({ENDLESS_ROWS}) as endless"


def stored_rows(catalogue, names=None):
    """Every row of every table that exists, whatever the schema's version."""
    with catalogue.database.locked() as connection:
        found = sa.MetaData()
        found.reflect(connection, only=names or (lambda name, _: name != "alembic_version"))
        return {
            name: [row._asdict() for row in connection.execute(table.select().order_by(*table.primary_key))]
            for name, table in found.tables.items()
        }


def tamper(catalogue, *statements):
    """Run statements as another program might: round the guards and the foreign keys, leaving both in place."""
    with catalogue.database.locked() as connection:
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("SET LOCAL session_replication_role = replica")
            for statement in statements:
                connection.exec_driver_sql(statement)
            return
        connection.exec_driver_sql("COMMIT")
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("BEGIN")
        for name in metadata.tables:
            for verb in ("update", "delete"):
                connection.exec_driver_sql(f"DROP TRIGGER {name}_refuse_{verb}")
        for statement in statements:
            connection.exec_driver_sql(statement)
        make_append_only(connection, metadata.tables)


def at_migration(catalogue, version, source):
    """Build the catalogue as it would have been at an older migration, with all of the source that it could hold."""
    rows = stored_rows(source)
    with catalogue.database.locked() as connection:
        schema.migrate(connection, version)
        old = sa.MetaData()
        old.reflect(connection, only=lambda name, _: name != "alembic_version")
        if "signal_rates" not in old.tables:
            _leave_out_combined(rows)
        if "campaigns" not in old.tables:
            _leave_out_campaigns(rows)
        if "coverage_gaps" not in old.tables:
            _leave_out_gaps(rows)
        if "event_lists" not in old.tables:
            # A name was stored only for the first list that gave it.
            names = {(row["event_id"], row["name"]): row for row in reversed(rows["listed_names"])}
            rows["listed_names"] = list(reversed(names.values()))
        last_change = max(row.get("change_id") or 0 for name in old.tables for row in rows[name])
        rows["changes"] = rows["changes"][:last_change]
        for table in old.sorted_tables:
            if rows[table.name]:
                connection.execute(table.insert(), rows[table.name])
    return catalogue


def _leave_out_campaigns(rows):
    revisions = {row["revision_id"] for row in rows["campaigns"]}
    _leave_out(
        rows,
        ("releases", "id", {row["release_id"] for row in rows["revisions"] if row["id"] in revisions}),
        ("revisions", "id", revisions),
        *((name, "revision_id", revisions) for name in ("source_files", "covered_pairs")),
    )


def _leave_out_gaps(rows):
    revisions = {row["revision_id"] for row in rows["coverage_gaps"]}
    candidates = {row["id"] for row in rows["candidates"] if row["revision_id"] in revisions}
    _leave_out(
        rows,
        ("revisions", "id", revisions),
        *((name, "revision_id", revisions) for name in ("source_files", "covered_pairs", "candidates")),
        ("triggers", "candidate_id", candidates),
    )


def _leave_out_combined(rows):
    versions = {row["id"] for row in rows["model_versions"] if row["classifier"] == "combined"}
    runs = {row["id"] for row in rows["score_runs"] if row["model_version_id"] in versions}
    _leave_out(
        rows,
        ("model_versions", "id", versions),
        ("model_parts", "model_version_id", versions),
        ("score_runs", "id", runs),
        ("scores", "score_run_id", runs),
    )


def _leave_out(rows, *links):
    for name, key, ids in links:
        rows[name] = [row for row in rows[name] if row[key] not in ids]
