"""The figures that a paper's text can cite, so that it cannot drift from its tables."""

from collections import Counter
from typing import Any

from gwcatdb.candidates.table import Row
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.verdicts import LISTS
from gwcatdb.output.slugs import slug
from gwcatdb.output.table import DASH
from gwcatdb.publish.paper.fields import combined_far_field
from gwcatdb.publish.report import Report


def totals(report: Report) -> dict[str, Any]:
    """The report's counts and thresholds, by the end of a macro's name.

    An event that two releases hold counts once.
    """

    def events(only_scored: bool) -> int:
        ids = (each.candidates["event_id"][each.is_scored | (not only_scored)] for each in report.findings)
        return len({event_id for series in ids for event_id in series.tolist()})

    counts = {
        title.title().replace("-", ""): len({row.event_id for row in report.rows(name)})
        for name, title in LISTS.items()
    }
    return {
        "Candidates": events(only_scored=False),
        "Scored": events(only_scored=True),
        **counts,
        "Catalogue": len({row.event_id for each in report.findings for row in each.catalogue}),
        "Threshold": report.options.threshold,
        "PastroThreshold": report.options.p_astro_threshold,
    }


def figures(report: Report) -> dict[str, object]:
    """The figures of each release and each listed event, by the keys RELEASE/figure and EVENT/figure.

    An event that several releases list has RELEASE/EVENT/figure. EVENT is its name, and each of its other names, so
    that a rename breaks no paper.
    """
    releases = Counter(revision.release for revision in report.revisions)
    listings = Counter(
        event for each in report.findings for event in {r.event for rows in each.lists.values() for r in rows}
    )
    values: dict[str, object] = {}
    for each in report.findings:
        revision = each.revision
        key = slug(revision.release) + (f"@{revision.number}" if releases[revision.release] > 1 else "")
        counts = {"triggers": revision.n_triggers, "candidates": revision.n_candidates, "scored": each.n_scored}
        counts |= {name: len(rows) for name, rows in each.lists.items()} | {"catalogue": len(each.catalogue)}
        # A selection that was refused for want of a live time has no count, and zero would read as one.
        if (selection := report.selections.get(revision.id)) and selection.livetime_days:
            counts["selected"] = len(selection.rows)
        values |= {f"{key}/{name}": count for name, count in counts.items()}
        for row in (row for rows in each.lists.values() for row in rows):
            prefix, own = "" if listings[row.event] == 1 else f"{key}/", _event_figures(report, row)
            for event in (row.event, *report.other_names.get(row.event_id, ())):
                values |= {f"{prefix}{slug(event)}/{name}": value for name, value in own.items()}
    return values


def _event_figures(report: Report, row: Row) -> dict[str, object]:
    assert row.best, "a verdict needs a p_astro"
    return {
        "name": row.event,
        "pipeline": printed_pipeline(row.best.pipeline),
        "chirp_mass": DASH if row.best.chirp_mass is None else f"{row.best.chirp_mass:.1f}",
        "p_astro": report.options.show_p_astro(row.best.p_astro, row.best.bound),
        "combined_p_astro": report.options.show_combined_p_astro(row.combined) or DASH,
        "combined_far_per_year": combined_far_field().printed(row.combined),
        **{
            f"confidence/{slug(column.model)}": DASH
            if cell.confidence is None
            else report.options.show_confidence(cell.confidence)
            for column, cell in zip(report.columns, row.cells, strict=True)
        },
    }
