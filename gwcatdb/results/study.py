"""What a validation study found."""

from dataclasses import dataclass
from typing import Any

from gwcatdb.domain.prose import counted
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.studies import StudySettings, study_caveat
from gwcatdb.results.study_design import Subjects
from gwcatdb.stats.validation.splits import Design, SplitResult
from gwcatdb.stats.validation.summary import Summary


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
        return Rows.from_frame(self.summary.metrics).records()
