"""Training `combined`, and `refresh`."""

import re
from pathlib import Path

import pandas as pd
import pytest

from gwcatdb import Catalogue, GwcatdbError, verify
from tests.sky import LONE, N_CANDIDATES, UNSCORED
from tests.support import T0, column, scored, trigger

pytestmark = pytest.mark.usefixtures("undrawn")


def test_it_keeps_its_own_mock_and_only_the_stable_recipe_has_secure_candidates(sky_files):
    catalogue = Catalogue()
    arguments = {"release": "winter", "out": "out", "site": False}
    stable = catalogue.curate(sky_files["winter"], on="simulated-mdc-long", **arguments)
    assert [str(each.version.training) for each in stable.trained] == ["simulated-mdc-long@1"] * 3 + ["simulated-sky@1"]
    assert stable.trained[-1].version.remark == ""
    assert UNSCORED in stable.report.catalogue["candidate"].tolist()
    assert column(catalogue, "select count(combined_p_astro) from catalogue") == [N_CANDIDATES["winter"]]

    paper = catalogue.curate(recipe="paper", **arguments)
    assert not paper.trained[-1].is_new
    strict = (
        catalogue.report("winter", out="out", site=False, recipe=each, threshold=0.99) for each in ("stable", "paper")
    )
    lists = [[LONE in table["candidate"].tolist() for table in (each.down_ranked, each.secure)] for each in strict]
    assert lists == [[False, True], [True, False]]


@pytest.mark.parametrize(
    ("quantities", "taken"),
    [
        ({"chirp_mass": 20.0, "total_mass": 50.0}, ["far_hz", "chirp_mass"]),
        ({"total_mass": 50.0}, ["far_hz", "total_mass"]),
        ({}, ["far_hz"]),
    ],
)
def test_it_takes_the_chirp_mass_or_else_the_total_mass_and_never_the_snr(mock_only, table, quantities, taken):
    mock_only.ingest(
        table(trigger(0, **quantities), trigger(0, "cwb", **quantities), trigger(9, "mine", **quantities)), release="a"
    )
    version = mock_only.train("combined", on="mock", classifier="combined", for_release="a").version
    assert list(version.inputs) == [("cwb", "far_hz"), *(("gstlal", each) for each in taken), ("mine", "far_hz")]
    assert "mine counts by its FAR alone, since the mock has no such search" in version.remark


def test_refusals(mock_only):
    for options in ({"seed": 1}, {"pipelines": "gstlal"}, {"recipe": "paper"}, {"tune": True}):
        with pytest.raises(GwcatdbError, match="has no settings"):
            mock_only.train("combined", on="mock", classifier="combined", **options)
    with pytest.raises(GwcatdbError, match="suits `combined` alone"):
        mock_only.train("lr", on="simulated-sky", classifier="lr")
    with pytest.raises(GwcatdbError, match="no real or scored release"):
        mock_only.refresh()


def test_refresh_scores_a_release_that_no_classifier_can_read(mock_only, table, caplog):
    mock_only.ingest(table(trigger(0, "mine", far_hz=1e-9)), release="a")
    scored(mock_only, table(trigger(9)), "b")
    assert [str(run.version) for run in mock_only.refresh().added] == ["combined@2"]
    assert "Skipped for a@1: it has no trigger that lr, xgboost or mlp could read" in caplog.text
    [(far, p_astro)] = mock_only.sql(
        "select combined_far_per_year, combined_p_astro from catalogue where release = 'a'"
    ).to_numpy()
    assert far == pytest.approx(1e-9 * 31557600)
    assert p_astro == pytest.approx(1 / (1 + far**0.945 / (60 * 0.055)))


def test_refresh_tells_of_no_move_that_a_decision_prevents(mock_only, table):
    loud = [trigger(9e4 * n, "pycbc_bbh", far_hz=1e-11, p_astro=0.3) for n in range(3)]
    mock_only.ingest(table(*loud, trigger(500, p_astro=0.01)), release="a")
    mock_only.train("lr", on="mock", classifier="lr", for_release="a")
    mock_only.score("a")
    free, rejected, accepted = "GW200101_000000", "GW200102_010000", "GW200103_020000"
    mock_only.review(rejected, status="rejected")
    mock_only.review(accepted, status="accepted")
    refreshed = mock_only.refresh()
    assert refreshed.moves == [("a@1", event, None, "up-ranked") for event in (free, accepted)]
    assert f"Into the catalogue, 1 event: {free}." in refreshed.account()
    assert re.findall(r"(\d) in the catalogue", str(refreshed)) == ["2", "1"]


def test_a_model_of_the_users_own_that_is_named_combined_is_not_taken_for_it(mock_only, sky_files):
    mock_only.ingest(sky_files["winter"], release="winter")
    mock_only.train("combined", on="mock", classifier="lr", for_release="winter")
    mock_only.score("winter")
    report = mock_only.report("winter", models="combined", out="out", site=False)
    assert report.up_ranked["confidence_combined"].notna().all()
    assert mock_only.select("winter").is_baseline
    assert pd.isna(mock_only.sql("select max(combined_p_astro) from catalogue").iloc[0, 0])


def test_a_release_that_no_classifier_reads_is_curated_reported_and_frozen(mock_only, table):
    rows = [trigger(9e4 * n, "mine", far_hz=10.0**-n, p_astro=0.3) for n in range(6, 12)]
    curation = mock_only.curate(table(*rows), release="a", on="mock", out="out")
    assert [each.version.name for each in curation.trained] == ["combined"]
    assert len(curation.report.catalogue) == len(curation.report.up_ranked) == 5
    assert "Combined p_astro" in next(Path("out/events").iterdir()).read_text()
    assert verify(mock_only.freeze("paper", "a", fdr=0.1, out="paper.zip").file).n_scores == 6

    scored(mock_only, table(trigger(9)), "b")
    mock_only.ingest(table(trigger(9e4 * 11 + 0.1, "mine", far_hz=1e-6, p_astro=0.3), trigger(9, "mine")), release="c")
    mock_only.score("c", models="combined")
    both = mock_only.report(["c", "a", "b"], out="both")
    assert (len(both.up_ranked), set(both.up_ranked["release"])) == (5, {"a"})
    assert both.up_ranked["confidence_lr"].isna().all()
    page = Path(f"both/events/{both.up_ranked['candidate'][0]}.html").read_text()
    assert ("<h3>All the searches together" in page, "<h3>LR" in page) == (True, False)
    # That another release scores an event otherwise is no change of it.
    assert "No listed candidate has changed" in " ".join(Path("both/appendix.tex").read_text().split())
    assert len(mock_only.report(["a", "b"], models="combined", out="both", site=False).catalogue) == 5


def test_a_mock_scored_on_itself_is_marked_as_trained_on(mock_only):
    mock_only.train("combined", on="mock", classifier="combined")
    mock_only.score("mock")
    assert column(mock_only, "select distinct was_trained_on from scores") == [1]
    assert "which flatters them" in mock_only.report("mock", models="combined", out="out", site=False).caveat


def test_explanations_allow_for_triggers_that_do_not_count_and_for_bounds(table):
    light = {"total_mass": 3.0, "p_astro": 0.1}
    rows = [
        trigger(0, "pycbc", far_hz=1e-9, **light),
        trigger(0, "mine", far_hz=1e-5, **light),
        trigger(100, "pycbc", far_hz="<1e-9", **light),
        trigger(200, "pycbc", far_hz=5e-6, total_mass=60.0, p_astro=0.01),
        trigger(200, "pycbc_bbh", far_hz=1e-11, total_mass=60.0, p_astro=0.99),
    ]
    scored(catalogue := Catalogue(), table(*rows), "a", on=None)
    outside, bounded, agreed = (
        " ".join(catalogue.explain(str(T0 + each)).sentences.values()) for each in (0, 100, 200)
    )
    assert "only PyCBC found it, of the modelled searches and within the cut" in outside
    assert re.search(r"PyCBC's FAR of <0.032 per year alone gives 0.9\d\d or more", bounded)
    assert "Found by a search that this model does not read: " in agreed and "Noise by both" not in agreed
