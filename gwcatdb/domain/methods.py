"""The tables of classifiers and recipes. A line holds what `--help` and the look-ups need, and says where the rest is.

`code` is loaded only when a model is fitted or run, since it imports NumPy and more.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Classifier:
    """A kind of model. `code` names its subclass of `Member`, and `drift` prefers the highest `merit`."""

    printed: str
    code: str
    merit: int = 0
    gives_confidence: bool = True

    def __str__(self) -> str:
        return self.printed


@dataclass(frozen=True)
class Recipe:
    """A way to train and calibrate any classifier. `code` names its `Procedure`.

    `curate` trains on `default_mock` until it is given another, and `evaluate` makes `default_splits`. Where it
    `qualifies_verdicts`, a flagged candidate leaves the up-ranked list, and a secure one the down-ranked.
    """

    code: str
    default_mock: str
    default_splits: int = 10
    heeds_far_cut: bool = True
    qualifies_verdicts: bool = True


CLASSIFIERS = {
    "lr": Classifier("LR", "gwcatdb.models.classifiers.lr:Logistic", merit=1),
    "mlp": Classifier("MLP", "gwcatdb.models.classifiers.mlp:Perceptron", merit=2),
    # Its probabilities take too few values to be ranked, so it is not calibrated.
    "knn": Classifier("KNN", "gwcatdb.models.classifiers.knn:Neighbours", gives_confidence=False),
    "xgboost": Classifier("XGBoost", "gwcatdb.models.classifiers.xgboost:Trees", merit=3),
}
RECIPES = {
    "stable": Recipe("gwcatdb.models.recipes.stable:PROCEDURE", "simulated-mdc-long"),
    "paper": Recipe(
        "gwcatdb.models.recipes.paper:PROCEDURE", "simulated-mdc", 100, heeds_far_cut=False, qualifies_verdicts=False
    ),
}
#: The classifiers that `curate` trains and `report` shows.
DEFAULT_CLASSIFIERS = ("lr", "xgboost", "mlp")
DEFAULT_RECIPE = "stable"
#: The fourth default model, and its kind. It is no classifier, and is the same under every recipe.
COMBINED = "combined"
COMBINED_MOCK = "simulated-sky"
#: The kind and the recipe of a user's own classifier, which runs elsewhere. We calibrate the log-odds that it supplies.
SUPPLIED = "supplied"
