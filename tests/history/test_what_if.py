from pathlib import Path

import pandas as pd
import pytest

from gwcatdb import GwcatdbError
from tests.readers.samples import xml_document, xml_table
from tests.sky import MARGINAL, N_CANDIDATES, QUIET, WEAK
from tests.support import T0, row_counts, trigger, write_name_list

FIGURES = ["probability", "confidence", "confidence_low", "confidence_high", "max_p_astro", "verdict"]


def assert_as_stored(catalogue, found, release, revision):
    query = f"select * from score_history where release = '{release}' and revision = {revision}"
    keys = ["event", "model", "version"]
    stored = catalogue.sql(query).set_index(keys)
    found = found.dropna(subset="probability").set_index(keys)
    assert len(found)
    as_lists = [
        each[FIGURES].astype(object).fillna("none").to_numpy().tolist() for each in (found, stored.loc[found.index])
    ]
    assert as_lists[0] == as_lists[1]


def test_unchanged_triggers_give_the_stored_scores_exactly(edited, winter_files):
    counts = row_counts(edited)
    assert_as_stored(edited, edited.what_if(MARGINAL, release="winter"), "winter", 2)
    whole = edited.what_if(winter_files.original, release="winter@1")
    assert len(whole) == 3 * N_CANDIDATES["winter"]
    assert whole["confidence"].equals(whole["confidence_before"])
    assert_as_stored(edited, whole, "winter", 1)
    assert row_counts(edited) == counts


def test_altered_triggers_score_as_the_reanalysis_did(edited):
    far_per_year = edited.history(MARGINAL).query("pipeline == 'gstlal' and revision == 2")["far_per_year"].item()
    for alteration in ({"gstlal.far_per_year": far_per_year}, f"GstLAL.IFAR_years = {1 / far_per_year}"):
        found = edited.what_if(MARGINAL, set=alteration, without="MBTA", release="winter@1")
        assert (found["confidence"] != found["confidence_before"]).any()
        assert_as_stored(edited, found, "winter", 2)


@pytest.mark.sqlite_only
def test_candidates_that_were_trained_on_keep_their_held_out_scores(with_tiny_mock, tiny_mock):
    with_tiny_mock.train("lr", on="mock", classifier="lr")
    with_tiny_mock.score("mock")
    query = "select event from current_scores where was_trained_on and confidence > 0.2 order by confidence limit 3"
    assert_as_stored(
        with_tiny_mock, pd.concat(map(with_tiny_mock.what_if, with_tiny_mock.sql(query)["event"])), "mock", 1
    )
    assert_as_stored(with_tiny_mock, with_tiny_mock.what_if(tiny_mock, release="mock"), "mock", 1)


def test_a_gap_in_p_astro_stays_a_gap(with_tiny_mock, table):
    with_tiny_mock.ingest(table(trigger(0), trigger(0, "mbta", p_astro=0.1), trigger(10, p_astro=0.9)), release="r")
    with_tiny_mock.train("lr", on="mock", classifier="lr", recipe="paper", for_release="r")
    with_tiny_mock.score()
    assert with_tiny_mock.what_if(T0)["verdict"].isna().all()
    assert_as_stored(with_tiny_mock, with_tiny_mock.what_if(T0), "r", 1)
    assert with_tiny_mock.what_if(T0, set="gstlal.p_astro=0.2")["max_p_astro"].tolist() == [0.2]


def test_a_trigger_beyond_the_models_own_cut_is_ranked_last_and_named(with_tiny_mock, table, caplog):
    with_tiny_mock.ingest(table(trigger(0), trigger(10, far_hz=1e-4)), release="loose")
    with_tiny_mock.train("lr", on="mock", classifier="lr", for_release="loose")
    found = with_tiny_mock.what_if(T0, set="gstlal.far_hz=5e-5")
    assert found["confidence"].item() == pytest.approx(with_tiny_mock.models()["lowest_confidence"].item())
    assert "Beyond the FAR cut of one a day: 1 GstLAL trigger. That counts as no trigger under lr@1" in caplog.text


def test_a_new_candidate_takes_the_releases_coverage(edited, table, caplog):
    rows = [trigger(5, "mbta", far_hz=1e-7), trigger(5, "cwb", far_hz=1e-12), trigger(50, "cwb")]
    found = edited.what_if(table(*rows), release="winter", models="lr").set_index("event")
    alike = edited.what_if(QUIET, set=["mbta.far_hz=1e-7", "mbta.snr=9"], models="lr")
    assert found.at["GW200101_000005", "confidence"] == alike["confidence"].item()
    assert pd.isna(found.at["GW200101_000050", "confidence"])
    frame = pd.DataFrame(rows[:1]).drop(columns="pipeline")
    assert edited.what_if(frame, release="winter", models="lr", pipeline="mbta")["confidence"].equals(
        alike["confidence"]
    )
    for note in ("no trigger from GstLAL and PyCBC", "None of these models reads cWB", "Not scored", "simulated"):
        assert note in caplog.text


def test_a_missing_input_is_never_read_as_zero(with_mock, table):
    with_mock.train("lr", on="mock", classifier="lr", recipe="paper")
    with pytest.raises(GwcatdbError, match="row 2: the chirp mass of GstLAL is missing"):
        with_mock.what_if(table(trigger()), release="mock")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([MARGINAL, "--set", "gstlal.far=1"], "states no unit"),
        ([MARGINAL, "--set", "snr=9"], "PIPELINE.QUANTITY=NUMBER"),
        ([MARGINAL, "--set", "gstlal.snr=nan"], "PIPELINE.QUANTITY=NUMBER"),
        ([MARGINAL, "--set", "gstlal.snrr=9"], "Did you mean snr"),
        ([MARGINAL, "--set", "gstlal.ifar_years=0"], "must be above zero"),
        ([MARGINAL, "--set", "gstlal.p_astro=2"], "between 0 and 1"),
        ([MARGINAL, "--set", "gstlal.far_hz=1e-6", "--set", "gstlal.far_per_year=1"], "contradicts"),
        ([MARGINAL, "--set", "cwb.snr=9"], "does not cover cWB"),
        ([MARGINAL, "--without", "cwb"], "no cwb trigger"),
        ([MARGINAL, "--model", "xgboost@2"], "xgboost@2 is retracted"),
        ([QUIET, "--set", "gstlal.snr=9"], "also --set gstlal.far_per_year"),
        ([WEAK, "--release", "winter"], "Give --release rerun@1 or winter@1"),
        (["absent.csv", "--release", "winter"], "absent.csv cannot be read"),
        (["new.csv"], "Give --release"),
        (["injections.xml", "--release", "winter"], "injections.xml holds injections, but no triggers"),
        (["names.csv", "--release", "winter"], "names.csv holds a list of names, but no triggers"),
        (["names.csv"], "no triggers"),
        (["new.csv", "--release", "winter", "--set", "gstlal.snr=9"], "Edit the file"),
    ],
)
def test_refusals(edited_cli, arguments, message):
    Path("new.csv").write_text(f"gps_time,pipeline,far_hz,snr\n{T0},gstlal,1e-6,9\n")
    injection = {"geocent_end_time": int(T0), "geocent_end_time_ns": 0, "mass1": 30.0, "mass2": 20.0}
    Path("injections.xml").write_bytes(xml_document(xml_table("sim_inspiral", [injection])))
    write_name_list("names.csv", {"GW200101_000000": 0})
    result = edited_cli("what-if", *arguments)
    assert (result.status, result.out) == (1, "")
    assert message in result.err


@pytest.mark.sqlite_only
def test_the_screen_has_an_events_steps_or_a_files_strongest_candidates(edited, edited_cli, sky_files):
    [row] = edited.what_if(MARGINAL, without="gstlal", release="winter", models="lr").to_dict("records")
    shown = edited_cli("what-if", MARGINAL, "--without", "gstlal", "--release", "winter", "--model", "lr").out
    assert shown.startswith(f"{MARGINAL} would score as follows in winter@2.")
    assert f"{row['confidence_before']:.3f} > {row['confidence']:.3f}" in shown

    rows = edited.what_if(sky_files["winter"], release="winter", models="lr").set_index("event")
    result = edited_cli("what-if", sky_files["winter"], "--release", "winter", "--model", "lr")
    events = [line.split()[0] for line in result.out.splitlines() if line.startswith("GW")]
    assert rows["confidence"][events].tolist() == rows["confidence"].nlargest(12).tolist()
    assert f"Not shown: {len(rows) - 12} more candidates" in result.err
