"""A validation study: its inputs, its candidates and its result, and the refusal of mocks that cannot carry it."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.analysis.validation.splits import Design, Sample, SplitResult, parts
from gwcatdb.analysis.validation.summary import Summary
from gwcatdb.db.revisions import load_candidates, load_injections
from gwcatdb.domain.coverage import Coverage, Pair, pipelines_of, wanted_inputs
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.methods import CLASSIFIERS
from gwcatdb.domain.prose import counted
from gwcatdb.domain.records import Revision
from gwcatdb.domain.rows import Record, Rows
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.domain.studies import StudySettings, study_caveat
from gwcatdb.domain.units import FAR_CUT_SLACK, NO_FAR_CUT, describe_far_cut
from gwcatdb.models import recipes
from gwcatdb.models.features import is_evidence
from gwcatdb.models.interface import model_class
from gwcatdb.models.loading import load_loudest, load_mock
from gwcatdb.models.recipes import model_settings
from gwcatdb.models.scoring import best_figures, giving_p_astro

log = logging.getLogger(__name__)

#: The paper's bound on a neutron star's source-frame mass, in solar masses.
NEUTRON_STAR_MASS = 3.0
#: Of each label, within the cut. The paper's recipe needs more than this for its calibration.
_FEWEST_TO_SPLIT = 60
_FEWEST_TO_TEST = 10


@dataclass(frozen=True)
class Subjects:
    """The revisions of a study: the mock that trains, another that tests, and the release that limits the inputs."""

    mock: Revision
    test: Revision | None = None
    target: Revision | None = None

    @property
    def coverage(self) -> Coverage:
        return self.mock.coverage & (self.test or self.mock).coverage & (self.target or self.mock).coverage


@dataclass(frozen=True)
class Study:
    """A study's result. `first_split` keeps each test candidate's confidences, for the plots that show one split."""

    settings: StudySettings
    subjects: Subjects
    design: Design
    summary: Summary
    first_split: SplitResult

    def __str__(self) -> str:
        mock, test, target = self.subjects.mock, self.subjects.test, self.subjects.target
        return (
            f"the {self.settings.recipe} recipe, trained on {mock} ({mock.kind}) and tested on "
            f"{f'the whole of {test} ({test.kind})' if test else 'a held-out tenth of it'}"
            f"{f', for what {target} covers' if target else ''}; "
            f"{counted(self.settings.n_splits, 'split')}, seed {self.settings.seed}"
        )

    @property
    def caveat(self) -> str:
        return study_caveat([self.subjects.mock, self.subjects.test])

    def metric_records(self) -> list[Record]:
        """The metrics, with None for one that is not defined."""
        return Rows.from_frame(self.summary.metrics).records()


def design_study(connection: sa.Connection, settings: StudySettings, subjects: Subjects) -> Design:
    """Load the candidates as `train` would, and refuse a study whose figures would mean nothing."""
    mock, test, coverage = subjects.mock, subjects.test, subjects.coverage
    for revision in filter(None, (mock, test)):
        if not revision.is_labelled:
            raise RefusedError(
                f"{revision} has no labels, so it cannot test a model. Name a mock that was ingested with "
                "--injections or a label column, or simulated-mdc. `gwcatdb compare` is for a real release."
            )
    # Every classifier takes the same inputs.
    first = next(iter(CLASSIFIERS))
    inputs = {
        name: model_class(first).choose_inputs(_model(settings, first, name), mock, coverage)
        for name in settings.feature_sets
    }
    widest = settings.feature_sets[-1]
    if left_out := coverage.describe_missing(wanted_inputs(settings.pipelines, widest)):
        log.warning("Evaluating without what is not covered: %s.", left_out)
    classifiers = tuple(_model(settings, name, widest) for name in CLASSIFIERS)
    cut_hz = classifiers[0].far_cut_hz(coverage) or NO_FAR_CUT
    has_p_astro = any(
        all(Pair(pipeline, "p_astro") in revision.coverage.pairs for revision in (mock, test or mock))
        for pipeline in pipelines_of(inputs[widest])
    )

    def sample(revision: Revision) -> Sample:
        gaps = classifiers[0].heeded_gaps(revision.coverage.gaps)
        mocks = {name: load_mock(connection, revision, pairs, cut_hz, gaps) for name, pairs in inputs.items()}
        return _sample(connection, revision, mocks, cut_hz, has_p_astro)

    design = Design(classifiers, sample(mock), sample(test) if test else None)
    if test:
        _require_unseen(connection, mock, test, design)
        _require_counts(test, design.tested, cut_hz, _FEWEST_TO_TEST, "test on")
    elif recipes.procedure(settings.recipe).has_folds:
        _require_counts(mock, design.training, cut_hz, _FEWEST_TO_SPLIT, "split into training and test")
    recipes.procedure(settings.recipe).require_enough(
        design.training.mocks[widest].take(parts(design, settings.seed).given)
    )
    return design


def _model(settings: StudySettings, classifier: str, features: str) -> ModelSettings:
    return model_settings(classifier, recipe=settings.recipe, features=features, pipelines=settings.pipelines)


def _sample(
    connection: sa.Connection, revision: Revision, mocks: dict[str, recipes.Mock], cut_hz: float, has_p_astro: bool
) -> Sample:
    mock = next(iter(mocks.values()))
    rows = _candidates(connection, revision, mock)
    loudest = load_loudest(connection, revision)
    loudest = loudest[(loudest["far_hz"] <= cut_hz * FAR_CUT_SLACK) & is_evidence(loudest)]
    best = best_figures(loudest, pipelines_of(mock.inputs), giving_p_astro(loudest))
    columns = {"max_ifar": -np.log10(best["min_far_hz"])}
    if has_p_astro:
        columns["max_p_astro"] = best["max_p_astro"].fillna(0)
        if unknown := int(best["max_p_astro"].isna().sum()):
            log.warning("max_p_astro takes 0 for the %d candidates of %s that have no p_astro.", unknown, revision)
    baselines = pd.DataFrame(columns).reindex(rows["id"], fill_value=-np.inf)
    return Sample(
        mocks=mocks,
        baselines={name: baselines[name].to_numpy() for name in columns},
        n_pipelines=best["n_pipelines"].reindex(rows["id"], fill_value=0).to_numpy(),
        is_bns=rows["injection_id"].isin(_bns_injections(load_injections(connection, revision))).to_numpy(),
    )


def _candidates(connection: sa.Connection, revision: Revision, mock: recipes.Mock) -> pd.DataFrame:
    """The stored candidates behind a mock's rows."""
    return load_candidates(connection, revision).reset_index().set_index("event_id").loc[mock.keys]


def _bns_injections(injections: pd.DataFrame) -> pd.Index:
    """The ids of the injections that are two neutron stars.

    Without a source-frame mass or a redshift, the detector-frame mass serves: it is never the lower.
    """
    stretch = 1 + injections["redshift"].fillna(0)
    masses = [injections[f"{name}_source"].fillna(injections[name] / stretch) for name in ("mass1", "mass2")]
    return injections.index[(masses[0] <= NEUTRON_STAR_MASS) & ~(masses[1] > NEUTRON_STAR_MASS)]


def _require_unseen(connection: sa.Connection, mock: Revision, test: Revision, design: Design) -> None:
    """Refuse a test mock that shares a candidate with the training one.

    A candidate is shared if it is the same event, or has the same time and FAR under another release's name.
    """
    events, moments = [], []
    for revision, sample in ((mock, design.training), (test, design.tested)):
        rows = next(iter(sample.mocks.values()))
        times = _candidates(connection, revision, rows)["gps_time"].round(3)
        events.append(set(rows.keys))
        moments.append(
            {*zip(times[sample.survives], sample.baselines["max_ifar"][sample.survives].round(3), strict=True)}
        )
    if shared := max(len(events[0] & events[1]), len(moments[0] & moments[1])):
        raise RefusedError(
            f"{test} shares {shared:,} candidates with {mock}, so models would be tested on what they were trained "
            "on. Give --test another mock, or leave it out to test on held-out candidates."
        )


def _require_counts(revision: Revision, sample: Sample, cut_hz: float, fewest: int, purpose: str) -> None:
    signals, noise = (int((sample.survives & label).sum()) for label in (sample.is_signal, ~sample.is_signal))
    if min(signals, noise) < fewest:
        within = "" if cut_hz == NO_FAR_CUT else f" within the FAR cut ({describe_far_cut(cut_hz)})"
        raise RefusedError(
            f"{revision} is too small to {purpose}. The study's pipelines find {signals:,} signals and {noise:,} "
            f"noise events in it{within}. Use a mock with at least {fewest} of each."
        )
