"""The catalogue, with a method for each command."""

import logging
from pathlib import Path
from typing import Unpack

import pandas as pd

from gwcatdb.api import lookups
from gwcatdb.api.arguments import IngestOptions, Names, PathLike, Paths, as_names, as_paths, ingest_request
from gwcatdb.api.results import Curation, WrittenReport, to_frame
from gwcatdb.db.database import Database
from gwcatdb.db.registry import load_registry
from gwcatdb.db.upgrade import Upgrade, upgrade
from gwcatdb.domain.files import require_writable_folder, write_files
from gwcatdb.domain.names import check_new_name
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.settings import DEFAULT_FEATURES, DEFAULT_MODELS, DEFAULT_SEED, model_settings
from gwcatdb.jobs.curate import curate
from gwcatdb.jobs.ingest.job import ingest
from gwcatdb.jobs.ingest.summary import IngestSummary
from gwcatdb.jobs.score import choose_pairings, score
from gwcatdb.jobs.simulate import training_mock
from gwcatdb.jobs.train import Trained, train

log = logging.getLogger(__name__)


class Catalogue:
    """A database of releases, models and scores.

    `db` is a SQLite file or a PostgreSQL URL; by default $GWCATDB_DB, or else gwcatdb.sqlite. Methods that
    write create it. A release or a model is given as NAME or NAME@N. A user's mistake raises GwcatdbError.
    """

    def __init__(self, db: PathLike | None = None) -> None:
        self.database = Database(db)

    def __repr__(self) -> str:
        return f"Catalogue({str(self.database)!r})"

    def curate(
        self,
        files: Paths = (),
        *,
        release: str,
        out: PathLike,
        on: str | None = None,
        seed: int = DEFAULT_SEED,
        pipelines: Names = DEFAULT_PIPELINES,
        features: str = DEFAULT_FEATURES,
        **options: Unpack[IngestOptions],
    ) -> Curation:
        """Ingest the files if there are any, train the default models if needed, score and report.

        `on` is the mock to train on: by default the one last given here, or at first the simulated MDC.
        """
        require_writable_folder(Path(out).expanduser())
        models = {
            name: model_settings(name, features=features, pipelines=pipelines, seed=seed) for name in DEFAULT_MODELS
        }
        paths = as_paths(files)
        subject = ingest_request(paths, release, options) if paths or any(options.values()) else release
        curated = curate(self.database, subject, models, on)
        return Curation(curated.ingested, curated.trained, self.report(str(curated.revision), out=out))

    def ingest(self, files: Paths = (), *, release: str, **options: Unpack[IngestOptions]) -> IngestSummary:
        """Store the files as the release's next revision, unless its newest has the same content."""
        return ingest(self.database, ingest_request(files, release, options))

    def train(
        self,
        name: str,
        *,
        on: str,
        classifier: str,
        for_release: str | None = None,
        seed: int = DEFAULT_SEED,
        pipelines: Names = DEFAULT_PIPELINES,
        features: str = DEFAULT_FEATURES,
    ) -> Trained:
        """Add a model version, limited to what `for_release` covers. The same request twice adds one."""
        check_new_name("model", name)
        settings = model_settings(classifier, features=features, pipelines=pipelines, seed=seed)
        target = self._registry().revision(for_release).coverage if for_release else None
        [trained] = train(self.database, {name: settings}, training_mock(self.database, on), target)
        lookups.warn_of_simulation([trained.version])
        return trained

    def score(self, releases: Names = (), *, models: Names = ()) -> pd.DataFrame:
        """Score the releases, by default every real one, with the models, by default every one that fits.

        Returns a row for each score run. `status` says whether it was added or was already stored.
        """
        pairings = choose_pairings(self._registry(), as_names(releases), as_names(models))
        results = score(self.database, pairings)
        lookups.warn_of_simulation(version for _, version in pairings)
        return pd.DataFrame(
            {
                "release": each.run.revision.release,
                "revision": each.run.revision.number,
                "model": each.run.version.name,
                "version": each.run.version.number,
                "candidates": each.run.revision.n_candidates,
                "scored": each.run.n_scored,
                "status": "added" if each.is_new else "already stored",
            }
            for each in results
        )

    def report(self, releases: Names, *, out: PathLike, models: Names = ()) -> WrittenReport:
        """Write index.html, and the up-ranked and down-ranked tables as LaTeX and CSV, into `out`."""
        # Only a report needs matplotlib, which takes half a second to load.
        from gwcatdb.reporting.render import PAGE, render
        from gwcatdb.reporting.report import load_report

        folder = Path(out).expanduser()
        with self.database.reading() as connection:
            report = load_report(connection, as_names(releases), as_names(models))
        log.info("Writing the report")
        write_files(folder, render(report))
        if report.caveat:
            log.warning(report.caveat)
        up_ranked, down_ranked = to_frame(report.table("up")), to_frame(report.table("down"))
        return WrittenReport(folder / PAGE, up_ranked, down_ranked, report.summary())

    def history(self, event: str) -> pd.DataFrame:
        """An event's triggers and scores across releases, oldest first. `kind` tells the two apart."""
        return to_frame(lookups.history(self.database, event))

    def releases(self) -> pd.DataFrame:
        """A row for each revision of each release."""
        return to_frame(lookups.releases(self.database))

    def models(self) -> pd.DataFrame:
        """A row for each version of each model."""
        return to_frame(lookups.models(self.database))

    def sql(self, query: str) -> pd.DataFrame:
        """Run one read-only query."""
        return to_frame(lookups.sql(self.database, query))

    def upgrade(self) -> Upgrade:
        """Migrate the schema to this gwcatdb's, after backing up a SQLite file."""
        return upgrade(self.database)

    def _registry(self) -> Registry:
        with self.database.reading() as connection:
            return load_registry(connection)
