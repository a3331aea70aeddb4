"""Causes are data: they are compared and merged as such, and only then put into words."""

import pytest

from gwcatdb.history.causes import Cause, Causes, CoverageStep, Topic, only, telling_causes


def changed(pipeline, *quantities):
    return Cause(Topic.QUANTITIES, pipeline, quantities)


def coverage(*details):
    return Cause(Topic.COVERAGE, details=details)


MBTA, PYCBC = (CoverageStep("added", pipeline, None) for pipeline in ("mbta", "pycbc"))


@pytest.mark.parametrize(
    ("of_each_model", "words"),
    [
        ([[changed("GstLAL", "far_hz")], [changed("GstLAL", "far_hz", "snr")]], "GstLAL FAR and SNR changed"),
        (
            [[changed("GstLAL", "snr")], [changed("MBTA", "far_hz", "snr")]],
            "GstLAL SNR changed; MBTA FAR and SNR changed",
        ),
        ([[coverage(MBTA)], [coverage(MBTA, PYCBC)]], "coverage changed: MBTA and PyCBC added"),
        # Every word of the first is in the second, which yet says something else.
        (
            [[coverage(MBTA)], [coverage(CoverageStep("added", "mbta", "snr"))]],
            "coverage changed: MBTA added; coverage changed: the SNR of MBTA added",
        ),
        ([only(Topic.FIRST_SCORE), only(Topic.SAME_INPUTS), only(Topic.RATE)], ""),
    ],
)
def test_a_cause_is_left_out_only_where_another_holds_it(of_each_model, words):
    assert str(telling_causes(map(Causes, of_each_model))) == words


def test_a_name_that_looks_like_our_own_words_stays_whole():
    causes = Causes([Cause(Topic.TRIGGER_ADDED, "a; rate changed; {b}"), Cause(Topic.RATE)])
    assert str(telling_causes([causes])) == "a; rate changed; {b} trigger added"
