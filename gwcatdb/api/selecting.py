"""Selecting at a stated purity, and checking for drift."""

import logging

import sqlalchemy as sa

from gwcatdb.api.base import CatalogueBase, PathLike
from gwcatdb.db.registry import load_registry
from gwcatdb.domain.caveats import warn_of_simulation
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.files import require_writable_folder, user_path
from gwcatdb.domain.prose import command
from gwcatdb.domain.records import ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.settings import DEFAULT_FDR
from gwcatdb.jobs.drift import Drift, drift
from gwcatdb.jobs.select import Selection, check_livetime, preferred_run, select
from gwcatdb.reporting.output import write_output

log = logging.getLogger(__name__)


class Selecting(CatalogueBase):
    def select(
        self, release: str, *, fdr: float = DEFAULT_FDR, model: str | None = None, livetime_days: float | None = None
    ) -> Selection:
        """The candidates that keep the expected share of noise within `fdr`, from stored scores.

        The live time is by default the release's span.
        """
        with self.database.reading() as connection:
            registry, run = _stored_run(connection, release, model)
            selection = select(connection, registry, run, fdr, livetime_days)
        if not selection.livetime_days:
            raise RefusedError(selection.sentence)
        if not selection.is_baseline:
            warn_of_simulation([run.version])
        return selection

    def drift(
        self, release: str, *, model: str | None = None, livetime_days: float | None = None, out: PathLike | None = None
    ) -> Drift:
        """Compare a scored release with its model's mock. With `out`, write the plots and a page there."""
        check_livetime(livetime_days)
        if out is not None:
            require_writable_folder(user_path(out))
        with self.database.reading() as connection:
            registry, run = _stored_run(connection, release, model)
            result = drift(connection, registry, run, livetime_days)
        if out is not None:
            from gwcatdb.reporting.drift_page import PAGE, render_drift

            write_output(user_path(out), "drift", render_drift(run, result))
            log.info("Open %s", user_path(out) / PAGE)
        warn_of_simulation([run.version])
        return result


def _stored_run(connection: sa.Connection, release: str, model: str | None) -> tuple[Registry, ScoreRun]:
    registry = load_registry(connection)
    revision = registry.revision(release)
    if model is None:
        current = (registry.current_run(revision, name) for name in registry.model_names)
        run = preferred_run([each for each in current if each])
        remedy = command("curate", "--release", revision, "--out", "report")
    else:
        run = registry.current_run(revision, model) or registry.run(revision, registry.version_for(model, revision))
        remedy = command("score", revision, "--model", model)
    if run is None:
        raise RefusedError(f"{revision} has no scores{f' from {model}' if model else ''}. Run:\n  {remedy}")
    return registry, run
