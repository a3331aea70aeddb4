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
            (2, "cwb", 1e-41, 12.0, 57.0, np.nan),
            (7, "cwb", 1e-6, 9.0, 57.0, 0.4),
        ],
        columns=["candidate_id", "pipeline", "far_hz", "snr", "chirp_mass", "p_astro"],
    )
    features = build_features(loudest, wanted_inputs(["gstlal", "cwb"], "basic"))
    assert features.candidate_ids.tolist() == [2, 7]
    assert features.matrix == pytest.approx(np.array([[41, 12, 0, 0, 0], [6, 9, 8, 10, 1.2]]))
    np.testing.assert_array_equal(features.max_p_astro, [np.nan, 0.4])
    assert features.min_far_hz.tolist() == [1e-41, 1e-8]
    assert features.n_pipelines.tolist() == [1, 2]


def test_a_templated_pipeline_has_21_features():
    assert len(wanted_inputs(["mbta"], "full")) == 21
