from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import is_verbose, print_result
from gwcatdb.cli.output import Format, print_rows
from gwcatdb.cli.screen import print_left_out
from gwcatdb.domain.prose import counted


def explain(
    context: typer.Context,
    event: Annotated[
        str | None, typer.Argument(metavar="EVENT", help="A name, an alias or a GPS time.", show_default=False)
    ] = None,
    release: Annotated[
        str | None, typer.Option(metavar="NAME", help="The release to take the event from, or to explain whole.")
    ] = None,
    models: options.Models = None,
    background: Annotated[
        str | None,
        typer.Option(metavar="RELEASE", help="Explain against this release, not the mock's borderline signals."),
    ] = None,
    out: options.FiguresOut = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Show what decided an event's score, or a release's scores.

    \b
    Example:
      gwcatdb explain GW200311_103121 --model xgboost --out why
    """
    explained = options.catalogue(context).explain(**options.given(context))
    if output_format is not Format.TABLE:
        print_rows(explained.contributions if event else explained.importance, output_format)
    elif is_verbose():
        print_result("\n".join([explained.account(), *(f"Wrote {path}" for path in explained.files)]))
    else:
        print_result(explained)
        if out:
            print_result(f"Wrote {counted(len(explained.files), 'file')} into {out}")
        print_left_out(["the contribution of every input"])
