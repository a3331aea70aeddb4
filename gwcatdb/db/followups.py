"""Storing posteriors and spectrograms, and reading them back."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np
import sqlalchemy as sa

from gwcatdb.db.changes import add_row
from gwcatdb.db.tables import changes, events
from gwcatdb.db.tables.followups import posterior_samples, posterior_summaries, posteriors, spectrograms
from gwcatdb.domain.followups import PARAMETER_UNITS, Estimate, ParameterSummary, Posterior, Spectrogram
from gwcatdb.domain.records import Change, Event
from gwcatdb.domain.registry import Registry

_SAMPLE_TYPE = "<f8"
_ESTIMATE_COLUMNS = ("file_name", "sha256", "format", "label", "waveform", "cosmology", "is_preview", "n_samples")


def add_posterior(connection: sa.Connection, event: Event, estimate: Estimate, change_id: int) -> None:
    facts = {name: getattr(estimate, name) for name in _ESTIMATE_COLUMNS}
    posterior_id = add_row(connection, posteriors, event_id=event.id, change_id=change_id, **facts)
    connection.execute(
        posterior_summaries.insert().values(posterior_id=posterior_id),
        [
            {"parameter": name, "unit": PARAMETER_UNITS[name], **asdict(summary)}
            for name, summary in estimate.summaries.items()
        ],
    )
    connection.execute(
        posterior_samples.insert().values(posterior_id=posterior_id),
        [
            {"parameter": name, "content": values.astype(_SAMPLE_TYPE).tobytes()}
            for name, values in estimate.samples.items()
        ],
    )


def add_spectrogram(connection: sa.Connection, event: Event, **columns: object) -> None:
    add_row(connection, spectrograms, event_id=event.id, **columns)


def load_followups(
    connection: sa.Connection, registry: Registry, event_ids: Iterable[int] | None = None
) -> dict[int, list[Posterior]]:
    """Each event's posteriors, oldest first. An event that has none is left out. None means every event."""
    found = defaultdict(list)
    for row, change in _entries(connection, registry, posteriors, event_ids):
        summaries = {
            each.parameter: ParameterSummary(each.median, each.lower, each.upper, each.max_likelihood)
            for each in _parts(connection, posterior_summaries, row.id)
        }
        samples = {
            each.parameter: np.frombuffer(each.content, _SAMPLE_TYPE)
            for each in _parts(connection, posterior_samples, row.id)
        }
        facts = {name: getattr(row, name) for name in ("id", "event_id", *_ESTIMATE_COLUMNS)}
        facts["event"] = registry.event_name(row.event_id, row.event)
        found[row.event_id].append(Posterior(**facts, summaries=summaries, samples=samples, change=change))
    return dict(found)


def load_spectrograms(
    connection: sa.Connection, registry: Registry, event_ids: Iterable[int] | None = None
) -> dict[int, list[Spectrogram]]:
    """Each event's newest spectrogram for each detector. An event that has none is left out."""
    newest = {
        (row.event_id, row.detector): (row, change)
        for row, change in _entries(connection, registry, spectrograms, event_ids)
    }
    found = defaultdict(list)
    for (event_id, detector), (row, change) in sorted(newest.items()):
        png = connection.execute(sa.select(spectrograms.c.png).where(spectrograms.c.id == row.id)).scalar_one()
        name = registry.event_name(event_id, row.event)
        may_show_template = row.posterior_id is None if row.shows_template is None else row.shows_template
        found[event_id].append(Spectrogram(event_id, name, detector, row.caption, may_show_template, change, png))
    return dict(found)


def _entries(
    connection: sa.Connection, registry: Registry, table: sa.Table, event_ids: Iterable[int] | None
) -> list[tuple[sa.Row[Any], Change]]:
    """A table's rows without their pictures. Few events are followed up, so they are picked out here."""
    wanted = None if event_ids is None else set(event_ids)
    query = (
        sa.select(
            *(column for column in table.c if column.name != "png"),
            events.c.name.label("event"),
            *changes.c["made_at", "user_name", "verb", "summary"],
        )
        .join(events, events.c.id == table.c.event_id)
        .join(changes, changes.c.id == table.c.change_id)
        .where(table.c.change_id <= registry.last_change)
        .order_by(table.c.id)
    )
    return [
        (row, Change(row.change_id, row.made_at, row.user_name, row.verb, row.summary))
        for row in connection.execute(query)
        if wanted is None or row.event_id in wanted
    ]


def _parts(connection: sa.Connection, table: sa.Table, posterior_id: int) -> list[sa.Row[Any]]:
    rows = connection.execute(table.select().where(table.c.posterior_id == posterior_id))
    return sorted(rows, key=lambda row: list(PARAMETER_UNITS).index(row.parameter))
