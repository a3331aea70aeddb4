"""Data that have been in a catalogue before: exports of a mock, and content that another release holds."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.copies import count_stored_triggers
from gwcatdb.db.database import Database
from gwcatdb.db.revisions import load_named_candidates, load_triggers
from gwcatdb.domain.content import Content
from gwcatdb.domain.frames import Delivery, places, refuse_rows
from gwcatdb.domain.gps import utc_stamp
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry

log = logging.getLogger(__name__)

#: As `name_from_time` writes it. GWOSC's versions end in v1, v2.
_MOCK_NAME = r"(?s)^\d{6}_\d{6}(?:\.\d+)?_(?!v\d+$)(.+)"
_NUMBER = r"[+#]?\d+(?:\.\d+)?"
#: A sample of this many triggers is looked for, and must have this many FARs to be more than a few made-up rows.
_PROBES, _FEWEST_PROBES = 20, 10


def without_row_numbers(delivery: Delivery) -> Delivery:
    """The delivery without the names and aliases that are bare numbers.

    A number is no name, unless it is the event's date, as GWOSC's 151012.2 is.
    """
    triggers = delivery.triggers
    for column in ("name", "alias"):
        given = triggers[[column, "gps_time", "file", "row"]].dropna(subset=[column, "gps_time"])
        numbered = given[given[column].str.fullmatch(_NUMBER)]
        dates = pd.Series([utc_stamp(time)[:6] for time in numbered["gps_time"]], numbered.index, dtype="str")
        if len(numbered := numbered[numbered[column].str.replace(r"\.\d+$", "", regex=True) != dates]):
            log.warning(
                "A bare number is not taken as an event's %s: %s (%s). Those events go by their times.",
                column, counted(len(numbered), "row"), places(numbered.head(3)),
            )  # fmt: skip
            triggers = triggers.assign(**{column: triggers[column].mask(triggers.index.isin(numbered.index))})
    return replace(delivery, triggers=triggers)


def with_origin(database: Database, registry: Registry, delivery: Delivery, *, is_mock: bool) -> Delivery:
    """Mark as simulated what comes from a simulated release, though its mark was lost, and drop a mock's own names."""
    triggers = delivery.triggers
    mocks = triggers["name"].dropna().str.extract(_MOCK_NAME)[0].dropna()
    simulated = {each.release: each.release_id for each in registry.revisions if each.is_simulated}
    if not delivery.is_simulated:
        named = sorted(set(mocks.unique()) & set(simulated))
        if sources := named or _holders(database, triggers, simulated):
            log.warning("These triggers are those of %s, so they are taken as simulated.", listed(sources))
            delivery = replace(delivery, is_simulated=True)
    if not (is_mock or delivery.is_simulated):
        refuse_rows(
            triggers.loc[mocks.index],
            lambda row: (
                f"{row['name']} is the name of a mock's event, and a mock never enters a real release. Give "
                "--injections, a label column or a simulated column or, if the event is real, its real name."
            ),
        )
    # Each mock names its events after itself, and one name must not come to mean two.
    is_dropped = triggers.index.isin(mocks.index) & triggers["gps_time"].notna()
    return (
        replace(delivery, triggers=triggers.assign(name=triggers["name"].mask(is_dropped))) if len(mocks) else delivery
    )


def _holders(database: Database, triggers: pd.DataFrame, releases: dict[str, int]) -> list[str]:
    timed = triggers.loc[triggers["gps_time"].notna(), ["pipeline", "gps_time", "far_hz"]]
    probes = timed.iloc[np.unique(np.linspace(0, len(timed) - 1, min(_PROBES, len(timed))).astype(int))]
    if not releases or probes["far_hz"].nunique() < _FEWEST_PROBES:
        return []
    with database.reading() as connection:
        found = {name: count_stored_triggers(connection, each, probes) for name, each in releases.items()}
    return [name for name, n_found in found.items() if n_found > len(probes) / 2]


def with_stored_names(connection: sa.Connection, registry: Registry, base: Revision, delivery: Delivery) -> Delivery:
    """The delivery, with each exported trigger of `base` under its own name and alias again.

    An export shows each trigger under its event's name. Given back, it has the name and alias that it came with.
    """
    keys = ["name", "pipeline", "gps_time", "far_hz", "snr"]
    stored = load_triggers(connection, base, [*keys, "alias"])
    events = load_named_candidates(connection, registry, base)["event"]
    # A mock's names have been dropped by now.
    shown = stored["candidate_id"].map(events).mask(base.is_mock & stored["gps_time"].notna())
    stored = stored.assign(own_name=stored["name"], name=shown).drop_duplicates(keys)
    triggers = delivery.triggers
    found = triggers[keys].merge(stored, how="left", on=keys).set_axis(triggers.index)
    is_stored = triggers["is_exported"].eq(True) & found["candidate_id"].notna()
    names = {
        "name": triggers["name"].mask(is_stored, found["own_name"]),
        "alias": triggers["alias"].fillna(found["alias"].where(is_stored)),
    }
    return replace(delivery, triggers=triggers.assign(**names))


def report_twins(registry: Registry, release: str, content: Content) -> None:
    """Warn if another release already holds this very content."""
    others = (each for each in registry.revisions if each.release != release and not each.is_retracted)
    if twins := [each for each in others if each.content_sha256 == content.sha256]:
        log.warning(
            "The same content is already stored as %s. If %s is a slip for that name, use that one, and retract "
            "what this stores.",
            listed(twins, most=3), release,
        )  # fmt: skip
