"""From the log-odds of a mock's held-out candidates to a calibrator."""

import numpy as np
import pandas as pd
from scipy.special import bdtr

from gwcatdb.arrays import Booleans
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.domain.units import describe_far_cut
from gwcatdb.models.recipes.common import FEWEST_CALIBRATION_ROWS, FEWEST_NOISE_IN_CUT, Mock, auc
from gwcatdb.models.supplied import scales, slips
from gwcatdb.models.supplied.calibrator import Calibrator, ranked

#: A file with more of the mock's signals than this leaves too few to have been trained on.
_MOST_HELD_OUT = 0.9
#: A split by time can shift the share of lost signals, but hardly to this part of the mock's.
_LEAST_SHARE_OF_LOST = 0.5
_BY_CHANCE = 1e-3


def calibrate(settings: ModelSettings, mock: Mock, file: str, by_event: pd.DataFrame) -> tuple[Calibrator, float]:
    """A calibrator, and the AUC of the log-odds behind it. `by_event` has the file's rows, by the mock's keys."""
    given = by_event[by_event["row"].notna()]
    slips.require_numbers(given)
    log_odds = by_event["log_odds"].reindex(mock.keys).to_numpy()
    is_held_out, is_ranked = ~np.isnan(log_odds), ranked(mock.inputs, mock.matrix, mock.far_cut_hz)
    _require_fair_sample(file, mock, is_held_out, is_ranked)
    counting = is_held_out & is_ranked
    slips.require_blindness(given.drop(index=mock.keys[counting]), mock.inputs, mock.far_cut_hz)
    test_auc = auc(log_odds[counting], mock.is_signal[counting])
    if test_auc <= 0.5:
        raise InputError(
            f"{file}: the log_odds rank signals no higher than noise (AUC {test_auc:.3f}). They must be the "
            "odds of a signal: check their sign, and that they are in step with the events."
        )
    scales.require_log_odds(file, log_odds[counting], mock.is_signal[counting])
    return Calibrator.fit(settings, mock, log_odds), test_auc


def _require_fair_sample(file: str, mock: Mock, is_held_out: Booleans, is_ranked: Booleans) -> None:
    cut, is_signal = describe_far_cut(mock.far_cut_hz), mock.is_signal
    n_signals, n_noise = (int((is_held_out & is_ranked & label).sum()) for label in (is_signal, ~is_signal))
    if n_signals < FEWEST_CALIBRATION_ROWS or n_noise < FEWEST_NOISE_IN_CUT:
        raise RefusedError(
            f"{file} is too small to calibrate on. Of its candidates, {n_signals:,} signals and {n_noise:,} noise "
            f"events pass the FAR cut ({cut}). Hold out at least {FEWEST_CALIBRATION_ROWS} and "
            f"{FEWEST_NOISE_IN_CUT}, or use a longer mock."
        )
    if n_signals > _MOST_HELD_OUT * (n_all := int((is_ranked & is_signal).sum())):
        raise RefusedError(
            f"{file} has {n_signals:,} of the {n_all:,} signals of {mock.name} that pass the FAR cut ({cut}), so it "
            "seems to include those that the classifier was trained on, whose log-odds are too good. Give only "
            "candidates that it never saw. If it saw none of this mock, give a random four fifths."
        )
    n_lost, lost_share = int((is_held_out & is_signal).sum()) - n_signals, float((~is_ranked)[is_signal].mean())
    if bdtr(n_lost, n_lost + n_signals, _LEAST_SHARE_OF_LOST * lost_share) < _BY_CHANCE:
        raise RefusedError(
            f"The FAR cut ({cut}) leaves {lost_share:.0%} of the signals of {mock.name} with no trigger, but only "
            f"{n_lost:,} of the {n_lost + n_signals:,} in {file}. Those count as misses, and confidence would be too "
            "low without them. Hold candidates out at random, and keep the rows of those that the cut empties."
        )
