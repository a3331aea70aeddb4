"""Train: add model versions, unless the ones asked for are there."""

import logging
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata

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
from gwcatdb.domain.registry import Registry, require_standing
from gwcatdb.domain.settings import ModelSettings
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


def train_one(database: Database, name: str, settings: ModelSettings, on: str, for_release: str | None) -> Trained:
    check_new_name("model", name)
    target = read_registry(database).revision(for_release).coverage if for_release else None
    return train(database, {name: settings}, training_mock(database, on), target)[0]


def train(
    database: Database, models: Mapping[str, ModelSettings], mock: Revision, target: Coverage | None = None
) -> list[Trained]:
    """Give each name a version with these settings that fits `target`, or else the mock itself.

    The name's highest fitting version is reused if it has this training revision and these settings.
    """
    coverage = target or mock.coverage
    fitted = fit_missing(database, read_registry(database), models, mock, coverage)
    return store_models(database, models, fitted, mock, coverage)


def fit_missing(
    database: Database,
    registry: Registry,
    models: Mapping[str, ModelSettings],
    mock: Revision,
    coverage: Coverage,
) -> dict[str, TrainedModel]:
    """Fit those of the models that have no version to reuse. Nothing is written."""
    missing = {name: each for name, each in models.items() if not _reusable(registry, name, each, mock, coverage)}
    training_sets: dict[tuple[Pair, ...], recipes.Mock] = {}
    shared = mock.coverage & coverage
    fitted = {}
    for position, (name, settings) in enumerate(missing.items(), start=1):
        inputs = choose_inputs(settings, mock, coverage)
        if inputs not in training_sets:
            _report_left_out(settings, shared)
            with database.reading() as connection:
                training_sets[inputs] = load_mock(connection, mock, inputs, shared.far_cut_hz)
        log.info("Training %s on %s (%d of %d)", name, mock, position, len(missing))
        fitted[name] = _fit(settings, mock, training_sets[inputs], shared)
    return fitted


def store_models(
    database: Database,
    models: Mapping[str, ModelSettings],
    fitted: Mapping[str, TrainedModel],
    mock: Revision,
    coverage: Coverage,
) -> list[Trained]:
    """Store the fitted models, except those that another writer has stored meanwhile."""
    with database.writing() if fitted else database.reading() as connection:
        registry = load_registry(connection)
        numbers = {
            name: len(registry.versions_of(name)) + 1
            for name in fitted
            if not _reusable(registry, name, models[name], mock, coverage)
        }
        if numbers:
            # A colleague can retract the mock while the models are being fitted.
            require_standing(registry.revisions_of(mock.release)[mock.number - 1])
            versions = listed(f"{name}@{number}" for name, number in numbers.items())
            change_id = log_change(connection, "train", f"{versions} on {mock}")
            for name, number in numbers.items():
                add_version(connection, fitted[name], name=name, number=number, change_id=change_id)
            registry = load_registry(connection)
    found = {name: _reusable(registry, name, settings, mock, coverage) for name, settings in models.items()}
    if not all(found.values()):
        # Another writer has put a different version above one that we meant to reuse.
        return train(database, models, mock, coverage)
    return [Trained(version, name in numbers) for name, version in found.items() if version]


def _reusable(
    registry: Registry, name: str, settings: ModelSettings, mock: Revision, coverage: Coverage
) -> ModelVersion | None:
    version = registry.highest_fitting(name, coverage)
    return version if version and version.settings.answers(settings) and version.training.id == mock.id else None


def _report_left_out(settings: ModelSettings, covered: Coverage) -> None:
    if left_out := covered.describe_missing(wanted_inputs(settings.pipelines, settings.features)):
        log.warning("Training without what is not covered: %s.", left_out)


def library_versions() -> dict[str, str]:
    """The versions of Python and of the libraries that a number can depend on."""
    installed = {each.name: each.version for name in _LIBRARIES for each in metadata.distributions(name=name)}
    return {"python": platform.python_version(), **installed}


def _fit(settings: ModelSettings, mock: Revision, rows: recipes.Mock, shared: Coverage) -> TrainedModel:
    recipes.procedure(settings.recipe).require_enough(rows)
    settings = tuned(settings, rows) if settings.is_tuned else settings
    figures = dict(vars(recipes.fit(settings, rows)))
    parts, far_cut_hz = figures.pop("predictor").to_parts(), settings.far_cut_hz(shared)
    return TrainedModel(
        settings, rows.inputs, far_cut_hz, mock, library_versions=library_versions(), parts=parts, **figures
    )
