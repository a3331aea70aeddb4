"""What the plots are drawn from, as JSON. A point has its true place, and its rounded figures as text."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from gwcatdb.domain.rows import Record, records_by_index
from gwcatdb.domain.thresholds import SECURE_P_ASTRO
from gwcatdb.domain.verdicts import FOUND_ELSEWHERE, LISTS, listed_as
from gwcatdb.publish.options import ReportOptions
from gwcatdb.publish.report import Report
from gwcatdb.publish.scatter import LIST_LOOKS, LOOKS, Look, combined_points, scatter
from gwcatdb.publish.site.event_content import EventContent
from gwcatdb.publish.site.links import Links

_LIST_NAMES: dict[str | None, str] = {listed_as(name): name for name in LISTS}


def plot_data(report: Report, shown_rows: Sequence[Record], links: Links) -> dict[str, Any]:
    """The `panels` of confidence with their `looks`, and the `combined` panel, or None, with its `list_looks`."""
    options = report.options
    points, rows = scatter(report), {row["candidate_id"]: row for row in shown_rows}

    def shown(frame: pd.DataFrame) -> list[tuple[Record, Record]]:
        return [(rows[key], point) for key, point in records_by_index(frame[frame.index.isin(rows)]).items()]

    def mark(row: Record, point: Record, x: str, y: str, figures: list[str]) -> dict[str, Any]:
        return {
            "x": point[x],
            "y": point[y],
            "name": row["event"],
            "figures": figures,
            "link": links.event(row["event_id"]),
            "list": _LIST_NAMES.get(point["listed_as"]),
            "outlined": bool(point.get("is_significant")),
        }

    panels = []
    for column, panel in zip(report.columns, points.panels, strict=True):
        groups: dict[str, list[dict[str, Any]]] = {seen: [] for seen in points.looks}
        for row, point in shown(panel):
            figures = [
                point["pipelines"],
                f"maximum p_astro {options.show_p_astro(point['max_p_astro'], point['p_astro_bound'])}",
                f"confidence {options.show_confidence(point['confidence'])}",
                *([FOUND_ELSEWHERE] if point["found_elsewhere"] else []),
            ]
            groups[point["pipelines"]].append(mark(row, point, "max_p_astro", "confidence", figures))
        series = [_series(points.looks[seen], marks) for seen, marks in groups.items() if marks]
        panels.append(
            {"title": column.heading, "series": series, "thresholds": [options.p_astro_threshold, options.threshold]}
        )

    by_list: dict[str | None, list[dict[str, Any]]] = {name: [] for name in LIST_LOOKS}
    for row, point in shown(combined_points(report)):
        figures = [
            f"best p_astro {options.show(row, 'best_p_astro')}",
            f"combined p_astro {options.show_combined_p_astro(row)}",
        ]
        by_list[point["listed_as"]].append(mark(row, point, "best_p_astro", "combined_p_astro", figures))
    series = [_series(LIST_LOOKS[name], marks) for name, marks in by_list.items() if marks]
    secure = SECURE_P_ASTRO if report.columns else None
    return {
        "panels": panels,
        "looks": points.looks,
        "combined": {"series": series, "threshold": options.p_astro_threshold, "secure": secure} if series else None,
        "list_looks": {
            _LIST_NAMES.get(name, "in no list"): LIST_LOOKS[name] for name, marks in by_list.items() if marks
        },
    }


def _series(look: Look, marks: list[dict[str, Any]]) -> dict[str, Any]:
    return {"colour": look.colour, "symbol": look.symbol, "marks": marks}


def history_data(event: EventContent, options: ReportOptions) -> dict[str, Any]:
    """What the plot of one event's history draws: a step for each revision, and one for each new scoring of it."""
    reported = {run.id for row in event.rows for run in row["table"].runs}
    steps: list[dict[str, Any]] = []
    series: dict[str, dict[str, Any]] = {}
    for score in event.scores:
        if not (figure := _history_figure(score, options)):
            continue
        if score["model"] not in series:
            look, suffix = LOOKS[len(series) % len(LOOKS)], " (p_astro)" if score["confidence"] is None else ""
            series[score["model"]] = {"name": score["model"] + suffix, **_series(look, [])}
        marks, revision = series[score["model"]]["marks"], f"{score['release']}@{score['revision']}"
        if not steps or steps[-1]["name"] != revision or (marks and marks[-1]["x"] == len(steps) - 1):
            is_retracted = score["is_revision_retracted"]
            steps.append({"name": revision, "retracted": is_retracted, "retracted_versions": [], "reported": False})
        steps[-1]["reported"] |= score["score_run_id"] in reported
        name = f"{score['model']}@{score['version']}"
        if score["is_version_retracted"]:
            steps[-1]["retracted_versions"].append(name)
            name += " (retracted)"
        mark = {"x": len(steps) - 1, "y": figure[0], "name": name, "figures": [figure[1], str(score["cause"])]}
        marks.append(mark | ({"retracted": True} if score["is_retracted"] else {}))
    return {"steps": steps, "series": list(series.values()), "threshold": options.threshold}


def _history_figure(score: Record, options: ReportOptions) -> tuple[float, str] | None:
    """A score's height and text. An upper bound has no height."""
    if score["confidence"] is not None:
        return score["confidence"], f"confidence {options.show_confidence(score['confidence'])}"
    if score["combined_p_astro"] is None or score["combined_p_astro_bound"] == "<":
        return None
    return score["combined_p_astro"], f"combined p_astro {options.show_combined_p_astro(score)}"
