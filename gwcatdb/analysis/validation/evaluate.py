"""Evaluate: run a validation study, store it, and write its page."""

import logging
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from gwcatdb.analysis.validation import study_page
from gwcatdb.analysis.validation.running import run_splits
from gwcatdb.analysis.validation.study import Study, Subjects, design_study
from gwcatdb.analysis.validation.study_tables import metrics_table
from gwcatdb.analysis.validation.summary import summarise
from gwcatdb.db.database import Database
from gwcatdb.db.registry import read_registry, registry_or_empty
from gwcatdb.db.studies import add_study
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.studies import StudySettings
from gwcatdb.domain.wrapping import wrapped
from gwcatdb.ingest.mocks.simulated import training_mock
from gwcatdb.models.train import library_versions
from gwcatdb.output.folder import require_free, write_output
from gwcatdb.output.page import PAGE
from gwcatdb.output.plotted import Plotted
from gwcatdb.simulation.presets import BUILT_IN_MOCKS

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Evaluation(Plotted):
    """A stored study: its number, the page to open, and `metrics.csv` as a frame."""

    number: int
    page: Path
    metrics: pd.DataFrame
    summary: str
    caveat: str

    def __str__(self) -> str:
        return f"{wrapped(self.summary.splitlines())}\nOpen {self.page}"


def evaluate(
    database: Database,
    settings: StudySettings,
    mock: str,
    test: str | None,
    for_release: str | None,
    workers: int | None,
    out: Path,
) -> Evaluation:
    if workers is not None and workers < 1:
        raise InputError(f"--workers is {workers}, but must be at least 1.")
    require_free(out, "evaluate", [PAGE, "metrics.csv"])
    target = read_registry(database).revision(for_release) if for_release else None
    # Built-in mocks come last, so that a misspelt name is refused before one is simulated and stored.
    names = sorted(filter(None, [mock, test]), key=lambda name: name in BUILT_IN_MOCKS)
    mocks = {
        name: training_mock(database, name) if name in BUILT_IN_MOCKS else registry_or_empty(database).revision(name)
        for name in names
    }
    subjects = Subjects(mocks[mock], mocks[test] if test else None, target)
    with database.reading() as connection:
        design = design_study(connection, settings, subjects)
    results = run_splits(design, settings.seed, settings.n_splits, workers)
    study = Study(settings, subjects, design, summarise(results, design.tested, settings.signal_fraction), results[0])
    record = {
        **asdict(settings),
        **{f"{role}_revision_id": revision and revision.id for role, revision in vars(subjects).items()},
        "inputs": {features: rows.inputs for features, rows in design.training.mocks.items()},
        "hyperparameters": {each.classifier: dict(each.hyperparameters) for each in design.classifiers},
        "library_versions": library_versions(),
    }
    with database.writing() as connection:
        number, is_new = add_study(connection, record, study.metric_records(), str(study))
    log.info("Writing the study")
    write_output(out, "evaluate", study_page.study_files(study, number))
    summary = f"Study {number}, {'stored' if is_new else 'already stored'}: {study}.\n{study_page.study_summary(study)}"
    metrics, draw = metrics_table(study).rows().to_frame(), partial(study_page.study_figures, study)
    return Evaluation(number, out / PAGE, metrics, summary, study.caveat, draw=draw)
