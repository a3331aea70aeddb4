"""Gathering the readings of many files into frames."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import trigger_frame
from gwcatdb.domain.listings import Listing
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.rows import Record
from gwcatdb.readers.candidate_release import attach_p_astro
from gwcatdb.readers.placeholders import checked_triggers, noting_stand_ins
from gwcatdb.readers.request import Reading, Request

logger = logging.getLogger(__name__)

_MOST_NAMED = 40


class Collection:
    """The readings of several files, each with what was asked of it."""

    def __init__(self) -> None:
        self._readings: list[tuple[Request, Reading]] = []

    def __iter__(self) -> Iterator[Reading]:
        return (reading for _, reading in self._readings)

    def add(self, reading: Reading, request: Request) -> None:
        if request.role == "injections":
            reading = replace(reading, triggers=None, records=[], listings=[])
        self._readings.append((request, reading))

    def listings(self) -> tuple[Listing, ...]:
        return tuple(listing for reading in self for listing in reading.listings)

    def tables(self) -> frozenset[str]:
        frames = (reading.triggers for reading in self if reading.triggers is not None)
        return frozenset(file for frame in frames for file in frame["file"].unique())

    def far_cut_hz(self) -> float | None:
        cuts_hz = {reading.far_cut_hz for reading in self if reading.has_triggers}
        return cuts_hz.pop() if len(cuts_hz) == 1 else None

    def triggers(self) -> pd.DataFrame:
        records: dict[PurePosixPath, list[Record]] = defaultdict(list)
        for request, reading in self._readings:
            for record in reading.records:
                records[request.place].append(record | {"file": request.file})
        p_astros = {request.place: each.probabilities for request, each in self._readings if each.probabilities}
        attach_p_astro(records, p_astros)
        frames = [reading.triggers for reading in self if reading.triggers is not None]
        if records:
            columns = pd.DataFrame([record for each in records.values() for record in each]).set_index("row")
            frame = checked_triggers(columns, columns["file"].tolist())
            if "is_test" in columns:
                frame["is_test"] = columns["is_test"].eq(True).to_numpy()
            frames.append(frame)
        return noting_stand_ins(pd.concat(frames, ignore_index=True)) if frames else trigger_frame(pd.DataFrame(), "")

    def injections(self) -> pd.DataFrame | None:
        frames = [reading.injections for reading in self if reading.injections is not None]
        return pd.concat(frames, ignore_index=True) if frames else None

    def require_whole_superevents(self, triggers: pd.DataFrame) -> None:
        """Refuse superevents of which only the preferred event is given, where other pipelines may have found them.

        With one pipeline in all, the others are merely not covered. Test events are a release apart.
        """
        event_ids = {event for reading in self for event in reading.event_ids}
        preferred = dict(pair for reading in self for pair in reading.lone_events.items())
        lone = [superevent for superevent, event in preferred.items() if event not in event_ids]
        if not lone or "is_test" not in triggers:
            return
        n_pipelines = triggers["pipeline"].groupby(triggers["is_test"].eq(True)).transform("nunique")
        if partial := triggers["alias"][triggers["alias"].isin(lone) & (n_pipelines > 1)].unique().tolist():
            raise InputError(
                f"Only the preferred event is given of {counted(len(partial), 'superevent')} that may have several "
                f"({listed(partial, most=3)}), so the other pipelines would seem to have missed what they found. "
                "Export the events too, or superevents that have pipeline_preferred_events."
            )

    def report(self) -> None:
        self._report_unread()
        asked = ((request.file, each) for request, each in self._readings if request.pipeline and each.has_triggers)
        if named := [file for file, each in asked if not each.took_pipeline]:
            logger.warning("--pipeline does not apply to a file that names its own search: %s.", listed(named, most=3))
        for remark, count in sum((reading.remarks for reading in self), Counter[str]()).items():
            first = next(request.file for request, reading in self._readings if remark in reading.remarks)
            logger.warning("%s: %s, the first in %s.", remark, f"{count:,}", first)
        paged: dict[tuple[str, int], set[int]] = defaultdict(set)
        for reading in self:
            for n_listed, rows in reading.pages.items():
                paged[reading.format, n_listed] |= rows
        for (format_name, n_listed), rows in paged.items():
            if len(rows) < n_listed:
                logger.warning(
                    "The list in %s has %s, and these files hold %s of them. Give every page.",
                    format_name, counted(n_listed, "row"), f"{len(rows):,}",
                )  # fmt: skip
        wide = {request.file: each.pipeline_columns for request, each in self._readings if each.pipeline_columns}
        everywhere: set[str] = set().union(*wide.values())
        for file, pipelines in wide.items():
            if absent := sorted(everywhere - pipelines):
                logger.warning(
                    "%s has no columns for %s, as another table has. Where no file gives a figure for one of its "
                    "events, that search counts as having missed it.",
                    file, listed(map(printed_pipeline, absent)),
                )  # fmt: skip

    def _report_unread(self) -> None:
        """One note for each kind of thing, however many files there are."""
        files: dict[str, dict[str, None]] = defaultdict(dict)
        names: dict[str, dict[str, None]] = defaultdict(dict)
        for request, reading in self._readings:
            for kind, unread in reading.unread.items():
                files[kind][request.file] = None
                names[kind] |= unread
        for kind, (first, *others) in files.items():
            where = f"{first} and {counted(len(others), 'other file')}" if len(others) > 1 else listed([first, *others])
            logger.warning("%s: these %s were not read: %s.", where, kind, listed(names[kind], most=_MOST_NAMED))
