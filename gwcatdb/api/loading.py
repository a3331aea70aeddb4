"""Loading releases."""

from typing import TypedDict, Unpack

from gwcatdb.api.base import CatalogueBase, Names, PathLike, Paths, as_names, as_paths, refuse_unknown_keywords
from gwcatdb.db.registry import registry_or_empty
from gwcatdb.domain.content import Declared
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.files import user_path
from gwcatdb.domain.names import check_new_name
from gwcatdb.domain.pipelines import parse_pipelines
from gwcatdb.domain.prose import listed
from gwcatdb.domain.units import parse_far_cut_hz
from gwcatdb.jobs import inspect as inspecting
from gwcatdb.jobs.ingest.job import IngestRequest, ingest
from gwcatdb.jobs.ingest.listings import NamesSummary, ingest_names
from gwcatdb.jobs.ingest.replay import shifted
from gwcatdb.jobs.ingest.summary import IngestSummary
from gwcatdb.jobs.ingest.supersession import new_supersessions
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
    far_unit: str | None
    supersedes: Names
    time_offset: float
    known_signals: Paths
    signal_offset: float | None


class Loading(CatalogueBase):
    def ingest(
        self, files: Paths = (), *, release: str, **options: Unpack[IngestOptions]
    ) -> IngestSummary | NamesSummary:
        """Store the files as the release's next revision, unless its newest has the same content.

        A GWOSC list with no search's own figures adds its names, and makes no release.
        """
        request = ingest_request(files, release, options)
        if request.has_only_names and not request.supersedes and request.delivery.injections is None:
            return ingest_names(self.database, request.delivery)
        return ingest(self.database, request)

    def fetch(
        self,
        published: str,
        *,
        release: str | None = None,
        source: str | None = None,
        cache: PathLike | None = None,
        **options: Unpack[IngestOptions],
    ) -> IngestSummary | NamesSummary:
        """Download a release from Zenodo or a catalogue from GWOSC, and ingest it, by default under its own name.

        `source` is "zenodo" or "gwosc". By default it is Zenodo for the releases that are there.
        """
        from gwcatdb.jobs.fetch.gwosc import download_catalogue
        from gwcatdb.jobs.fetch.zenodo import RELEASES, download_release, release_on_zenodo

        if source not in (None, "zenodo", "gwosc"):
            raise InputError(f"'{source}' is not a source. Give --source zenodo or --source gwosc.")
        on_zenodo = None if source == "gwosc" else release_on_zenodo(published)
        if source == "zenodo" and on_zenodo is None:
            raise InputError(f"'{published}' is not a release on Zenodo that gwcatdb knows: {listed(RELEASES)} are.")
        release = (on_zenodo or published) if release is None else release
        # A mistake in the options should not cost a download.
        _declared(release, options)
        superseded = as_names(options.get("supersedes") or ())
        new_supersessions(registry_or_empty(self.database), release, superseded, is_mock=False)
        folder = None if cache is None else user_path(cache)
        path = download_release(on_zenodo, folder) if on_zenodo else download_catalogue(published, folder)
        return self.ingest(path, release=release, **options)


def inspect(file: PathLike, *, far_unit: str | None = None) -> inspecting.Inspection:
    """The format, pipelines, units, span and coverage of a file, folder or archive. It needs no database."""
    return inspecting.inspect(user_path(file), far_unit)


def ingest_request(files: Paths, release: str, options: IngestOptions) -> IngestRequest:
    """Check the options, then read the files."""
    declared = _declared(release, options)
    paths, supersedes = as_paths(files), tuple(dict.fromkeys(as_names(options.get("supersedes") or ())))
    # A supersession alone is recorded for the release as it stands.
    add = options.get("add", False) or (bool(supersedes) and not paths)
    if not paths and not add:
        raise InputError("There is no trigger file to ingest. Give one or, to extend a stored release, --add.")
    delivery = read(
        paths,
        injections=as_paths(options.get("injections") or ()),
        known_signals=as_paths(options.get("known_signals") or ()),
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


def _declared(release: str, options: IngestOptions) -> Declared:
    refuse_unknown_keywords(options, IngestOptions)
    check_new_name("release", release)
    searched, far_cut = options.get("searched"), options.get("far_cut")
    return Declared(
        pipelines=() if searched is None else parse_pipelines(searched),
        far_cut_hz=None if far_cut is None else parse_far_cut_hz(far_cut),
    )
