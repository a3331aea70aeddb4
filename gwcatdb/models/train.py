"""Train: add model versions, unless the ones asked for are there."""

import logging
import platform
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from gwcatdb.cores import every_core
from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.models import add_version
from gwcatdb.db.registry import load_registry, read_registry, registry_or_empty
from gwcatdb.db.revisions import load_candidates
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.coverage import Coverage, Pair, pipelines_of
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.methods import COMBINED_MODEL, DEFAULT_RECIPE, RECIPES, trainable_kinds
from gwcatdb.domain.names import check_new_name, refuse_twin
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion, Revision, TrainedModel, confidence_floor
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.result import Result
from gwcatdb.domain.runs import nearest_run
from gwcatdb.domain.settings import ModelSettings, default_models
from gwcatdb.domain.units import NO_FAR_CUT
from gwcatdb.files import HeldTable
from gwcatdb.ingest.mocks.simulated import training_mock
from gwcatdb.models.campaigns.guard import must_bear_out_rates, require_stated_rates, unstored_scores
from gwcatdb.models.campaigns.signals import CampaignSignals, load_signals
from gwcatdb.models.campaigns.training_data import CampaignData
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
    request = Target.of(database, target) if target else Target(mock.coverage)
    return Fitted(database, {name: (settings, mock)}, request, supplied).store()[0]


@dataclass(frozen=True)
class Target:
    """The release that models are trained for, if any: what it covers, and its candidates' times, once asked for."""

    coverage: Coverage
    release: str | None = None
    gps_times: Callable[[], pd.Series] | None = field(default=None, compare=False)

    @classmethod
    def of(cls, database: Database, revision: Revision) -> "Target":
        def gps_times() -> pd.Series:
            with database.reading() as connection:
                return load_candidates(connection, revision)["gps_time"]

        return cls(revision.coverage, revision.release, gps_times)


class Fitted:
    """Models, each with its settings and mock, fitted to suit a target, and not stored until `store`.

    A name's highest fitting version is reused if it has this training revision and these settings. A classifier that
    runs elsewhere is calibrated on the `supplied` table, whose checksum must be the same too. A mock may be a
    campaign, whose signals then complete the settings.
    """

    def __init__(
        self,
        database: Database,
        models: Mapping[str, tuple[ModelSettings, Revision]],
        target: Target,
        supplied: EventRows | None = None,
    ):
        self._database, self.target, self._supplied = database, target, supplied
        self._signals: dict[Revision, CampaignSignals] = {}
        self._models = {
            name: (self._for_campaign(settings, mock) if mock.campaign else settings, mock)
            for name, (settings, mock) in models.items()
        }
        missing = [name for name, version in self._reusable(read_registry(database)).items() if not version]
        self._fitted: dict[str, TrainedModel] = {}
        self._data: dict[tuple[object, ...], TrainingData] = {}
        with every_core():
            for position, name in enumerate(missing, start=1):
                settings, mock = self._models[name]
                self._fitted[name] = self._fit(settings, mock, f"{name} on {mock} ({position} of {len(missing)})")

    def require_stated_rates(self, revision: Revision) -> None:
        """Refuse, before they are stored, models whose scores of this revision would be."""
        for model in self._fitted.values():
            if must_bear_out_rates(revision, model):
                with self._database.reading() as connection:
                    require_stated_rates(connection, revision, model, unstored_scores(connection, revision, model))

    def store(self) -> list[Trained]:
        """Store the fitted models, except those that another writer has stored meanwhile."""
        with self._database.writing() if self._fitted else self._database.reading() as connection:
            registry = load_registry(connection)
            found = self._reusable(registry)
            if numbers := {name: len(registry.versions_of(name)) + 1 for name in self._fitted if not found[name]}:
                by_mock: dict[Revision, list[str]] = {}
                for name, number in numbers.items():
                    # This refuses a mock that a colleague retracted while the models were being fitted.
                    mock = registry.revision_or_campaign(str(self._models[name][1]))
                    by_mock.setdefault(mock, []).append(f"{name}@{number}")
                summary = "; ".join(f"{listed(versions)} on {mock}" for mock, versions in by_mock.items())
                change_id = log_change(connection, "train", summary)
                for name, number in numbers.items():
                    add_version(connection, self._fitted[name], name=name, number=number, change_id=change_id)
                found = self._reusable(load_registry(connection))
        if not all(found.values()):
            # Another writer has put a different version above one that we meant to reuse.
            return Fitted(self._database, self._models, self.target, self._supplied).store()
        return [Trained(version, name in numbers) for name, version in found.items() if version]

    def _reusable(self, registry: Registry) -> dict[str, ModelVersion | None]:
        found, sha256 = {}, self._supplied.sha256 if self._supplied else None
        for name, (settings, mock) in self._models.items():
            version = registry.highest_fitting(name, self.target.coverage, self.target.release)
            has_same_data = version and (version.training.id, version.scores_sha256) == (mock.id, sha256)
            found[name] = version if version and has_same_data and version.settings.answers(settings) else None
        return found

    def _for_campaign(self, settings: ModelSettings, campaign: Revision) -> ModelSettings:
        if not settings.kind.can_run or ("recipe" in settings.kind.choices and settings.recipe != DEFAULT_RECIPE):
            option = f"--recipe {settings.recipe}" if settings.kind.can_run else "--scores"
            raise RefusedError(f"{campaign} is a campaign, and {option} needs a mock with its own noise. Leave it out.")
        if campaign not in self._signals:
            target, runs = self.target, set(campaign.campaign.periods if campaign.campaign else ())
            if target.gps_times:
                runs = set(target.gps_times().map(nearest_run))
            self._signals[campaign] = load_signals(self._database, campaign, target.coverage, target.release, runs)
            if remark := self._signals[campaign].remark:
                log.warning(remark)
        noise_mock = training_mock(self._database, settings.default_mock)
        model_class(settings.classifier).require_suitable(settings, noise_mock, self.target.coverage)
        return replace(settings, campaign=self._signals[campaign].settings(noise_mock))

    def _fit(self, settings: ModelSettings, mock: Revision, progress: str) -> TrainedModel:
        kind, coverage, supplied = model_class(settings.classifier), self.target.coverage, self._supplied
        shared = coverage & (settings.campaign or mock).coverage
        inputs, cut_hz = kind.choose_inputs(settings, mock, coverage), settings.far_cut_hz(shared)
        span_searches = settings.span_searches(inputs, coverage)
        if span_searches and not settings.kind.can_run:
            raise _cannot_fit_spans(inputs, span_searches)
        log.info("Training %s", progress)

        campaign = settings.campaign
        source = read_registry(self._database).revision(campaign.noise_mock) if campaign else mock
        gaps = settings.heeded_gaps(source.coverage.gaps)
        # A campaign's signals are thinned by the seed.
        key = mock.id, source.id, cut_hz, gaps, campaign and settings.seed

        def data(own: tuple[Pair, ...]) -> TrainingData:
            given = self._database, source, own, cut_hz or NO_FAR_CUT, shared, supplied, gaps
            new = TrainingData(*given)
            if campaign:
                new = CampaignData(*given, signals=self._signals[mock], settings=campaign, seed=settings.seed)
            return self._data.setdefault((own, *key), new)

        if (inputs, *key) not in self._data:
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
        if campaign:
            figures["remark"] = f"{self._signals[mock].remark} {figures['remark']}".strip()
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
