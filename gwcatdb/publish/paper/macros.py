"""The figures that a paper's text can cite, so that it cannot drift from its tables."""

from collections import Counter
from typing import Any

from gwcatdb.domain.columns import SCORE_COLUMNS
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.rows import Record
from gwcatdb.domain.verdicts import LISTS
from gwcatdb.output.slugs import slug
from gwcatdb.output.table import DASH
from gwcatdb.publish.paper.fields import combined_far_field
from gwcatdb.publish.report import Report


def totals(report: Report) -> dict[str, Any]:
    """The report's counts of events and its thresholds, by the end of a macro's name."""
    scored = (table.facts["event_id"][table.is_scored] for table in report.candidate_tables)
    return {
        "Candidates": report.cumulative.n_events,
        "Scored": len({event_id for series in scored for event_id in series.tolist()}),
        **{title.title().replace("-", ""): len(report.rows(name)) for name, title in LISTS.items()},
        "Catalogue": len(report.catalogue()),
        "Rejected": len(report.left_out),
        "Threshold": report.options.threshold,
        "PastroThreshold": report.options.p_astro_threshold,
    }


def figures(report: Report) -> dict[str, object]:
    """The figures of each release and each listed event, by the keys RELEASE/figure and EVENT/figure.

    EVENT is its name, and each of its other names, so that a rename breaks no paper.
    """
    releases = Counter(revision.release for revision in report.revisions)
    values: dict[str, object] = {}
    for table in report.candidate_tables:
        revision, lists = table.revision, {name: report.rows(name, [table]) for name in LISTS}
        key = slug(revision.release) + (f"@{revision.number}" if releases[revision.release] > 1 else "")
        counts = {"triggers": revision.n_triggers, "candidates": revision.n_candidates, "scored": table.n_scored}
        counts |= {name: len(rows) for name, rows in lists.items()} | {"catalogue": len(report.catalogue([table]))}
        # A release from which nothing could be selected has no count, and zero would read as one.
        for part in report.selection.parts if report.selection else ():
            if part.run.revision == revision and not part.hindrance:
                counts["selected"] = part.n_selected
        values |= {f"{key}/{name}": count for name, count in counts.items()}
        for row in (row for rows in lists.values() for row in rows):
            own = _event_figures(report, row)
            for event in (row["event"], *report.other_names.get(row["event_id"], ())):
                values |= {f"{slug(event)}/{name}": value for name, value in own.items()}
    return values


def _event_figures(report: Report, row: Record) -> dict[str, object]:
    leading, options = row["leading"], report.options
    figures = {
        "name": row["event"],
        "pipeline": printed_pipeline(leading["pipeline"]),
        "chirp_mass": DASH if leading["chirp_mass"] is None else f"{leading['chirp_mass']:.1f}",
        "p_astro": options.show_p_astro(leading["p_astro"], leading["p_astro_bound"]),
        "combined_p_astro": options.show_combined_p_astro(row) or DASH,
        "combined_far_per_year": combined_far_field().printed(row),
    }
    for column, score in zip(report.columns, report.scores_of(row), strict=True):
        confidence = SCORE_COLUMNS["confidence"].text(score, options.thresholds)
        figures[f"confidence/{slug(column.model)}"] = confidence or DASH
    return figures
