"""Building a revision's content from a delivery, and from the revision that it adds to."""

from dataclasses import replace

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.revisions import load_injections, load_triggers
from gwcatdb.domain.content import Content, Declared
from gwcatdb.domain.coverage import Coverage
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import INJECTION_COLUMNS, TRIGGER_COLUMNS, Delivery, is_carried
from gwcatdb.domain.records import Revision
from gwcatdb.ingest.candidates import StoredTime, group_triggers, summarise, trigger_times
from gwcatdb.ingest.checks.overlaps import check_overlaps
from gwcatdb.ingest.coverage.inference import read_coverage
from gwcatdb.ingest.mocks.injection_offset import require_alignment
from gwcatdb.ingest.mocks.labels import label_candidates
from gwcatdb.ingest.mocks.replay import label_known_signals
from gwcatdb.ingest.mocks.time_without_injections import refuse_new_stretch, report_uninjected
from gwcatdb.ingest.previous_revision import Previous


def build_content(
    delivery: Delivery,
    declared: Declared,
    stored_time: StoredTime,
    time_offset_s: float = 0,
    previous: Previous | None = None,
    coverage: Coverage | None = None,
) -> Content:
    """Cluster and label a delivery's triggers, and check its injections.

    `time_offset_s` has been applied to the delivery already, and serves to suggest a better one. The coverage is read
    from the triggers and the `previous` revision, unless it is given.
    """
    triggers = delivery.triggers
    if delivery.signal_times is not None:
        triggers = label_known_signals(triggers, trigger_times(triggers, stored_time), delivery.signal_times)
    triggers = group_triggers(triggers, stored_time)
    check_overlaps(triggers, delivery.tables, is_confirmed="overlap" in declared.confirmed)
    injections = pd.DataFrame(columns=INJECTION_COLUMNS) if delivery.injections is None else delivery.injections
    was_stored = is_carried(injections)
    injections = injections[list(INJECTION_COLUMNS)].astype("float64").drop_duplicates()
    if len(injections):
        _check_injections(triggers, injections["gps_time"], was_stored[injections.index], time_offset_s)
    injections = injections.sort_values(list(INJECTION_COLUMNS), ignore_index=True)
    candidates = summarise(triggers).join(label_candidates(triggers, injections))
    if coverage is None:
        coverage, declared = read_coverage(triggers, declared, previous)
    return Content(
        triggers=triggers,
        candidates=candidates,
        injections=injections,
        coverage=coverage,
        declared=declared,
        sources=delivery.sources,
        is_simulated=delivery.is_simulated,
    )


def carry_forward(connection: sa.Connection, base: Revision, delivery: Delivery) -> Delivery:
    """Put all that `base` holds in front of what is being added."""
    carried = load_triggers(connection, base, ["id", *TRIGGER_COLUMNS]).sort_values("id", ignore_index=True)
    carried = carried[list(TRIGGER_COLUMNS)].assign(file=str(base), row=carried.index + 1, is_carried=True)
    if base.is_mock and not base.is_simulated and delivery.is_simulated:
        raise InputError(f"{base} is not simulated, and these files are. Give them a release of their own.")
    return replace(
        delivery,
        triggers=pd.concat([carried, delivery.triggers.assign(is_carried=False)], ignore_index=True),
        injections=pd.concat(
            [load_injections(connection, base).assign(is_carried=True), delivery.injections], ignore_index=True
        ),
        sources=tuple(dict.fromkeys(base.sources + delivery.sources)),
        is_simulated=base.is_simulated or delivery.is_simulated,
        far_cut_hz=base.coverage.far_cut_hz if base.far_cut_is_declared else None,
    )


def _check_injections(triggers: pd.DataFrame, times: pd.Series, was_stored: pd.Series, time_offset_s: float) -> None:
    """Refuse injections that do not belong to the triggers.

    What is added must pass by itself: the carried rows match each other, and would hide any fault.
    """
    every_time = times.sort_values().to_numpy()
    new_times = times[~was_stored & ~times.isin(times[was_stored])].sort_values().to_numpy()
    if len(new_times):
        require_alignment(triggers, new_times, time_offset_s)
    if "is_carried" in triggers and was_stored.any():
        refuse_new_stretch(triggers, every_time, has_new_injections=bool(len(new_times)))
    else:
        report_uninjected(triggers, every_time)
