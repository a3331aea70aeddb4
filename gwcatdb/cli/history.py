from typing import Any

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.cli.output import (
    Format,
    as_rows,
    filled_table_text,
    interval_text,
    print_rows,
    with_bound,
    with_combined_bounds,
)
from gwcatdb.domain.rows import Rows

#: On a screen, each kind of row gets a table of its own. `change` places a row among those of the others.
_HISTORY_SECTIONS = {
    "trigger": (
        "Triggers",
        ("change", "release", "revision", "data", "pipeline", "gps_time", "far_bound", "far_per_year", "snr",
         "p_astro_bound", "p_astro", "chirp_mass", "total_mass", "remark"),
    ),
    "score": (
        "Scores",
        ("change", "recorded_at", "release", "revision", "model", "version", "trained_on", "probability", "confidence",
         "interval", "max_p_astro", "verdict", "combined_far_per_year", "combined_p_astro", "remark", "cause",
         "outlier_reason"),
    ),
    "review": ("Reviews", ("change", "recorded_at", "user", "status", "note", "remark")),
    "rename": ("Renames", ("change", "recorded_at", "user", "note")),
    "retraction": (
        "Retractions",
        ("change", "recorded_at", "user", "release", "revision", "model", "version", "reason"),
    ),
    "other": ("Other entries", ("change", "recorded_at", "user", "kind", "note", "remark")),
}  # fmt: skip


def history(
    context: typer.Context,
    event: options.Event,
    as_of: options.AsOf = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Show an event's triggers, scores, reviews, renames and retractions, and why each score changed.

    \b
    Example:
      gwcatdb history GW200311_103121
    """
    rows = as_rows(options.catalogue(context).history(**options.given(context)))
    if output_format is not Format.TABLE:
        print_rows(rows, output_format)
    elif rows.values:
        print_result(_history_text(rows))


def _history_text(rows: Rows) -> str:
    records = [
        with_combined_bounds(with_bound(record)) | {"interval": interval_text(record), "remark": _remark(record)}
        for record in rows.records()
    ]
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
    if record["is_public"]:
        return "public"
    return "not the loudest" if record["is_loudest"] is False else None
