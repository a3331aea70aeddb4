"""Gathering the readings of many files into frames."""

import logging
from collections import Counter, defaultdict
from pathlib import PurePosixPath

import pandas as pd

from gwcatdb.domain.frames import Listing, trigger_frame
from gwcatdb.domain.prose import counted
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
        self._paged: Counter[tuple[str, int]] = Counter()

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
        if reading.page:
            self._paged[reading.format, reading.page[0]] += reading.page[1]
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

    def report(self) -> None:
        for remark, count in self._remarks.items():
            logger.warning("%s: %s, the first in %s.", remark, f"{count:,}", self._first_remarked[remark])
        for (format_name, n_listed), n_read in self._paged.items():
            if n_read < n_listed:
                logger.warning(
                    "The list in %s has %s, and these files hold %s of them. Give every page.",
                    format_name, counted(n_listed, "row"), f"{n_read:,}",
                )  # fmt: skip
