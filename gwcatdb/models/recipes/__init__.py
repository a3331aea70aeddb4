"""Recipes: how a classifier is trained and calibrated. Each is a module here, and a line in `domain/methods.py`."""

from collections.abc import Iterable
from pkgutil import resolve_name

import numpy as np

from gwcatdb.cores import one_thread
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.methods import CLASSIFIERS, DEFAULT_RECIPE, RECIPES
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES, parse_pipelines
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import FEATURE_SETS
from gwcatdb.domain.settings import (
    DEFAULT_FEATURES,
    DEFAULT_SEED,
    ModelSettings,
    checked_seed,
    choice,
    todays_rules,
)
from gwcatdb.models.classifiers import member_class
from gwcatdb.models.cut_and_caps import cut_log_ifar
from gwcatdb.models.recipes.common import Fit, Mock, Procedure

__all__ = ["Fit", "Mock", "fit", "has_folds", "model_settings", "n_members", "procedure"]


def procedure(recipe: str) -> Procedure:
    return resolve_name(RECIPES[recipe].code)


def has_folds(settings: ModelSettings) -> bool:
    """Whether a candidate of the training mock is scored only by members that did not see it."""
    return "recipe" in settings.kind.choices and procedure(settings.recipe).has_folds


def n_members(settings: ModelSettings) -> int:
    """How many classifiers a version with these settings is made of."""
    return int(settings.hyperparameters.get("folds", 1) * settings.hyperparameters.get("repeats", 1))


def model_settings(
    classifier: str,
    *,
    recipe: str = DEFAULT_RECIPE,
    features: str = DEFAULT_FEATURES,
    pipelines: str | Iterable[str] = DEFAULT_PIPELINES,
    seed: int = DEFAULT_SEED,
    tune: bool = False,
) -> ModelSettings:
    """Check a user's choices for a classifier, and fill in the recipe's own and today's rules of scoring."""
    classifier, recipe = choice("classifier", classifier, CLASSIFIERS), choice("recipe", recipe, RECIPES)
    if tune and not member_class(classifier).GRID:
        tunable = listed(name for name in CLASSIFIERS if member_class(name).GRID)
        raise InputError(f"--tune searches the settings of {tunable}, and {classifier} has none.")
    return ModelSettings(
        classifier=classifier,
        recipe=recipe,
        features=choice("feature set", features, FEATURE_SETS),
        pipelines=parse_pipelines(pipelines),
        seed=checked_seed(seed),
        hyperparameters=procedure(recipe).hyperparameters(classifier),
        is_tuned=tune,
        rules=todays_rules(classifier, recipe),
        derived_features=procedure(recipe).derived_for(classifier),
    )


def fit(settings: ModelSettings, mock: Mock) -> Fit:
    procedure(settings.recipe).require_enough(mock)
    # One thread gives the same model on any number of cores, and is faster at this size.
    with one_thread():
        fitted = procedure(settings.recipe).fit(settings, mock)
    is_cut = np.all(fitted.predictor.preparation.lowest_log_ifar >= cut_log_ifar(mock.far_cut_hz))
    assert is_cut or not RECIPES[settings.recipe].heeds_far_cut, f"{settings.recipe} says that it heeds the FAR cut"
    return fitted
