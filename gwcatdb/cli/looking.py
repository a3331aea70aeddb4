"""Commands that look things up. They load none of pandas, scikit-learn and Alembic."""

from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.cli.output import Format, print_rows, table_text
from gwcatdb.domain.rows import Rows

#: On a screen, each kind of row gets a table of its own.
_HISTORY_SECTIONS = {
    "trigger": (
        "Triggers",
        ("release", "revision", "data", "pipeline", "gps_time", "far_bound", "far_per_year", "snr",
         "p_astro_bound", "p_astro", "chirp_mass"),
    ),
    "score": (
        "Scores",
        ("recorded_at", "release", "revision", "model", "version", "trained_on", "probability", "confidence",
         "max_p_astro", "verdict"),
    ),
}  # fmt: skip


def history(
    context: typer.Context,
    event: Annotated[str, typer.Argument(metavar="EVENT", help="A name or an alias.")],
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Show an event's triggers and scores across releases.

    \b
    Example:
      gwcatdb history GW200311_103121
    """
    from gwcatdb.api import lookups

    rows = lookups.history(options.database(context), event)
    if output_format is Format.TABLE:
        print_result(_history_text(rows))
    else:
        print_rows(rows, output_format)


def _history_text(rows: Rows) -> str:
    records = rows.records()
    sections = [records[0]["event"]]
    for kind, (title, columns) in _HISTORY_SECTIONS.items():
        chosen = [record for record in records if record["kind"] == kind]
        filled = [name for name in columns if any(record[name] is not None for record in chosen)]
        sections.append(f"{title}\n{table_text(Rows.from_records(filled, chosen))}" if chosen else f"{title}: none")
    return "\n\n".join(sections)


def releases(context: typer.Context, output_format: options.OutputFormat = Format.TABLE) -> None:
    """List the releases and their revisions.

    \b
    Example:
      gwcatdb releases --format csv
    """
    from gwcatdb.api import lookups

    print_rows(lookups.releases(options.database(context)), output_format)


def models(context: typer.Context, output_format: options.OutputFormat = Format.TABLE) -> None:
    """List the models and their versions.

    \b
    Example:
      gwcatdb models --format json
    """
    from gwcatdb.api import lookups

    print_rows(lookups.models(options.database(context)), output_format)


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
    from gwcatdb.api import lookups

    print_rows(lookups.sql(options.database(context), query), output_format)


COMMANDS = (history, releases, models, sql)
