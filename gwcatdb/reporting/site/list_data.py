"""What the list of candidates hands to its script, as JSON."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gwcatdb.domain.rounding import combined_p_astro_text, far_text
from gwcatdb.domain.rows import Record
from gwcatdb.reporting.site.links import Links
from gwcatdb.results.site import Site


def table_data(site: Site, links: Links) -> dict[str, Any]:
    report, options = site.report, site.report.options
    rows, show_combined = [], partial(combined_p_astro_text, threshold=options.p_astro_threshold)
    for entry in site.entries:
        row = entry.row
        rows.append(
            {
                "candidate": row.event,
                "link": links.event(row.event_id),
                "gps_time": row.gps_time,
                "release": str(row.revision),
                "data": row.revision.kind if row.revision.is_mock else row.observing_run,
                "pipelines": row.pipelines,
                "far_per_year": _number(
                    vars(row), "far_per_year", "far_bound", lambda far, sign: f"{sign or ''}{far:.3g}"
                ),
                "p_astro": row.best
                and [row.best.p_astro, options.show_p_astro(row.best.p_astro, row.best.bound), row.best.bound],
                "combined_far_per_year": _number(row.combined, "combined_far_per_year", "combined_far_bound", far_text),
                "combined_p_astro": _number(row.combined, "combined_p_astro", "combined_p_astro_bound", show_combined),
                "confidence": [
                    None if cell.confidence is None else [cell.confidence, options.show_confidence(cell.confidence)]
                    for cell in row.cells
                ],
                "verdict": entry.standing,
                "flag": row.flag,
                "review": report.review_status(row.event_id),
            }
        )
    trained_on = "; ".join(f"{mock} ({mock.kind})" for mock in report.mocks)
    return {"models": [column.model for column in report.columns], "trained_on": trained_on, "rows": rows}


def _number(record: Record, name: str, bound: str, text: Callable[[float, str | None], str]) -> list[Any] | None:
    """The value, its printed form and its bound."""
    return None if record[name] is None else [record[name], text(record[name], record[bound]), record[bound]]
