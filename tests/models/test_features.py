import numpy as np
import pandas as pd
import pytest

from gwcatdb.domain.coverage import wanted_inputs
from gwcatdb.models.features import build_features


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
    features = build_features(loudest.assign(far_bound=None), wanted_inputs(["gstlal", "cwb"], "basic"))
    assert features.candidate_ids.tolist() == [2, 7]
    assert features.matrix == pytest.approx(np.array([[41, 12, 0, 0, 0], [6, 9, 8, 10, 1.2]]))


def test_a_templated_pipeline_has_21_features():
    assert len(wanted_inputs(["mbta"], "full")) == 21


def test_a_far_that_is_a_lower_bound_is_no_trigger_under_the_rule_that_says_so():
    rows = [(1, "gstlal", ">"), (1, "pycbc", "<"), (2, "gstlal", ">"), (3, "pycbc", None)]
    loudest = pd.DataFrame(rows, columns=["candidate_id", "pipeline", "far_bound"]).assign(far_hz=1e-8, snr=9.0)
    inputs = [pair for pair in wanted_inputs(["gstlal", "pycbc"], "basic") if pair.quantity in loudest]
    assert build_features(loudest, inputs).matrix.tolist() == [[0, 0, 8, 9], [0, 0, 0, 0], [0, 0, 8, 9]]
    assert build_features(loudest, inputs, rules=()).matrix.tolist() == [[8, 9, 8, 9], [8, 9, 0, 0], [0, 0, 8, 9]]
