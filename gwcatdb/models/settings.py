"""From a user's choices to the settings of a new version, of any kind."""

from typing import Any

from gwcatdb.domain.methods import COMBINED_MODEL, DEFAULT_RECIPE, RECIPES, trainable_kinds
from gwcatdb.domain.settings import ModelSettings, choice, default_models
from gwcatdb.models.interface import Choices, model_class


def choose_settings(classifier: str, recipe: str = DEFAULT_RECIPE, **choices: Any) -> ModelSettings:
    """The settings for `train --classifier`. `choices` are the fields of `Choices`."""
    kind = choice("classifier", classifier, trainable_kinds())
    return model_class(kind).choose_settings(kind, Choices(choice("recipe", recipe, RECIPES), **choices))


def supplied_settings(**choices: Any) -> ModelSettings:
    """The settings for `train --scores`. Its features and pipelines say which releases the classifier suits."""
    return model_class("supplied").choose_settings("supplied", Choices(**choices))


def default_settings(recipe: str = DEFAULT_RECIPE, **choices: Any) -> dict[str, ModelSettings]:
    """The default models by name: the classifiers under these choices, and then `combined`, which has none."""
    models = {name: choose_settings(kind, recipe, **choices) for name, kind in default_models(recipe).items()}
    return models | {COMBINED_MODEL: choose_settings("combined")}


def todays_settings(old: ModelSettings) -> ModelSettings:
    """The settings that the same choices give now, with today's rules and hyperparameters."""
    chosen: dict[str, Any] = vars(old) | {"tune": old.is_tuned}
    choices = Choices(**{name: chosen[name] for name in old.kind.choices})
    return model_class(old.classifier).choose_settings(old.classifier, choices)


def is_same_kind(one: ModelSettings, other: ModelSettings) -> bool:
    """Whether a version with the one could take the place of one with the other. All classifiers are one kind."""
    return one.kind.code == other.kind.code
