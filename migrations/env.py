"""Runs the migrations: in gwcatdb's own transaction, or in a new one for the `alembic` command."""

import sqlalchemy as sa
from alembic import context
from alembic.util import CommandError

from gwcatdb.db.database import Database
from gwcatdb.db.schema import stored_version
from gwcatdb.db.tables import metadata
from gwcatdb.domain.errors import GwcatdbError


def run_migrations(connection: sa.Connection) -> None:
    context.configure(connection=connection, target_metadata=metadata, transactional_ddl=True)
    context.run_migrations()


def run_from_command_line() -> None:
    if context.is_offline_mode():
        raise CommandError("These migrations need a live database; leave out --sql.")
    try:
        database = Database(context.get_x_argument(as_dictionary=True).get("db"))
        with database.locked() as connection:
            stored_version(connection, str(database))
            run_migrations(connection)
    except GwcatdbError as error:
        raise CommandError(str(error)) from None


if "connection" in context.config.attributes:
    run_migrations(context.config.attributes["connection"])
else:
    run_from_command_line()
