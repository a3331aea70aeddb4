"""Which schema a database has, and the way to the newest. Only `migrate` loads Alembic."""

import re

import sqlalchemy as sa

from gwcatdb.domain.errors import DatabaseError
from gwcatdb.resources import resource_folder

#: The newest migration. Migrations are numbered, so an unknown one can be told from another program's.
HEAD = "gwcatdb_0026"
_OURS = re.compile(r"gwcatdb_\d{4}")


def stored_version(connection: sa.Connection, shown: str) -> str | None:
    """The migration that the database is at, or None if it is empty. A foreign or newer one is refused."""
    tables = sa.inspect(connection).get_table_names()
    stamps = []
    if "alembic_version" in tables:
        tables.remove("alembic_version")
        stamps = list(connection.scalars(sa.text("SELECT version_num FROM alembic_version")))
    if not tables and not stamps:
        return None
    if len(stamps) != 1 or not _OURS.fullmatch(stamps[0]):
        stamped = f" Its schema version, {stamps[0]}, is not one that this gwcatdb knows." if stamps else ""
        raise DatabaseError(
            f"The database at {shown} is not a gwcatdb catalogue, and is left alone.{stamped} "
            "Name a new file or an empty database with --db."
        )
    if stamps[0] > HEAD:
        raise DatabaseError(
            f"The database at {shown} was written by a newer gwcatdb (schema {stamps[0]}; this one knows "
            f"up to {HEAD}). Install a newer gwcatdb."
        )
    return str(stamps[0])


def require_current_or_empty(connection: sa.Connection, shown: str) -> bool:
    """Return True for the current schema and False for an empty database. Anything else is refused."""
    version = stored_version(connection, shown)
    if version not in (None, HEAD):
        raise DatabaseError(
            f"The database at {shown} has an older schema ({version}; this gwcatdb needs {HEAD}). "
            "Run `gwcatdb upgrade`."
        )
    return version is not None


def migrate(connection: sa.Connection, version: str = HEAD) -> None:
    """Run the migrations up to `version`, inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(resource_folder("migrations")).replace("%", "%%"))
    command.upgrade(config, version)
