import itertools

import numpy as np
import pandas as pd
import pytest

from gwcatdb.models.scoring import best_figures

COLUMNS = ["candidate_id", "pipeline", "p_astro", "p_astro_bound", "far_hz", "far_bound"]


def best_of(rows, giving=("gstlal", "mbta"), threshold=0.5):
    loudest = pd.DataFrame(rows, columns=COLUMNS).astype({"p_astro": float, "p_astro_bound": "str", "far_bound": "str"})
    return best_figures(loudest, ["gstlal", "mbta"], giving, threshold)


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
    rows = [(1, "gstlal", *gstlal), (1, "mbta", *mbta), (2, "gstlal", 0.3, None), (2, "cwb", 0.9, None)]
    giving = {pipeline for _, pipeline, p_astro, _ in rows if not np.isnan(p_astro)}
    best = best_of([(*row, 1e-6, None) for row in rows], giving)
    np.testing.assert_array_equal(best["max_p_astro"], [expected, 0.3])


@pytest.mark.parametrize("threshold", [0.3, 0.5, 0.9])
def test_the_maximum_is_known_just_where_every_possible_value_gives_the_same_side(threshold):
    figures = [(None, None), *itertools.product([0.1, 0.3, 0.5, 0.9], ["<", None, ">"])]
    pairs = list(itertools.product(figures, repeat=2))
    rows = [
        (n, name, *each, 1e-6, None)
        for n, pair in enumerate(pairs)
        for name, each in zip(["gstlal", "mbta"], pair, strict=True)
    ]

    def possible(p_astro, bound):
        return [0, 1] if p_astro is None else {"<": [0, p_astro - 1e-9], None: [p_astro], ">": [p_astro, 1]}[bound]

    for pair, found in zip(pairs, best_of(rows, threshold=threshold)["max_p_astro"], strict=True):
        sides = {max(values) >= threshold for values in itertools.product(*(possible(*each) for each in pair))}
        assert ({True, False} if np.isnan(found) else {found >= threshold}) == sides, pair


def test_a_tie_goes_to_the_bound_that_leans_outward_and_a_lower_bound_assures_no_far():
    best = best_of(
        [
            (1, "gstlal", 0.9, None, 1e-9, None),
            (1, "mbta", 0.9, ">", 1e-9, "<"),
            (2, "gstlal", 0.2, "<", 1e-9, ">"),
            (2, "mbta", 0.2, None, 1e-7, None),
            (3, "gstlal", 0.2, None, 1e-9, ">"),
        ]
    ).fillna("")
    assert best[["p_astro_bound", "far_bound"]].to_numpy().tolist() == [[">", "<"], ["", ">"], ["", ">"]]
    assert best["min_far_hz"].tolist() == [1e-9] * 3
    assert best["assured_far_hz"].tolist() == [1e-9, 1e-7, np.inf]
    assert best["n_pipelines"].tolist() == [2, 2, 1]
