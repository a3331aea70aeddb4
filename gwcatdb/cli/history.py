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
from gwcatdb.domain.columns import TEMPLATE_COLUMNS
from gwcatdb.domain.listings import SOURCE_MASSES, doubtful_quantities
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import SOURCE_CLASSES
from gwcatdb.domain.reviews import REJECTED
from gwcatdb.domain.rows import Rows

#: On a screen, each kind of row gets a table of its own. `change` places a row among those of the others.
_HISTORY_SECTIONS = {
    "trigger": (
        "Triggers",
        ("change", "release", "revision", "data", "pipeline", "gps_time", "far_bound", "far_per_year", "snr",
         "p_astro_bound", "p_astro", *TEMPLATE_COLUMNS, "triggered", *SOURCE_CLASSES, "remark"),
    ),
    "listing": (
        "Listings at GWOSC",
        ("change", "catalogue", "catalogue_version", "listed_name", "far_bound", "far_per_year", "snr",
         "p_astro_bound", "p_astro", *SOURCE_MASSES, "cause", "remark"),
    ),
    "score": (
        "Scores",
        ("change", "recorded_at", "release", "revision", "model", "version", "trained_on", "probability", "confidence",
         "interval", "max_p_astro", "verdict", "combined_far_per_year", "combined_p_astro", "remark", "cause",
         "note", "outlier_reason"),
    ),
    "review": ("Reviews", ("change", "recorded_at", "user", "decided_by", "status", "note", "remark")),
    "rename": ("Renames", ("change", "recorded_at", "user", "note")),
    "retraction": (
        "Retractions",
        ("change", "recorded_at", "user", "release", "revision", "model", "version", "note", "reason"),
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

    It also shows which detectors were observing, and what each list from GWOSC says of the event.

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
        with_combined_bounds(with_bound(record))
        | {"interval": interval_text(record), "verdict": _verdict(record), "remark": _remark(record)}
        | _classes(record)
        for record in rows.records()
    ]
    sections = [f"{records[0]['event']}\nObserving: {_observing(records)}"]
    for kind, (title, columns) in _HISTORY_SECTIONS.items():
        if chosen := [record for record in records if _section(record) == kind]:
            sections.append(f"{title}\n{filled_table_text(columns, chosen)}")
        elif kind == "score":
            sections.append(f"{title}: none")
    return "\n\n".join(sections)


def _observing(records: list[dict[str, Any]]) -> str:
    """Releases may state different detectors. What a retracted revision stated does not count."""
    sources: dict[str, dict[str, None]] = {}
    for each in records:
        if each["observing"] and not each["is_retracted"]:
            source = f"{each['release']}@{each['revision']}" if each["release"] else "the segments"
            sources.setdefault(each["observing"], {})[source] = None
    if len(sources) > 1:
        return "; ".join(f"{detectors} in {listed(names)}" for detectors, names in sources.items())
    return next(iter(sources), "not known")


def _classes(record: dict[str, Any]) -> dict[str, float]:
    return {name: float(f"{record[name]:.3g}") for name in SOURCE_CLASSES if record[name] is not None}


def _section(record: dict[str, Any]) -> str:
    return str(record["kind"]) if record["kind"] in _HISTORY_SECTIONS else "other"


def _verdict(record: dict[str, Any]) -> str | None:
    return (
        f"{record['verdict']}, but left out"
        if record["left_out"] and record["verdict"] in ("up", "down")
        else record["verdict"]
    )


def _remark(record: dict[str, Any]) -> str | None:
    if record["is_version_retracted"]:
        return "revision and version retracted" if record["is_revision_retracted"] else "version retracted"
    if record["is_retracted"]:
        return "revision retracted" if record["revision"] else "retracted"
    if record["left_out"] == REJECTED:
        return REJECTED
    if record["superevent_status"] or record["left_out"]:
        return "retracted in GraceDB"
    if record["may_be_clipped"]:
        return f"{listed(doubtful_quantities(record))} may be clipped"
    if record["is_public"]:
        return "public"
    return "not the loudest" if record["is_loudest"] is False else None
