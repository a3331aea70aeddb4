from pathlib import Path
from typing import Annotated

import typer

import gwcatdb
from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.cli.output import Format, print_rows


def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file, a folder or an archive.")],
    far_unit: options.FarUnit = None,
    pipeline: options.Pipeline = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Show a file's format, pipelines, units, span and coverage.

    It needs no database.

    \b
    Example:
      gwcatdb inspect search_data.tar.gz
    """
    inspection = gwcatdb.inspect(file, far_unit=far_unit, pipeline=pipeline)
    if output_format is Format.TABLE:
        print_result(inspection)
    else:
        print_rows(inspection.rows, output_format)
