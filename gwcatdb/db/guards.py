"""For migrations: make the database itself refuse to change or remove rows."""

from collections.abc import Iterable

import sqlalchemy as sa

_REFUSAL = "gwcatdb never changes or removes stored rows"


def make_append_only(connection: sa.Connection, tables: Iterable[str]) -> None:
    """Add triggers that abort every UPDATE, DELETE and TRUNCATE on these tables."""
    if connection.dialect.name == "sqlite":
        statements = [
            f"CREATE TRIGGER {table}_refuse_{verb} BEFORE {verb} ON {table} "
            f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
            for table in tables
            for verb in ("update", "delete")
        ]
    else:
        statements = [
            "CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
            f"$$ BEGIN RAISE EXCEPTION '{_REFUSAL}' USING ERRCODE = 'integrity_constraint_violation'; END $$",
            *(
                f"CREATE TRIGGER {table}_refuse_change BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
                "FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()"
                for table in tables
            ),
        ]
    for statement in statements:
        connection.exec_driver_sql(statement)


def guarded_tables(connection: sa.Connection) -> set[str]:
    """The tables on which those triggers are all there, and switched on."""
    if connection.dialect.name == "sqlite":
        query = (
            "SELECT tbl_name FROM sqlite_master WHERE type = 'trigger' AND instr(sql, 'RAISE(ABORT') "
            "AND name IN (tbl_name || '_refuse_update', tbl_name || '_refuse_delete') "
            "GROUP BY tbl_name HAVING count(*) = 2"
        )
    else:
        query = (
            "SELECT relname FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid "
            "WHERE tgname = relname || '_refuse_change' AND tgenabled IN ('O', 'A') AND pg_table_is_visible(tgrelid)"
        )
    return set(connection.scalars(sa.text(query)))
