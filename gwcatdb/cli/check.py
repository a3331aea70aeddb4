from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.domain.settings import DEFAULT_SAMPLE, DEFAULT_SEED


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
    print_result(options.catalogue(context).check(**options.given(context)))
