"""Train: add model versions, unless the ones asked for are there."""

import logging
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from gwcatdb.cores import every_core
from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.models import add_version
from gwcatdb.db.registry import load_registry, read_registry, registry_or_empty
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.coverage import Coverage, Pair, describe_pairs, pipelines_of, wanted_inputs
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.methods import CLASSIFIERS, COMBINED, RECIPES
from gwcatdb.domain.names import check_new_name, refuse_twin
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import ModelVersion, Revision, TrainedModel
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.result import Result
from gwcatdb.domain.settings import ModelSettings, default_models
from gwcatdb.domain.units import NO_FAR_CUT, describe_far_cut
from gwcatdb.files import HeldTable
from gwcatdb.ingest.mocks.simulated import training_mock
from gwcatdb.models import recipes
from gwcatdb.models.classifiers import member_class
from gwcatdb.models.combined.fit import fit_combined
from gwcatdb.models.loading import choose_inputs, load_loudest, load_mock, load_truth
from gwcatdb.models.recipes import model_settings, supplied_settings
from gwcatdb.models.recipes.tuning import tuned
from gwcatdb.models.supplied.calibration import calibrate
from gwcatdb.readers import read_event_rows
from gwcatdb.readers.event_rows import EventRows

log = logging.getLogger(__name__)

_LIBRARIES = ("gwcatdb", "numpy", "scipy", "scikit-learn", "xgboost", "xgboost-cpu")


@dataclass(frozen=True, repr=False)
class Trained(Result):
    """A model version that was asked for. `is_new` is false where a stored one was reused."""

    version: ModelVersion
    is_new: bool

    @property
    def caveat(self) -> str:
        return simulation_caveat([self.version])

    def __str__(self) -> str:
        version = self.version
        state = "already " * (not self.is_new) + ("calibrated" if version.settings.is_supplied else "trained")
        start = f"{version}: {state} on {version.training} ({version.training.kind})"
        pipelines = listed(map(printed_pipeline, version.pipelines))
        inputs = f"with {counted(len(version.inputs), 'input')} from {pipelines}"
        if version.settings.is_combined:
            return f"{start}, {inputs}. {version.remark}".strip()
        if version.settings.is_supplied:
            return (
                f"{start} with {counted(version.n_calibration_signals, 'signal')} and "
                f"{counted(version.n_calibration_noise, 'noise event')} from {version.scores_file}; test AUC "
                f"{version.test_auc:.3f}. Confidence starts at {version.lowest_confidence:.3f}. It holds only if the "
                f"classifier never saw those, and reads no trigger but those of {pipelines} within the FAR cut "
                f"({describe_far_cut(version.far_cut_hz or NO_FAR_CUT)})."
            )
        tried = {name for point in member_class(version.settings.classifier).GRID for name in point}
        sizes = (f"{name} {value}" for name, value in version.settings.hyperparameters.items() if name in tried)
        found = f" Tuning chose {listed(sizes)}." if version.settings.is_tuned else ""
        return f"{start} by the {version.settings.recipe} recipe, {inputs}; test AUC {version.test_auc:.3f}.{found}"


def train_requested(
    database: Database,
    name: str,
    on: str,
    for_release: str | None,
    classifier: str | None,
    scores: Path | HeldTable | None,
    **choices: Any,
) -> Trained:
    """Fit a `classifier`, or calibrate the `scores` of one that runs elsewhere."""
    if (classifier is None) == (scores is None):
        raise InputError(
            f"Give either --classifier, from {', '.join([*CLASSIFIERS, COMBINED])}, or --scores with the log-odds "
            "that a classifier of your own gave to held-out candidates."
        )
    if scores is None:
        return train(database, name, model_settings(str(classifier), **choices), on, for_release)
    return train(database, name, supplied_settings(**choices), on, for_release, read_event_rows(scores, "scores"))


def train(
    database: Database,
    name: str,
    settings: ModelSettings,
    on: str,
    for_release: str | None,
    supplied: EventRows | None = None,
) -> Trained:
    check_new_name("model", name)
    registry = registry_or_empty(database)
    defaults = [COMBINED, *(each for recipe in RECIPES for each in default_models(recipe))]
    if supplied and name in defaults:
        raise InputError(f"{name} is one of the default models, whose place yours would take. Give it another name.")
    refuse_twin("model", name, [*filter(registry.standing_versions, registry.model_names), *defaults])
    target = read_registry(database).revision(for_release) if for_release else None
    mock = training_mock(database, on)
    return Fitted(database, {name: (settings, mock)}, (target or mock).coverage, supplied).store()[0]


class Fitted:
    """Models, each with its settings and mock, fitted to suit a coverage, and not stored until `store`.

    A name's highest fitting version is reused if it has this training revision and these settings. A classifier that
    runs elsewhere is calibrated on the `supplied` table, whose checksum must be the same too.
    """

    def __init__(
        self,
        database: Database,
        models: Mapping[str, tuple[ModelSettings, Revision]],
        coverage: Coverage,
        supplied: EventRows | None = None,
    ):
        self._database, self._models, self.coverage, self._supplied = database, models, coverage, supplied
        missing = [name for name, version in self._reusable(read_registry(database)).items() if not version]
        self._fitted, self._training_sets = {}, dict[tuple[object, ...], recipes.Mock]()
        with every_core():
            for position, name in enumerate(missing, start=1):
                settings, mock = models[name]
                inputs, cut_hz = choose_inputs(settings, mock, coverage), settings.far_cut_hz(mock.coverage & coverage)
                log.info("Training %s on %s (%d of %d)", name, mock, position, len(missing))
                fit = self._fit_combined if settings.is_combined else self._fit_classifier
                self._fitted[name] = fit(settings, mock, inputs, cut_hz)

    def store(self) -> list[Trained]:
        """Store the fitted models, except those that another writer has stored meanwhile."""
        with self._database.writing() if self._fitted else self._database.reading() as connection:
            registry = load_registry(connection)
            found = self._reusable(registry)
            if numbers := {name: len(registry.versions_of(name)) + 1 for name in self._fitted if not found[name]}:
                by_mock: dict[Revision, list[str]] = {}
                for name, number in numbers.items():
                    # This refuses a mock that a colleague retracted while the models were being fitted.
                    by_mock.setdefault(registry.revision(str(self._models[name][1])), []).append(f"{name}@{number}")
                summary = "; ".join(f"{listed(versions)} on {mock}" for mock, versions in by_mock.items())
                change_id = log_change(connection, "train", summary)
                for name, number in numbers.items():
                    add_version(connection, self._fitted[name], name=name, number=number, change_id=change_id)
                found = self._reusable(load_registry(connection))
        if not all(found.values()):
            # Another writer has put a different version above one that we meant to reuse.
            return Fitted(self._database, self._models, self.coverage, self._supplied).store()
        return [Trained(version, name in numbers) for name, version in found.items() if version]

    def _reusable(self, registry: Registry) -> dict[str, ModelVersion | None]:
        found, sha256 = {}, self._supplied.sha256 if self._supplied else None
        for name, (settings, mock) in self._models.items():
            each = registry.highest_fitting(name, self.coverage)
            has_same_data = each and (each.training.id, each.scores_sha256) == (mock.id, sha256)
            found[name] = each if each and has_same_data and each.settings.answers(settings) else None
        return found

    def _fit_classifier(
        self, settings: ModelSettings, mock: Revision, inputs: tuple[Pair, ...], cut_hz: float | None
    ) -> TrainedModel:
        if (key := (mock.id, inputs, cut_hz)) not in self._training_sets:
            wanted = wanted_inputs(settings.pipelines, settings.features)
            shared = mock.coverage & self.coverage
            if settings.is_supplied and shared.pairs != mock.coverage.pairs:
                readable = describe_pairs(
                    sorted(pair for pair in shared.pairs if pair.pipeline in pipelines_of(inputs))
                )
                log.warning("Your classifier may read only what the release covers too: %s.", readable)
            elif not settings.is_supplied and (left_out := shared.describe_missing(wanted)):
                log.warning("Training without what is not covered: %s.", left_out)
            with self._database.reading() as connection:
                self._training_sets[key] = load_mock(connection, mock, inputs, cut_hz or NO_FAR_CUT)
        rows = self._training_sets[key]
        if self._supplied:
            with self._database.reading() as connection:
                figures = calibrate(connection, settings, mock, rows, self._supplied)
        else:
            recipes.procedure(settings.recipe).require_enough(rows)
            settings = tuned(settings, rows) if settings.is_tuned else settings
            figures = dict(vars(recipes.fit(settings, rows)))
            figures["parts"] = figures.pop("predictor").to_parts()
        return TrainedModel(settings, inputs, cut_hz, mock, library_versions=library_versions(), remark="", **figures)

    def _fit_combined(
        self, settings: ModelSettings, mock: Revision, inputs: tuple[Pair, ...], cut_hz: float | None
    ) -> TrainedModel:
        with self._database.reading() as connection:
            loudest, truth = load_loudest(connection, mock, inputs), load_truth(connection, mock)
        fit = fit_combined(loudest, truth, inputs, cut_hz or NO_FAR_CUT)
        counts = fit.n_signals + fit.n_noise, fit.n_signals, 0, fit.n_noise
        parts = fit.model.to_parts()
        return TrainedModel(settings, inputs, cut_hz, mock, *counts, fit.auc, library_versions(), fit.remark, parts)


def library_versions() -> dict[str, str]:
    """The versions of Python and of the libraries that a number can depend on."""
    installed = {each.name: each.version for name in _LIBRARIES for each in metadata.distributions(name=name)}
    return {"python": platform.python_version(), **installed}
