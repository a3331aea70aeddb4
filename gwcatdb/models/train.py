"""Train: add model versions, unless the ones asked for are there."""

import logging
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

from gwcatdb.cores import every_core
from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.models import add_version
from gwcatdb.db.registry import load_registry, read_registry, registry_or_empty
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.coverage import Coverage, Pair, pipelines_of
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.methods import COMBINED_MODEL, RECIPES, trainable_kinds
from gwcatdb.domain.names import check_new_name, refuse_twin
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion, Revision, TrainedModel, confidence_floor
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.result import Result
from gwcatdb.domain.settings import ModelSettings, default_models
from gwcatdb.domain.units import NO_FAR_CUT
from gwcatdb.files import HeldTable
from gwcatdb.ingest.mocks.simulated import training_mock
from gwcatdb.models.interface import model_class
from gwcatdb.models.settings import choose_settings, supplied_settings
from gwcatdb.models.spans import inputs_of, joined_parts
from gwcatdb.models.training_data import TrainingData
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
        making = model_class(self.version.settings.classifier).describe_training(self.version)
        if absences := [f"without {self.version.searches_off(own)}" for own in self.version.span_searches]:
            making += f" It is also fitted {listed(absences)}."
        return f"{self.version}: {making}" if self.is_new else f"{self.version}: already {making}"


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
            f"Give either --classifier, from {', '.join(trainable_kinds())}, or --scores with the log-odds "
            "that a classifier of your own gave to held-out candidates."
        )
    if scores is None:
        return train(database, name, choose_settings(str(classifier), **choices), on, for_release)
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
    defaults = [COMBINED_MODEL, *(model for recipe in RECIPES for model in default_models(recipe))]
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
        self._fitted: dict[str, TrainedModel] = {}
        self._data: dict[tuple[object, ...], TrainingData] = {}
        with every_core():
            for position, name in enumerate(missing, start=1):
                settings, mock = models[name]
                self._fitted[name] = self._fit(settings, mock, f"{name} on {mock} ({position} of {len(missing)})")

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
            version = registry.highest_fitting(name, self.coverage)
            has_same_data = version and (version.training.id, version.scores_sha256) == (mock.id, sha256)
            found[name] = version if version and has_same_data and version.settings.answers(settings) else None
        return found

    def _fit(self, settings: ModelSettings, mock: Revision, progress: str) -> TrainedModel:
        kind, shared, supplied = model_class(settings.classifier), mock.coverage & self.coverage, self._supplied
        inputs, cut_hz = kind.choose_inputs(settings, mock, self.coverage), settings.far_cut_hz(shared)
        span_searches = settings.span_searches(inputs, self.coverage)
        if span_searches and not settings.kind.can_run:
            raise _cannot_fit_spans(inputs, span_searches)
        log.info("Training %s", progress)

        gaps = settings.heeded_gaps(mock.coverage.gaps)

        def data(own: tuple[Pair, ...]) -> TrainingData:
            new = TrainingData(self._database, mock, own, cut_hz or NO_FAR_CUT, shared, supplied, gaps)
            return self._data.setdefault((mock.id, own, cut_hz, gaps), new)

        if (mock.id, inputs, cut_hz, gaps) not in self._data:
            kind.warn_of_coverage(settings, data(inputs))
        figures = dict(vars(kind.fit(settings, data(inputs))))
        model = figures.pop("model")
        # A version has one set of hyperparameters, so those that tuning chose serve every span.
        untuned = replace(model.settings, is_tuned=False)
        span_fits = [kind.fit(untuned, data(inputs_of(searches, inputs))) for searches in span_searches]
        figures["parts"] = joined_parts([model.to_parts(), *(fit.model.to_parts() for fit in span_fits)])
        figures["span_floors"] = tuple(
            confidence_floor(fit.n_lost_signals, fit.n_calibration_signals) for fit in span_fits
        )
        if supplied:
            figures |= {"scores_file": supplied.file, "scores_sha256": supplied.sha256}
        return TrainedModel(
            model.settings,
            inputs,
            cut_hz,
            mock,
            library_versions=library_versions(),
            span_searches=span_searches,
            **figures,
        )


def _cannot_fit_spans(inputs: Sequence[Pair], span_searches: Sequence[Sequence[str]]) -> RefusedError:
    throughout = [name for name in pipelines_of(inputs) if all(name in searches for searches in span_searches)]
    lacking = listed(printed_pipeline(name) for name in pipelines_of(inputs) if name not in throughout)
    narrower = f", or train it on those that ran throughout, with --pipelines {','.join(throughout)}"
    return RefusedError(
        f"The release lacks {lacking} for part of the time, and your classifier would take that silence for evidence. "
        f"Give each span a release of its own{narrower if throughout else ''}."
    )


def library_versions() -> dict[str, str]:
    """The versions of Python and of the libraries that a number can depend on."""
    installed = {found.name: found.version for name in _LIBRARIES for found in metadata.distributions(name=name)}
    return {"python": platform.python_version(), **installed}
