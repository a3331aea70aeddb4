"""Evaluate: run a validation study, and store it."""

from dataclasses import asdict, dataclass
from typing import Any

from gwcatdb.db.database import Database
from gwcatdb.db.studies import add_study
from gwcatdb.domain.prose import counted
from gwcatdb.domain.studies import StudySettings, study_caveat
from gwcatdb.jobs.study_design import Subjects, design_study
from gwcatdb.jobs.train import library_versions
from gwcatdb.stats.validation.running import run_splits
from gwcatdb.stats.validation.splits import Design, SplitResult
from gwcatdb.stats.validation.summary import Summary, summarise


@dataclass(frozen=True)
class Study:
    """A study's result. `first_split` keeps each test candidate's confidences, for the plots that show one split."""

    settings: StudySettings
    subjects: Subjects
    design: Design
    summary: Summary
    first_split: SplitResult

    def __str__(self) -> str:
        mock, test, target = self.subjects.mock, self.subjects.test, self.subjects.target
        return (
            f"the {self.settings.recipe} recipe, trained on {mock} ({mock.kind}) and tested on "
            f"{f'the whole of {test} ({test.kind})' if test else 'a held-out tenth of it'}"
            f"{f', for what {target} covers' if target else ''}; "
            f"{counted(self.settings.n_splits, 'split')}, seed {self.settings.seed}"
        )

    @property
    def caveat(self) -> str:
        return study_caveat([self.subjects.mock, self.subjects.test])

    def metric_records(self) -> list[dict[str, Any]]:
        """The metrics, with None for one that is not defined."""
        metrics = self.summary.metrics
        return [dict(row) for _, row in metrics.astype(object).where(metrics.notna(), None).iterrows()]


def run_study(database: Database, settings: StudySettings, subjects: Subjects, workers: int | None) -> Study:
    """Nothing is written."""
    with database.reading() as connection:
        design = design_study(connection, settings, subjects)
    results = run_splits(design, settings.seed, settings.n_splits, workers)
    return Study(settings, subjects, design, summarise(results, design.tested, settings.signal_fraction), results[0])


def store_study(database: Database, study: Study) -> tuple[int, bool]:
    """The study's number, and whether it is new."""
    record = {
        **asdict(study.settings),
        **{f"{role}_revision_id": revision and revision.id for role, revision in vars(study.subjects).items()},
        "inputs": {features: mock.inputs for features, mock in study.design.training.mocks.items()},
        "hyperparameters": {each.classifier: dict(each.hyperparameters) for each in study.design.classifiers},
        "library_versions": library_versions(),
    }
    with database.writing() as connection:
        return add_study(connection, record, study.metric_records(), str(study))
