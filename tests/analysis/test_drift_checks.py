from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from benchmarks.mock_arrays import O3B
from gwcatdb.analysis.drift.checks import CountCheck, DriftTests, failed, kind_of
from gwcatdb.analysis.drift.distributions import compare_bins
from gwcatdb.models import recipes
from gwcatdb.models.cut_and_caps import has_trigger, within_cut
from gwcatdb.models.noise_counts import ExpectedCount
from gwcatdb.models.recipes import model_settings
from gwcatdb.simulation import PRESETS
from tests.mocks import TRAINING, fitted, mock

RUN = replace(PRESETS["mdc"], days=150, injections_per_day=3.8, far_cut_hz=O3B.far_cut_hz)


def compared(predictor, matrix, preset, far_cut_hz=O3B.far_cut_hz):
    return DriftTests(
        predictor,
        matrix,
        predictor.log_odds(matrix),
        far_cut_hz=far_cut_hz,
        livetime_s=(preset.seconds / 2, preset.seconds),
        mock_span_s=TRAINING.seconds,
    )


def alarms(preset, seed=50, matrix=None):
    matrix = mock(preset, seed).matrix if matrix is None else matrix
    checks = compared(fitted("lr").predictor, matrix, preset).checks()
    assert len(set(map(kind_of, checks))) == 4
    return failed(checks)


def test_with_equal_weights_the_comparison_is_pearsons():
    counts = np.array([[12, 20, 8], [20, 15, 25]])
    ours, theirs = (np.repeat(np.arange(3), each) for each in counts)
    assert compare_bins(ours, theirs, np.ones(60), 3).p_value == pytest.approx(chi2_contingency(counts).pvalue, rel=0.1)


def test_another_share_of_signals_raises_no_alarm():
    presets = (RUN, replace(RUN, days=5, injections_per_day=580), replace(TRAINING, days=4))
    assert sum(bool(alarms(preset, seed)) for preset in presets for seed in range(50, 54)) <= 1


@pytest.mark.parametrize(
    ("by_far", "by_mock", "n_bands"),
    [
        (ExpectedCount(77, 128, 3), None, 1),
        (ExpectedCount(77, 128, 3), ExpectedCount(140, 140, 3, 100), 1),
        (ExpectedCount(77, 128, 3), ExpectedCount(900, 900, 3, 2000), 2),
        (ExpectedCount(77, 128, 3), ExpectedCount(60, 60, 3, 3600), 1),
        (ExpectedCount(0, 0.01, 0), None, 1),
    ],
)
def test_the_allowed_band_holds_exactly_the_counts_that_raise_no_alarm(by_far, by_mock, n_bands):
    checks = [CountCheck("mbta", count, by_far, by_mock) for count in range(1500)]
    bands = checks[0].allowed(0.01)
    passing = [each.observed for each in checks if not failed([each])]
    assert passing == [count for low, high in bands for count in range(low, high + 1)]
    assert len(bands) == n_bands


def test_llpic_is_detected():
    assert alarms(PRESETS["llpic"])


@pytest.mark.parametrize(("changes", "kind"), [({"noise_scale": 2}, "counts"), ({"shared_noise_scale": 3}, "patterns")])
def test_each_change_trips_its_own_check(changes, kind):
    assert kind in map(kind_of, alarms(replace(RUN, days=400, **changes)))


def test_a_full_list_that_stops_short_of_its_cut_differs():
    checks = compared(fitted("lr").predictor, mock(RUN, 50).matrix, RUN, far_cut_hz=24 * O3B.far_cut_hz).checks()
    assert "counts" in map(kind_of, failed(checks))


def test_triggers_beyond_the_cut_have_no_part_under_the_paper_recipe():
    predictor = recipes.fit(model_settings("lr", recipe="paper"), mock()).predictor
    matrix = mock().matrix
    cut = within_cut(O3B.inputs, matrix, O3B.far_cut_hz)
    assert compared(predictor, matrix, TRAINING).log_odds == pytest.approx(predictor.log_odds(cut[has_trigger(cut)]))


def test_one_shifted_feature_is_the_one_named():
    matrix = mock(RUN, 50).matrix * [1, 1, 1, 1.08, 1, 1]
    assert {each.pair for each in alarms(RUN, matrix=matrix) if kind_of(each) == "features"} == {("mbta", "snr")}
