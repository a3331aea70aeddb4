"""Drift: whether a release resembles the mock that its model was trained on."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gwcatdb.analysis.drift.verdict import Drift, find_drift
from gwcatdb.db.database import Database
from gwcatdb.db.registry import snapshot
from gwcatdb.db.scores import load_scores
from gwcatdb.ingest.segments.livetime import check_livetime
from gwcatdb.output.folder import write_output
from gwcatdb.output.plotted import Plotted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class PlottedDrift(Drift, Plotted):
    """How a release compares with its mock, with the plots. `page` is the one that was written, if any."""

    page: Path | None = None


def drift(
    database: Database, release: str, model: str | None, livetime_days: float | None, out: Path | None
) -> PlottedDrift:
    check_livetime(livetime_days)
    with snapshot(database) as (connection, registry):
        run = registry.shown_run(model, registry.revision(release))
        result = find_drift(connection, registry, run, {run.version.id: load_scores(connection, run)}, livetime_days)
    page = None
    if out:
        from gwcatdb.analysis.drift.page import PAGE, render_drift

        write_output(out, "drift", render_drift(result))
        page = out / PAGE
    return PlottedDrift(**vars(result), page=page, draw=partial(_figures, result))


def _figures(result: Drift) -> "dict[str, Figure]":
    from gwcatdb.analysis.drift.charts import drift_figures

    return drift_figures(result)
