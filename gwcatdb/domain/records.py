"""What the database says about a revision, a model version and a score run."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from gwcatdb.domain.coverage import Coverage, Pair, describe_pairs, pipelines_of
from gwcatdb.domain.settings import ModelSettings


@dataclass(frozen=True)
class Change:
    """One entry of the change log. `id` is its place in the sequence, and `made_at` is in UTC."""

    id: int
    made_at: datetime
    user_name: str
    verb: str
    summary: str


@dataclass(frozen=True)
class Source:
    """A file that a revision was read from. `role` is "triggers" or "injections"."""

    file_name: str
    sha256: str
    role: str
    format: str


@dataclass(frozen=True)
class Revision:
    """One immutable state of a release."""

    id: int
    release_id: int
    release: str
    number: int
    is_mock: bool
    is_simulated: bool
    content_sha256: str
    coverage: Coverage
    declared_pipelines: tuple[str, ...]
    far_cut_is_declared: bool
    n_triggers: int
    n_candidates: int
    n_signals: int | None
    n_injections: int
    sources: tuple[Source, ...]
    change: Change
    is_retracted: bool

    def __str__(self) -> str:
        return f"{self.release}@{self.number}"

    @property
    def is_labelled(self) -> bool:
        return self.n_signals is not None

    @property
    def kind(self) -> str:
        """ "real", "mock" or, where our simulator made the triggers, "simulated mock"."""
        return "simulated mock" if self.is_simulated else "mock" if self.is_mock else "real"


@dataclass(frozen=True)
class ModelVersion:
    """A fitted and calibrated classifier, without its arrays."""

    id: int
    name: str
    number: int
    settings: ModelSettings
    inputs: tuple[Pair, ...]
    training: Revision
    n_training: int
    n_calibration_signals: int
    n_calibration_noise: int
    test_auc: float | None
    library_versions: Mapping[str, Any]
    change: Change
    is_retracted: bool

    def __str__(self) -> str:
        return f"{self.name}@{self.number}"

    @property
    def pipelines(self) -> tuple[str, ...]:
        """The pipelines that it takes inputs from, which may be fewer than its settings asked for."""
        return pipelines_of(self.inputs)

    def fits(self, coverage: Coverage) -> bool:
        """Whether training anew for this coverage would choose the inputs that this version has."""
        return self.settings.inputs(coverage & self.training.coverage) == self.inputs

    def can_score(self, coverage: Coverage) -> bool:
        """Whether all of its inputs are covered. A version that can score and does not fit is narrower."""
        return coverage.pairs.issuperset(self.inputs)

    def why_unfit(self, revision: Revision) -> str:
        """Finish the sentence "lr@2 ..." for a revision that it does not fit."""
        if missing := revision.coverage.describe_missing(self.inputs):
            return f"needs what {revision} does not cover: {missing}"
        chosen = self.settings.inputs(revision.coverage & self.training.coverage)
        unused = describe_pairs(pair for pair in chosen if pair not in self.inputs)
        return f"is narrower than {revision} allows: it leaves out {unused}"


@dataclass(frozen=True)
class ScoreRun:
    """One model version's scores of one revision."""

    id: int
    revision: Revision
    version: ModelVersion
    fits: bool
    n_scored: int
    change: Change
