"""What a file holds, without a database."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gwcatdb.domain.content import Declared
from gwcatdb.domain.coverage import Coverage, Pair, describe_gaps, pipelines_of, wanted_inputs
from gwcatdb.domain.frames import Delivery, with_far
from gwcatdb.domain.gps import utc_day
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES, printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import DETECTOR_QUANTITIES, QUANTITIES, printed_quantity
from gwcatdb.domain.result import Result
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.domain.settings import DEFAULT_FEATURES
from gwcatdb.domain.units import describe_far_cut
from gwcatdb.files import HeldTable
from gwcatdb.ingest.campaigns.job import described
from gwcatdb.ingest.campaigns.reach import campaign_of
from gwcatdb.ingest.candidates import group_triggers
from gwcatdb.ingest.checks.copied_data import without_row_numbers
from gwcatdb.ingest.checks.overlaps import check_overlaps
from gwcatdb.ingest.checks.slips import report_slips
from gwcatdb.ingest.coverage.far_cut import BulkCut, likeliest_cut
from gwcatdb.ingest.coverage.quantities import carried_pairs
from gwcatdb.ingest.coverage.searches import with_one_cwb
from gwcatdb.ingest.coverage.silences import find_silences
from gwcatdb.ingest.gwosc_listings import WHY_UNSCORED
from gwcatdb.ingest.mocks.labels import makes_a_mock
from gwcatdb.readers import read
from gwcatdb.readers.campaigns import campaign_file, read_campaign
from gwcatdb.readers.request import UnrecognisedError, UnstatedUnitError

_COLUMNS = ("file", "format", "holds", "pipeline", "rows", "far_unit", "first_gps_time", "last_gps_time", "covered")


@dataclass(frozen=True, repr=False)
class Inspection(Result):
    """What a file holds: its format, pipelines, units, span and coverage.

    `rows` has one for each pipeline's triggers, and one each for injections and names if there are any.
    """

    rows: Rows
    text: str

    def __str__(self) -> str:
        return self.text


def inspect(file: Path | HeldTable, far_unit: str | None, pipeline: str | None) -> Inspection:
    if path := campaign_file(file):
        return _inspect_campaign(path)
    delivery, is_unit_known = _read(file, far_unit, pipeline)
    [source] = delivery.sources
    unit = listed(delivery.far_units) if is_unit_known else "not stated"
    lines, rows = [f"{source.file_name}: {source.format}{', simulated' if delivery.is_simulated else ''}"], []

    def add_row(holds: str, times: pd.Series, **more: str) -> None:
        span = {"first_gps_time": float(times.min()), "last_gps_time": float(times.max())}
        rows.append(
            {"file": source.file_name, "format": source.format, "holds": holds, "rows": len(times)} | span | more
        )

    if len(delivery.triggers):
        delivery, _ = with_one_cwb(without_row_numbers(delivery), Declared(), ())
        report_slips(delivery, is_mock=makes_a_mock(delivery), kinds=["times", "fars"] if is_unit_known else ["times"])
        triggers = group_triggers(delivery.triggers, lambda _: None)
        check_overlaps(triggers, delivery.tables, is_confirmed=True)
        pairs = carried_pairs(triggers)
        lines.append(f"Triggers: {len(triggers):,}, in {counted(triggers['candidate'].nunique(), 'candidate')}")
        for search in pipelines_of(pairs):
            times = triggers["time"][triggers["pipeline"] == search]
            quantities = [quantity for quantity in QUANTITIES if Pair(search, quantity) in pairs]
            add_row("triggers", times, pipeline=search, far_unit=unit, covered=",".join(quantities))
            lines.append(f"  {printed_pipeline(search)}: {len(times):,}, with {_in_words(quantities)}")
        lines.append(f"Span: {_span(triggers['time'])}")
        lines.append(f"FAR unit: {unit}" + ("" if is_unit_known else "; give --far-unit hz|per-year"))
        lines += _coverage(triggers, pairs, delivery.far_cut_hz, is_unit_known)
    if delivery.injections is not None:
        add_row("injections", delivery.injections["gps_time"])
        lines.append(f"Injections: {len(delivery.injections):,}, {_span(delivery.injections['gps_time'])}")
    if delivery.listings:
        times = pd.Series([listing.gps_time for listing in delivery.listings], dtype="float64")
        add_row("names", times)
        lines.append(f"Names: {counted(len(times), 'event version')}, {_span(times)}")
        if delivery.triggers.empty:
            lines.append(WHY_UNSCORED)
    return Inspection(Rows.from_records(_COLUMNS, rows), "\n  ".join(lines))


def _inspect_campaign(path: Path) -> Inspection:
    content, source = read_campaign(path)
    times = content.rows["gps_time"]
    row = {"file": source.file_name, "format": source.format, "holds": "injections", "rows": len(times)}
    row |= {"far_unit": "per year", "first_gps_time": float(times.min()), "last_gps_time": float(times.max())}
    lines = [f"{source.file_name}: {source.format}", f"A campaign of {content}.", *described(campaign_of(content))]
    return Inspection(Rows.from_records(_COLUMNS, [row]), "\n".join(lines))


def _read(file: Path | HeldTable, far_unit: str | None, pipeline: str | None) -> tuple[Delivery, bool]:
    try:
        return read([file], far_unit=far_unit, pipeline=pipeline), True
    except UnstatedUnitError:
        # Any unit will do for reading, as long as nothing that depends on it is shown.
        return read([file], far_unit="hz", pipeline=pipeline), False
    except UnrecognisedError as as_triggers:
        try:
            return read([], injections=[file]), True
        except UnrecognisedError:
            raise as_triggers from None


def _coverage(triggers: pd.DataFrame, pairs: set[Pair], known_cut_hz: float | None, is_unit_known: bool) -> list[str]:
    cut = BulkCut(known_cut_hz, None) if known_cut_hz else likeliest_cut(with_far(triggers))
    coverage = Coverage(frozenset(pairs), cut.cut_hz)
    rival = f", or perhaps {describe_far_cut(cut.rival_hz)}; ingest needs --far-cut" if cut.rival_hz else ""
    n_tests = int(triggers["is_test"].eq(True).sum()) if "is_test" in triggers else 0
    silences = find_silences(triggers, coverage.pipelines if is_unit_known else ())
    details = {
        "FAR cut": is_unit_known and describe_far_cut(cut.cut_hz) + rival,
        "Not covered": coverage.describe_missing(wanted_inputs(DEFAULT_PIPELINES, DEFAULT_FEATURES)),
        "Did not run": describe_gaps(silences.plain),
        "Perhaps did not run, which ingest will ask": describe_gaps(silences.doubtful),
        "Labelled triggers": int(triggers["label"].notna().sum()),
        "Test or MDC events, which only a mock takes": n_tests,
    }
    return [f"{name}: {text}" for name, text in details.items() if text]


def _in_words(quantities: list[str]) -> str:
    detectors = sorted({quantity[-2:].upper() for quantity in quantities if quantity in DETECTOR_QUANTITIES})
    network = listed(printed_quantity(quantity) for quantity in quantities if quantity not in DETECTOR_QUANTITIES)
    return network + (f"; figures of {listed(detectors)}" if detectors else "")


def _span(times: pd.Series) -> str:
    if times.isna().all():
        return "with no times"
    first, last = times.min(), times.max()
    runs = listed(run for run, span in OBSERVING_RUNS.items() if times.between(*span, inclusive="left").any())
    return f"GPS {first:.2f} to {last:.2f} ({utc_day(first)} to {utc_day(last)} UTC{f'; {runs}' if runs else ''})"
