from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result


def review(
    context: typer.Context,
    event: options.Event,
    status: Annotated[str, typer.Option(metavar="accepted|rejected|follow-up", help="The decision.")],
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="The reason for it.")] = None,
    public: Annotated[bool, typer.Option("--public", help="Let reports and freezes show the note.")] = False,
) -> None:
    """Record an editor's decision on an event. No score changes.

    \b
    Example:
      gwcatdb review GW200311_103121 --status follow-up --note "Ask for a spectrogram"
    """
    print_result(options.catalogue(context).review(**options.given(context)))
