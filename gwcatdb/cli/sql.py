from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.output import Format, print_batches


def sql(
    context: typer.Context,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One SELECT statement.")],
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Run a read-only query.

    The views are event_triggers, score_history and current_scores.

    \b
    Example:
      gwcatdb sql "select event, model, confidence from current_scores where verdict = 'up'"
    """
    print_batches(options.catalogue(context).sql_batches(**options.given(context)), output_format)
