"""How `combined` moved a candidate's odds from those that its best FAR alone gives."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from gwcatdb.arrays import Booleans
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import printed_quantity
from gwcatdb.domain.rounding import combined_p_astro_text, far_text
from gwcatdb.models.combined.model import CAP, FLOOR, LARGEST_GAIN, Combiner
from gwcatdb.models.combined.sightings import Sightings
from gwcatdb.models.combined.terms import AGREEMENT, BEST_FAR, MASSES, OTHER_FARS, SEARCHES
from gwcatdb.models.explanation import Breakdown, Question, chief_causes


@dataclass(frozen=True)
class CombinedExplanations(Breakdown):
    """What decided each candidate's combined score: the model's own terms, with a column for each topic.

    `seen` has the triggers that decided each ratio.
    `has_others` marks the candidates with further triggers: beyond the cut, or not among those that gave the
    larger ratio.
    """

    topics: list[str]
    seen: Sightings
    has_others: Booleans

    @classmethod
    def of(cls, model: Combiner, question: Question) -> "CombinedExplanations":
        seen = Sightings.of(question.loudest, model.inputs)
        deciding, parts = model.parts_of_ratio(seen)
        blank = np.where(deciding.has_trigger, 0, np.nan)
        topics = [SEARCHES, OTHER_FARS, MASSES, AGREEMENT, FLOOR, *([CAP] if model.caps_gain else [])]
        contributions = np.column_stack([blank + parts.get(topic, 0) for topic in topics])
        baselines = blank + parts[BEST_FAR] + np.log(question.scores["signal_rate_per_year"].to_numpy())
        log_odds = baselines + contributions.sum(axis=1)
        has_others = np.asarray((seen.is_seen & ~deciding.is_seen).any(axis=1))
        return cls(
            question.revision,
            question.version,
            seen.candidate_ids,
            contributions,
            baselines,
            log_odds,
            question.combined,
            question.excuses,
            topics,
            deciding,
            has_others,
        )

    @property
    def names(self) -> list[str]:
        return self.topics

    @property
    def baseline_name(self) -> str:
        return "the lowest FAR that counts, taken alone"

    def printed_value(self, row: int, column: int) -> str:
        is_seen, masses = self.seen.is_seen[row], self.seen.mass[row][np.isfinite(self.seen.mass[row])]
        others = [self._far(row, search) for search in np.argsort(self.seen.far_per_year[row])[1 : is_seen.sum()]]
        return {
            SEARCHES: listed(map(printed_pipeline, compress(self.version.pipelines, is_seen))),
            OTHER_FARS: f"{listed(others)} per year" if others else "",
            MASSES: listed(f"{mass:.0f}" if mass >= 100 else f"{mass:.3g}" for mass in masses),
            AGREEMENT: f"within a factor of {masses.max() / masses.min():.2f}" if len(masses) > 1 else "",
            FLOOR: "reached" if self.contributions[row, column] > 0 else "",
            CAP: "reached" if self.contributions[row, column] < 0 else "",
        }[self.topics[column]] or "none"

    def answer(self, row: int) -> str:
        p_astro, bound = self.combined[row]["combined_p_astro"], self.combined[row]["combined_p_astro_bound"]
        opening = (
            "No combined p_astro" if p_astro is None else f"Combined p_astro {combined_p_astro_text(p_astro, bound)}"
        )
        if np.isnan(self.log_odds[row]):
            cut = self.version.far_cut_in_words
            return f"{opening}: it has no FAR that is known to pass the model's cut of {cut}"
        best = int(self.seen.far_per_year[row].argmin())
        far = f"{printed_pipeline(self.version.pipelines[best])}'s FAR of {self._far(row, best)}"
        alone = combined_p_astro_text(float(np.exp(-np.logaddexp(0, -self.baselines[row]))))
        if self.seen.far_side[row, best] < 0:
            alone += " or more"
        sign = 1 if self.log_odds[row] >= self.baselines[row] else -1
        chief = " and ".join(chief_causes(self._moves(row, sign), sign))
        change = f", and its odds {'rise' if sign > 0 else 'fall'} chiefly because {chief}" if chief else ""
        if CAP in self.topics and self.contributions[row, self.topics.index(CAP)] < 0:
            change += f", up to the cap of a {LARGEST_GAIN}-fold gain on that FAR"
        return f"{opening}: {far} per year alone gives {alone}{change}"

    def _far(self, row: int, search: int) -> str:
        return far_text(self.seen.far_per_year[row, search], "<" if self.seen.far_side[row, search] < 0 else None)

    def _moves(self, row: int, sign: int) -> dict[str, float]:
        """Each cause in words, with what it adds. How many searches found it and their FARs are one cause."""
        value = {topic: self.printed_value(row, column) for column, topic in enumerate(self.topics)}
        moves = dict(zip(self.topics, self.contributions[row].tolist(), strict=True))
        kind = next((printed_quantity(pair.quantity) for pair in self.version.inputs if pair.quantity != "far_hz"), "")
        likeness = "a signal's" if sign > 0 else "that of noise"
        finders = f"{value[SEARCHES]} found it"
        if sign < 0:
            finders = f"only {finders}"
            if self.has_others[row]:
                finders += ", of the modelled searches and within the cut"
        return {
            finders: moves[SEARCHES] + moves[OTHER_FARS],
            f"its {kind} ({value[MASSES]}) is like {likeness}": moves[MASSES],
            "the searches disagree on its mass": moves[AGREEMENT],
        }
