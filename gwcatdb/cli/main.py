"""The `gwcatdb` command: its options, its list of commands, and the one place that prints errors."""

import copy
import io
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from gwcatdb.cli import followup
from gwcatdb.cli.messages import be_verbose, showing_messages
from gwcatdb.domain.errors import GwcatdbError, InputError

#: Each command is the function of its name, in the module of its name.
_TASKS = {
    "Start here": ("demo", "curate", "history", "export", "report"),
    "Load": ("ingest", "fetch", "segments", "inspect"),
    "Train and score": ("simulate", "train", "score", "select", "sensitivity", "drift"),
    "Validate and follow up": ("evaluate", "studies", "compare", "explain"),
    "Look up": ("log", "releases", "models", "crossmatch", "sql"),
    "Decide and explain changes": ("diff", "what_if", "review", "rename", "retract"),
    "Freeze for a paper": ("freeze", "freezes", "verify"),
    "Look after the database": ("check", "copy", "upgrade", "refresh"),
}
_OUT_OF_MEMORY = (
    "This needs more memory than the process may have. Raise its limit (`ulimit -v`, or a batch job's request), or "
    "give it less data. The step that was running stored nothing."
)


class _ByTask(TyperGroup):
    """Lists the commands under their tasks, as plain text, and gives each of them --db and --verbose."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        shared = [copy.copy(option) for option in self.params if option.name in ("db", "verbose")]
        for option in shared:
            # Its callback does the work, so no command has to take it, and the first page of help explains it.
            vars(option).update(expose_value=False, hidden=True)
        commands: list[Any] = list(self.commands.values())
        while commands:
            command = commands.pop()
            command.params += shared
            commands += getattr(command, "commands", {}).values()

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """The commands come before the options, so that the help opens with those that most people need."""
        self.format_commands(ctx, formatter)
        with formatter.section("Options"):
            formatter.write_dl([option.get_help_record(ctx) for option in self.get_params(ctx)])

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


def _choose_verbose(wanted: bool) -> None:
    if wanted:
        be_verbose()


def _choose_database(context: typer.Context, addresses: list[str] | None) -> None:
    """A command's context starts with the `obj` of the one above it."""
    chosen = {context.obj, *(addresses or ())} - {None}
    if len(chosen) > 1:
        # Either may hold a password, so neither is shown.
        raise InputError("--db is given more than once, with different databases. Give it once.")
    context.obj = next(iter(chosen), None)


@app.callback()
def gwcatdb(
    db: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH_OR_URL",
            callback=_choose_database,
            help="A SQLite file or a PostgreSQL URL, before or after the command. "
            "Default: $GWCATDB_DB, or else gwcatdb.sqlite.",
        ),
    ] = None,
    verbose: Annotated[
        bool,
        typer.Option(
            "--verbose",
            callback=_choose_verbose,
            help="Give the full account, before or after the command: every step, note, row and column.",
        ),
    ] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Curate gravitational-wave catalogues: combine the search pipelines, and keep every score."""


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
    except MemoryError:
        print(f"Error: {_OUT_OF_MEMORY}", file=sys.stderr)
        sys.exit(1)
