"""The tables of kinds of model, of classifiers and of recipes.

A line holds what `--help` and the look-ups need, and says where the rest is. `code` is loaded only when a model is
fitted or run, since it imports NumPy and more.
"""

from dataclasses import dataclass

from gwcatdb.domain.columns import SCORE_COLUMNS, Column
from gwcatdb.domain.quantities import COMBINED_COLUMNS

#: The options of `train` that a kind may take.
CHOICES = ("recipe", "features", "pipelines", "seed", "tune")
#: The one built-in mock whose weak noise is decimated.
DECIMATED_MOCK = "simulated-sky"
#: What the scores of every kind have, if only as empty columns, in the order in which an audit reports a difference.
COMMON_COLUMNS = (
    "confidence", "probability", "log_odds", "noise_p_value", "confidence_low", "confidence_high",
    "max_p_astro", "min_far_hz", "n_pipelines", "was_trained_on", "outlier_reason",
)  # fmt: skip

_CONFIDENCE = tuple(SCORE_COLUMNS[name] for name in ("confidence", "confidence_low", "confidence_high"))
_COMBINED_FIGURES = tuple(SCORE_COLUMNS[name] for name in dict.fromkeys(["combined_p_astro", *COMBINED_COLUMNS]))


@dataclass(frozen=True)
class Kind:
    """A kind of model. `printed` is its name within a sentence, and `code` names its subclass of `Model`."""

    printed: str
    code: str
    #: What its scores give beyond the log-odds and the probability. The first is the figure that it ranks by.
    outputs: tuple[Column, ...]
    #: Those of `CHOICES` that it takes. Without "pipelines" it reads every search.
    choices: tuple[str, ...] = ("features", "pipelines")
    #: False where the model runs elsewhere, and gwcatdb is given its log-odds.
    can_run: bool = True
    can_explain: bool = False
    #: The built-in mock that `curate` keeps to for it, where it does not follow a recipe's.
    own_mock: str | None = None
    #: Where no model is named, the lowest `precedence` is meant, and among those the highest `merit`.
    precedence: int = 3
    merit: int = 0


@dataclass(frozen=True)
class Classifier:
    """What a recipe fits and calibrates. `code` names its subclass of `Member`, and `drift` prefers a high `merit`."""

    printed: str
    code: str
    merit: int = 0
    gives_confidence: bool = True

    def __str__(self) -> str:
        return self.printed

    @property
    def kind(self) -> Kind:
        return Kind(
            self.printed,
            "gwcatdb.models.classifiers.kind:ClassifierModel",
            _CONFIDENCE if self.gives_confidence else (),
            CHOICES,
            can_explain=self.gives_confidence,
            precedence=0,
            merit=self.merit,
        )


@dataclass(frozen=True)
class Recipe:
    """A way to train and calibrate any classifier. `code` names its `Procedure`.

    `curate` trains on `default_mock` until it is given another, and `evaluate` makes `default_splits`. Where it
    `qualifies_verdicts`, a flagged candidate leaves the up-ranked list, and a secure one the down-ranked. One that
    `is_as_published` gets none of the rules of scoring that are our own method.
    """

    code: str
    default_mock: str
    default_splits: int = 10
    heeds_far_cut: bool = True
    qualifies_verdicts: bool = True
    is_as_published: bool = False


#: The kinds beside the classifiers, by the name that a version stores as its `classifier`.
KINDS = {
    "combined": Kind(
        "combined",
        "gwcatdb.models.combined.kind:CombinedModel",
        _COMBINED_FIGURES,
        choices=(),
        can_explain=True,
        own_mock=DECIMATED_MOCK,
        precedence=2,
    ),
    "supplied": Kind(
        "supplied", "gwcatdb.models.supplied.kind:SuppliedModel", _CONFIDENCE, can_run=False, precedence=1
    ),
}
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
        "gwcatdb.models.recipes.paper:PROCEDURE",
        "simulated-mdc",
        100,
        heeds_far_cut=False,
        qualifies_verdicts=False,
        is_as_published=True,
    ),
}
#: The classifiers that `curate` trains and `report` shows.
DEFAULT_CLASSIFIERS = ("lr", "xgboost", "mlp")
DEFAULT_RECIPE = "stable"
#: The name of the fourth default model, whose scores are a revision's combined figures.
COMBINED_MODEL = "combined"


def kind_named(name: str) -> Kind:
    """The line for a version's `classifier`.

    An unknown name is taken for a later gwcatdb's classifier, whose stored scores can be looked up, but not computed.
    """
    if name in KINDS:
        return KINDS[name]
    return CLASSIFIERS.get(name, Classifier(name, code="", merit=-1)).kind


def trainable_kinds() -> list[str]:
    """What `train --classifier` takes."""
    return [*CLASSIFIERS, *(name for name, kind in KINDS.items() if kind.can_run)]


def every_output() -> dict[str, Column]:
    """The outputs of all the kinds, by name, and in the order of `SCORE_COLUMNS` as far as that has them."""
    given = {column.name: column for name in (*CLASSIFIERS, *KINDS) for column in kind_named(name).outputs}
    return {name: column for name, column in (SCORE_COLUMNS | given).items() if name in given}
