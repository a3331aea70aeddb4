import re
from contextlib import suppress
from datetime import datetime
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.output import Format, print_batches
from gwcatdb.domain.errors import InputError

# Stricter than int() and float(), which would take the event 200105_162426 for a number.
_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,18}")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:.*)?")
_WORDS = {"true": True, "false": False, "null": None}


def sql(
    context: typer.Context,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One SELECT statement.")],
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--param",
            metavar="NAME=VALUE",
            help="The value of :NAME: a number, a time, true, false, null or text. Single quotes make it text.",
        ),
    ] = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Run a read-only query.

    The views are catalogue, catalogue_history, known_names, event_triggers, current_triggers, event_listings,
    score_history, current_scores, score_changes and campaign_injections.

    \b
    Example:
      gwcatdb sql "select event, model, confidence from current_scores where verdict = 'up'"
      gwcatdb sql "select * from current_triggers where event = :event" --param event=GW200311_103121
    """
    parameters = _parameters(settings or [])
    print_batches(options.catalogue(context).sql_batches(query, parameters), output_format)


def _parameters(settings: list[str]) -> dict[str, object]:
    parameters: dict[str, object] = {}
    for setting in settings:
        name, equals, text = setting.partition("=")
        if not name or not equals:
            raise InputError(f"--param {setting!r} is not NAME=VALUE. Write it as in --param event=GW150914.")
        if name in parameters:
            raise InputError(f"--param gives {name!r} twice. Give it once.")
        parameters[name] = _value(text)
    return parameters


def _value(text: str) -> object:
    """A parameter's value, of the type that its text has.

    A number must not go as text: SQLite would hold it greater than every FAR, and say nothing.
    """
    if len(text) > 1 and text[0] == text[-1] == "'":
        return text[1:-1]
    if _NUMBER.fullmatch(bare := text.strip()):
        return int(bare) if _WHOLE_NUMBER.fullmatch(bare) else float(bare)
    if _TIME.fullmatch(bare):
        with suppress(ValueError):
            return datetime.fromisoformat(bare)
    return _WORDS.get(bare.lower(), text)
