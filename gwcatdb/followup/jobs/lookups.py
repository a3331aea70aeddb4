"""The stored follow-ups. Nothing here loads pandas."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from gwcatdb.candidates.find import find_event
from gwcatdb.db.database import Database
from gwcatdb.db.followups import load_followups, load_spectrograms
from gwcatdb.db.registry import snapshot
from gwcatdb.domain.errors import NotFoundError
from gwcatdb.domain.followups import PARAMETER_UNITS, PREVIEW_CAVEAT, Posterior, shown_posterior
from gwcatdb.domain.prose import command, listed
from gwcatdb.domain.records import AsOf
from gwcatdb.domain.rows import Rows
from gwcatdb.followup.jobs.up_ranked import chosen_events

log = logging.getLogger(__name__)

_LIST_COLUMNS = (
    "event", "kind", "is_shown", "change", "recorded_at", "detector", "file", "label", "waveform", "cosmology",
    "samples", "sha256",
)  # fmt: skip
_SHOW_COLUMNS = ("event", "kind", "parameter", "unit", "median", "lower", "upper", "max_likelihood")


def followups(
    database: Database, events: Sequence[str], release: str | None, models: Sequence[str], as_of: AsOf
) -> Rows:
    with snapshot(database, as_of) as (connection, registry):
        wanted, caveat = chosen_events(connection, registry, events, release, models)
        ids = [event.id for event in wanted] if events or release else None
        posteriors = load_followups(connection, registry, ids)
        spectrograms = load_spectrograms(connection, registry, ids)
    records = [_posterior_record(each, history) for history in posteriors.values() for each in history]
    records += [
        {"event": each.event, "kind": "spectrogram", "is_shown": True, "detector": each.detector}
        | {"change": each.change.id, "recorded_at": each.change.made_at}
        for pictures in spectrograms.values()
        for each in pictures
    ]
    followed_up = {record["event"] for record in records}
    records += [{"event": name, "kind": "none"} for name in {event.name for event in wanted} - followed_up]
    records.sort(key=lambda each: (each["event"], each.get("change")))
    return Rows.from_records(_LIST_COLUMNS, records, caveat)


def posterior(database: Database, reference: str, as_of: AsOf) -> Posterior:
    """The event's posterior that reports show. It is an error if there is none."""
    with snapshot(database, as_of) as (connection, registry):
        event = find_event(connection, reference, registry.last_change)
        history = load_followups(connection, registry, [event.id])
    shown = shown_posterior(history.get(event.id, []))
    if shown is None:
        when = "" if as_of is None else f" as of {as_of}"
        raise NotFoundError(
            f"{event.name} has no posterior{when}. `{command('followup', 'add', event.name, 'FILE')}` stores one."
        )
    if shown.is_preview:
        log.warning(PREVIEW_CAVEAT)
    return shown


def summaries(database: Database, reference: str, as_of: AsOf) -> Rows:
    shown = posterior(database, reference, as_of)
    facts = [f"{name} {value}" for name in ("waveform", "cosmology") if (value := getattr(shown, name))]
    log.warning(f"This is {shown}{', with ' if facts else ''}{listed(facts)}.")
    records = [
        {"event": shown.event, "kind": _kind(shown), "parameter": name, "unit": PARAMETER_UNITS[name], **asdict(each)}
        for name, each in shown.summaries.items()
    ]
    return Rows.from_records(_SHOW_COLUMNS, records)


def _posterior_record(each: Posterior, history: Sequence[Posterior]) -> dict[str, Any]:
    return vars(each) | {
        "kind": _kind(each),
        "is_shown": each is shown_posterior(history),
        "change": each.change.id,
        "recorded_at": each.change.made_at,
        "file": each.file_name,
        "samples": each.n_samples,
    }


def _kind(each: Posterior) -> str:
    return "preview" if each.is_preview else "posterior"


def samples(database: Database, reference: str, as_of: AsOf) -> Rows:
    columns = posterior(database, reference, as_of).samples
    return Rows(tuple(columns), list(zip(*columns.values(), strict=True)))
