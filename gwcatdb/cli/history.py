from collections.abc import Mapping
from typing import Any

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import is_verbose, print_result
from gwcatdb.cli.output import (
    Format,
    filled_table_text,
    interval_text,
    print_rows,
    table_text,
    with_bound,
    with_combined_bounds,
)
from gwcatdb.cli.screen import fitted, print_left_out
from gwcatdb.domain.columns import SCORE_COLUMNS, TEMPLATE_COLUMNS
from gwcatdb.domain.listings import SOURCE_MASSES, doubtful_quantities
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import SOURCE_CLASSES
from gwcatdb.domain.records import Revision
from gwcatdb.domain.reviews import REJECTED, decider
from gwcatdb.domain.rounding import far_text, p_astro_text
from gwcatdb.domain.rows import Record, Rows
from gwcatdb.domain.wrapping import wrapped

_Causes = Mapping[tuple[int, str, int], str]
_MOST_STEPS = 6
_TRIGGER_COLUMNS = (
    "pipeline",
    "gps_time",
    "far_bound",
    "far_per_year",
    "snr",
    "p_astro_bound",
    "p_astro",
    *TEMPLATE_COLUMNS,
)
#: Under --verbose, each kind of row gets a table of its own. `change` places a row among those of the others.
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
        ("change", "recorded_at", "release", "revision", "model", "version", "trained_on", "confidence",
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
    """Show an event's figures and triggers, and what changed them.

    Its history has each score with its cause, each review, rename and retraction, and what GWOSC's lists say.

    \b
    Example:
      gwcatdb history GW200311_103121
    """
    rows: Any = options.catalogue(context).history(**options.given(context))
    if output_format is not Format.TABLE:
        print_rows(rows, output_format)
    elif rows.values:
        present = rows.present
        print_result(wrapped([present.heading, f"Observing: {_observing(rows.records())}", *present.sentences]))
        if is_verbose():
            print_result(f"\n{_history_text(rows)}")
        else:
            _print_in_short(rows.records(), present.revision, rows.causes)


def _print_in_short(records: list[Record], revision: Revision | None, causes: _Causes) -> None:
    """The event's loudest triggers as they stand, and the last steps of its history."""
    if revision:
        own = (each for each in records if (each["release"], each["revision"]) == (revision.release, revision.number))
        print_result(f"\n{filled_table_text(_TRIGGER_COLUMNS, [each for each in own if each['is_loudest']])}")
    steps = _steps(records, causes)
    print_result(f"\n{table_text(fitted(Rows(('change', 'date', 'entry'), steps[-_MOST_STEPS:])))}")
    older = [counted(len(steps) - _MOST_STEPS, "older change")] if len(steps) > _MOST_STEPS else []
    print_left_out([*older, "the details of each entry"])


def _steps(records: list[Record], causes: _Causes) -> list[tuple[int, str, str]]:
    """One for each entry, but that a change's scores of a revision are one, as are the triggers of an unscored one."""
    scored = {(each["release"], each["revision"]) for each in records if each["kind"] == "score"}
    groups: dict[object, list[Record]] = {}
    for place, each in enumerate(records):
        revision = each["release"], each["revision"]
        if each["kind"] not in ("trigger", "score"):
            groups[place] = [each]
        elif each["kind"] == "score" or revision not in scored:
            groups.setdefault((each["change"], revision), []).append(each)
    return [(own[0]["change"], f"{own[0]['recorded_at']:%Y-%m-%d}", _entry(own, causes)) for own in groups.values()]


def _entry(group: list[Record], causes: _Causes) -> str:
    """Of several scores, the combined p_astro stands for all, with the cause of each that changed."""
    record = next((each for each in group if each["combined_p_astro"] is not None), group[0])
    revision, version = f"{record['release']}@{record['revision']}", f"{record['model']}@{record['version']}"
    match record["kind"]:
        case "trigger":
            text = f"{revision}: found by {listed(dict.fromkeys(each['pipeline'] for each in group))}"
        case "score":
            cause = causes[record["change"], record["release"], record["revision"]] or record["cause"]
            text = f"{revision}, {_figure(record, version)}: {cause}"
        case "review":
            text = ": ".join(
                filter(None, [f"review: {record['status']}, decided by {decider(record)}", record["note"]])
            )
        case "retraction":
            text = f"retracted {record['note'] or (revision if record['release'] else version)}: {record['reason']}"
        case "listing":
            text = f"{record['catalogue']} at GWOSC, version {record['catalogue_version']}{_listed_figures(record)}"
        case "rename":
            text = f"renamed {record['note']}"
        case _:
            text = record["note"]
    return f"({_remark(record)}) {text}" if record["is_retracted"] else text


def _listed_figures(listing: Record) -> str:
    """The doubt comes before the figures, so that it is never the part that is cut off."""
    figures = []
    if listing["p_astro"] is not None:
        figures.append(f"p_astro {p_astro_text(listing['p_astro'], listing['p_astro_bound'])}")
    if listing["far_per_year"] is not None:
        figures.append(f"FAR {far_text(listing['far_per_year'], listing['far_bound'])} a year")
    doubt = " (may be clipped)" if listing["may_be_clipped"] else ""
    return f"{doubt}: {', '.join(figures)}" if figures else ""


def _figure(score: Record, version: str) -> str:
    if p_astro := SCORE_COLUMNS["combined_p_astro"].text(score):
        return f"combined p_astro {p_astro}"
    confidence = SCORE_COLUMNS["confidence"].text(score)
    return f"{version} confidence {confidence}" if confidence else version


def _history_text(rows: Rows) -> str:
    records = [
        with_combined_bounds(with_bound(record))
        | {"interval": interval_text(record), "verdict": _verdict(record), "remark": _remark(record)}
        | _classes(record)
        for record in rows.records()
    ]
    sections = []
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
