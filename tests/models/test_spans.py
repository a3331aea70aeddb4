"""A candidate is scored for the searches that ran at its time. The releases are simulated, but for the real O3."""

import numpy as np
import pandas as pd
import pytest

import gwcatdb
from gwcatdb.domain.errors import InputError, RefusedError
from tests.sky import DAY_S, LOUD
from tests.support import T0, column, scored

#: Four simulated candidates a day end on day 39.
STOP = T0 + 20 * DAY_S
GAP = f"gstlal@{STOP:.0f}..{STOP + 30 * DAY_S:.0f}"
FIGURES = "confidence, confidence_low, noise_p_value, log_odds, combined_far_per_year, combined_p_astro"


def scores(catalogue, release, figures=FIGURES):
    query = f"select event, model, {figures} from current_scores where release = '{release}'"
    return catalogue.sql(query).set_index(["event", "model"]).sort_index().astype(float)


@pytest.fixture
def halves(sky_files, tmp_path):
    """`winter` without GstLAL's second half, as one file and as each half."""
    rows = pd.read_csv(sky_files["winter"])
    is_late = rows["gps_time"] >= STOP
    late = rows[is_late & (rows["pipeline"] != "gstlal")]
    frames = {"early": rows[~is_late], "late": late, "both": pd.concat([rows[~is_late], late])}
    for name, frame in frames.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    return {name: tmp_path / f"{name}.csv" for name in frames}


def test_each_span_scores_as_a_release_of_its_own_and_stays_auditable(mock_only, halves, tmp_path, undrawn):
    for name, file in halves.items():
        scored(mock_only, file, name, far_cut="1/day", **({"uncovered": GAP} if name == "both" else {}))
    figures = "confidence, confidence_low, noise_p_value, combined_far_per_year"
    apart = pd.concat([scores(mock_only, name, figures) for name in ("early", "late")]).sort_index()
    pd.testing.assert_frame_equal(scores(mock_only, "both", figures), apart, check_exact=True)

    mock_only.check()
    mock_only.freeze("spans", "both", out=tmp_path / "spans.zip")
    assert gwcatdb.verify(tmp_path / "spans.zip").n_scores == len(apart)


def test_a_span_is_explained_by_its_own_fit(mock_only, halves):
    scored(mock_only, halves["both"], "both", uncovered=GAP)
    late = column(mock_only, f"select event from catalogue where release = 'both' and gps_time > {STOP}")
    event = column(mock_only, "select event from catalogue where release = 'both' and pipelines = 'mbta,pycbc'")[-1]
    assert event in late
    for sentence in mock_only.explain(event).sentences.values():
        assert "The score takes no account of GstLAL, which did not run then." in sentence
    assert "without GstLAL, which did not run then: Confidence" in str(mock_only.explain(event, models="lr"))
    assert "did not run" not in str(mock_only.explain(LOUD))

    explained = mock_only.explain(release="both", models="lr")
    rows = explained.contributions
    assert set(rows["pipeline"][rows["event"].isin(late)]) == {"mbta", "pycbc"}
    sums = rows.groupby("event").agg(baseline=("baseline", "first"), added=("contribution", "sum")).sum(axis=1)
    np.testing.assert_allclose(sums, scores(mock_only, "both")["log_odds"].xs("lr", level="model"), atol=2e-5)
    assert [name for name in explained.figures if "summary" in name] == [
        "summary-both@1-lr@1",
        "summary-both@1-lr@1-without-GstLAL",
    ]

    with pytest.raises(RefusedError, match="GstLAL was not running at 2020-0"):
        mock_only.what_if(event, set={"gstlal.far_per_year": 1, "gstlal.snr": 9}, models="lr")


def test_a_version_fits_only_the_spans_that_it_was_trained_for(mock_only, halves):
    scored(mock_only, halves["both"], "silent", searched="gstlal")
    mock_only.ingest(halves["both"], release="gap", uncovered=GAP)
    with pytest.raises(RefusedError, match=r"lr@1 needs what gap@1 does not cover: GstLAL for part of the time"):
        mock_only.score("gap", models="lr")
    trained = mock_only.train("lr", on="mock", for_release="gap", classifier="lr")
    assert str(trained).endswith("It is also fitted without GstLAL.")
    mock_only.score(["silent", "gap"], models="lr")
    assert column(mock_only, "select distinct version from current_scores where release = 'silent'") == [1]

    # A threshold that only one span's candidates all reach would up-rank every one of those.
    lowest = "select min(confidence) from current_scores where release = 'gap' and gps_time {} " + str(STOP)
    low, high = trained.version.floors
    assert low <= min(column(mock_only, lowest.format(side))[0] for side in "<>") < high
    with pytest.raises(InputError, match=f"in one span lr@2 gives no confidence below {high:.3f}"):
        mock_only.report("gap", models="lr", threshold=(low + high) / 2, out="report")

    # With none of its searches running, a model gives no score.
    mock_only.train("lone", on="mock", for_release="gap", classifier="lr", pipelines="gstlal")
    mock_only.score("gap", models="lone")
    assert max(column(mock_only, "select gps_time from current_scores where model = 'lone'")) < STOP


def test_the_paper_recipe_reads_a_gap_within_a_run_as_it_always_did(mock_only, halves, caplog):
    for release, declared in {"silent": {"searched": "gstlal"}, "gap": {"uncovered": GAP}}.items():
        mock_only.ingest(halves["both"], release=release, **declared)
    mock_only.train("lr-paper", on="mock", for_release="gap", classifier="lr", recipe="paper")
    mock_only.score(["silent", "gap"])
    pd.testing.assert_frame_equal(scores(mock_only, "gap"), scores(mock_only, "silent"))
    assert "Under lr-paper@1, a search that was not running counts as one that found nothing" in caplog.text


def test_a_mocks_own_gap_teaches_no_silence(catalogue, small_mock, tmp_path):
    triggers = pd.read_csv(small_mock.triggers)
    injections = pd.read_csv(small_mock.injections)["gps_time"].to_numpy()
    # Just after an injection nothing else happens for two seconds, so no candidate is cut in two.
    stop = np.median(injections[: len(injections) // 2 * 2 - 1]) + 1.5
    is_early = triggers["gps_time"] < stop
    for release, rows in {
        "early": triggers[is_early],
        "gap": triggers[is_early | (triggers["pipeline"] != "mbta")],
    }.items():
        gap = {"uncovered": f"mbta@{stop}..{stop + 9 * DAY_S}"} if release == "gap" else {}
        catalogue.ingest(rows, injections=small_mock.injections, release=release, **gap)
    for kind in ("lr", "combined"):
        early, gap = (catalogue.train(f"{kind}-{on}", on=on, classifier=kind).version for on in ("early", "gap"))
        assert (gap.n_training, gap.n_calibration_signals) == (early.n_training, early.n_calibration_signals)
        assert (early.span_searches, gap.span_searches) == ((), (("cwb", "gstlal", "pycbc"),))


@pytest.mark.parametrize("recipe", ["stable", "paper"])
def test_all_of_o3_in_one_file_scores_as_the_two_files_do(mock_only, o3_files, small_network, recipe):
    files = o3_files | {"O3": pd.concat(map(pd.read_csv, o3_files.values()))}
    for release, file in files.items():
        scored(mock_only, file, release, recipe=recipe)
    apart = pd.concat([scores(mock_only, release) for release in o3_files]).sort_index()
    assert apart.index.get_level_values("event").nunique() == 1055
    pd.testing.assert_frame_equal(scores(mock_only, "O3"), apart, check_exact=True)
