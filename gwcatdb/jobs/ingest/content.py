"""Building a revision's content from a delivery, and from the revision that it adds to."""

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.revisions import load_injections, load_triggers
from gwcatdb.domain.content import Content, Declared
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import INJECTION_COLUMNS, TRIGGER_COLUMNS, Delivery, refuse_rows
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.records import Revision
from gwcatdb.jobs.ingest.candidates import StoredTime, group_triggers, summarise
from gwcatdb.jobs.ingest.coverage import read_coverage
from gwcatdb.jobs.ingest.labels import label_candidates


def build_content(delivery: Delivery, declared: Declared, stored_time: StoredTime) -> Content:
    triggers = group_triggers(delivery.triggers, stored_time)
    if "is_carried" in triggers:
        _refuse_changed_triggers(triggers)
    injections = pd.DataFrame(columns=INJECTION_COLUMNS) if delivery.injections is None else delivery.injections
    injections = injections[list(INJECTION_COLUMNS)].astype("float64").drop_duplicates()
    injections = injections.sort_values(list(INJECTION_COLUMNS), ignore_index=True)
    return Content(
        triggers=triggers,
        candidates=summarise(triggers).join(label_candidates(triggers, injections)),
        injections=injections,
        coverage=read_coverage(triggers, declared),
        declared=declared,
        sources=delivery.sources,
        is_simulated=delivery.is_simulated,
    )


def carry_forward(
    connection: sa.Connection, base: Revision, delivery: Delivery, declared: Declared
) -> tuple[Delivery, Declared]:
    """Put all that `base` holds and declares in front of what is being added."""
    carried = load_triggers(connection, base, ["id", *TRIGGER_COLUMNS]).sort_values("id", ignore_index=True)
    carried = carried[list(TRIGGER_COLUMNS)].assign(file=str(base), row=carried.index + 1, is_carried=True)
    if base.is_mock and not base.is_simulated and delivery.is_simulated:
        raise InputError(f"{base} is not simulated, and these files are. Give them a release of their own.")
    combined = Delivery(
        triggers=pd.concat([carried, delivery.triggers.assign(is_carried=False)], ignore_index=True),
        injections=pd.concat([load_injections(connection, base), delivery.injections], ignore_index=True),
        sources=tuple(dict.fromkeys(base.sources + delivery.sources)),
        is_simulated=base.is_simulated or delivery.is_simulated,
    )
    base_cut_hz = base.coverage.far_cut_hz if base.far_cut_is_declared else None
    pipelines = tuple(sorted({*base.declared_pipelines, *declared.pipelines}))
    return combined, Declared(pipelines, declared.far_cut_hz or base_cut_hz)


def _refuse_changed_triggers(triggers: pd.DataFrame) -> None:
    # Exact repeats have gone by now, so a new row beside a carried one has other values.
    has_carried = triggers.groupby(["candidate", "pipeline"])["is_carried"].transform("any")
    refuse_rows(
        triggers[has_carried & ~triggers["is_carried"]],
        lambda row: (
            f"the release already has a {printed_pipeline(row['pipeline'])} trigger for this event, with other "
            "values, and --add changes nothing. To replace it, ingest the whole release without --add."
        ),
    )
