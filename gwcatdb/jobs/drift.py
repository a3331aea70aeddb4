"""Drift: whether a release resembles the mock that its model was trained on."""

import logging
from pathlib import Path

from gwcatdb.db.database import Database
from gwcatdb.db.registry import snapshot
from gwcatdb.jobs.out_folder import write_output
from gwcatdb.results.drift import Drift, find_drift
from gwcatdb.results.livetime import check_livetime

log = logging.getLogger(__name__)


def drift(database: Database, release: str, model: str | None, livetime_days: float | None, out: Path | None) -> Drift:
    check_livetime(livetime_days)
    with snapshot(database) as (connection, registry):
        run = registry.shown_run(model, registry.revision(release))
        result = find_drift(connection, registry, run, livetime_days)
    if out:
        from gwcatdb.reporting.drift_page import PAGE, render_drift

        write_output(out, "drift", render_drift(result))
        log.info("Open %s", out / PAGE)
    return result
