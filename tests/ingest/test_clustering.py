import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from gwcatdb.ingest.clustering import NO_MATCH, cluster, pair_off

times = st.lists(st.integers(0, 60), min_size=1, max_size=25).map(lambda ticks: 1e9 + np.sort(ticks) / 4)


@given(times)
def test_clusters_are_the_connected_components(values):
    _, expected = connected_components(np.abs(values[:, None] - values) <= 1)
    assert cluster(values, values).tolist() == expected.tolist()


def test_a_shared_name_bridges_a_gap():
    assert cluster(np.array([0.0, 1.5, 3.0]), np.array([1.5, 1.5, 3.0])).tolist() == [0, 0, 1]


@given(times, times)
def test_pairs_are_close_and_use_each_target_once(values, targets):
    matches = pair_off(values, targets)
    paired = matches != NO_MATCH
    assert len(set(matches[paired])) == paired.sum()
    assert (np.abs(values[paired] - targets[matches[paired]]) <= 1).all()


def test_the_closer_rival_wins_and_the_other_takes_its_second_choice():
    assert pair_off(np.array([9.2, 10.3]), np.array([8.3, 10.0])).tolist() == [0, 1]
    assert pair_off(np.array([9.2, 10.3]), np.array([10.0])).tolist() == [NO_MATCH, 0]
    assert pair_off(np.array([1.0]), np.array([])).tolist() == [NO_MATCH]
