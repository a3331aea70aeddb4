"""What the pages hand to their scripts, as JSON."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gwcatdb.domain.rounding import combined_p_astro_text, far_text
from gwcatdb.domain.rows import Record
from gwcatdb.reporting.scatter import LOOKS, scatter
from gwcatdb.reporting.site.links import Links
from gwcatdb.results.site import Site


def plot_data(site: Site, links: Links) -> dict[str, Any]:
    points, options = scatter(site.report), site.report.options
    shown = [entry.row.candidate_id for entry in site.entries]
    panels = []
    for column, panel in zip(site.report.columns, points.panels, strict=True):
        groups = dict(list(panel[panel.index.isin(shown)].groupby("pipelines")))
        series = [
            {
                "name": seen,
                "colour": look.colour,
                "symbol": look.symbol,
                "events": groups[seen]["event"].tolist(),
                "links": [links.event(event_id) for event_id in groups[seen]["event_id"]],
                "p_astro": [options.show_p_astro(value) for value in groups[seen]["max_p_astro"]],
                "confidence": [options.show_confidence(value) for value in groups[seen]["confidence"]],
                "significant": groups[seen]["is_significant"].tolist(),
            }
            for seen, look in points.looks.items()
            if seen in groups
        ]
        panels.append(
            {"title": column.heading, "series": series, "thresholds": [options.p_astro_threshold, options.threshold]}
        )
    return {"panels": panels, "looks": points.looks}


def history_data(site: Site, event_id: int) -> dict[str, Any]:
    """A step for each revision, and another whenever a model scores it anew."""
    options = site.report.options
    steps: list[str] = []
    series: dict[str, dict[str, Any]] = {}
    for score in site.histories.get(event_id, []):
        is_combined = score["combined_p_astro"] is not None
        if (score["combined_p_astro_bound"] == "<") if is_combined else score["confidence"] is None:
            continue
        look = LOOKS[len(series) % len(LOOKS)]
        blank = {
            "name": score["model"] + " (p_astro)" * is_combined,
            "colour": look.colour,
            "symbol": look.symbol,
            "steps": [],
            "confidence": [],
            "labels": [],
        }
        line = series.setdefault(score["model"], blank)
        revision = f"{score['release']}@{score['revision']}"
        if steps[-1:] != [revision] or line["steps"][-1:] == [len(steps) - 1]:
            steps.append(revision)
        line["steps"].append(len(steps) - 1)
        line["confidence"].append(options.show_confidence(score["probability" if is_combined else "confidence"]))
        line["labels"].append(f"{score['model']}@{score['version']}: {score['cause']}")
    return {"steps": steps, "series": list(series.values()), "threshold": options.threshold}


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
