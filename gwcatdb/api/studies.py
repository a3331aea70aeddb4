"""Validating, comparing and explaining models."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from gwcatdb.api import study_lookups
from gwcatdb.api.base import CatalogueBase, Names, PathLike, as_names, to_frame
from gwcatdb.db.registry import load_registry
from gwcatdb.db.revisions import load_named_candidates
from gwcatdb.domain.caveats import warn_of_simulation
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.files import require_writable_folder, user_path
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.settings import DEFAULT_FEATURES, DEFAULT_RECIPE, DEFAULT_SEED
from gwcatdb.domain.studies import DEFAULT_SIGNAL_FRACTION, study_settings
from gwcatdb.jobs.find import find_event
from gwcatdb.jobs.simulate import training_mock
from gwcatdb.reporting.output import require_free, write_output
from gwcatdb.simulation.presets import BUILT_IN_MOCKS

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """A stored study: its number, the page to open, and `metrics.csv` as a frame."""

    number: int
    page: Path
    metrics: pd.DataFrame = field(repr=False)
    summary: str

    def __str__(self) -> str:
        return f"{self.summary}\nOpen {self.page}"


@dataclass(frozen=True)
class Explained:
    """`contributions` has a row for each model, candidate and input, and `importance` for each model and input.

    `sentences` says what decided an event, by model version. `files` are those written.
    """

    contributions: pd.DataFrame = field(repr=False)
    importance: pd.DataFrame = field(repr=False)
    sentences: dict[str, str]
    files: list[Path]
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


# Each method imports its own job, since matplotlib, SciPy and joblib would slow every other command's start.
class Studying(CatalogueBase):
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
        from gwcatdb.jobs.evaluate import run_study, store_study
        from gwcatdb.jobs.study_design import Subjects
        from gwcatdb.reporting.studies.page import PAGE
        from gwcatdb.reporting.studies.study_page import study_files, study_summary
        from gwcatdb.reporting.studies.study_tables import metrics_table

        settings = study_settings(
            recipe=recipe,
            features=features,
            pipelines=pipelines,
            seed=seed,
            splits=splits,
            signal_fraction=signal_fraction,
        )
        if workers is not None and workers < 1:
            raise InputError(f"--workers is {workers}, but must be at least 1.")
        require_free(folder := user_path(out), "evaluate", [PAGE, "metrics.csv"])
        target = self._registry().revision(for_release) if for_release else None
        # Built-in mocks come last, so that a misspelt name is refused before one is simulated and stored.
        names = sorted(filter(None, [mock, test]), key=lambda name: name in BUILT_IN_MOCKS)
        mocks = {name: training_mock(self.database, name) for name in names}
        subjects = Subjects(mocks[mock], mocks[test] if test else None, target)
        _warn_of_retractions(*mocks.values(), target)
        study = run_study(self.database, settings, subjects, workers)
        number, is_new = store_study(self.database, study)
        log.info("Writing the study")
        write_output(folder, "evaluate", study_files(study, number))
        if study.caveat:
            log.warning(study.caveat)
        summary = f"Study {number}, {'stored' if is_new else 'already stored'}: {study}.\n{study_summary(study)}"
        return Evaluation(number, folder / PAGE, to_frame(metrics_table(study).rows()), summary)

    def studies(self, number: int | None = None, *, as_of: str | int | None = None) -> pd.DataFrame:
        """A row for each stored study, or the metrics of the one with this number."""
        return to_frame(study_lookups.studies(self.database, number, as_of))

    def compare(self, release: str, models: Names, *, out: PathLike | None = None) -> pd.DataFrame:
        """The candidates that any of the models up- or down-ranks, or on which they differ, and which models agree.

        With `out`, also writes a page that plots confidence against confidence. Nothing is stored.
        """
        from gwcatdb.jobs.compare import compare
        from gwcatdb.reporting.studies.comparison import agreement_table, comparison_files, comparison_summary

        folder = _writable(out)
        comparison = compare(self.database, release, as_names(models))
        _warn_of_retractions(comparison.revision, *comparison.versions)
        if folder:
            write_output(folder, "compare", comparison_files(comparison))
        log.warning(comparison_summary(comparison))
        warn_of_simulation(comparison.versions)
        return to_frame(agreement_table(comparison).rows())

    def explain(
        self,
        event: str | None = None,
        *,
        release: str | None = None,
        models: Names = (),
        background: str | None = None,
        out: PathLike | None = None,
    ) -> Explained:
        """What each input added to the log-odds of one event or, with no event, of every candidate of `release`.

        The baseline is set by each version's stored sample of its mock, or by the release `background`.
        With `out`, also writes the figures and the contributions. Nothing is stored.
        """
        from gwcatdb.jobs.explain_choices import choose_candidate, choose_versions, explain_with_each
        from gwcatdb.reporting.studies import explanation_tables as tables

        if not event and not release:
            raise InputError("Give an EVENT to explain, or --release for all of a release's candidates.")
        folder = _writable(out)
        with self.database.reading() as connection:
            registry, candidate = load_registry(connection), None
            if event:
                found = find_event(connection, event)
                revision, candidate_id = choose_candidate(connection, registry, found, release)
                candidate, events = (found, candidate_id), {candidate_id: found.name}
            else:
                revision = registry.revision(str(release))
                names = load_named_candidates(connection, revision)["event"]
                events = dict(zip(names.index, names, strict=True))
            versions = choose_versions(registry, revision, as_names(models))
            reference = registry.revision(background) if background else None
            explanations = explain_with_each(connection, revision, versions, candidate, reference)
        _warn_of_retractions(revision, reference, *versions)
        warn_of_simulation(versions)
        contributions, importance = tables.contribution_rows(explanations, events), tables.importance_rows(explanations)
        name = candidate[0].name if candidate else None
        written = []
        if folder:
            from gwcatdb.reporting.studies.explanation_figures import explanation_files

            files = explanation_files(explanations, name, contributions, importance)
            written = write_output(folder, "explain", files, adds=True)
        return Explained(
            contributions=to_frame(contributions),
            importance=to_frame(importance),
            sentences={str(each.version): each.sentence(0) for each in explanations if name},
            files=written,
            text="\n\n".join(
                tables.event_text(each, name) if name else tables.release_text(each) for each in explanations
            ),
        )


def _writable(out: PathLike | None) -> Path | None:
    if out is None:
        return None
    require_writable_folder(folder := user_path(out))
    return folder


def _warn_of_retractions(*used: Revision | ModelVersion | None) -> None:
    for each in used:
        if each and each.is_retracted:
            log.warning("%s is retracted.", each)
