import pytest

from gwcatdb.domain.verdicts import combined_list, expected_noise, lists_of

UP, DOWN = "up-ranked", "down-ranked"


@pytest.mark.parametrize(
    ("max_p_astro", "best_reaches", "combined", "expected"),
    [
        (0.49, False, (0.5, None), UP),
        (0.49, False, (0.5, ">"), UP),
        (0.49, False, (0.49, ">"), None),
        (0.49, False, (0.6, "<"), None),
        (0.49, False, (None, None), None),
        (None, False, (0.99, None), None),
        # The trigger that reaches the threshold has no FAR, so no model reads it.
        (0.1, True, (0.99, None), None),
        (None, True, (0.1, None), DOWN),
        (0.5, True, (0.49, None), DOWN),
        (0.5, True, (0.5, "<"), DOWN),
        (0.5, True, (0.5, None), None),
        (0.5, True, (0.51, "<"), None),
        (0.5, True, (0.1, ">"), None),
        (0.5, True, (None, None), None),
    ],
)
def test_combined_lists_only_where_both_sides_are_sure(max_p_astro, best_reaches, combined, expected):
    assert combined_list(max_p_astro, best_reaches, *combined, 0.5) == expected


@pytest.mark.parametrize(
    ("classifiers", "combined", "is_flagged", "by_any", "by_all"),
    [
        ([], [UP], False, (UP,), (UP,)),
        ([None, None], [DOWN], False, (DOWN,), ()),
        ([UP, UP], [None], False, (UP,), ()),
        ([UP, UP], [], False, (UP,), (UP,)),
        ([None, None], [UP], True, ("flagged",), ()),
        (["flagged", "flagged"], [UP], True, ("flagged",), ("flagged",)),
        (["flagged", UP], [UP], True, (UP,), (UP,)),
        (["secure", "secure"], [None], False, ("secure",), ("secure",)),
        (["secure", None], [None], False, ("secure",), ()),
        # At a threshold of p_astro above that of being secure.
        (["secure", "secure"], [DOWN], False, (DOWN,), (DOWN,)),
    ],
)
def test_the_models_together(classifiers, combined, is_flagged, by_any, by_all):
    assert [lists_of(classifiers, combined, is_flagged, unanimous=each) for each in (False, True)] == [by_any, by_all]


def test_bounds_and_gaps_widen_the_expected_noise():
    def noise(p_astro, bound=None):
        rows = [{"combined_p_astro": p_astro, "combined_p_astro_bound": bound}]
        return expected_noise(rows * 2)

    assert [noise(0.75), noise(0.75, ">"), noise(0.25, "<")] == [(0.5, 0.5), (0, 0.5), (1.5, 2)]
    assert noise(None) == (0, 2)
