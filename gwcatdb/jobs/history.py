"""What the catalogue has said about one event. Nothing here loads pandas."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from gwcatdb.db.lookups import events_named, names_around, real_events_near, view_records
from gwcatdb.domain.errors import NotFoundError, unknown_name
from gwcatdb.domain.names import LONG_NAMES, gps_time_of_name, name_forms, tidy_event_name
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import Change, Event
from gwcatdb.domain.registry import Registry

#: A published name can be a second off the one that a release's own times give.
_SHORT_NAME_WINDOW_S = 1.0

HISTORY_COLUMNS = (
    "event", "kind", "change", "recorded_at", "release", "revision", "data",
    "pipeline", "gps_time", "far_bound", "far_per_year", "snr", "p_astro_bound", "p_astro", "chirp_mass", "is_loudest",
    "model", "version", "recipe", "trained_on", "training_data", "probability", "confidence", "max_p_astro", "verdict",
)  # fmt: skip


def find_event(connection: sa.Connection, reference: str) -> Event:
    """The event with this name or alias. The real sky comes before any mock that replays it."""
    name = tidy_event_name(reference)
    found = events_named(connection, name)
    if not found and name_forms(name)[-1] in (*LONG_NAMES, *LONG_NAMES.values()):
        found = real_events_near(connection, gps_time_of_name(name) or 0, _SHORT_NAME_WINDOW_S)
    found = [event for event in found if event.mock_release_id is None] or found
    if not found:
        remedy = "Names have the form GW200311_103121."
        raise unknown_name("event", name, names_around(connection, name), remedy)
    if len(found) > 1:
        raise NotFoundError(f"'{name}' could be {listed(event.name for event in found)}. Give one of those names.")
    return found[0]


def trigger_records(connection: sa.Connection, registry: Registry, event_ids: Iterable[int]) -> list[dict[str, Any]]:
    """These events' triggers in every revision, in the order of storing."""
    revisions = {revision.id: revision for revision in registry.revisions}
    records = view_records(connection, "event_triggers", event_ids)
    for record in records:
        revision = revisions[record["revision_id"]]
        record.update(_stamp("trigger", revision.change), data=revision.kind, is_loudest=bool(record["is_loudest"]))
    return sorted(records, key=lambda record: (record["change"], record["pipeline"], -record["snr"], record["far_hz"]))


def score_records(connection: sa.Connection, registry: Registry, event_ids: Iterable[int]) -> list[dict[str, Any]]:
    """Every score that these events were given, in the order of scoring."""
    runs = {run.id: run for run in registry.runs}
    records = view_records(connection, "score_history", event_ids)
    for record in records:
        run = runs[record["score_run_id"]]
        mock = run.version.training
        record.update(
            _stamp("score", run.change), data=run.revision.kind, trained_on=str(mock), training_data=mock.kind
        )
    return sorted(records, key=lambda record: record["score_run_id"])


def history_records(connection: sa.Connection, registry: Registry, event: Event) -> list[dict[str, Any]]:
    """The event's triggers and scores together, in the order in which they were stored."""
    records = [
        *trigger_records(connection, registry, [event.id]),
        *score_records(connection, registry, [event.id]),
    ]
    return sorted(records, key=lambda record: record["change"])


def _stamp(kind: str, change: Change) -> dict[str, Any]:
    return {"kind": kind, "change": change.id, "recorded_at": change.made_at}
