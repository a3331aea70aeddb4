"""Values that are each in range, but together cannot be right: FARs in another unit, and times on another clock.

Only tables are judged, since the other formats fix their units. A check can be wrong, so each can be overruled.
"""

import logging
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import Delivery, with_far
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.ingest.checks.far_units import far_fault
from gwcatdb.ingest.checks.known_times import PUBLISHED, KnownTimes
from gwcatdb.ingest.checks.rounded_times import rounding_fault
from gwcatdb.ingest.checks.time_offsets import offset_fault
from gwcatdb.ingest.checks.unix_times import unix_fault_in_triggers

log = logging.getLogger(__name__)

_COLUMNS = ["file", "row", "pipeline", "name", "alias", "gps_time", "far_hz", "far_bound", "snr", "p_astro"]


@dataclass(frozen=True)
class Slip:
    """Values that cannot be right. `kind` is the word that `--confirm` takes for it.

    One that is not `is_certain` could be settled by what a database holds.
    """

    kind: str
    message: str
    is_certain: bool = True


def refuse_slips(delivery: Delivery, confirmed: Collection[str], known: KnownTimes, *, is_mock: bool) -> None:
    for slip in find_slips(delivery, known, is_mock=is_mock):
        if slip.kind not in confirmed:
            kinds = ",".join([*confirmed, slip.kind])
            raise InputError(f"{slip.message} If they are right as they stand, declare --confirm {kinds}.")


def report_slips(delivery: Delivery, *, is_mock: bool, kinds: Collection[str] = ("fars", "times")) -> None:
    """Warn of the slips that ingest would refuse, for a command that stores nothing."""
    for slip in find_slips(delivery, KnownTimes() if is_mock else PUBLISHED, is_mock=is_mock):
        if slip.kind in kinds:
            unless = "" if slip.is_certain else ", unless events or segments of that time are stored"
            log.warning("%s Ingest would refuse this%s.", slip.message, unless)


def find_slips(delivery: Delivery, known: KnownTimes, *, is_mock: bool) -> Iterator[Slip]:
    if not delivery.tables:
        return
    triggers = delivery.triggers[_COLUMNS]
    tabled = triggers[triggers["file"].isin(delivery.tables)]
    for file, rows in tabled.drop(columns=["name", "alias"]).groupby("file", sort=False):
        # One search's figures can have come another way than the rest.
        parts = {"the FARs": rows} | {
            f"{printed_pipeline(str(pipeline))}'s FARs": own for pipeline, own in rows.groupby("pipeline")
        }
        for whose, part in parts.items():
            if fault := far_fault(with_far(part), is_mock=is_mock):
                yield Slip(
                    "fars",
                    f"{file}: {whose} cannot be right. {fault} Name the true unit in the header, as in far_hz, "
                    "far_per_year or ifar_years, or with --far-unit where the header has none.",
                )
                break
        if fault := next(filter(None, map(rounding_fault, parts.values())), None):
            yield Slip("times", fault)
    is_dated = delivery.triggers.reindex(index=tabled.index, columns=["is_dated"])["is_dated"].eq(True)
    if not is_mock and (unix := unix_fault_in_triggers(tabled[~is_dated], known)):
        yield Slip("times", unix.message, unix.is_certain)
    if fault := offset_fault(triggers, delivery.tables, known):
        yield Slip("times", fault)
