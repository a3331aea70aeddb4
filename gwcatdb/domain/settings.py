"""What a user asks of a model, and the thresholds that turn its confidence into a verdict."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from gwcatdb.domain.coverage import Coverage, Pair
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES, parse_pipelines
from gwcatdb.domain.quantities import FEATURE_SETS

CONFIDENCE_THRESHOLD = 0.5
P_ASTRO_THRESHOLD = 0.5
#: The share of noise that `select` allows.
DEFAULT_FDR = 0.1

PRINTED_CLASSIFIERS = {"lr": "LR", "mlp": "MLP", "knn": "KNN", "xgboost": "XGBoost"}
#: The classifiers that `curate` trains and `report` shows.
DEFAULT_CLASSIFIERS = ("lr", "xgboost", "mlp")
DEFAULT_RECIPE = "stable"
DEFAULT_FEATURES = "basic"
DEFAULT_SEED = 0
#: What both databases and scikit-learn take.
LARGEST_SEED = 2**31 - 1

_FOLDS: dict[str, float] = {"folds": 5, "repeats": 2}
#: By recipe and classifier. Those of `paper` are from arXiv:2607.07272, A.2.
HYPERPARAMETERS: dict[str, dict[str, dict[str, float]]] = {
    "stable": {
        "lr": _FOLDS,
        "mlp": _FOLDS | {"hidden_units": 100, "steps": 2000, "batch": 256, "learning_rate": 0.005, "penalty": 0.01},
        "knn": _FOLDS | {"neighbours": 19},
        "xgboost": _FOLDS | {"trees": 96, "depth": 4, "learning_rate": 0.1, "subsample": 0.7, "column_share": 0.6},
    },
    "paper": {
        "lr": {},
        "mlp": {"hidden_units": 100},
        "knn": {"neighbours": 19},
        "xgboost": {"trees": 96, "depth": 6},
    },
}
_TUNABLE = ("knn", "xgboost")


@dataclass(frozen=True)
class ModelSettings:
    """Everything but the data that decides what a model version is."""

    classifier: str
    recipe: str
    features: str
    pipelines: tuple[str, ...]
    seed: int
    hyperparameters: Mapping[str, float]
    is_tuned: bool = False

    @property
    def gives_confidence(self) -> bool:
        """KNN's probabilities take too few values to be ranked, so it is not calibrated."""
        return self.classifier != "knn"

    def inputs(self, coverage: Coverage) -> tuple[Pair, ...]:
        """The inputs that these settings choose from what is covered."""
        return coverage.inputs(self.pipelines, self.features)

    def far_cut_hz(self, coverage: Coverage) -> float | None:
        """The FAR cut that these settings calibrate at. The paper's recipe takes no notice of one."""
        return coverage.far_cut_hz if self.recipe == "stable" else None

    def answers(self, asked: "ModelSettings") -> bool:
        """Whether a version with these settings is what was asked for. Tuning chooses its own hyperparameters."""
        return asked == (replace(self, hyperparameters=asked.hyperparameters) if self.is_tuned else self)

    def options(self) -> list[str]:
        """The options of `train` and `curate` that ask for these settings, defaults left out."""
        options = {
            "--recipe": (self.recipe, DEFAULT_RECIPE),
            "--features": (self.features, DEFAULT_FEATURES),
            "--pipelines": (",".join(self.pipelines), ",".join(DEFAULT_PIPELINES)),
            "--seed": (str(self.seed), str(DEFAULT_SEED)),
        }
        words = [word for name, (value, usual) in options.items() if value != usual for word in (name, value)]
        return words + ["--tune"] * self.is_tuned


def model_settings(
    classifier: str,
    *,
    recipe: str = DEFAULT_RECIPE,
    features: str = DEFAULT_FEATURES,
    pipelines: str | Iterable[str] = DEFAULT_PIPELINES,
    seed: int = DEFAULT_SEED,
    tune: bool = False,
) -> ModelSettings:
    """Check a user's choices, and fill in the recipe's own."""
    classifier = choice("classifier", classifier, PRINTED_CLASSIFIERS)
    recipe = choice("recipe", recipe, HYPERPARAMETERS)
    if tune and classifier not in _TUNABLE:
        raise InputError(f"--tune searches the settings of {' and '.join(_TUNABLE)}, and {classifier} has none.")
    return ModelSettings(
        classifier=classifier,
        recipe=recipe,
        features=choice("feature set", features, FEATURE_SETS),
        pipelines=parse_pipelines(pipelines),
        seed=checked_seed(seed),
        hyperparameters=HYPERPARAMETERS[recipe][classifier],
        is_tuned=tune,
    )


def default_models(recipe: str = DEFAULT_RECIPE) -> dict[str, str]:
    """The classifier of each model that `curate` trains under a recipe, by name: `lr`, or `lr-paper`."""
    recipe = choice("recipe", recipe, HYPERPARAMETERS)
    suffix = "" if recipe == DEFAULT_RECIPE else f"-{recipe}"
    return {classifier + suffix: classifier for classifier in DEFAULT_CLASSIFIERS}


def choice(kind: str, value: str, permitted: Collection[str]) -> str:
    """Return `value` in lower case if it is permitted."""
    if value.lower() not in permitted:
        raise InputError(f"'{value}' is not a {kind}. Choose from {', '.join(permitted)}.")
    return value.lower()


def checked_seed(seed: int) -> int:
    """Return the seed if it is in range."""
    if not 0 <= seed <= LARGEST_SEED:
        raise InputError(f"The seed is {seed}, but must lie between 0 and {LARGEST_SEED}.")
    return int(seed)
