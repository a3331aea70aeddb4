"""The page on drift, with a card for each check, and the other files of `drift --out`."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gwcatdb.analysis.drift.charts import MOST_CHARTS, chart_files, charted, checks_by_kind, drift_figures, outcome
from gwcatdb.analysis.drift.checks import STRONG_FAR_HZ
from gwcatdb.analysis.drift.distributions import TOLERATED_ERROR
from gwcatdb.analysis.drift.verdict import KINDS, Drift, figures, subject
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_YEAR
from gwcatdb.models.honest_fars import WEAK_FACTOR
from gwcatdb.models.noise_counts import ALARM_RATE_PER_KIND
from gwcatdb.models.stated_rate import LEAST_SHARE_OF_STATED
from gwcatdb.output.plotting import figure_files
from gwcatdb.output.templating import render_page

PAGE = "drift.html"


@dataclass(frozen=True)
class Card:
    """One check on the page. `chart` is the address of its image, if it has one."""

    title: str
    figures: str
    outcome: str
    differs: bool
    chart: str | None


def render_drift(drift: Drift) -> dict[str, str | bytes]:
    """The page, and plots for a paper, by file name. The page holds its charts, so that it can be sent on alone."""
    files: dict[str, str | bytes] = {}
    for name, figure in drift_figures(drift).items():
        files |= figure_files(name, figure)
    addresses = {
        name: f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}" for name, svg in chart_files(drift).items()
    }
    return files | {PAGE: render_page(PAGE, **drift_body(drift, addresses))}


def drift_body(drift: Drift, addresses: Mapping[str, str]) -> dict[str, Any]:
    """What drift_body.html reads. `addresses` says where the page finds each of the `chart_files`."""
    alarms, levels = set(map(id, drift.alarms)), drift.levels
    cards = {}
    for kind, checks in checks_by_kind(drift).items():
        charts = {id(check): addresses[name] for name, check in charted(checks).items()}
        cards[kind] = [
            Card(
                title=subject(check),
                figures=figures(check, levels),
                outcome=outcome(check, levels[kind]),
                differs=id(check) in alarms,
                chart=charts.get(id(check)),
            )
            for check in checks
        ]
    return {
        "drift": drift,
        "cards": cards,
        "least_days": drift.livetime and drift.livetime.least_s / SECONDS_PER_DAY,
        "KINDS": KINDS,
        "MOST_CHARTS": MOST_CHARTS,
        "LEAST_SHARE_OF_STATED": LEAST_SHARE_OF_STATED,
        "ALARM_RATE": ALARM_RATE_PER_KIND,
        "STRONG_FAR_PER_YEAR": STRONG_FAR_HZ * SECONDS_PER_YEAR,
        "WEAK_FACTOR": WEAK_FACTOR,
        "TOLERATED_ERROR": TOLERATED_ERROR,
    }
