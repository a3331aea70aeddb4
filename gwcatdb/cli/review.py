from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.reviews import REVIEW_STATUSES


def review(
    context: typer.Context,
    event: Annotated[
        str | None, typer.Argument(metavar="[EVENT]", help="A name, an alias, a superevent id or a GPS time.")
    ] = None,
    status: Annotated[
        str | None, typer.Option(metavar="|".join(REVIEW_STATUSES), help="The decision on the event itself.")
    ] = None,
    note: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="The reason for it. Alone, it is added to the decision that stands."),
    ] = None,
    table: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="A filled-in export, for many decisions at once.")
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="NAME", help="Who decided, if not you.")] = None,
    public: Annotated[bool, typer.Option("--public", help="Let reports and freezes show the new notes.")] = False,
    overrule: Annotated[bool, typer.Option("--overrule", help="Replace a decision that someone else made.")] = False,
) -> None:
    """Record an editor's decision on an event. No score changes.

    A rejected event leaves the catalogue, the lists and the selection. An accepted one is in the catalogue whatever its
    figures, unless GraceDB has retracted it.

    \b
    Example:
      gwcatdb review GW200311_103121 --status follow-up --note "Ask for a spectrogram"
      gwcatdb review GW200311_103121 --note "The spectrogram is clean"
      gwcatdb review --from reviewed.xlsx --by "Catalogue board"
    """
    catalogue = options.catalogue(context)
    if table is None and event is not None:
        print_result(catalogue.review(event, status=status, note=note, by=by, public=public, overrule=overrule))
    elif table is not None and event is status is note is None:
        print_result(catalogue.review_from(table, by=by, public=public, overrule=overrule))
    else:
        raise InputError("Give either an event with a --status or a --note, or --from with a table of them.")
