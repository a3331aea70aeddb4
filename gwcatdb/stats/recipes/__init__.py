"""Recipes: how a classifier is trained and calibrated on a mock."""

from threadpoolctl import threadpool_limits

from gwcatdb.domain.settings import ModelSettings
from gwcatdb.stats.recipes import paper, stable
from gwcatdb.stats.recipes.common import Fit, Mock

__all__ = ["Fit", "Mock", "fit", "require_enough"]


def require_enough(settings: ModelSettings, mock: Mock) -> None:
    """Refuse, with the counts, a mock that would leave too few of either label to calibrate on."""
    (stable if settings.recipe == "stable" else paper).require_enough(mock)


def fit(settings: ModelSettings, mock: Mock) -> Fit:
    require_enough(settings, mock)
    # One thread gives the same model on any number of cores, and is faster at this size.
    with threadpool_limits(limits=1):
        return (stable.fit if settings.recipe == "stable" else paper.fit)(settings, mock)
