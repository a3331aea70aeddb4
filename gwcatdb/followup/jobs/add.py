"""Storing a posterior for an event."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from gwcatdb.candidates.find import find_event
from gwcatdb.db.changes import log_change, resolve_as_of
from gwcatdb.db.database import Database
from gwcatdb.db.followups import add_posterior, load_followups
from gwcatdb.db.lookups import events_near
from gwcatdb.db.registry import load_registry
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.followups import PREVIEW_CAVEAT, REPORTED_PARAMETERS, Posterior, shown_posterior
from gwcatdb.domain.names import gps_time_of_name
from gwcatdb.domain.prose import command, listed
from gwcatdb.domain.records import Event
from gwcatdb.domain.result import Result
from gwcatdb.followup.posteriors import PosteriorFile, read_posterior

log = logging.getLogger(__name__)

_MATCH_WINDOW_S = 1.0
_NAME_IN_FILE_NAME = re.compile(r"GW\d{6}(?:_\d{6})?(?!\d)")
_PRINTED = {"chirp_mass_source": "Source-frame chirp mass", "chirp_mass": "Detector-frame chirp mass"}


@dataclass(frozen=True, repr=False)
class Added(Result):
    """A stored posterior, and the file that it was read from.

    `is_new` is false where it was the event's newest already.
    """

    posterior: Posterior
    path: Path
    is_new: bool

    def __str__(self) -> str:
        posterior = self.posterior
        lines = [
            f"{'Stored' if self.is_new else 'Already stored:'} {posterior}, with {posterior.n_samples:,} samples.",
            f"Waveform: {posterior.waveform or 'not stated'}. Cosmology: {posterior.cosmology or 'none'}.",
        ]
        for name, printed in _PRINTED.items():
            if summary := posterior.summaries.get(name):
                interval = f"{summary.lower:.4g} to {summary.upper:.4g}"
                lines.append(f"{printed}: {summary.median:.4g} solar masses, 90% from {interval}.")
        return "\n".join(lines)


def add(database: Database, reference: str, path: Path, label: str | None = None) -> Added:
    """Add a file's posterior to the event's history, unless it is the newest there already."""
    with database.reading() as connection:
        event = find_event(connection, reference)
    log.info("Reading %s", path.name)
    file = read_posterior(path, label)
    estimate = file.estimate
    with database.writing() as connection:
        _require_match(connection, event, path, file.time_span or _span_from_name(path))
        history = _history(connection, event)
        is_new = not history or (history[-1].sha256, history[-1].label) != (estimate.sha256, estimate.label)
        if is_new:
            kind = "preview posterior" if estimate.is_preview else "posterior"
            change_id = log_change(connection, "followup", f"{event.name}: {kind} from {estimate.file_name}")
            add_posterior(connection, event, estimate, change_id)
            history = _history(connection, event)
    if file.time_span is None:
        log.warning(f"{path.name} states no merger time, so its samples could not be checked against {event.name}.")
    _note_dashes(file, path)
    if file.other_labels and label is None:
        log.warning(f"{path.name}: these analyses were not read: {listed(file.other_labels)}. --label picks one.")
    if estimate.is_preview:
        log.warning(PREVIEW_CAVEAT)
    if (shown := shown_posterior(history)) is not history[-1]:
        log.warning(f"Reports go on showing {shown}, which is a full result.")
    return Added(history[-1], path, is_new)


def _note_dashes(file: PosteriorFile, path: Path) -> None:
    dashes = [name for name in REPORTED_PARAMETERS if name not in file.estimate.summaries]
    if unmeasured := [name for name in dashes if name in file.unmeasured]:
        log.warning(f"The run behind {path.name} held {listed(unmeasured)} at one value. Tables show a dash there.")
    if lacking := [name for name in dashes if name not in file.unmeasured]:
        note = f"{path.name} neither holds nor implies {listed(lacking)}. Tables show a dash there."
        # A result has dozens of columns that we never use, which matter only if one of them may be what is lacking.
        if file.unread_columns:
            note += f" These columns were not read: {listed(map(repr, file.unread_columns), most=20)}."
        log.warning(note)


def _history(connection: sa.Connection, event: Event) -> list[Posterior]:
    return load_followups(connection, load_registry(connection), [event.id]).get(event.id, [])


def _span_from_name(path: Path) -> tuple[float, float] | None:
    """The time of the event that the file is named after. A published name can be a second off."""
    found = _NAME_IN_FILE_NAME.search(path.name)
    try:
        time = gps_time_of_name(found[0]) if found else None
    except ValueError:
        return None
    return None if time is None else (time - 1, time + 1)


def _require_match(connection: sa.Connection, event: Event, path: Path, span: tuple[float, float] | None) -> None:
    if span is None:
        return
    merger, half_width_s = (span[0] + span[1]) / 2, (span[1] - span[0]) / 2
    window_s, now = half_width_s + _MATCH_WINDOW_S, resolve_as_of(connection, None)
    near = events_near(connection, merger, window_s, event.mock_release_id, now)
    near.sort(key=lambda each: abs(each.gps_time - merger))
    if event in (near if half_width_s else near[:1]):
        return
    remedy = (
        f"It matches {near[0].name}:\n  {command('followup', 'add', near[0].name, path)}"
        if near
        else "It matches no event in the catalogue. Check the file, or ingest the release that has that event."
    )
    raise RefusedError(
        f"{path.name} puts the merger at GPS {merger:.2f}, but {event.name} is at {event.gps_time:.2f}. {remedy}"
    )
