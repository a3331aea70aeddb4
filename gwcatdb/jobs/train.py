"""Train: add model versions, unless the ones asked for are there."""

import logging
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.models import add_version
from gwcatdb.db.registry import load_registry, read_registry
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.coverage import Coverage, Pair, wanted_inputs
from gwcatdb.domain.names import check_new_name
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion, Revision, TrainedModel
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.domain.units import NO_FAR_CUT
from gwcatdb.jobs.simulate import training_mock
from gwcatdb.results.arrays import choose_inputs, load_mock
from gwcatdb.stats import recipes
from gwcatdb.stats.classifiers import member_class
from gwcatdb.stats.recipes.tuning import tuned

log = logging.getLogger(__name__)

_LIBRARIES = ("gwcatdb", "numpy", "scipy", "scikit-learn", "xgboost", "xgboost-cpu")


@dataclass(frozen=True)
class Trained:
    """A model version that was asked for. `is_new` is false where a stored one was reused."""

    version: ModelVersion
    is_new: bool

    @property
    def caveat(self) -> str:
        return simulation_caveat([self.version])

    def __str__(self) -> str:
        version = self.version
        pipelines = listed(map(printed_pipeline, version.pipelines))
        tried = {name for point in member_class(version.settings.classifier).GRID for name in point}
        sizes = (f"{name} {value}" for name, value in version.settings.hyperparameters.items() if name in tried)
        found = f" Tuning chose {listed(sizes)}."
        return (
            f"{version}: {'trained' if self.is_new else 'already trained'} on {version.training} "
            f"({version.training.kind}) by the {version.settings.recipe} recipe, with {len(version.inputs)} inputs "
            f"from {pipelines}; test AUC {version.test_auc:.3f}.{found if version.settings.is_tuned else ''}"
        )


def train(database: Database, name: str, settings: ModelSettings, on: str, for_release: str | None) -> Trained:
    check_new_name("model", name)
    target = read_registry(database).revision(for_release) if for_release else None
    mock = training_mock(database, on)
    return Fitted(database, {name: settings}, mock, (target or mock).coverage).store()[0]


class Fitted:
    """Models of one recipe, fitted to suit a coverage, and not stored until `store`.

    A name's highest fitting version is reused if it has this training revision and these settings.
    """

    def __init__(self, database: Database, models: Mapping[str, ModelSettings], mock: Revision, coverage: Coverage):
        self._database, self._models, self._mock, self.coverage = database, models, mock, coverage
        missing = [name for name, version in self._reusable(read_registry(database)).items() if not version]
        shared, self._fitted = mock.coverage & coverage, {}
        training_sets: dict[tuple[Pair, ...], recipes.Mock] = {}
        for position, name in enumerate(missing, start=1):
            settings = models[name]
            inputs, cut_hz = choose_inputs(settings, mock, coverage), settings.far_cut_hz(shared)
            if inputs not in training_sets:
                if left_out := shared.describe_missing(wanted_inputs(settings.pipelines, settings.features)):
                    log.warning("Training without what is not covered: %s.", left_out)
                with database.reading() as connection:
                    training_sets[inputs] = load_mock(connection, mock, inputs, cut_hz or NO_FAR_CUT)
            log.info("Training %s on %s (%d of %d)", name, mock, position, len(missing))
            self._fitted[name] = _fit(settings, mock, training_sets[inputs], cut_hz)

    def store(self) -> list[Trained]:
        """Store the fitted models, except those that another writer has stored meanwhile."""
        with self._database.writing() if self._fitted else self._database.reading() as connection:
            registry = load_registry(connection)
            found = self._reusable(registry)
            if numbers := {name: len(registry.versions_of(name)) + 1 for name in self._fitted if not found[name]}:
                # This refuses a mock that a colleague retracted while the models were being fitted.
                mock = registry.revision(str(self._mock))
                versions = listed(f"{name}@{number}" for name, number in numbers.items())
                change_id = log_change(connection, "train", f"{versions} on {mock}")
                for name, number in numbers.items():
                    add_version(connection, self._fitted[name], name=name, number=number, change_id=change_id)
                found = self._reusable(load_registry(connection))
        if not all(found.values()):
            # Another writer has put a different version above one that we meant to reuse.
            return Fitted(self._database, self._models, self._mock, self.coverage).store()
        return [Trained(version, name in numbers) for name, version in found.items() if version]

    def _reusable(self, registry: Registry) -> dict[str, ModelVersion | None]:
        found = {name: registry.highest_fitting(name, self.coverage) for name in self._models}
        return {
            name: each
            if each and each.settings.answers(self._models[name]) and each.training.id == self._mock.id
            else None
            for name, each in found.items()
        }


def library_versions() -> dict[str, str]:
    """The versions of Python and of the libraries that a number can depend on."""
    installed = {each.name: each.version for name in _LIBRARIES for each in metadata.distributions(name=name)}
    return {"python": platform.python_version(), **installed}


def _fit(settings: ModelSettings, mock: Revision, rows: recipes.Mock, far_cut_hz: float | None) -> TrainedModel:
    recipes.procedure(settings.recipe).require_enough(rows)
    settings = tuned(settings, rows) if settings.is_tuned else settings
    figures: dict[str, Any] = vars(recipes.fit(settings, rows)) | {"library_versions": library_versions()}
    parts = figures.pop("predictor").to_parts()
    return TrainedModel(settings, rows.inputs, far_cut_hz, mock, parts=parts, **figures)
