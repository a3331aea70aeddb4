"""What each input added to a candidate's log-odds under a classifier."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.arrays import Booleans, Floats
from gwcatdb.domain.coverage import Pair
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import DETECTORS, printed_quantity
from gwcatdb.domain.records import Revision
from gwcatdb.domain.rounding import combined_p_astro_text
from gwcatdb.domain.thresholds import P_ASTRO_THRESHOLD
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.domain.verdicts import FOUND_ELSEWHERE, NOISE_BY_BOTH, SIGNAL_BY_BOTH, verdict_words
from gwcatdb.models.classifiers.predictor import Predictor
from gwcatdb.models.classifiers.shapley import BACKGROUND_ROWS, attribute
from gwcatdb.models.cut_and_caps import has_trigger
from gwcatdb.models.explanation import NO_TRIGGER, Breakdown, Question, chief_causes

_PRINTED_PER_DETECTOR = {"chisq": "chi-squared", "mass1": "mass 1", "mass2": "mass 2"}
#: By the list that the version puts a candidate in, or else by its verdict in words.
_OPENINGS = {
    "up-ranked": "Up-ranked",
    "down-ranked": "Down-ranked",
    "flagged": "Up-ranked, but flagged",
    "secure": "Down-ranked, but secure",
    SIGNAL_BY_BOTH: "Signal by both its confidence and its pipelines' p_astro",
    NOISE_BY_BOTH: "Noise by both its confidence and its pipelines' p_astro",
    FOUND_ELSEWHERE: "Found by a search that this model does not read",
    None: "No verdict",
}


def input_name(pair: Pair) -> str:
    """An input for a reader: "GstLAL FAR", or "MBTA H1 SNR"."""
    return f"{printed_pipeline(pair.pipeline)} {_quantity_name(pair)}"


def _quantity_name(pair: Pair) -> str:
    quantity, _, detector = pair.quantity.rpartition("_")
    if detector not in DETECTORS:
        return printed_quantity(pair.quantity)
    printed = _PRINTED_PER_DETECTOR.get(quantity, printed_quantity(quantity))
    return f"{detector.upper()} {printed}"


def input_value(pair: Pair, value: float) -> str:
    """One of `Explanations.values` for a reader: "no trigger", "1.3 per year" or "9.02"."""
    if np.isnan(value):
        return NO_TRIGGER
    if pair.quantity == "far_hz":
        per_year = SECONDS_PER_YEAR * 10.0**-value
        return f"{per_year:,.0f} per year" if per_year >= 10 else f"{per_year:.2g} per year"
    if value == 0 and not pair.quantity.startswith("spin"):
        return "not reported"
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"


def borderline_signals(predictor: Predictor, threshold: float) -> Floats:
    """The mock's signals whose confidence is nearest the threshold, so that log-odds fall where it is not met."""
    sample = predictor.training.sample
    if sample is None:
        return predictor.training.background
    signals = sample.take(sample.is_signal & has_trigger(predictor.preparation.cut(sample.matrix)))
    distances = (predictor.scores(signals.matrix)["confidence"] - threshold).abs()
    return signals.matrix[np.argsort(distances.to_numpy(), kind="stable")[:BACKGROUND_ROWS]]


@dataclass(frozen=True)
class Explanations(Breakdown):
    """What decided each candidate's score under a classifier: SHAP values, with a column for each input.

    `values` are the raw features, so a FAR is the log10 of its inverse in seconds. They are NaN where the pipeline
    has no trigger within the version's cut: it may have a weaker one (`is_beyond_cut`), or one whose FAR is a lower
    bound (`is_set_aside`). `is_seen_outside` marks the candidates that a search outside the model found too.
    `background` is the revision that sets the baseline, or None for `borderline_signals`.
    `standings` has each candidate's list under this version, or else its verdict, at `threshold`.
    """

    background: Revision | None
    values: Floats
    is_beyond_cut: Booleans
    is_set_aside: Booleans
    is_seen_outside: Booleans
    confidences: Floats
    standings: Sequence[str | None]
    threshold: float

    @classmethod
    def of(cls, predictor: Predictor, question: Question) -> "Explanations":
        version, loudest, scores = question.version, question.loudest, question.scores
        if question.background_loudest is None:
            reference = borderline_signals(predictor, question.threshold)
        else:
            reference = predictor.features(question.background_loudest).matrix
        if not has_trigger(predictor.preparation.cut(reference)).any():
            raise RefusedError(
                f"{question.background or version} has no candidate that {version} ranks, to serve as a background. "
                "Give --background another release."
            )
        features = predictor.features(loudest)
        ids, matrix = features.candidate_ids, features.matrix
        found = attribute(predictor, matrix, question.event_ids, reference)
        far_column = predictor.preparation.far_column
        is_absent = predictor.preparation.cut(matrix)[:, far_column] == 0
        standings = scores["list"].fillna(scores["verdict"].mask(scores["found_elsewhere"], FOUND_ELSEWHERE))
        return cls(
            revision=question.revision,
            version=version,
            candidate_ids=ids,
            contributions=found.contributions,
            baselines=found.baselines,
            log_odds=found.log_odds,
            combined=question.combined,
            excuses=question.excuses,
            background=question.background,
            values=np.where(is_absent, np.nan, matrix),
            is_beyond_cut=is_absent & (matrix[:, far_column] != 0),
            is_set_aside=features.is_set_aside,
            is_seen_outside=np.isin(ids, loudest["candidate_id"][~loudest["pipeline"].isin(version.pipelines)]),
            confidences=scores["confidence"].to_numpy(),
            standings=[None if pd.isna(word) else word for word in standings],
            threshold=question.threshold,
        )

    @property
    def inputs(self) -> tuple[Pair, ...]:
        return self.version.inputs

    @property
    def names(self) -> list[str]:
        return [input_name(pair) for pair in self.inputs]

    @property
    def baseline_name(self) -> str:
        if self.background:
            return f"a background from {self.background}"
        return f"the signals of {self.version.training} whose confidence is near {self.threshold}"

    @property
    def background_name(self) -> str:
        return str(self.background or self.version.training)

    @property
    def features(self) -> Floats:
        return self.values

    def confidence(self, row: int) -> float:
        return float(self.confidences[row])

    def printed_value(self, row: int, column: int) -> str:
        """As `input_value`, but it tells a trigger that the cut removed from none at all."""
        text = input_value(self.inputs[column], self.values[row, column])
        if self.is_set_aside[row, column]:
            return f"{text}, as its FAR is a lower bound"
        return f"{text} within the cut" if self.is_beyond_cut[row, column] else text

    def answer(self, row: int) -> str:
        standing, confidence = self.standings[row], self.confidences[row]
        opening = _OPENINGS[standing and verdict_words(standing, confidence, self.threshold)]
        is_above, score = confidence >= self.threshold, self.combined[row]
        if standing == "agree" and score and (score["probability"] >= P_ASTRO_THRESHOLD) != is_above:
            combined = score["combined_p_astro"], score["combined_p_astro_bound"]
            opening += f", though its combined p_astro is {combined_p_astro_text(*combined)}" if combined[0] else ""
        signals = "the injected signals" if self.version.settings.campaign else "the mock's signals"
        share = f"{math.floor(100 * (confidence if is_above else 1 - confidence))}% of {signals}"
        rank = f"it looks at least as convincing as {share}" if is_above else f"{share} look more convincing"
        if np.isnan(self.log_odds[row]):
            cut = self.version.far_cut_in_words
            causes = {
                f"no trigger passes the model's FAR cut of {cut}": self.is_beyond_cut[row].any(),
                "a FAR that is only a lower bound is no evidence": self.is_set_aside[row].any(),
            }
            return f"{opening}: {rank}. It is ranked last, because {', and '.join(filter(causes.get, causes))}"
        sign = 1 if (self.log_odds[row] >= self.baselines[row] if self.background else is_above) else -1
        chief = " and ".join(chief_causes(self._moves(row, sign), sign))
        if self.background:
            side = f"{'above' if sign > 0 else 'below'} the average of {self.background}"
            return f"{opening}: {rank}. It ranks {side}" + (f", chiefly because {chief}" if chief else "")
        return f"{opening}: {rank}, " + (f"chiefly because {chief}" if chief else "which is close to the threshold")

    def _moves(self, row: int, sign: int) -> dict[str, float]:
        """Each cause in words, with what it adds. The pipelines that have no trigger are one cause together."""
        sums, moves = self.by_pipeline(row), {}
        columns = {name: [n for n, pair in enumerate(self.inputs) if pair.pipeline == name] for name in sums}
        absent = [name for name in sums if np.isnan(self.values[row, columns[name][0]])]
        found = [name for name in sums if name not in absent]
        for name in found:
            column = max(columns[name], key=lambda number: sign * self.contributions[row, number])
            what = _quantity_name(self.inputs[column])
            moves[f"{printed_pipeline(name)}'s {what} is {self.printed_value(row, column)}"] = sums[name]
        if absent:
            cause = f"only {listed(map(printed_pipeline, found))} found it"
            if self.is_beyond_cut[row].any():
                cause += " within the FAR cut"
            if self.is_seen_outside[row]:
                cause += " among the model's pipelines"
            moves[cause] = sum(sums[name] for name in absent)
        return moves
