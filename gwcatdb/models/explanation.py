"""What a model is given to explain, and what every explanation has. Both can be sent to another process."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gwcatdb.arrays import Floats, Integers
from gwcatdb.domain.coverage import Pair, pipelines_of
from gwcatdb.domain.detectors import LIGO, NETWORK, ligo_off
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.rows import Record

NO_TRIGGER = "no trigger"
#: A sentence names a cause that moves the log-odds by this share of what the leading one does, and by this much.
_WORTH_NAMING, _LEAST_MOVE = 1 / 2, 0.05


@dataclass(frozen=True)
class Question:
    """Some candidates whose scores under one version are to be explained.

    `scores` is by candidate id, with the `verdict` and the `list` at `threshold`. `event_ids`, `combined` and `excuses`
    are in step with it. `background` is the revision that sets the baseline, if the user chose one. `searches_off` are
    those that did not run at their times, in print. The `version` then has only the inputs of its fit for such spans.
    """

    revision: Revision
    version: ModelVersion
    loudest: pd.DataFrame
    scores: pd.DataFrame
    event_ids: Integers
    combined: Sequence[Record]
    excuses: Sequence[str]
    threshold: float
    background: Revision | None
    background_loudest: pd.DataFrame | None
    searches_off: str = ""


@dataclass(frozen=True)
class Breakdown(ABC):
    """Some candidates' log-odds under one version, each as a baseline plus contributions.

    There is a row for each candidate, in order of id, and a column for each of `names`. All three are NaN for one that
    is ranked last. `combined` has each one's score from that model, and is empty where it has none. `excuses` has
    each one's `silence_excuse`. `searches_off` is as in the question.
    """

    revision: Revision
    version: ModelVersion
    candidate_ids: Integers
    contributions: Floats
    baselines: Floats
    log_odds: Floats
    combined: Sequence[Record]
    excuses: Sequence[str]
    searches_off: str = field(default="", kw_only=True)

    @property
    def fit_name(self) -> str:
        """The version, and which of its fits this is."""
        return f"{self.version} without {self.searches_off}" if self.searches_off else str(self.version)

    @property
    @abstractmethod
    def names(self) -> list[str]: ...

    @property
    @abstractmethod
    def baseline_name(self) -> str:
        """What has the baseline as its log-odds."""

    @property
    def background_name(self) -> str:
        """The baseline's origin, for a table's cell."""
        return self.baseline_name

    @property
    def inputs(self) -> tuple[Pair, ...]:
        """The input behind each column. It is empty where the columns are not the version's inputs."""
        return ()

    @property
    def features(self) -> Floats:
        """The raw value of each of `inputs` in each row, which is NaN where there is no trigger."""
        return np.empty((len(self.candidate_ids), 0))

    def confidence(self, row: int) -> float | None:
        return None

    def by_pipeline(self, row: int) -> dict[str, float]:
        """A row's contributions, summed over each pipeline's `inputs`."""
        owners = np.array([pair.pipeline for pair in self.inputs])
        return {name: float(self.contributions[row, owners == name].sum()) for name in pipelines_of(self.inputs)}

    @abstractmethod
    def printed_value(self, row: int, column: int) -> str: ...

    @abstractmethod
    def answer(self, row: int) -> str:
        """Where the candidate stands, and why, with no full stop."""

    def sentence(self, row: int) -> str:
        """What decided a row's score, how rare such noise is, and what the model could not know."""
        score = self.combined[row]
        rarity = f"; {noise_phrase(score['combined_far_per_year'], score['combined_far_bound'])}" if score else ""
        span = (
            f"The score takes no account of {self.searches_off}, which did not run then." if self.searches_off else ""
        )
        return " ".join(filter(None, [f"{self.answer(row)}{rarity}.", span, self.excuses[row]]))


def silence_excuse(observing: str | None, silent: Sequence[str]) -> str:
    """Why it says little that these pipelines have no trigger, where one LIGO detector was off. Empty otherwise."""
    if not (observing and silent and (off := ligo_off(observing))):
        return ""
    [on] = (detector for detector in LIGO if detector != off)
    fact = f"{off} was not observing, which the model does not know"
    silence = f"the silence of {listed(map(printed_pipeline, silent))}"
    if others := [detector for detector in NETWORK if detector in observing and detector != on]:
        return (
            f"{fact}. Some searches can still report from {listed([on, *others])}, but they miss more, so {silence} "
            "says less than it would with both LIGO detectors."
        )
    return f"{fact}. Few searches can report from {on} alone, so {silence} says little."


def chief_causes(moves: dict[str, float], sign: int) -> list[str]:
    """The one or two causes that do most in one direction."""
    ranked = sorted(moves, key=lambda cause: -sign * moves[cause])[:2]
    return [name for name in ranked if sign * moves[name] >= max(_WORTH_NAMING * sign * moves[ranked[0]], _LEAST_MOVE)]


def noise_phrase(far_per_year: float, bound: str | None) -> str:
    """A combined FAR in words."""
    limit = {"<": "less than ", ">": "more than ", None: ""}[bound]
    figure = float(f"{max(far_per_year, 1 / far_per_year):.2g}")
    number = f"{figure:.0e}".replace("e+0", "e").replace("e+", "e") if figure >= 1e7 else f"{figure:,.7g}"
    often = (
        "once a year" if figure == 1 else f"{number} times a year" if far_per_year > 1 else f"once in {number} years"
    )
    return f"noise this strong comes {limit}{often}"
