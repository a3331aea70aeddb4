"""The `gwcatdb` command: its options, its list of commands, and the one place that prints errors."""

import io
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from gwcatdb.cli import followup
from gwcatdb.cli.messages import showing_messages
from gwcatdb.domain.errors import GwcatdbError

#: Each command is the function of its name, in the module of its name.
_TASKS = {
    "Curate": ("demo", "curate", "report", "export", "freeze"),
    "Load": ("ingest", "fetch", "segments", "inspect"),
    "Train and score": ("simulate", "train", "score", "select", "drift"),
    "Validate and follow up": ("evaluate", "studies", "compare", "explain"),
    "Look up": ("history", "log", "releases", "models", "crossmatch", "sql"),
    "Decide and explain changes": ("diff", "what_if", "review", "rename", "retract"),
    "Look after the database": ("freezes", "verify", "check", "copy", "upgrade", "refresh"),
}


class _ByTask(TyperGroup):
    """Lists the commands under their tasks, as plain text."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for task in _TASKS:
            with formatter.section(task):
                formatter.write_dl(
                    [
                        (name.ljust(width), command.get_short_help_str(limit=120))
                        for name, command in self.commands.items()
                        if getattr(command, "rich_help_panel", None) == task
                    ]
                )


# Typer's own tracebacks print local variables, and one of those can be a password.
app = typer.Typer(
    cls=_ByTask, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for _task, _commands in _TASKS.items():
    for _command in _commands:
        app.command(rich_help_panel=_task)(getattr(import_module(f"gwcatdb.cli.{_command}"), _command))
app.add_typer(followup.app, name="followup", rich_help_panel="Validate and follow up")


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
