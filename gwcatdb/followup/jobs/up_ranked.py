"""The candidates that call for a follow-up."""

import logging
from collections.abc import Sequence

import sqlalchemy as sa

from gwcatdb.candidates.find import find_event
from gwcatdb.db.lookups import up_ranked_by
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import Event
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.settings import default_models
from gwcatdb.domain.verdicts import is_listed, list_of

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
    revision = registry.revision(release)
    scored = [run.version.name for run in registry.runs_of(revision) if run.version.gives("confidence")]
    if not (models := models or [name for name in scored if name in default_models()] or scored):
        raise RefusedError(
            f"{revision} has no scores, so nothing in it is up-ranked yet. To score it:\n  {revision.curate_command()}"
        )
    runs = [registry.shown_run(model, revision) for model in models]
    lists: dict[Event, set[str | None]] = {}
    for run in runs:
        run.version.require_confidence()
        for event, outlier_reason in up_ranked_by(connection, run, registry.last_change).items():
            lists.setdefault(event, set()).add(list_of(run.version, "up", outlier_reason is not None))
    events = sorted(lists, key=lambda event: event.gps_time)
    if flagged := [event.name for event in events if is_listed("flagged", lists[event])]:
        log.warning(
            "Flagged as far outside the training data, and so left out: %s. To follow one up, name it.",
            listed(flagged, most=10),
        )
    caveat = simulation_caveat(run.version for run in runs)
    return [event for event in events if is_listed("up-ranked", lists[event])], caveat
