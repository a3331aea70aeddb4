"""What `export` and a paper's tables add to the `COLUMNS`: other releases' figures, and the models."""

from collections.abc import Iterable

from gwcatdb.candidates.beside import SAID_COLUMNS, OtherRelease
from gwcatdb.domain.records import ModelVersion, ScoreRun
from gwcatdb.output.table import Field

MODELS = Field("models", "Model versions, with their recipes")
TRAINED_ON = Field("trained_on", "Mock that the models were trained on")


def other_release_fields(other: OtherRelease) -> list[Field]:
    """The fields for what another release says of each event."""
    return [Field.of(column.of(other.label, str(other.revision))) for column in SAID_COLUMNS.values()]


def data_source(runs: Iterable[ScoreRun]) -> dict[str, str]:
    """The fields `models` and `trained_on`."""
    versions = [run.version for run in runs]
    mocks = dict.fromkeys(version.trained_on for version in versions)
    return {"models": "; ".join(map(with_recipe, versions)), "trained_on": "; ".join(mocks)}


def with_recipe(version: ModelVersion) -> str:
    return f"{version} ({version.recipe})" if version.recipe else str(version)
