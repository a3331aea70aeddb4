"""Loading releases."""

from typing import TypedDict, Unpack

from gwcatdb.api.base import CatalogueBase, Names, Paths, as_paths, refuse_unknown_keywords
from gwcatdb.domain.content import Declared
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.names import check_new_name
from gwcatdb.domain.pipelines import parse_pipelines
from gwcatdb.domain.units import parse_far_cut_hz
from gwcatdb.jobs.ingest.job import IngestRequest, ingest
from gwcatdb.jobs.ingest.summary import IngestSummary
from gwcatdb.readers import read


class IngestOptions(TypedDict, total=False):
    """The options of `ingest`, which `curate` takes too.

    `far_unit` is "hz" or "per-year", for a FAR column that states none. `searched` and `far_cut` (such as
    "2/day") declare the coverage, and filter nothing.
    """

    injections: Paths
    add: bool
    allow_drop: bool
    searched: Names | None
    far_cut: str | None
    far_unit: str | None


class Loading(CatalogueBase):
    def ingest(self, files: Paths = (), *, release: str, **options: Unpack[IngestOptions]) -> IngestSummary:
        """Store the files as the release's next revision, unless its newest has the same content."""
        return ingest(self.database, ingest_request(files, release, options))


def ingest_request(files: Paths, release: str, options: IngestOptions) -> IngestRequest:
    """Check the options, then read the files."""
    refuse_unknown_keywords(options, IngestOptions)
    check_new_name("release", release)
    paths, add = as_paths(files), options.get("add", False)
    if not paths and not add:
        raise InputError("There is no trigger file to ingest. Give one or, to extend a stored release, --add.")
    searched, far_cut = options.get("searched"), options.get("far_cut")
    declared = Declared(
        pipelines=() if searched is None else parse_pipelines(searched),
        far_cut_hz=None if far_cut is None else parse_far_cut_hz(far_cut),
    )
    delivery = read(paths, injections=as_paths(options.get("injections", ())), far_unit=options.get("far_unit"))
    return IngestRequest(release, delivery, declared, add=add, allow_drop=options.get("allow_drop", False))
