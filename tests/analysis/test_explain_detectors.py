from tests.segments import write_network
from tests.sky import DOWN, LONE, LOUD, QUIET, WEAK


def test_silence_is_excused_where_one_ligo_detector_was_off(mock_only, sky_files):
    mock_only.ingest(sky_files["winter"], release="winter")
    for model in ("lr", "combined"):
        mock_only.train(model, on="mock", classifier=model, for_release="winter")

    def sentences(event):
        return list(mock_only.explain(event).sentences.values())

    before = {event: sentences(event) for event in (LOUD, WEAK, QUIET, LONE, DOWN)}
    # The candidates lie in days 2, 3, 4, 5 and 7: under L1V1, both LIGO detectors, Virgo alone, L1 alone and H1V1.
    days = {"H1": [(0, 1), (3, 4), (7, 9)], "L1": [(0, 4), (5, 6), (8, 9)], "V1": [(0, 3), (4, 5), (7, 9)]}
    mock_only.segments(write_network(**days))
    added = {
        event: [new.removeprefix(old) for new, old in zip(sentences(event), olds, strict=True)]
        for event, olds in before.items()
    }
    assert (added[LOUD][0], added[WEAK], added[QUIET]) == ("", ["", ""], ["", ""])
    assert added[LONE][0] == (
        " H1 was not observing, which the model does not know. Few searches can report from L1 alone, so the silence "
        "of MBTA and PyCBC says little."
    )
    assert before[DOWN][0].startswith("Down-ranked")
    for text in added[DOWN]:
        assert "L1 was not observing" in text
        assert "Some searches can still report from H1 and V1, but they miss more, so the silence of GstLAL" in text
