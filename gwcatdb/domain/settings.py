"""What a user asks of a model, and the choices that commands share."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from gwcatdb.domain.campaigns import CampaignSettings
from gwcatdb.domain.coverage import Coverage, Gap, Pair
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.methods import DEFAULT_CLASSIFIERS, DEFAULT_RECIPE, RECIPES, Kind, kind_named
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES
from gwcatdb.domain.runs import OBSERVING_RUNS

#: The share of noise that `select` allows.
DEFAULT_FDR = 0.1
#: How many scores of each run `check` computes again.
DEFAULT_SAMPLE = 1000
#: The checks of a delivery that can be wrong, and that a user can therefore overrule.
CONFIRMABLE = ("fars", "times", "overlap", "coverage")
#: The LaTeX classes that a table can be set for.
STYLES = ("plain", "revtex", "aastex")
#: The tables that a report can be asked for, in the appendix's usual order.
TABLES = (
    "catalogue", "up-ranked", "down-ranked", "flagged", "secure", "rejected", "score-history", "selection",
    "sensitivity", "reviews", "posteriors",
)  # fmt: skip
DEFAULT_FEATURES = "basic"
DEFAULT_SEED = 0
#: What both databases and scikit-learn take.
LARGEST_SEED = 2**31 - 1

#: A rule of scoring: a FAR that is only known to exceed a figure is no evidence, so its trigger is beyond any cut.
LOWER_BOUND_RULE = "far_lower_bound_is_beyond_cut"
#: A candidate is scored for the searches that ran at its time, and breaks are no part of the time searched.
SPAN_RULE = "scores_each_span_for_its_searches"
#: A real release is not scored if a search has far more weak triggers than its FARs allow.
HONEST_FAR_RULE = "needs_honest_fars"
#: The lists go by the best p_astro of all the searches, and `combined` adds to them.
LIST_RULE = "lists_go_by_every_search"
#: However many searches agree, the combined FAR gains only so much on the best.
CAP_RULE = "gain_on_best_far_is_capped"
#: Every rule that this gwcatdb knows. A stored version keeps its own, so a rule that changes takes a new name.
SCORING_RULES = (LOWER_BOUND_RULE, SPAN_RULE, HONEST_FAR_RULE, LIST_RULE, CAP_RULE)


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
    rules: tuple[str, ...] = ()
    derived_features: tuple[str, ...] = ()
    campaign: CampaignSettings | None = None

    @classmethod
    def from_record(cls, record: Mapping[Any, Any]) -> "ModelSettings":
        """The settings in a database's row or a freeze's manifest, where JSON has turned the tuples into lists."""
        given: Any = {field.name: record[field.name] for field in fields(cls) if field.name in record}
        if given.get("campaign"):
            given["campaign"] = CampaignSettings.from_record(given["campaign"])
        return cls(**given | {name: tuple(value) for name, value in given.items() if isinstance(value, list)})

    @property
    def kind(self) -> Kind:
        """What a model with these settings gives, and what it can do."""
        return kind_named(self.classifier)

    def gives(self, output: str) -> bool:
        return any(column.name == output for column in self.kind.outputs)

    @property
    def default_mock(self) -> str:
        """The built-in mock that it trains on, unless it is given another."""
        return self.kind.own_mock or RECIPES[self.recipe].default_mock

    @property
    def reads_every_search(self) -> bool:
        return "pipelines" not in self.kind.choices

    @property
    def qualifies_verdicts(self) -> bool:
        return self.recipe not in RECIPES or RECIPES[self.recipe].qualifies_verdicts

    @property
    def printed_kind(self) -> str:
        printed = self.kind.printed
        return printed[:1].upper() + printed[1:]

    def require_known_rules(self) -> None:
        if unknown := set(self.rules) - set(SCORING_RULES):
            raise RefusedError(f"The model scores by a later rule, {min(unknown)!r}. Install a newer gwcatdb.")

    def inputs(self, coverage: Coverage, mock: Coverage | None = None) -> tuple[Pair, ...]:
        """The inputs that these settings choose from what is covered, when they train on a mock that covers `mock`."""
        if self.campaign:
            coverage &= self.campaign.coverage
        if self.reads_every_search:
            return coverage.combined_inputs(mock or coverage)
        return (coverage & (mock or coverage)).inputs(self.pipelines, self.features)

    def far_cut_hz(self, coverage: Coverage) -> float | None:
        """The FAR cut that these settings calibrate at, or None where the recipe takes no notice of one."""
        heeds_far_cut = "recipe" not in self.kind.choices or RECIPES[self.recipe].heeds_far_cut
        if self.campaign:
            coverage &= self.campaign.coverage
        return coverage.far_cut_hz if heeds_far_cut else None

    def heeded_gaps(self, gaps: Iterable[Gap]) -> tuple[Gap, ...]:
        """The gaps in which these settings do not read a search's silence.

        Without `SPAN_RULE` they are those that hold a whole observing run, since no model ever scored across one.
        """
        if SPAN_RULE in self.rules:
            return tuple(gaps)
        runs = OBSERVING_RUNS.values()
        return tuple(gap for gap in gaps if any(gap.gps_start <= start and end <= gap.gps_end for start, end in runs))

    def span_searches(self, inputs: tuple[Pair, ...], coverage: Coverage) -> tuple[tuple[str, ...], ...]:
        """The sets of searches, fewer than all of the inputs' and more than none, that some span of a coverage has."""
        read = Coverage(frozenset(inputs), coverage.far_cut_hz, self.heeded_gaps(coverage.gaps))
        return tuple(sorted({span.searches for span in read.spans} - {read.pipelines, ()}))

    def answers(self, asked: "ModelSettings") -> bool:
        """Whether a version with these settings is what was asked for. Tuning chooses hyperparameters' values."""
        is_retuned = self.is_tuned and self.hyperparameters.keys() >= asked.hyperparameters.keys()
        return asked == (replace(self, hyperparameters=asked.hyperparameters) if is_retuned else self)

    def options(self) -> list[str]:
        """The options of `train` and `curate` that ask for these settings, defaults left out."""
        options = {
            "recipe": (self.recipe, DEFAULT_RECIPE),
            "features": (self.features, DEFAULT_FEATURES),
            "pipelines": (",".join(self.pipelines), ",".join(DEFAULT_PIPELINES)),
            "seed": (str(self.seed), str(DEFAULT_SEED)),
        }
        words = []
        for name, (value, usual) in options.items():
            if name in self.kind.choices and value != usual:
                words += [f"--{name}", value]
        if self.is_tuned:
            words.append("--tune")
        return words


def todays_rules(kind: str, recipe: str) -> tuple[str, ...]:
    """The rules that a new version gets."""
    if recipe in RECIPES and RECIPES[recipe].is_as_published:
        return (LOWER_BOUND_RULE,)
    if any(column.name == "combined_far_per_year" for column in kind_named(kind).outputs):
        return SCORING_RULES
    return tuple(rule for rule in SCORING_RULES if rule != CAP_RULE)


def default_models(recipe: str = DEFAULT_RECIPE) -> dict[str, str]:
    """The classifiers that `curate` trains under a recipe, by their models' names: `lr`, or `lr-paper`."""
    recipe = choice("recipe", recipe, RECIPES)
    suffix = "" if recipe == DEFAULT_RECIPE else f"-{recipe}"
    return {classifier + suffix: classifier for classifier in DEFAULT_CLASSIFIERS}


def choice(kind: str, value: str, permitted: Collection[str]) -> str:
    """Return `value` in lower case if it is permitted."""
    if value.lower() not in permitted:
        raise InputError(f"'{value}' is not a {kind}. Choose from {', '.join(permitted)}.")
    return value.lower()


def refuse_unknown_keywords(given: Iterable[str], known: type) -> None:
    """Raise TypeError for a keyword that the TypedDict `known` lacks.

    Python does not check `**options` against their TypedDict, and a misspelt one must not pass silently.
    """
    if unknown := set(given) - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")


def checked_seed(seed: int) -> int:
    """Return the seed if it is in range."""
    if not 0 <= seed <= LARGEST_SEED:
        raise InputError(f"The seed is {seed}, but must lie between 0 and {LARGEST_SEED}.")
    return int(seed)
