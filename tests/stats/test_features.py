import numpy as np
import pandas as pd
import pytest

from gwcatdb.domain.coverage import wanted_inputs
from gwcatdb.stats.features import build_features


def test_features_of_a_known_case():
    loudest = pd.DataFrame(
        [
            (7, "gstlal", 1e-8, 10.0, 1.2, 0.3),
            (7, "pycbc_bbh", 1e-12, 11.0, 1.3, 0.9),
            (5, "pycbc_bbh", 1e-5, 8.0, 30.0, 0.7),
            (2, "cwb", 1e-41, 12.0, 57.0, 0.6),
            (7, "cwb", 1e-6, 9.0, 57.0, 0.4),
        ],
        columns=["candidate_id", "pipeline", "far_hz", "snr", "chirp_mass", "p_astro"],
    )
    features = build_features(loudest.assign(p_astro_bound=None), wanted_inputs(["gstlal", "cwb"], "basic"))
    assert features.candidate_ids.tolist() == [2, 7]
    assert features.matrix == pytest.approx(np.array([[41, 12, 0, 0, 0], [6, 9, 8, 10, 1.2]]))
    np.testing.assert_array_equal(features.max_p_astro, [0.6, 0.4])
    assert features.min_far_hz.tolist() == [1e-41, 1e-8]
    assert features.n_pipelines.tolist() == [1, 2]


def test_a_templated_pipeline_has_21_features():
    assert len(wanted_inputs(["mbta"], "full")) == 21


@pytest.mark.parametrize(
    ("gstlal", "mbta", "expected"),
    [
        ((0.5, "<"), (0.1, None), np.nextafter(0.5, 0)),
        ((0.99, ">"), (0.1, None), 0.99),
        ((0.9, "<"), (0.1, None), np.nan),
        ((0.1, ">"), (0.2, None), np.nan),
        ((np.nan, None), (0.1, None), np.nan),
        ((np.nan, None), (0.7, None), 0.7),
        ((0.2, None), (np.nan, None), 0.2),
    ],
)
def test_a_maximum_p_astro_that_could_be_on_either_side_is_unknown(gstlal, mbta, expected):
    rows = [(1, "gstlal", *gstlal), (1, "mbta", *mbta), (2, "gstlal", 0.3, None)]
    loudest = pd.DataFrame(rows, columns=["candidate_id", "pipeline", "p_astro", "p_astro_bound"])
    loudest = loudest.assign(far_hz=1e-6, snr=9.0, chirp_mass=5.0)
    features = build_features(loudest, wanted_inputs(["gstlal", "mbta"], "basic"))
    np.testing.assert_array_equal(features.max_p_astro, [expected, 0.3])
