"""Commands that look things up. They load none of pandas, scikit-learn and Alembic."""

from typing import Annotated, Any

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.cli.output import Format, filled_table_text, interval_text, print_rows
from gwcatdb.domain.rows import Rows

Event = Annotated[str, typer.Argument(metavar="EVENT", help="A name, an alias, a superevent id or a GPS time.")]

#: On a screen, each kind of row gets a table of its own. `change` places a row among those of the others.
_HISTORY_SECTIONS = {
    "trigger": (
        "Triggers",
        ("change", "release", "revision", "data", "pipeline", "gps_time", "far_bound", "far_per_year", "snr",
         "p_astro_bound", "p_astro", "chirp_mass", "remark"),
    ),
    "score": (
        "Scores",
        ("change", "recorded_at", "release", "revision", "model", "version", "trained_on", "probability", "confidence",
         "interval", "max_p_astro", "verdict", "remark", "cause", "outlier_reason"),
    ),
    "review": ("Reviews", ("change", "recorded_at", "user", "status", "note")),
    "retraction": (
        "Retractions",
        ("change", "recorded_at", "user", "release", "revision", "model", "version", "reason"),
    ),
    "other": ("Other entries", ("change", "recorded_at", "user", "kind", "note", "remark")),
}  # fmt: skip


def history(
    context: typer.Context, event: Event, as_of: options.AsOf = None, output_format: options.OutputFormat = Format.TABLE
) -> None:
    """Show an event's triggers, scores, reviews and retractions, and why each score changed.

    \b
    Example:
      gwcatdb history GW200311_103121
    """
    from gwcatdb.api import lookups

    rows = lookups.history(options.database(context), event, as_of)
    if output_format is not Format.TABLE:
        print_rows(rows, output_format)
    elif rows.values:
        print_result(_history_text(rows))


def _history_text(rows: Rows) -> str:
    records = [record | {"interval": interval_text(record), "remark": _remark(record)} for record in rows.records()]
    sections = [str(records[0]["event"])]
    for kind, (title, columns) in _HISTORY_SECTIONS.items():
        if chosen := [record for record in records if _section(record) == kind]:
            sections.append(f"{title}\n{filled_table_text(columns, chosen)}")
        elif kind == "score":
            sections.append(f"{title}: none")
    return "\n\n".join(sections)


def _section(record: dict[str, Any]) -> str:
    return str(record["kind"]) if record["kind"] in _HISTORY_SECTIONS else "other"


def _remark(record: dict[str, Any]) -> str | None:
    if record["is_retracted"]:
        return "retracted"
    return "not the loudest" if record["is_loudest"] is False else None


def log(context: typer.Context, as_of: options.AsOf = None, output_format: options.OutputFormat = Format.TABLE) -> None:
    """List every change: who stored what, and when.

    --as-of takes the numbers and the times, which are UTC.

    \b
    Example:
      gwcatdb log
    """
    from gwcatdb.api import lookups

    print_rows(lookups.log(options.database(context), as_of), output_format)


def releases(
    context: typer.Context, as_of: options.AsOf = None, output_format: options.OutputFormat = Format.TABLE
) -> None:
    """List the releases and their revisions.

    \b
    Example:
      gwcatdb releases --format csv
    """
    from gwcatdb.api import lookups

    print_rows(lookups.releases(options.database(context), as_of), output_format)


def models(
    context: typer.Context, as_of: options.AsOf = None, output_format: options.OutputFormat = Format.TABLE
) -> None:
    """List the models and their versions.

    \b
    Example:
      gwcatdb models --format json
    """
    from gwcatdb.api import lookups

    print_rows(lookups.models(options.database(context), as_of), output_format)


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


COMMANDS = (history, log, releases, models, sql)
