"""From a user's files and options to what ingest stores."""

from typing import TypedDict

from gwcatdb.db.database import Database
from gwcatdb.domain.content import Declared
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.names import Names, as_names, check_new_name
from gwcatdb.domain.pipelines import parse_pipelines
from gwcatdb.domain.settings import refuse_unknown_keywords
from gwcatdb.domain.units import parse_far_cut_hz
from gwcatdb.files import Paths, user_paths
from gwcatdb.jobs.ingest.job import IngestRequest, ingest
from gwcatdb.jobs.ingest.listings import NamesSummary, ingest_names
from gwcatdb.jobs.ingest.replay import shifted
from gwcatdb.jobs.ingest.summary import IngestSummary
from gwcatdb.readers import read


class IngestOptions(TypedDict, total=False):
    """The options of `ingest`, which `curate` takes too.

    `far_unit` is "hz" or "per-year", for a FAR column that states none. `searched` and `far_cut` (such as
    "2/day") declare the coverage, and filter nothing. `time_offset` is the seconds that a replay adds to the
    injections' times, and to those of `known_signals` unless `signal_offset` is given.
    """

    injections: Paths
    add: bool
    allow_drop: bool
    searched: Names | None
    far_cut: str | None
    uncovered: Names | None
    confirm: Names | None
    far_unit: str | None
    supersedes: Names
    time_offset: float
    known_signals: Paths
    signal_offset: float | None


def ingest_files(
    database: Database, files: Paths, release: str, options: IngestOptions
) -> IngestSummary | NamesSummary:
    request = ingest_request(files, release, options)
    if request.has_only_names and not request.supersedes and request.delivery.injections is None:
        return ingest_names(database, request.delivery)
    return ingest(database, request)


def ingest_request(files: Paths, release: str, options: IngestOptions) -> IngestRequest:
    """Check the options, then read the files."""
    declared = checked_declaration(release, options)
    paths, supersedes = user_paths(files), tuple(dict.fromkeys(as_names(options.get("supersedes") or ())))
    # A supersession alone is recorded for the release as it stands.
    add = options.get("add", False) or (bool(supersedes) and not paths)
    if not paths and not add:
        raise InputError("There is no trigger file to ingest. Give one or, to extend a stored release, --add.")
    delivery = read(
        paths,
        injections=user_paths(options.get("injections") or ()),
        known_signals=user_paths(options.get("known_signals") or ()),
        far_unit=options.get("far_unit"),
    )
    time_offset_s = float(options.get("time_offset") or 0)
    return IngestRequest(
        release,
        shifted(delivery, time_offset_s, options.get("signal_offset")),
        declared,
        add=add,
        allow_drop=options.get("allow_drop", False),
        supersedes=supersedes,
        time_offset_s=time_offset_s,
    )


def checked_declaration(release: str, options: IngestOptions) -> Declared:
    refuse_unknown_keywords(options, IngestOptions)
    check_new_name("release", release)
    searched, far_cut = options.get("searched"), options.get("far_cut")
    return Declared(
        pipelines=() if searched is None else parse_pipelines(searched),
        far_cut_hz=None if far_cut is None else parse_far_cut_hz(far_cut),
    )
