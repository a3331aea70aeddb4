"""What a user can ask of a report."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gwcatdb.domain.columns import COLUMNS, SCORE_COLUMNS, SEARCH_COLUMNS
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.methods import DEFAULT_RECIPE, RECIPES
from gwcatdb.domain.records import AsOf
from gwcatdb.domain.settings import STYLES, TABLES, choice
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD, Thresholds
from gwcatdb.files import user_path


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """The options of a report, checked. A freeze stores them.

    Without `models`, a report shows the default models of `recipe`. `groups` has a name and the releases for each set
    that shares its tables. Without `tables`, it writes every table that it has anything for.
    """

    models: tuple[str, ...] = ()
    recipe: str = DEFAULT_RECIPE
    as_of: AsOf = None
    style: str = "plain"
    split: bool = False
    threshold: float = CONFIDENCE_THRESHOLD
    p_astro_threshold: float = P_ASTRO_THRESHOLD
    fdr: float | None = None
    livetime_days: float | None = None
    templates: str | None = None
    history_from: tuple[str, ...] = ()
    beside: tuple[str, ...] = ()
    groups: tuple[tuple[str, tuple[str, ...]], ...] = ()
    tables: tuple[str, ...] = ()
    unanimous: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "style", choice("style", self.style, STYLES))
        object.__setattr__(self, "recipe", choice("recipe", self.recipe, RECIPES))
        object.__setattr__(self, "tables", tuple(dict.fromkeys(choice("table", each, TABLES) for each in self.tables)))
        if "selection" in self.tables and self.fdr is None:
            raise InputError("--table selection needs a false discovery rate. Give --fdr too.")
        shares = {"--threshold": self.threshold, "--p-astro-threshold": self.p_astro_threshold, "--fdr": self.fdr}
        for option, value in shares.items():
            if value is not None and not 0 < value < 1:
                raise InputError(f"{option} is {value}, but must lie between 0 and 1.")
        if self.livetime_days is not None and self.fdr is None:
            raise InputError("--livetime-days is for the selection. Give --fdr too.")
        if self.templates is not None and not user_path(self.templates).is_dir():
            raise InputError(f"--templates is {self.templates}, which is not a folder.")

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(self.threshold, self.p_astro_threshold, self.unanimous)

    def show(self, row: Mapping[str, Any], column: str) -> str | None:
        """A row's figure in one of the `COLUMNS`, rounded so that it keeps its side of these thresholds."""
        return COLUMNS[column].text(row, self.thresholds)

    def show_confidence(self, confidence: float) -> str:
        return SCORE_COLUMNS["confidence"].printer(confidence, None, self.thresholds)

    def show_combined_p_astro(self, score: Mapping[str, Any]) -> str | None:
        return self.show(score, "combined_p_astro")

    def show_evidence(self, said: Mapping[str, Any]) -> str:
        """Another release's p_astro for an event, or else whether it lists it."""
        return self.show(said, "best_p_astro") or said["status"]

    def show_p_astro(self, p_astro: float, bound: str | None = None) -> str:
        return SEARCH_COLUMNS["p_astro"].printer(p_astro, bound, self.thresholds)
