"""Gathering the readings of many files into frames."""

import logging
from collections import Counter, defaultdict
from pathlib import PurePosixPath

import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import Listing, trigger_frame
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.readers.candidate_release import attach_p_astro
from gwcatdb.readers.request import Reading, Record, Request

logger = logging.getLogger(__name__)


class Collection:
    """`far_units` holds the FAR units that the files were written in."""

    def __init__(self) -> None:
        self.listings: list[Listing] = []
        self.far_units: dict[str, None] = {}
        self.is_simulated = False
        self._frames: list[pd.DataFrame] = []
        self._injections: list[pd.DataFrame] = []
        self._records: dict[PurePosixPath, list[Record]] = defaultdict(list)
        self._p_astros: dict[PurePosixPath, float] = {}
        self._remarks: Counter[str] = Counter()
        self._first_remarked: dict[str, str] = {}
        self._paged: dict[tuple[str, int], set[int]] = defaultdict(set)
        self._pipeline_columns: dict[str, frozenset[str]] = {}
        self._lone_events: dict[str, str] = {}
        self._event_ids: set[str] = set()

    def add(self, reading: Reading, request: Request) -> None:
        self.is_simulated |= reading.is_simulated
        self._remarks += reading.remarks
        for remark in reading.remarks:
            self._first_remarked.setdefault(remark, request.file)
        if reading.injections is not None:
            self._injections.append(reading.injections)
        if request.role == "injections":
            return
        if reading.triggers is not None:
            self._frames.append(reading.triggers)
        for record in reading.records:
            self._records[request.place].append(record | {"file": request.file})
        if reading.p_astro is not None:
            self._p_astros[request.place] = reading.p_astro
        if reading.far_unit:
            self.far_units[reading.far_unit] = None
        for n_listed, rows in reading.pages.items():
            self._paged[reading.format, n_listed] |= rows
        if reading.pipeline_columns:
            self._pipeline_columns[request.file] = reading.pipeline_columns
        self._lone_events |= reading.lone_events
        self._event_ids |= reading.event_ids
        self.listings += reading.listings

    def triggers(self) -> pd.DataFrame:
        attach_p_astro(self._records, self._p_astros)
        frames = list(self._frames)
        if self._records:
            columns = pd.DataFrame([record for each in self._records.values() for record in each]).set_index("row")
            frame = trigger_frame(columns, columns["file"].tolist())
            if "is_test" in columns:
                frame["is_test"] = columns["is_test"].eq(True).to_numpy()
            frames.append(frame)
        return pd.concat(frames, ignore_index=True) if frames else trigger_frame(pd.DataFrame(), "")

    def injections(self) -> pd.DataFrame | None:
        return pd.concat(self._injections, ignore_index=True) if self._injections else None

    def require_whole_superevents(self, triggers: pd.DataFrame) -> None:
        """With one pipeline in all, the others are merely not covered. Test events are a release apart."""
        lone = [superevent for superevent, event in self._lone_events.items() if event not in self._event_ids]
        if not lone or "is_test" not in triggers:
            return
        n_pipelines = triggers["pipeline"].groupby(triggers["is_test"].eq(True)).transform("nunique")
        if partial := triggers["alias"][triggers["alias"].isin(lone) & (n_pipelines > 1)].unique().tolist():
            raise InputError(
                f"Only the preferred event is given of {counted(len(partial), 'superevent')} with several "
                f"({listed(partial, most=3)}), so the other pipelines would seem to have missed what they found. "
                "Export the events too, or superevents that have pipeline_preferred_events."
            )

    def report(self) -> None:
        for remark, count in self._remarks.items():
            logger.warning("%s: %s, the first in %s.", remark, f"{count:,}", self._first_remarked[remark])
        for (format_name, n_listed), rows in self._paged.items():
            if len(rows) < n_listed:
                logger.warning(
                    "The list in %s has %s, and these files hold %s of them. Give every page.",
                    format_name, counted(n_listed, "row"), f"{len(rows):,}",
                )  # fmt: skip
        everywhere: set[str] = set().union(*self._pipeline_columns.values())
        for file, pipelines in self._pipeline_columns.items():
            if absent := sorted(everywhere - pipelines):
                logger.warning(
                    "%s has no columns for %s, as another table has. Where no file gives a figure for one of its "
                    "events, that search counts as having missed it.",
                    file, listed(map(printed_pipeline, absent)),
                )  # fmt: skip
