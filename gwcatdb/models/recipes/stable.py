"""The `stable` recipe: repeated cross-conformal folds, on capped features, calibrated at the catalogue's FAR cut."""

import numpy as np

from gwcatdb.arrays import Booleans, Integers
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.methods import CLASSIFIERS
from gwcatdb.domain.settings import LARGEST_SEED, ModelSettings
from gwcatdb.domain.units import describe_far_cut
from gwcatdb.models.classifiers import Task, member_class
from gwcatdb.models.classifiers.derived_features import SEEN, fit_members, seen_by_each_search
from gwcatdb.models.classifiers.loudness_ceiling import CLEAR_FAR, Ceiling
from gwcatdb.models.classifiers.mock_sample import MockSample
from gwcatdb.models.classifiers.predictor import Predictor, TrainingRows
from gwcatdb.models.conformal import Calibration
from gwcatdb.models.cut_and_caps import Preparation, has_trigger
from gwcatdb.models.outliers import Envelope
from gwcatdb.models.recipes.common import (
    BACKGROUND_ROWS,
    FEWEST_CALIBRATION_ROWS,
    FEWEST_NOISE_IN_CUT,
    Fit,
    Mock,
    Procedure,
    auc,
)

#: Every member needs some of each label to train on, however few survive the cut.
_FEWEST_ROWS = 50


def hyperparameters(classifier: str) -> dict[str, float]:
    # A classifier that gives no confidence may have infinite log-odds, which no line can follow.
    clear = {CLEAR_FAR: 0.01} if CLASSIFIERS[classifier].gives_confidence else {}
    return {"folds": 5, "repeats": 2, **clear, **member_class(classifier).HYPERPARAMETERS}


def require_enough(mock: Mock) -> None:
    survives = has_trigger(Preparation.capped(mock.inputs, mock.far_cut_hz, mock.matrix).cut(mock.matrix))
    signals, noise = int(mock.is_signal.sum()), int((~mock.is_signal).sum())
    signals_left, noise_left = int((mock.is_signal & survives).sum()), int((~mock.is_signal & survives).sum())
    if min(signals, noise) < _FEWEST_ROWS or signals_left < FEWEST_CALIBRATION_ROWS or noise_left < FEWEST_NOISE_IN_CUT:
        raise RefusedError(
            f"{mock.name} is too small to calibrate on. The model's pipelines find {signals:,} signals and "
            f"{noise:,} noise events in it, of which {signals_left:,} and {noise_left:,} pass the FAR cut "
            f"({describe_far_cut(mock.far_cut_hz)}). Use a mock with at least {_FEWEST_ROWS} of each, and "
            f"{FEWEST_CALIBRATION_ROWS} and {FEWEST_NOISE_IN_CUT} within the cut."
        )


def training_task(settings: ModelSettings, mock: Mock) -> Task:
    preparation = Preparation.capped(mock.inputs, mock.far_cut_hz, mock.matrix)
    return _task(settings, mock, np.arange(len(mock.keys)), preparation, np.random.default_rng(settings.seed))


def _task(
    settings: ModelSettings, mock: Mock, allowed: Integers, preparation: Preparation, rng: np.random.Generator
) -> Task:
    """All the signals in the mock's `allowed` rows, and as much of their noise: more would only cost time.

    A candidate that passes the FAR cut is seen as a catalogue would show it. The rest keep their weak triggers,
    since a short mock has too little noise within the cut to learn from.
    """
    drawn = mock.take(allowed[_balanced(mock.is_signal[allowed], rng)])
    within_cut = preparation.cut(drawn.matrix)
    matrix = np.where(has_trigger(within_cut)[:, np.newaxis], within_cut, drawn.matrix)
    is_far = np.array([quantity == "far_hz" for _, quantity in mock.inputs])
    seed = int(rng.integers(LARGEST_SEED))
    return Task(preparation.cap(matrix), drawn.is_signal, is_far, settings.hyperparameters, seed)


def fit(settings: ModelSettings, mock: Mock) -> Fit:
    folds, repeats = int(settings.hyperparameters["folds"]), int(settings.hyperparameters["repeats"])
    rng = np.random.default_rng(settings.seed)
    preparation = Preparation.capped(mock.inputs, mock.far_cut_hz, mock.matrix)
    if settings.campaign:
        preparation = preparation.for_campaign(mock.inputs, settings.campaign)
    within_cut = preparation.cut(mock.matrix)
    survives = has_trigger(within_cut)
    # A signal that the cut leaves with no trigger is a miss, and is ranked last. Such noise is just gone.
    calibrates = survives | mock.is_signal

    held_out_by = np.array([repeat * folds + _deal(mock.is_signal, survives, folds, rng) for repeat in range(repeats)])
    out_of_fold = np.full(held_out_by.shape, -np.inf)
    held_out = [held_out_by[number // folds] == number for number in range(folds * repeats)]
    tasks = [_task(settings, mock, np.flatnonzero(~each), preparation, rng) for each in held_out]
    members, ceilings, calibrations = fit_members(settings, mock.inputs, tasks), [], []
    for number, (is_held_out, task, member) in enumerate(zip(held_out, tasks, members, strict=True)):
        repeat = number // folds
        seen, rows = is_held_out & survives, is_held_out & calibrates
        out_of_fold[repeat, seen] = member.log_odds(preparation.cap(within_cut[seen]))
        if CLEAR_FAR in settings.hyperparameters:
            # From the member's own rows alone, so that those it calibrates on stay unseen.
            ceilings.append(Ceiling.fit(settings, mock.inputs, member, task.matrix))
            out_of_fold[repeat, seen] = ceilings[-1].applied(within_cut[seen], out_of_fold[repeat, seen])
        if settings.gives("confidence"):
            n_lost = len(range(number % folds, mock.n_lost_signals, folds))
            calibrations.append(Calibration.fit(out_of_fold[repeat, rows], mock.is_signal[rows]).with_lost(n_lost))

    by_key = np.argsort(mock.keys)
    background = within_cut[survives][_balanced(mock.is_signal[survives], rng)[:BACKGROUND_ROWS]]
    sample = MockSample.draw(within_cut, mock.is_signal, mock.keys)
    predictor = Predictor(
        settings=settings,
        inputs=mock.inputs,
        preparation=preparation,
        envelope=Envelope.fit(mock.inputs, mock.matrix),
        members=tuple(members),
        calibrations=tuple(calibrations),
        repeats=repeats,
        training=TrainingRows(background, mock.keys[by_key], held_out_by[:, by_key], sample),
        spread_factor=spread_factor(settings, mock),
        ceilings=tuple(ceilings),
    )
    is_counted = settings.gives("confidence")
    return Fit(
        predictor=predictor,
        n_training=len(mock.keys),
        n_calibration_signals=is_counted * (int(mock.is_signal.sum()) + mock.n_lost_signals),
        n_lost_signals=is_counted * (int((mock.is_signal & ~survives).sum()) + mock.n_lost_signals),
        n_calibration_noise=is_counted * int((~mock.is_signal & survives).sum()),
        test_auc=float(np.mean([auc(each[survives], mock.is_signal[survives]) for each in out_of_fold])),
    )


def spread_factor(settings: ModelSettings, mock: Mock) -> float:
    """What turns the members' spread into that of their mean over fresh mocks.

    K folds that train on all the noise are a jackknife, whose factor is the root of K - 1. Members that each
    draw a small part of the noise already differ by more than two whole mocks would.
    """
    noise_used = min(1.0, mock.is_signal.sum() / (~mock.is_signal).sum())
    jackknife = np.sqrt(settings.hyperparameters["folds"] - 1)
    return float(np.hypot(noise_used * jackknife, member_class(settings.classifier).LEAST_SPREAD_FACTOR))


def _deal(is_signal: Booleans, survives: Booleans, folds: int, rng: np.random.Generator) -> Integers:
    """A random fold for each row, with each label's survivors and losses spread evenly."""
    order = np.lexsort((rng.permutation(len(is_signal)), survives, is_signal))
    fold = np.empty(len(order), dtype=np.int64)
    fold[order] = np.arange(len(order)) % folds
    return fold


def _balanced(is_signal: Booleans, rng: np.random.Generator) -> Integers:
    """Every signal and at most as many noise rows, in random order."""
    signals, noise = np.flatnonzero(is_signal), rng.permutation(np.flatnonzero(~is_signal))
    return rng.permutation(np.concatenate([signals, noise[: len(signals)]]))


PROCEDURE = Procedure(
    hyperparameters=hyperparameters,
    require_enough=require_enough,
    training_task=training_task,
    fit=fit,
    guarantee="aims to cover each label with probability 1 - alpha. The proven bound is 1 - 2 alpha, less a term "
    "that shrinks with the calibration set.",
    has_folds=True,
    derived_features={SEEN: seen_by_each_search},
    # Trees and a hidden layer tell a zero from a weak trigger by themselves.
    only_for={SEEN: "lr"},
)
