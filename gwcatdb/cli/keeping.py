"""Commands that look after the database."""

from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.cli.output import Format, print_rows
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.faults import DEFAULT_SAMPLE
from gwcatdb.domain.settings import DEFAULT_SEED


def verify(file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that `freeze` wrote.")]) -> None:
    """Check a freeze's checksums, and compute its scores again.

    It needs no database and no network, and runs nothing from the file.

    \b
    Example:
      gwcatdb verify paper-2026.zip
    """
    from gwcatdb.api import freezing

    print_result(freezing.verify(file))


def freezes(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The freeze to write to --out.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Where to write that freeze's file.")] = None,
    as_of: options.AsOf = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """List the freezes, or write one's file again.

    \b
    Example:
      gwcatdb freezes
      gwcatdb freezes paper-2026 --out paper-2026.zip
    """
    if name is not None and out is not None and as_of is None:
        print_result(options.catalogue(context).frozen_file(name, out=out))
    elif name is None and out is None:
        from gwcatdb.db.freezes import list_freezes

        print_rows(list_freezes(options.database(context), as_of), output_format)
    else:
        raise InputError("To write a freeze's file, give NAME and --out, without --as-of. To list them, give neither.")


def check(
    context: typer.Context,
    sample: Annotated[int, typer.Option(metavar="N", help="How many scores of each run to compute.")] = DEFAULT_SAMPLE,
    seed: options.Seed = DEFAULT_SEED,
) -> None:
    """Audit the database, and compute a sample of its scores again.

    \b
    Example:
      gwcatdb check
    """
    print_result(options.catalogue(context).check(sample=sample, seed=seed))


def copy(
    context: typer.Context,
    target: Annotated[str, typer.Argument(metavar="PATH_OR_URL", help="A new SQLite file, or an empty database.")],
) -> None:
    """Copy everything into an empty SQLite or PostgreSQL database.

    \b
    Example:
      gwcatdb --db catalogue.sqlite copy postgresql://USER@HOST/gwcatdb
    """
    print_result(options.catalogue(context).copy(target))


def upgrade(context: typer.Context) -> None:
    """Migrate the schema, after backing up a SQLite file.

    \b
    Example:
      gwcatdb --db catalogue.sqlite upgrade
    """
    print_result(options.catalogue(context).upgrade())


COMMANDS = (freezes, verify, check, copy, upgrade)
