"""The candidates that call for a follow-up."""

import logging
from collections.abc import Sequence

import sqlalchemy as sa

from gwcatdb.db.followups import up_ranked_events
from gwcatdb.domain.caveats import warn_of_simulation
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.prose import command, listed
from gwcatdb.domain.records import Event, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.settings import default_models
from gwcatdb.jobs.shown_runs import shown_run

log = logging.getLogger(__name__)


def up_ranked(connection: sa.Connection, registry: Registry, revision: Revision, models: Sequence[str]) -> list[Event]:
    """A report's up-ranked list. By default the models are a report's, or else all that scored."""
    runs = [shown_run(registry, revision, model) for model in models]
    if not models:
        current = [registry.current_run(revision, name) for name in registry.model_names]
        scored = [run for run in current if run and run.version.settings.gives_confidence]
        runs = [run for run in scored if run.version.name in default_models()] or scored
    if not runs:
        raise RefusedError(
            f"{revision} has no scores, so nothing in it is up-ranked yet. To score it:\n"
            f"  {command('curate', '--release', revision, '--out', 'report')}"
        )
    warn_of_simulation(run.version for run in runs)
    events = up_ranked_events(connection, runs, with_flagged=False)
    if flagged := [each.name for each in up_ranked_events(connection, runs, with_flagged=True) if each not in events]:
        log.warning(
            "Flagged as far outside the training data, and so left out: %s. To follow one up, name it.",
            listed(flagged, most=10),
        )
    return events
