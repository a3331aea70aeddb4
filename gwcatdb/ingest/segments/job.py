"""Segments: store when the detectors were observing."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, combinations
from pathlib import Path

import numpy as np

from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.known_times import load_times_with
from gwcatdb.db.registry import registry_or_empty
from gwcatdb.db.segments import add_segment_lists, load_segment_lists
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.result import Result
from gwcatdb.domain.segments import SegmentList, Times, standing, states_from, statuses, turning_points
from gwcatdb.ingest.checks.known_times import known_sky, real_revisions
from gwcatdb.ingest.checks.unix_times import unix_fault_in_segments
from gwcatdb.ingest.segments.known_time import KnownRun, contradicted_days, days_text, known_runs
from gwcatdb.ingest.segments.vetoes import veto_evidence
from gwcatdb.readers.segments import SegmentFile, detectors_in, one_detector, read_segments

log = logging.getLogger(__name__)

#: The lists that one file gave, one for each of its parts.
File = Sequence[SegmentList]


@dataclass(frozen=True)
class GivenFile:
    """One file of segments, as it was read.

    `is_new` is false where all that it says was known, and it was not stored.
    """

    name: str
    detector: str
    n_segments: int
    n_parts: int
    is_new: bool

    def __str__(self) -> str:
        parts = f" in {self.n_parts} parts, with nothing known between them" if self.n_parts > 1 else ""
        outcome = "stored" if self.is_new else "unchanged"
        return f"{self.name}: {counted(self.n_segments, 'segment')} of {self.detector}{parts}, {outcome}."


@dataclass(frozen=True, repr=False)
class StoredSegments(Result):
    """The files given, what they corrected of earlier lists, and what all the lists now say of each run."""

    files: tuple[GivenFile, ...]
    corrections: tuple[str, ...]
    runs: tuple[KnownRun, ...]

    @property
    def is_new(self) -> bool:
        return any(each.is_new for each in self.files)

    def __str__(self) -> str:
        return "\n".join(map(str, [*self.files, *self.corrections, *self.runs]))


def segments(database: Database, paths: Sequence[Path], detector: str | None) -> StoredSegments:
    if not paths:
        raise InputError("There is no file of segments to store. Give one for each detector.")
    detector = None if detector is None else one_detector(detector)
    read = [read_segments(path, detector) for path in paths]
    _refuse_slips(database, read)
    files = [file for each in read for file in each.by_detector]
    for one, other in combinations(files, 2):
        if days := contradicted_days(one, other).get(one[0].detector):
            raise InputError(
                f"{one[0].file_name} and {other[0].file_name} disagree on {one[0].detector} for "
                f"{days_text(days)}. Give one of them, or give each with its own --detector."
            )
    for first, *_ in files:
        if detector and (named := detectors_in(first.file_name)) and first.detector not in named:
            log.warning(
                "%s is taken as %s's list, though its name says %s. If that is wrong, give it again with the right "
                "--detector.", first.file_name, first.detector, listed(named),
            )  # fmt: skip
    return store_segments(database, files)


def _refuse_slips(database: Database, read: Sequence[SegmentFile]) -> None:
    """Refuse Unix times and vetoes."""
    registry = registry_or_empty(database)
    known = known_sky(database, registry)
    data_times = cache(partial(_data_times, database, registry))
    for each in read:
        for file in each.by_detector:
            name, detector = file[0].file_name, file[0].detector
            times = np.concatenate([part.segments for part in file])
            if each.is_text and (fault := unix_fault_in_segments(name, times, known)):
                raise InputError(fault.message)
            if evidence := veto_evidence(file, data_times(detector), known.event_times):
                raise InputError(
                    f"{name} seems to list vetoes, and not observing time: {evidence}. Give the segments of GWOSC's "
                    f"flag {detector}_DATA or, if these are part of them, a longer stretch."
                )


def _data_times(database: Database, registry: Registry, detector: str) -> Times:
    """The times of the stored events for which the detector was taking data, by their own files."""
    if not (revisions := real_revisions(registry)):
        return np.empty(0)
    with database.reading() as connection:
        return np.unique(np.concatenate([load_times_with(connection, each, detector) for each in revisions]))


def store_segments(database: Database, files: Sequence[File]) -> StoredSegments:
    """Store, as one change, those of the files that say something new."""
    with database.writing() as connection:
        before = list(chain(*load_segment_lists(connection).values()))
        new = _needed(before, files)
        added = list(chain(*new))
        if added:
            summary = listed(f"{first.detector} from {first.file_name}" for first, *_ in new)
            add_segment_lists(
                connection, added, states_from(before + added), log_change(connection, "segments", summary)
            )
    _note_twins(before + added, added)
    given = (
        GivenFile(file[0].file_name, file[0].detector, sum(len(each.segments) for each in file), len(file), file in new)
        for file in files
    )
    return StoredSegments(tuple(given), _corrections(before, added), tuple(known_runs(before + added)))


def _needed(before: list[SegmentList], files: Sequence[File]) -> list[File]:
    """The files without which any detector's state would be another at some time."""
    gps_times = turning_points(chain(before, *files))
    wanted, needed = statuses([*chain(before, *files)], gps_times), list(files)
    for file in reversed(files):
        others = [each for each in needed if each is not file]
        if statuses([*chain(before, *others)], gps_times).equals(wanted):
            needed = others
    return needed


def _corrections(before: list[SegmentList], added: list[SegmentList]) -> tuple[str, ...]:
    kept = [each for each in standing(before + added) if each in before]
    lines = [
        f"{each.file_name} no longer counts as {each.detector}'s list." for each in standing(before) if each not in kept
    ]
    lines += [
        f"This replaces what earlier lists said of {detector}, and differs from them for {days_text(days)}."
        for detector, days in contradicted_days(kept, added).items()
    ]
    return tuple(dict.fromkeys(lines))


def _note_twins(lists: list[SegmentList], added: list[SegmentList]) -> None:
    """Warn of one content that stands for two detectors. Renaming a misnamed file takes nothing back."""
    for first, second in combinations({(each.sha256, each.detector): each for each in standing(lists)}.values(), 2):
        is_same = first.sha256 == second.sha256 and np.array_equal(first.segments, second.segments)
        if is_same and (first in added or second in added):
            log.warning(
                "%s, for %s, has the same content as %s, for %s. If one is wrong, give it again under that name "
                "with the right --detector.", second.file_name, second.detector, first.file_name, first.detector,
            )  # fmt: skip
