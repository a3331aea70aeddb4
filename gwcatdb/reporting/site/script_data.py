"""What the plots are drawn from, as JSON."""

from typing import Any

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
                "p_astro": [options.show_p_astro(value).lstrip("<") for value in groups[seen]["max_p_astro"]],
                "confidence": [options.show_confidence(value).lstrip("<") for value in groups[seen]["confidence"]],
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
        line["confidence"].append(
            options.show_confidence(score["probability" if is_combined else "confidence"]).lstrip("<")
        )
        line["labels"].append(f"{score['model']}@{score['version']}: {score['cause']}")
    return {"steps": steps, "series": list(series.values()), "threshold": options.threshold}
