import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result


def upgrade(context: typer.Context) -> None:
    """Migrate the schema, after backing up a SQLite file.

    \b
    Example:
      gwcatdb --db catalogue.sqlite upgrade
    """
    print_result(options.catalogue(context).upgrade())
