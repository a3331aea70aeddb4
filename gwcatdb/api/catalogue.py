"""The catalogue, with a method for each command.

A job that needs pandas is imported by its own method, so that a look-up does not wait for pandas, nor `score` for
matplotlib.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from gwcatdb.api.notes import noted, noted_in_detail
from gwcatdb.db.database import Database
from gwcatdb.domain.followups import DEFAULT_FOLDER
from gwcatdb.domain.methods import DEFAULT_RECIPE
from gwcatdb.domain.names import Names, as_names
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES
from gwcatdb.domain.records import AsOf
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.settings import DEFAULT_FDR, DEFAULT_FEATURES, DEFAULT_SAMPLE, DEFAULT_SEED
from gwcatdb.domain.studies import DEFAULT_SIGNAL_FRACTION, study_settings
from gwcatdb.editing import retract, review
from gwcatdb.files import (
    PathLike,
    Paths,
    TableLike,
    Tables,
    optional_folder,
    user_path,
    user_paths,
    user_table,
    user_tables,
)
from gwcatdb.history import inventory, sql

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from gwcatdb.analysis.drift.job import PlottedDrift
    from gwcatdb.analysis.explain.job import Explained
    from gwcatdb.analysis.selection.selection import Selection
    from gwcatdb.analysis.validation.evaluate import Evaluation
    from gwcatdb.candidates.export import Crossmatch, Exported
    from gwcatdb.db.copy import Copied
    from gwcatdb.db.upgrade import Upgrade
    from gwcatdb.editing.rename import Renamed
    from gwcatdb.editing.retract import Retraction
    from gwcatdb.editing.review import Review
    from gwcatdb.editing.review_sheet import Reviews
    from gwcatdb.followup.jobs.add import Added
    from gwcatdb.history.diff.freeze_result import FreezeDiff
    from gwcatdb.history.diff.result import Diff
    from gwcatdb.history.what_if.alterations import Alterations
    from gwcatdb.ingest.campaigns.job import CampaignSummary
    from gwcatdb.ingest.fetch.job import FetchOptions
    from gwcatdb.ingest.gwosc_listings import NamesSummary
    from gwcatdb.ingest.request import IngestOptions
    from gwcatdb.ingest.segments.job import StoredSegments
    from gwcatdb.ingest.summary import IngestSummary
    from gwcatdb.models.train import Trained
    from gwcatdb.publish.freeze.stored import Frozen, FrozenReport
    from gwcatdb.publish.job import ReportArguments, WrittenReport
    from gwcatdb.workflows.check import Checked
    from gwcatdb.workflows.curation import Curation
    from gwcatdb.workflows.refresh import Refreshed
    from gwcatdb.workflows.sensitivity import Sensitivity


class Catalogue:
    """A database of releases, models and scores, with a method for each command.

    `db` is a SQLite file or a PostgreSQL URL; by default $GWCATDB_DB, or else gwcatdb.sqlite. A method that brings in
    data, such as `curate` or `ingest`, creates it. A release or a model is given as NAME or NAME@N. `as_of` shows the
    catalogue as it stood at a change's number or at a time, which is UTC unless it has a zone. A user's mistake raises
    GwcatdbError.
    """

    def __init__(self, db: PathLike | None = None) -> None:
        self.database = Database(db)

    def __repr__(self) -> str:
        return f"Catalogue({str(self.database)!r})"

    def _listing(self, rows: Rows) -> pd.DataFrame:
        return noted(rows).to_frame()

    def curate(
        self,
        files: Tables = (),
        *,
        release: str,
        out: PathLike,
        on: str | None = None,
        recipe: str = DEFAULT_RECIPE,
        seed: int = DEFAULT_SEED,
        pipelines: Names = DEFAULT_PIPELINES,
        features: str = DEFAULT_FEATURES,
        site: bool = True,
        **options: Unpack[IngestOptions],
    ) -> Curation:
        """Ingest the files if there are any, train the default models if needed, score and report.

        `on` is the mock or the campaign to train on: by default the mock last given here, or at first the built-in
        ones. The report goes into the folder `out`. `options` are those of `ingest`.
        """
        from gwcatdb.workflows.curate import curate

        choices = {"recipe": recipe, "seed": seed, "pipelines": pipelines, "features": features}
        return noted(curate(self.database, user_tables(files), release, options, on, user_path(out), site, **choices))

    def report(
        self, releases: Names, *, out: PathLike, site: bool = True, **arguments: Unpack[ReportArguments]
    ) -> WrittenReport:
        """Write the files for a paper and, unless `site` is false, a site to browse, into the folder `out`.

        The releases must have been scored. `arguments` are the command's options, which `ReportArguments` lists.
        """
        from gwcatdb.publish.job import report

        return noted(report(self.database, as_names(releases), user_path(out), site, arguments))

    def freeze(self, name: str, releases: Names, *, out: PathLike, **arguments: Unpack[ReportArguments]) -> Frozen:
        """Pin a report under a name, and write the file `out` for a data release. It takes the options of `report`.

        The same request again only writes the stored file again. Another under that name is refused.
        """
        from gwcatdb.publish.freeze.job import freeze

        return noted_in_detail(freeze(self.database, name, as_names(releases), user_path(out), arguments))

    def export(
        self,
        releases: Names,
        *,
        out: PathLike | None = None,
        beside: Names = (),
        as_of: AsOf = None,
        public: bool = True,
    ) -> Exported:
        """Return the releases as one table with a row for each candidate, and write it to the file `out` if given.

        The suffix of `out` chooses its format. `beside` adds what other releases say of each event. Private notes, and
        who decided, are left out unless `public` is false.
        """
        from gwcatdb.candidates.export import export

        file = None if out is None else user_path(out)
        return noted(export(self.database, as_names(releases), file, as_names(beside), as_of, public))

    def crossmatch(self, release: str, others: Names, *, out: PathLike | None = None, as_of: AsOf = None) -> Crossmatch:
        """Return releases side by side, with a row for each event in the time that they share.

        `out` is as in `export`.
        """
        from gwcatdb.candidates.export import crossmatch

        file = None if out is None else user_path(out)
        return noted(crossmatch(self.database, [release, *as_names(others)], file, as_of))

    def frozen_report(self, name: str, *, out: PathLike) -> FrozenReport:
        """Write a freeze's tables into the folder `out`, byte for byte, whatever has happened since."""
        from gwcatdb.publish.freeze.stored import frozen_report

        return noted_in_detail(frozen_report(self.database, name, user_path(out)))

    def frozen_file(self, name: str, *, out: PathLike) -> Frozen:
        """Write a freeze's file again, byte for byte."""
        from gwcatdb.publish.freeze.stored import save_file

        return noted_in_detail(save_file(self.database, name, user_path(out)))

    def ingest(
        self, files: Tables = (), *, release: str, dry_run: bool = False, **options: Unpack[IngestOptions]
    ) -> IngestSummary | NamesSummary | CampaignSummary:
        """Store the files as the release's next revision, unless its newest has the same content.

        A pandas frame or an astropy table does for a file. A GWOSC list with no search's own figures adds its names,
        and makes no release. One file of the LVK's sensitivity injections is stored as a campaign. With `dry_run` the
        result says what would be stored, and nothing is. `options` are the command's, which `IngestOptions` describes.
        """
        from gwcatdb.ingest.request import ingest_files

        return ingest_files(self.database, files, release, options, dry_run=dry_run)

    def fetch(
        self,
        published: str,
        *,
        release: str | None = None,
        source: str | None = None,
        cache: PathLike | None = None,
        **options: Unpack[FetchOptions],
    ) -> IngestSummary | NamesSummary | CampaignSummary:
        """Download a release from Zenodo or a catalogue from GWOSC, and ingest it, by default under its own name.

        `source` is "zenodo" or "gwosc". By default it is Zenodo for the releases that are there.
        """
        from gwcatdb.ingest.fetch.job import fetch

        return fetch(self.database, published, release, source, cache, options)

    def segments(self, files: Paths, *, detector: str | None = None) -> StoredSegments:
        """Store when the detectors were observing, from text, GWOSC's timelines or LIGO_LW."""
        from gwcatdb.ingest.segments.job import segments

        return segments(self.database, user_paths(files), detector)

    def train(
        self,
        name: str,
        *,
        on: str,
        classifier: str | None = None,
        scores: TableLike | None = None,
        for_release: str | None = None,
        recipe: str = DEFAULT_RECIPE,
        tune: bool = False,
        seed: int = DEFAULT_SEED,
        pipelines: Names = DEFAULT_PIPELINES,
        features: str = DEFAULT_FEATURES,
    ) -> Trained:
        """Train a model on the mock or the campaign `on`, and store it as the next version of `name`.

        Give either a `classifier` to fit, or `scores`: the log-odds that your own gave to held-out candidates of `on`.
        The model reads only what `for_release` covers, if that is given. The same request twice adds one version.
        """
        from gwcatdb.models.train import train_requested

        supplied = None if scores is None else user_table(scores)
        choices = {"recipe": recipe, "tune": tune, "features": features, "pipelines": pipelines, "seed": seed}
        return noted_in_detail(train_requested(self.database, name, on, for_release, classifier, supplied, **choices))

    def score(self, releases: Names = (), *, models: Names = (), scores: TableLike | None = None) -> pd.DataFrame:
        """Score releases with models, store the scores, and return a row for each score run.

        By default it takes every release that has no labels, which includes every real one, and every model that fits.
        `status` says whether a run was added or was already stored. `scores` has the log-odds of one release, for one
        model that runs elsewhere.
        """
        from gwcatdb.models.score import score_releases

        supplied = None if scores is None else user_table(scores)
        return self._listing(score_releases(self.database, as_names(releases), as_names(models), supplied))

    def select(
        self, release: Names, *, fdr: float = DEFAULT_FDR, model: str | None = None, livetime_days: float | None = None
    ) -> Selection:
        """Select, from stored scores, the candidates that keep the expected share of noise within `fdr`.

        `release` may be several, which give one list: time that two of them searched belongs to the first. `fdr` is
        the false discovery rate, between 0 and 1. The model is by default `combined`; another gives the baseline by FAR
        alone. `livetime_days` is the time that one release searched: by default that of the stored segments, or else
        its span. Rejected and retracted events are left out.
        """
        from gwcatdb.analysis.selection.job import select

        return noted(select(self.database, as_names(release), fdr, model, livetime_days))

    def sensitivity(
        self,
        releases: Names = (),
        *,
        on: str,
        far: float | None = None,
        p_astro: float | None = None,
        fdr: float | None = None,
        out: PathLike | None = None,
    ) -> Sensitivity:
        """Apply the releases' list to the injections of the campaign `on`, and store the sensitive volumes.

        The list is that below a combined `far`, per year, which is 1 by default; or from a combined `p_astro` up; or
        that of `select` at `fdr`. With no release it is of the searches alone. `out` is an HDF5 file for a population
        code, or a folder, which also gets the events, a page and a table.
        """
        from gwcatdb.domain.sensitivity import Rule
        from gwcatdb.workflows.sensitivity import sensitivity

        rule, path = Rule.of(far, p_astro, fdr), None if out is None else user_path(out)
        return noted(sensitivity(self.database, as_names(releases), on, rule, path))

    def drift(
        self, release: str, *, model: str | None = None, livetime_days: float | None = None, out: PathLike | None = None
    ) -> PlottedDrift:
        """Test whether a scored release resembles the mock that its model was trained on.

        `livetime_days` is as in `select`. With `out`, it also writes the plots and a page into that folder.
        """
        from gwcatdb.analysis.drift.job import drift

        return noted(drift(self.database, release, model, livetime_days, optional_folder(out)))

    def evaluate(
        self,
        mock: str,
        *,
        out: PathLike,
        test: str | None = None,
        for_release: str | None = None,
        recipe: str = DEFAULT_RECIPE,
        splits: int | None = None,
        features: str = DEFAULT_FEATURES,
        pipelines: Names = DEFAULT_PIPELINES,
        signal_fraction: float = DEFAULT_SIGNAL_FRACTION,
        seed: int = DEFAULT_SEED,
        workers: int | None = None,
    ) -> Evaluation:
        """Validate a recipe on a mock, or from one mock to another. Stores the study, and writes its page into `out`.

        `splits` is by default 10 under the stable recipe and 100 under the paper's. `workers` is by default
        the number of cores, and never changes the result.
        """
        from gwcatdb.analysis.validation.evaluate import evaluate

        settings = study_settings(recipe, features, pipelines, seed, splits, signal_fraction)
        return noted(evaluate(self.database, settings, mock, test, for_release, workers, user_path(out)))

    def compare(self, release: str, models: Names = (), *, out: PathLike | None = None) -> pd.DataFrame:
        """Return a row for each candidate that any of the models up- or down-ranks, or on which they differ.

        Each row says which models agree. The models are by default a report's. With `out`, also writes a page that
        plots confidence against confidence.
        """
        from gwcatdb.analysis.validation.compare import compare

        return self._listing(compare(self.database, release, as_names(models), optional_folder(out)))

    def compare_figure(self, release: str, models: Names = ()) -> Figure:
        """Return the plot of `compare`, of one model's confidence against another's, as a matplotlib figure."""
        from gwcatdb.analysis.validation.compare import compare_figure

        return compare_figure(self.database, release, as_names(models))

    def explain(
        self,
        event: str | None = None,
        *,
        release: str | None = None,
        models: Names = (),
        background: str | None = None,
        out: PathLike | None = None,
    ) -> Explained:
        """Explain the score of one event or, with no event, of every candidate of `release`.

        The result gives what each input added to the log-odds. A classifier's baseline is set by its mock's signals at
        the threshold, or by the release `background`. With `out`, it also writes the figures and the contributions into
        that folder. Nothing is stored.
        """
        from gwcatdb.analysis.explain.job import explain

        return noted(explain(self.database, event, release, as_names(models), background, optional_folder(out)))

    def history(self, event: str | float, *, as_of: AsOf = None) -> pd.DataFrame:
        """Return all that the catalogue has said of one event, in order, with a row for each entry.

        `kind` is trigger, score, review, coverage, rename, retraction, drop, supersession, listing or followup.
        `event` is a name, an alias, a superevent id or a GPS time.
        """
        from gwcatdb.history.job import history

        return self._listing(history(self.database, event, as_of))

    def log(self, *, since: AsOf = None, as_of: AsOf = None) -> pd.DataFrame:
        """Return the change log: who stored what and when, oldest first. Times are UTC.

        `since` keeps only what was stored after a time, or after the change with that number.
        """
        return self._listing(inventory.log(self.database, as_of, since))

    def releases(self, *, as_of: AsOf = None) -> pd.DataFrame:
        """Return a row for each revision of each release."""
        return self._listing(inventory.releases(self.database, as_of))

    def models(self, *, as_of: AsOf = None) -> pd.DataFrame:
        """Return a row for each version of each model."""
        return self._listing(inventory.models(self.database, as_of))

    def freezes(self, *, as_of: AsOf = None) -> pd.DataFrame:
        """Return a row for each freeze."""
        return self._listing(inventory.freezes(self.database, as_of))

    def studies(self, number: int | None = None, *, as_of: AsOf = None) -> pd.DataFrame:
        """Return a row for each study that `evaluate` stored, or the metrics of the one with this number."""
        return self._listing(inventory.studies(self.database, number, as_of))

    def sql(self, query: str, parameters: Mapping[str, object] | None = None) -> pd.DataFrame:
        """Run one read-only query, and return its rows. `parameters` gives the value of each :name in it."""
        return self._listing(sql.sql(self.database, query, parameters))

    def sql_batches(self, query: str, parameters: Mapping[str, object] | None = None) -> Iterator[pd.DataFrame]:
        """Run one read-only query, and give its rows some thousands at a time. There is always a first batch."""
        for rows in sql.sql_batches(self.database, query, parameters):
            yield self._listing(rows)

    def diff(
        self,
        a: str,
        b: str | None = None,
        *,
        model: str | None = None,
        against: str | None = None,
        release: str | None = None,
        flips: bool = False,
        as_of: AsOf = None,
        out: PathLike | None = None,
        style: str = "plain",
    ) -> Diff | FreezeDiff:
        """Return what changed from A to B, event by event, and why.

        They are two releases or revisions, or two model versions. Either may be a freeze's name. With a freeze alone, B
        is its releases as they are now. `model` scores A, and B too unless `against` does. Two versions are compared on
        `release`. `flips` keeps only reviews, renames, and the rows that cross into or out of a list, the catalogue or
        a combined p_astro of 0.5. With `out`, they are also written there as the table `changes`.
        """
        from gwcatdb.history.diff.job import diff

        return noted(diff(self.database, a, b, model, against, release, flips, as_of, optional_folder(out), style))

    def what_if(
        self,
        subject: TableLike | float,
        *,
        set: Alterations = (),
        without: Names = (),
        release: str | None = None,
        models: Names = (),
        far_unit: str | None = None,
        pipeline: str | None = None,
    ) -> pd.DataFrame:
        """Return the scores that an event would get with altered triggers, or that a file's candidates would get.

        For an event, `set` is such as {"gstlal.far_per_year": 0.02}, and `without` names pipelines whose triggers to
        leave out. A file needs a `release`, whose coverage applies. Nothing is stored.
        """
        from gwcatdb.history.what_if.job import what_if

        rows = what_if(self.database, subject, set, as_names(without), release, as_names(models), far_unit, pipeline)
        return self._listing(rows)

    def review(
        self,
        event: str | float,
        *,
        status: str | None = None,
        note: str | None = None,
        by: str | None = None,
        public: bool = False,
        overrule: bool = False,
    ) -> Review:
        """Record a decision on an event or, with no `status`, add a note to the one that stands. No score changes.

        `status` is "accepted", which puts it in the catalogue; "rejected", which takes it out of that, the lists and
        the selection; or "follow-up". `by` names who decided, if not you. To replace someone else's decision needs
        `overrule`. Reports and freezes show the status, and the note too if it is `public`.
        """
        return review.review(self.database, event, status, note, by, public, overrule)

    def review_from(
        self, table: TableLike, *, by: str | None = None, public: bool = False, overrule: bool = False
    ) -> Reviews:
        """Record the decisions in a filled-in `export`, in one transaction. What is unchanged is skipped.

        To replace a decision of someone else's that the table did not show needs `overrule`.
        """
        from gwcatdb.editing.review_sheet import review_sheet

        return review_sheet(self.database, user_table(table), by, public, overrule)

    def rename(self, event: str | float, name: str) -> Renamed:
        """Give an event another name. The old one still finds it, and `as_of` and freezes keep that of their day."""
        from gwcatdb.editing.rename import rename

        return rename(self.database, event, name)

    def retract(
        self,
        subject: str,
        *,
        reason: str,
        kind: str | None = None,
        with_models: bool = False,
        supersedes: str | None = None,
    ) -> Retraction:
        """Withdraw a revision or a model version, given as NAME@N, or a GWOSC list, given by its name. It is for good.

        `kind`, "release", "model" or "list", is for a name that is several. A training mock's revision needs
        `with_models`, which also retracts the versions that were trained on it. With `supersedes`, the subject is
        a release's name, and only the record that it replaces that one is taken back.
        """
        if supersedes is not None:
            return retract.retract_supersession(self.database, subject, supersedes, reason)
        return retract.retract(self.database, subject, reason, kind=kind, with_models=with_models)

    def followup_prepare(
        self,
        events: Names = (),
        *,
        out: PathLike,
        up_ranked: str | None = None,
        models: Names = (),
        chirp_mass: float | Mapping[str | None, float] | None = None,
        detectors: Names = (),
        seed: int = DEFAULT_SEED,
    ) -> pd.DataFrame:
        """Write a bilby_pipe configuration and a prior for each event, or for each that a release up-ranks.

        Returns a row for each event. `chirp_mass` is in solar masses, in the detector frame, by event. One number
        serves a single event, or all that have none.
        """
        from gwcatdb.followup.jobs.prepare import prepare

        names, folder = as_names(events), user_path(out)
        rows = prepare(self.database, names, up_ranked, as_names(models), chirp_mass, as_names(detectors), folder, seed)
        return self._listing(rows)

    def followup_run(
        self,
        event: str,
        *,
        strain: Paths,
        quick: bool = False,
        chirp_mass: float | None = None,
        out: PathLike = DEFAULT_FOLDER,
        seed: int = DEFAULT_SEED,
        workers: int = 1,
    ) -> Added:
        """Estimate an event's parameters with Bilby from local strain, write the result into `out`, and store it.

        A quick run gives a preview. `chirp_mass` replaces the triggers' own, in solar masses, in the detector frame.
        """
        from gwcatdb.followup.jobs.run import run

        return run(self.database, event, user_paths(strain), quick, chirp_mass, user_path(out), seed, workers)

    def followup_add(self, event: str, file: PathLike, *, label: str | None = None) -> Added:
        """Store an event's posterior from a file of Bilby, PESummary, PyCBC or GWTC-1.

        `label` picks one of the analyses in a PESummary or GWTC-1 file.
        """
        from gwcatdb.followup.jobs.add import add

        return add(self.database, event, user_path(file), label)

    def followup_spectrogram(
        self,
        event: str,
        *,
        strain: Paths = (),
        download: bool = False,
        detectors: Names = (),
        chirp_mass: float | None = None,
        out: PathLike = DEFAULT_FOLDER,
    ) -> list[Path]:
        """Store a spectrogram of an event for each detector, write them into `out`, and return their paths.

        The strain is that of the files `strain` or, with `download`, GWOSC's. `chirp_mass` sets the inspiral's track,
        in solar masses, in the detector frame.
        """
        from gwcatdb.followup.jobs.spectrogram import spectrogram

        files = user_paths(strain)
        return spectrogram(self.database, event, files, download, as_names(detectors), chirp_mass, user_path(out))

    def followup_list(
        self, events: Names = (), *, up_ranked: str | None = None, models: Names = (), as_of: AsOf = None
    ) -> pd.DataFrame:
        """Return a row for every stored posterior, and for each detector's newest spectrogram.

        An event that was asked for and has neither gets a row whose `kind` is "none".
        """
        from gwcatdb.followup.jobs.lookups import followups

        return self._listing(followups(self.database, as_names(events), up_ranked, as_names(models), as_of))

    def followup_show(self, event: str, *, as_of: AsOf = None) -> pd.DataFrame:
        """Return a summary of the event's posterior, with a row for each parameter.

        A row has the unit, the median, the 5th and 95th percentiles and the maximum-likelihood value. The posterior is
        the one that reports show.
        """
        from gwcatdb.followup.jobs.lookups import summaries

        return self._listing(summaries(self.database, event, as_of))

    def followup_samples(self, event: str, *, as_of: AsOf = None) -> pd.DataFrame:
        """Return the thinned samples of the posterior that reports show, with a column for each parameter."""
        from gwcatdb.followup.jobs.lookups import samples

        return self._listing(samples(self.database, event, as_of))

    def check(self, *, sample: int = DEFAULT_SAMPLE, seed: int = DEFAULT_SEED) -> Checked:
        """Audit the database, and compute `sample` scores of each score run again.

        Raises a GwcatdbError whose `faults` say what is wrong, if anything is.
        """
        from gwcatdb.workflows.check import check

        return check(self.database, sample=sample, seed=seed)

    def copy(self, target: PathLike) -> Copied:
        """Copy everything into an empty database: a SQLite file or a PostgreSQL URL. All is copied, or nothing."""
        from gwcatdb.db.copy import copy_database

        return copy_database(self.database, Database(target))

    def upgrade(self) -> Upgrade:
        """Migrate the schema to this gwcatdb's, after backing up a SQLite file."""
        from gwcatdb.db.upgrade import upgrade

        return upgrade(self.database)

    def refresh(self, releases: Names = ()) -> Refreshed:
        """Score releases with today's default models, training those if needed, and sum up what moved.

        By default it takes every release that has scores or has no labels, which includes every real one. A model keeps
        the seed, pipelines, features and mock that were chosen for it.
        """
        from gwcatdb.workflows.refresh import refresh

        return noted(refresh(self.database, as_names(releases)))
