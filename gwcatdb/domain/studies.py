"""What a user asks of a validation study, and what is said of one that rests on simulation."""

from collections.abc import Iterable
from dataclasses import dataclass

from gwcatdb.domain.caveats import Caveat
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.methods import CLASSIFIERS, RECIPES
from gwcatdb.domain.pipelines import parse_pipelines
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import FEATURE_SETS
from gwcatdb.domain.records import Revision
from gwcatdb.domain.settings import checked_seed, choice

#: About that of a real candidate list.
DEFAULT_SIGNAL_FRACTION = 0.1
#: What a study sets beside the classifiers, with their printed names.
BASELINES = {"max_ifar": "Max IFAR", "max_p_astro": "Max p_astro"}
METRIC_COLUMNS = ("features", "method", "metric", "mean", "sd", "low", "high")


@dataclass(frozen=True)
class StudySettings:
    """Everything but the data that decides a study's result. `features` may be "both"."""

    recipe: str
    features: str
    pipelines: tuple[str, ...]
    seed: int
    n_splits: int
    signal_fraction: float

    @property
    def feature_sets(self) -> tuple[str, ...]:
        return tuple(FEATURE_SETS) if self.features == "both" else (self.features,)


def study_settings(
    recipe: str, features: str, pipelines: str | Iterable[str], seed: int, splits: int | None, signal_fraction: float
) -> StudySettings:
    """Check a user's choices."""
    recipe = choice("recipe", recipe, RECIPES)
    if splits is not None and splits < 1:
        raise InputError(f"--splits is {splits}, but must be at least 1.")
    if not 0 < signal_fraction < 1:
        raise InputError(f"--signal-fraction is {signal_fraction:g}, but must lie between 0 and 1: a tenth is 0.1.")
    return StudySettings(
        recipe=recipe,
        features=choice("feature set", features, [*FEATURE_SETS, "both"]),
        pipelines=parse_pipelines(pipelines),
        seed=checked_seed(seed),
        n_splits=RECIPES[recipe].default_splits if splits is None else int(splits),
        signal_fraction=float(signal_fraction),
    )


def printed_method(method: str) -> str:
    return BASELINES.get(method) or CLASSIFIERS[method].printed


def study_caveat(mocks: Iterable[Revision | None]) -> str:
    """The sentence for studies of our simulator's mocks. Empty if none of these is one."""
    simulated = list(dict.fromkeys(str(mock) for mock in mocks if mock and mock.is_simulated))
    if not simulated:
        return ""
    return Caveat(
        f"Figures from {listed(simulated)} rest on simulated data: triggers from the gwcatdb simulator, "
        "not from the real pipelines.",
        "The figures rest on simulated data.",
    )
