"""What must be said wherever a confidence is shown."""

from collections.abc import Iterable

from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion

MEANING_OF_CONFIDENCE = (
    "Confidence is not a probability of being real, and a cut on it does not fix purity: a cut at 0.5 drops, "
    "by construction, half of the signals that resemble the calibration set, counting any lost to a FAR cut."
)


def simulation_caveat(versions: Iterable[ModelVersion]) -> str:
    """The sentence for models that were trained on our simulator's triggers. Empty if none was."""
    mocks = sorted({str(version.training) for version in versions if version.training.is_simulated})
    if not mocks:
        return ""
    return (
        f"Scores from models trained on {listed(mocks)} rest on simulated training data: triggers from "
        "the gwcatdb simulator, not from the real pipelines."
    )
