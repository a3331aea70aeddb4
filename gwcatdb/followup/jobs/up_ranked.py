"""The candidates that call for a follow-up."""

import logging
from collections.abc import Sequence

import sqlalchemy as sa

from gwcatdb.candidates.find import find_event
from gwcatdb.db.lookups import event_with_id
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import Event
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.settings import default_models
from gwcatdb.domain.thresholds import USUAL_THRESHOLDS, Thresholds
from gwcatdb.domain.verdicts import has_list_rule

log = logging.getLogger(__name__)


def chosen_events(
    connection: sa.Connection, registry: Registry, names: Sequence[str], release: str | None, models: Sequence[str]
) -> tuple[list[Event], str]:
    """The named events, or a report's up-ranked list and its caveat. The models are a report's, or all that scored."""
    if names and release:
        raise InputError("Name events or give --up-ranked, not both.")
    if not release:
        if models:
            raise InputError("--model goes with --up-ranked.")
        return list(dict.fromkeys(find_event(connection, name, registry.last_change) for name in names)), ""
    # Only this look-up needs pandas.
    from gwcatdb.candidates.loading import load_table

    revision = registry.revision(release)
    thresholds = Thresholds(with_combined=not models)
    scored = [run.version.name for run in registry.runs_of(revision) if run.version.gives("confidence")]
    models = models or [name for name in scored if name in default_models()] or scored
    runs = [registry.shown_run(model, revision) for model in models]
    for run in runs:
        if run.version.gives("combined_p_astro") and has_list_rule(run.version):
            thresholds = USUAL_THRESHOLDS
        else:
            run.version.require_confidence()
    runs += filter(None, [registry.combined_run(revision)])
    table = load_table(connection, registry, revision, runs, thresholds)
    if not table.listers:
        raise RefusedError(
            f"{revision} has no scores, so nothing in it is up-ranked yet. To score it:\n  {revision.curate_command()}"
        )
    if flagged := [row["event"] for row in table.lists["flagged"]]:
        log.warning(
            "Flagged as far outside the training data, and so left out: %s. To follow one up, name it.",
            listed(flagged, most=10),
        )
    events = [event_with_id(connection, row["event_id"], registry.last_change) for row in table.lists["up-ranked"]]
    return events, simulation_caveat(table.listers)
