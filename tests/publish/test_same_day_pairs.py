from math import comb

import numpy as np
import pytest

from gwcatdb.publish.same_day_pairs import same_day_pairs
from tests.support import T0

DAY = 86400


def test_the_chance_of_a_pair_has_a_closed_form():
    """Three of two candidates a day for ten days avoid a pair in 8 C(10, 3) ways."""
    times = T0 + 3600 + np.arange(20) * DAY / 2
    found = same_day_pairs(times[[0, 1, 9]], times)
    assert (found.n_pairs, found.days) == (1, ["2020-01-01"])
    assert found.chance == pytest.approx(1 - 8 * comb(10, 3) / comb(20, 3), abs=0.012)
    assert found == same_day_pairs(times[[9, 1, 0]], times[::-1])


@pytest.mark.parametrize(("offsets", "n_pairs"), [((), 0), ((-1, 0), 0), ((0, DAY - 1), 1), ((1, 2, 3), 3)])
def test_days_are_those_of_utc(offsets, n_pairs):
    times = [T0 + offset for offset in offsets]
    found = same_day_pairs(times, times)
    assert (found.n_pairs, found.chance) == (n_pairs, 1)
