"""The cost of SHAP values, and the error from sampling an MLP's coalitions. Run: python benchmarks/explanations.py"""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

from gwcatdb.db.database import Database
from gwcatdb.domain.methods import DEFAULT_CLASSIFIERS
from gwcatdb.ingest.mocks.simulated import training_mock
from gwcatdb.models import recipes
from gwcatdb.models.classifiers import shapley
from gwcatdb.models.classifiers.predictor import Predictor
from gwcatdb.models.loading import load_mock
from gwcatdb.models.recipes import model_settings

CANDIDATES = 800
#: The error is measured on this many candidates, against this many coalitions: all that 11 inputs have.
CHECKED, MANY_COALITIONS = 40, 4096


def simulated_mdc(database: Database, features: str) -> recipes.Mock:
    revision = training_mock(database, "simulated-mdc")
    inputs = model_settings("lr", features=features).inputs(revision.coverage)
    with database.reading() as connection:
        return load_mock(connection, revision, inputs, revision.coverage.far_cut_hz)


def explain(predictor: Predictor, mock: recipes.Mock, count: int) -> shapley.Attribution:
    """No training row has these keys, so every member explains every candidate, as in a real release."""
    return shapley.attribute(predictor, mock.matrix[:count], np.full(count, -1), predictor.training.background)


def print_error(predictor: Predictor, mock: recipes.Mock) -> None:
    found = explain(predictor, mock, CHECKED).contributions
    with patch.object(shapley, "COALITIONS", MANY_COALITIONS):
        better = explain(predictor, mock, CHECKED).contributions
    error = np.abs(found - better)
    print(
        f"mlp, {len(mock.inputs)} inputs: mean error {error.mean():.3f}, worst {error.max():.3f}, "
        f"mean size {np.abs(better).mean():.2f}"
    )


def main(database: Database) -> None:
    mock = simulated_mdc(database, "basic")
    for classifier in DEFAULT_CLASSIFIERS:
        predictor = recipes.fit(model_settings(classifier), mock).predictor
        # Keeps the import of shap out of the time.
        explain(predictor, mock, 1)
        start = time.process_time()
        explain(predictor, mock, CANDIDATES)
        print(f"{classifier}, {len(mock.inputs)} inputs: {time.process_time() - start:.1f} CPU-seconds")
        if classifier == "mlp":
            print_error(predictor, mock)
    full = simulated_mdc(database, "full")
    print_error(recipes.fit(model_settings("mlp", recipe="paper"), full).predictor, full)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Database(Path(scratch, "benchmark.sqlite")))
