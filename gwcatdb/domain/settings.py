"""What a user asks of a model, and the thresholds that turn its confidence into a verdict."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from gwcatdb.domain.coverage import Coverage, Pair
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES, parse_pipelines
from gwcatdb.domain.quantities import FEATURE_SETS

CONFIDENCE_THRESHOLD = 0.5
P_ASTRO_THRESHOLD = 0.5

PRINTED_CLASSIFIERS = {"lr": "LR", "mlp": "MLP", "knn": "KNN", "xgboost": "XGBoost"}
#: The models that `curate` trains and `report` shows. Each is named after its classifier.
DEFAULT_MODELS = ("lr", "xgboost", "mlp")
DEFAULT_FEATURES = "basic"
DEFAULT_SEED = 0
#: What both databases and scikit-learn take.
LARGEST_SEED = 2**31 - 1

#: From arXiv:2607.07272, A.2. Whatever the paper leaves unsaid is the library's default.
_PAPER_HYPERPARAMETERS: dict[str, dict[str, int]] = {
    "lr": {},
    "mlp": {"hidden_units": 100},
    "knn": {"neighbours": 19},
    "xgboost": {"trees": 96, "depth": 6},
}


@dataclass(frozen=True)
class ModelSettings:
    """Everything but the data that decides what a model version is."""

    classifier: str
    recipe: str
    features: str
    pipelines: tuple[str, ...]
    seed: int
    hyperparameters: Mapping[str, int]

    @property
    def gives_confidence(self) -> bool:
        """KNN's probabilities take too few values to be ranked, so it is not calibrated."""
        return self.classifier != "knn"

    def inputs(self, coverage: Coverage) -> tuple[Pair, ...]:
        """The inputs that these settings choose from what is covered."""
        return coverage.inputs(self.pipelines, self.features)

    def options(self) -> list[str]:
        """The options of `train` and `curate` that ask for these settings, defaults left out."""
        options = {
            "--features": (self.features, DEFAULT_FEATURES),
            "--pipelines": (",".join(self.pipelines), ",".join(DEFAULT_PIPELINES)),
            "--seed": (str(self.seed), str(DEFAULT_SEED)),
        }
        return [word for name, (value, usual) in options.items() if value != usual for word in (name, value)]


def model_settings(
    classifier: str,
    *,
    features: str = DEFAULT_FEATURES,
    pipelines: str | Iterable[str] = DEFAULT_PIPELINES,
    seed: int = DEFAULT_SEED,
) -> ModelSettings:
    """Check a user's choices, and fill in the recipe's own."""
    classifier = choice("classifier", classifier, PRINTED_CLASSIFIERS)
    return ModelSettings(
        classifier=classifier,
        recipe="paper",
        features=choice("feature set", features, FEATURE_SETS),
        pipelines=parse_pipelines(pipelines),
        seed=checked_seed(seed),
        hyperparameters=_PAPER_HYPERPARAMETERS[classifier],
    )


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
