"""The candidates that call for a follow-up."""

from collections.abc import Sequence

import sqlalchemy as sa

from gwcatdb.db.followups import up_ranked_events
from gwcatdb.domain.caveats import warn_of_simulation
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.prose import command
from gwcatdb.domain.records import Event, Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.settings import default_models


def up_ranked(connection: sa.Connection, registry: Registry, revision: Revision, models: Sequence[str]) -> list[Event]:
    """The events that any of the models up-ranks. By default those are the report's, or else all that scored."""
    runs = [_run(registry, revision, model) for model in models]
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
    return up_ranked_events(connection, runs)


def _run(registry: Registry, revision: Revision, model: str) -> ScoreRun:
    name, number = split_reference(model)
    version = registry.version_for(model, revision)
    if not version.settings.gives_confidence:
        raise RefusedError(f"{version} gives no confidence, so it up-ranks nothing. Give another --model.")
    if run := registry.current_run(revision, name) if number is None else registry.run(revision, version):
        return run
    raise RefusedError(
        f"{revision} has no scores from {model}. To score it:\n  {command('score', revision, '--model', model)}"
    )
