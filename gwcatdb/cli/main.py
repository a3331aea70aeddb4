"""The `gwcatdb` command: its options, its list of commands, and the one place that prints errors."""

import io
import sys
from typing import Annotated

import typer

from gwcatdb.cli import curating, looking, modelling
from gwcatdb.cli.messages import showing_messages
from gwcatdb.domain.errors import GwcatdbError

# Typer's own tracebacks print local variables, and one of those can be a password.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

for _command in (
    curating.demo,
    curating.curate,
    curating.ingest,
    modelling.simulate,
    modelling.train,
    modelling.score,
    curating.report,
    looking.history,
    looking.releases,
    looking.models,
    looking.sql,
    curating.upgrade,
):
    app.command()(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        print(f"gwcatdb {metadata.version('gwcatdb')}")
        raise typer.Exit


@app.callback()
def gwcatdb(
    context: typer.Context,
    db: Annotated[
        str | None,
        typer.Option(
            metavar="PATH_OR_URL",
            help="A SQLite file or a PostgreSQL URL. Default: $GWCATDB_DB, or else gwcatdb.sqlite.",
        ),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Curate gravitational-wave catalogues: combine the search pipelines, and keep every score.

    \b
    Example:
      gwcatdb demo
    """
    context.obj = db


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends it with a message; a bug keeps its traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with showing_messages():
            app(arguments, prog_name="gwcatdb")
    except GwcatdbError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
