"""The SNR is covered or not, like any other quantity."""

import numpy as np
import pandas as pd
import pytest

import gwcatdb
from gwcatdb import Catalogue
from gwcatdb.domain.coverage import Pair
from gwcatdb.domain.errors import RefusedError
from gwcatdb.models.outliers import Envelope
from tests.databases import at_migration
from tests.sky import DOWN, FLAGGED, UP
from tests.support import column, scored, trigger

SCORES = "select event, model, probability, confidence, verdict from current_scores where confidence > 0 order by 1, 2"


def with_snr(revision):
    return {pair.pipeline for pair in revision.coverage.pairs if pair.quantity == "snr"}


def loudest_fars(catalogue):
    return column(catalogue, "select far_hz from triggers where is_loudest order by id")


@pytest.fixture
def fars(sky_files, tmp_path):
    pd.read_csv(sky_files["winter"], dtype=str).drop(columns="snr").to_csv(tmp_path / "fars.csv", index=False)
    return tmp_path / "fars.csv"


@pytest.mark.sqlite_only
def test_every_command_on_a_release_of_fars(with_mock, fars, table, tmp_path, undrawn):
    catalogue = with_mock
    curation = catalogue.curate(fars, release="a", on="mock", out="out")
    assert {pair.quantity for each in curation.trained for pair in each.version.inputs} == {"far_hz"}
    scores = catalogue.sql(SCORES).set_index("event")
    assert (set(scores.loc[UP, "verdict"]), set(scores.loc[DOWN, "verdict"])) == ({"up"}, {"down"})
    [page] = (tmp_path / "out").rglob(f"{UP}.html")
    assert '<td class="number">3.156e-06</td><td class="number">\u2013</td>' in page.read_text()

    explained = catalogue.explain(UP).account()
    assert "GstLAL FAR" in explained
    assert "SNR" not in explained
    history = catalogue.history(UP)
    assert history.loc[history["kind"] == "trigger", "snr"].isna().tolist() == [True] * 3
    weakened = catalogue.what_if(UP, set={"gstlal.far_hz": 1e-5}, without=["mbta", "pycbc"])
    assert (weakened["confidence"] < weakened["confidence_before"]).sum() == 3
    assert (weakened["combined_p_astro"] < weakened["combined_p_astro_before"]).sum() == 1
    again = catalogue.what_if(fars, release="a").dropna(subset="confidence").sort_values(["event", "model"])
    assert again["confidence"].tolist() == scores["confidence"].tolist()
    assert "SNR" not in catalogue.drift("a").account()
    assert UP in catalogue.select("a").rows["event"].tolist()
    assert catalogue.followup_prepare(UP, out="pe", chirp_mass=20)["detectors"].tolist() == ["H1,L1"]
    catalogue.freeze("paper", "a", out="paper.zip")
    assert "is intact" in str(gwcatdb.verify("paper.zip"))

    scored(catalogue, table(trigger(7, snr=None)), "a", add=True)
    assert "1 event added, 0 dropped, 0 changed" in str(catalogue.diff("a@1", "a@2", model="lr"))
    assert "is sound" in str(catalogue.check())


@pytest.mark.parametrize("recipe", ["stable", "paper"])
def test_an_snr_that_is_not_covered_enters_no_score(small_mock, small_network, fars, sky_files, recipe):
    rows = pd.read_csv(sky_files["winter"], dtype=str)
    rows.assign(snr=rows["snr"].where(rows.duplicated("pipeline"))).to_csv("gaps.csv", index=False)
    found = []
    for number, file in enumerate((fars, "gaps.csv")):
        catalogue = Catalogue(f"{number}.sqlite")
        catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="mock")
        scored(catalogue, file, "a", recipe=recipe, uncovered="gstlal.snr,mbta.snr,pycbc.snr,pycbc_bbh.snr")
        found.append(catalogue.sql(SCORES))
        assert FLAGGED not in column(catalogue, "select event from current_scores where outlier_reason is not null")
    assert len(found[0]) == 3 * 105
    assert found[0].equals(found[1])


def test_a_model_that_reads_the_snr_scores_nothing_without_it(mock_only, sky_files, fars):
    scored(mock_only, sky_files["winter"], "a")
    with pytest.raises(RefusedError, match="the SNR of GstLAL is missing, and lr@1 needs it"):
        mock_only.what_if(fars, release="a")
    scored(mock_only, fars, "a")
    with pytest.raises(RefusedError, match="SNR"):
        mock_only.score("a@2", models="lr@1")
    assert set(mock_only.history(UP).query("model != 'combined'")["cause"].dropna()) == {
        "first score",
        "coverage changed: the SNR of GstLAL, MBTA and PyCBC dropped",
    }


def test_a_gap_costs_only_its_own_pipeline_the_snr(catalogue, table, caplog):
    file = table(trigger(0), trigger(10, snr=None), trigger(20, "mbta"))
    assert with_snr(catalogue.ingest(file, release="a").revision) == {"mbta"}
    assert "SNR of GstLAL counts as not covered, because it is missing from 1 trigger: table1.csv, row 3" in caplog.text
    assert not catalogue.ingest(file, release="a", add=True).is_new
    gap = table(trigger(30, "mbta", snr=None))
    assert with_snr(catalogue.ingest(gap, release="a", add=True, uncovered="mbta.snr").revision) == set()
    assert "SNR of MBTA counts as not covered, because it is missing from 1 trigger: table2.csv, row 2" in caplog.text


@pytest.mark.parametrize("command", [["inspect"], ["ingest", "--release", "a"]])
def test_a_misspelt_header_is_named(cli, tmp_path, command):
    (tmp_path / "t.csv").write_text("name,pipeline,far_hz,SRN\nGW200101_000000,spiir,1e-9,9\n")
    result = cli(*command, "t.csv")
    assert result.status == 0
    assert "these columns were not read: 'SRN'" in result.err
    assert "The SNR of SPIIR counts as not covered, because no trigger has one" in result.err


def test_with_no_snr_the_loudest_has_the_lowest_far(catalogue, table):
    rows = [trigger(number / 8, far_hz=far_hz, snr=None) for number, far_hz in enumerate((1e-6, 1e-9, 1e-9, 1e-7))]
    catalogue.ingest(table(*rows, trigger(10, snr=12), trigger(10.1, far_hz=1e-8)), release="a")
    assert loudest_fars(catalogue) == [1e-9, 1e-6]
    assert not catalogue.ingest(table(trigger(10, snr=12), trigger(10.1, far_hz=1e-8), *rows[::-1]), release="a").is_new
    assert "is sound" in str(catalogue.check())


def test_a_trigger_is_not_outdone_for_lacking_an_snr(catalogue, table):
    catalogue.ingest(table(trigger(0), trigger(0.1, far_hz=1e-12, snr=None)), release="a")
    assert loudest_fars(catalogue) == [1e-12]
    assert "is sound" in str(catalogue.check())


@pytest.mark.parametrize("version", ["gwcatdb_0006", "gwcatdb_0007"])
def test_an_upgraded_database_takes_a_trigger_with_no_snr(catalogue, complete, table, version):
    at_migration(catalogue, version, complete).upgrade()
    catalogue.ingest(table(trigger(5000, snr=None)), release="fars")
    assert column(catalogue, "select release from event_triggers where snr is null") == ["fars"]
    assert "is sound" in str(catalogue.check())


def test_flags_with_the_snr_of_only_some_pipelines():
    inputs = [Pair("cwb", "far_hz"), Pair("gstlal", "far_hz"), Pair("mbta", "far_hz"), Pair("mbta", "snr")]
    envelope = Envelope.fit(inputs, np.array([[0, 6, 0, 0], [0, 9, 6, 9], [0, 0, 7, 9.0]]))
    assert envelope.snr_limits.shape == (3, 7, 2)
    rows = [[0, 30, 0, 0], [0, 5, 0, 0], [0, -1, 6, 9], [0, 0, 6, 90], [0, 0, 0, 9], [5, 0, 0, 0]]
    assert envelope.reasons(inputs, np.array(rows, dtype=float)).tolist() == [
        None,
        "GstLAL FAR 316 a year, weaker than any in training",
        "GstLAL FAR 315,576,000 a year, weaker than any in training",
        "MBTA SNR 90 at this FAR",
        "MBTA FAR 31,557,600 a year, weaker than any in training",
        "cWB FAR 316 a year, weaker than any in training",
    ]


@pytest.mark.parametrize("recipe", ["stable", "paper"])
def test_the_real_o4a_fars(mock_only, small_network, shared_data, recipe):
    file = shared_data / "o4" / "o4a-far-by-pipeline.csv"
    curation = mock_only.curate(file, release="O4a", on="mock", out="out", recipe=recipe)
    assert "68 of 68 candidates scored" in curation.account()
    theirs = pd.read_csv(file).drop(columns="run").melt("name").dropna()
    ours = mock_only.sql("select event, pipeline, far_hz from event_triggers where release = 'O4a'")
    assert {(name, f"{pipeline}_far_hz"): far_hz for name, pipeline, far_hz in ours.to_numpy()} == pytest.approx(
        {(name, header): far_hz for name, header, far_hz in theirs.to_numpy()}, rel=1e-12, abs=0
    )
