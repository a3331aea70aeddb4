"""What each input added to a candidate's log-odds."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from gwcatdb.db.revisions import load_candidates
from gwcatdb.domain.coverage import Pair
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import DETECTORS, printed_quantity
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.units import NO_FAR_CUT, SECONDS_PER_YEAR, describe_far_cut
from gwcatdb.results.arrays import load_loudest, load_predictor
from gwcatdb.results.scores import note_misread_bounds
from gwcatdb.stats.arrays import Booleans, Floats, Integers
from gwcatdb.stats.features import Features
from gwcatdb.stats.preparation import has_trigger
from gwcatdb.stats.shapley import attribute

NO_TRIGGER = "no trigger"
#: The sentence names a pipeline that moves the log-odds by at least this share of what the leading one does.
_WORTH_NAMING = 1 / 3
_PRINTED_PER_DETECTOR = {"chisq": "chi-squared", "mass1": "mass 1", "mass2": "mass 2"}


def input_name(pair: Pair) -> str:
    """An input for a reader: "GstLAL FAR", or "MBTA H1 SNR"."""
    quantity, _, detector = pair.quantity.rpartition("_")
    if detector not in DETECTORS:
        return f"{printed_pipeline(pair.pipeline)} {printed_quantity(pair.quantity)}"
    printed = _PRINTED_PER_DETECTOR.get(quantity, printed_quantity(quantity))
    return f"{printed_pipeline(pair.pipeline)} {detector.upper()} {printed}"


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


@dataclass(frozen=True)
class Explanations:
    """A row for each candidate, in order of id, and a column for each input.

    `values` are the raw features, so a FAR is the log10 of its inverse in seconds. They are NaN where the pipeline
    has no trigger within the version's cut: it may have a weaker one (`is_beyond_cut`), or one whose FAR is a lower
    bound (`is_set_aside`). A row's baseline plus its contributions is its log-odds; all are NaN for one ranked last.
    `background` is the revision that sets the baseline, or None for the version's stored sample of its mock.
    """

    revision: Revision
    version: ModelVersion
    background: Revision | None
    candidate_ids: Integers
    values: Floats
    is_beyond_cut: Booleans
    is_set_aside: Booleans
    contributions: Floats
    baselines: Floats
    log_odds: Floats
    confidences: Floats

    @property
    def inputs(self) -> tuple[Pair, ...]:
        return self.version.inputs

    def by_pipeline(self, row: int) -> dict[str, float]:
        """A row's contributions, summed over each pipeline's inputs."""
        owners = np.array([pair.pipeline for pair in self.inputs])
        return {name: float(self.contributions[row, owners == name].sum()) for name in self.version.pipelines}

    def printed_value(self, row: int, column: int) -> str:
        """As `input_value`, but it tells a trigger that the cut removed from none at all."""
        text = input_value(self.inputs[column], self.values[row, column])
        if self.is_set_aside[row, column]:
            return f"{text}, as its FAR is a lower bound"
        return f"{text} within the cut" if self.is_beyond_cut[row, column] else text

    def sentence(self, row: int) -> str:
        """What decided a row's score, in one plain sentence."""
        if np.isnan(self.log_odds[row]):
            cut = describe_far_cut(self.version.far_cut_hz or NO_FAR_CUT)
            causes = {
                f"no trigger passes the model's FAR cut of {cut}": self.is_beyond_cut[row].any(),
                "a FAR that is only a lower bound is no evidence": self.is_set_aside[row].any(),
            }
            return f"It is ranked last, with no log-odds, because {', and '.join(filter(causes.get, causes))}."
        sums = self.by_pipeline(row)
        sign = 1 if self.log_odds[row] >= self.baselines[row] else -1
        ranked = sorted(sums, key=lambda name: -sign * sums[name])
        least = max(_WORTH_NAMING * abs(sums[ranked[0]]), 0.05)
        leading = [self._cause(row, name) for name in ranked if sign * sums[name] >= least]
        opposed = [self._cause(row, name) for name in reversed(ranked) if -sign * sums[name] >= least]
        baseline = f"{self.baselines[row]:.1f}, the average for {self.background or 'the training mock'}"
        if not leading:
            return f"No pipeline moves its log-odds far from {baseline}."
        return (
            f"Its log-odds {'rise' if sign > 0 else 'fall'} from {baseline}, to "
            f"{self.log_odds[row]:.1f}, mainly because of {listed(leading)}"
            f"{f', and despite {listed(opposed)}' if opposed else ''}."
        )

    def _cause(self, row: int, pipeline: str) -> str:
        """The pipeline's input that does most in the direction of its sum, with what that input adds."""
        total = self.by_pipeline(row)[pipeline]
        columns = [column for column, pair in enumerate(self.inputs) if pair.pipeline == pipeline]
        column = max(columns, key=lambda each: np.sign(total) * self.contributions[row, each])
        name, value = printed_pipeline(pipeline), self.printed_value(row, column)
        if np.isnan(self.values[row, column]):
            return f"{name} ({total:+.1f}, {value})"
        return f"{name} ({total:+.1f}, led by its {input_name(self.inputs[column]).removeprefix(name + ' ')}: {value})"


def explain_revision(
    connection: sa.Connection,
    revision: Revision,
    version: ModelVersion,
    candidate_ids: Iterable[int] | None = None,
    *,
    background: Revision | None = None,
) -> Explanations:
    """Explain the candidates that the version scores: all of the revision's, or those among `candidate_ids`."""
    version.require_confidence()
    predictor = load_predictor(connection, version)

    def features_of(each: Revision) -> Features:
        if not version.can_score(each.coverage):
            raise RefusedError(f"{version} {version.why_unfit(each)}. Name another release or another model.")
        note_misread_bounds(version, loudest := load_loudest(connection, each, version.inputs))
        return predictor.features(loudest)

    features = features_of(revision)
    reference = features_of(background).matrix if background else predictor.training.background
    if not has_trigger(predictor.preparation.cut(reference)).any():
        raise RefusedError(
            f"{background or version} has no candidate that {version} ranks, to serve as a background. "
            "Give --background another release."
        )
    is_asked = np.isin(features.candidate_ids, features.candidate_ids if candidate_ids is None else [*candidate_ids])
    ids, matrix = features.candidate_ids[is_asked], features.matrix[is_asked]
    keys = load_candidates(connection, revision)["event_id"].reindex(ids).to_numpy()
    found = attribute(predictor, matrix, keys, reference)
    far_column = predictor.preparation.far_column
    is_absent = predictor.preparation.cut(matrix)[:, far_column] == 0
    return Explanations(
        revision=revision,
        version=version,
        background=background,
        candidate_ids=ids,
        values=np.where(is_absent, np.nan, matrix),
        is_beyond_cut=is_absent & (matrix[:, far_column] != 0),
        is_set_aside=features.is_set_aside[is_asked],
        contributions=found.contributions,
        baselines=found.baselines,
        log_odds=found.log_odds,
        confidences=predictor.scores(matrix, keys)["confidence"].to_numpy(),
    )
