import shlex
from pathlib import Path

import pandas as pd
import pytest

from gwcatdb.domain.errors import RefusedError
from tests.support import trigger

BOTH = ["GWTC-3.0", "GWTC-2.1"]
#: The weakest trigger that the mock holds, with a p_astro that it does not deserve.
WEAK = {"far_hz": 2.7e-4, "snr": 7.5, "p_astro": 0.9}


@pytest.mark.parametrize("direction", ["up", "down"])
def test_a_table_holds_each_disagreement_in_time_order(o3, direction):
    o3.report(BOTH, out="out")
    written = pd.read_csv(f"out/{direction}-ranked.csv")
    scores = o3.sql("select * from current_scores order by gps_time")
    listed = scores.loc[scores["verdict"] == direction, "event"].unique()
    assert len(listed) > 1
    assert written["candidate"].tolist() == listed.tolist()
    for model, rows in scores.set_index("event").groupby("model"):
        assert written[f"confidence_{model}"].tolist() == rows.loc[listed, "confidence"].tolist()
        assert written["p_astro"].tolist() == rows.loc[listed, "max_p_astro"].tolist()
        assert written["data"].tolist() == rows.loc[listed, "observing_run"].tolist()
    latex = Path(f"out/{direction}-ranked.tex").read_text()
    assert [
        line[:16].replace("\\", "") for line in latex.splitlines() if line.startswith("GW2") or line.startswith("GW1")
    ] == listed.tolist()


def test_the_page_names_the_unscored_and_what_the_numbers_rest_on(o3):
    page = o3.report(BOTH, out="out").page.read_text()
    unscored = page[page.index('<h2 id="unscored">') : page.index('<h2 id="basis">')]
    assert unscored.count("PyCBC-BBH") == 7
    for text in ("137 candidates", "134 candidates", "GW190403_051519", "GW200308_173609"):
        assert text in unscored
    for text in (
        "gwtc-3-triggers.csv",
        "simulated training data",
        "cWB and MBTA",
        "one a day in the release, and one an hour in mock@1",
    ):
        assert text in page


def test_the_same_data_give_the_same_bytes(o3):
    first, second = (o3.report(BOTH, out=name).page.parent for name in ("first", "second"))
    assert {path.name: path.read_bytes() for path in first.iterdir()} == {
        path.name: path.read_bytes() for path in second.iterdir()
    }


def test_a_row_shows_the_highest_p_astro_and_marks_an_outside_search(with_mock, table):
    file = table(
        trigger(0, **WEAK, chirp_mass=30.0),
        trigger(0, "pycbc", **WEAK | {"far_hz": 2.6e-4}, chirp_mass=40.0),
        trigger(0, "pycbc_bbh", p_astro=0.99, chirp_mass=50.0),
        trigger(10, "cwb", **WEAK, chirp_mass=60.0),
        trigger(10, "pycbc_bbh", p_astro=0.49, chirp_mass=50.0),
    )
    down = with_mock.curate(file, release="a", out="out", on="mock").report.down_ranked
    assert down["pipeline"].tolist() == ["PyCBC", "cWB"]
    assert down["chirp_mass"].fillna(0).tolist() == [40, 0]
    assert down["outside_search"].fillna("").tolist() == ["PyCBC-BBH 0.99", ""]
    latex = Path("out/down-ranked.tex").read_text()
    assert r"GW200101\_000000$^\dagger$ & O3b & PyCBC & 40.0 & 0.900" in latex
    assert r"GW200101\_000010 & O3b & cWB & -- & 0.900" in latex
    assert Path("out/up-ranked.tex").read_text().count("No candidate of a@1 is up-ranked") == 1


def test_an_unscored_revision_is_refused_and_no_older_one_is_shown(with_mock, table):
    with_mock.curate(table(trigger(**WEAK)), release="a", out="out", on="mock")
    with_mock.ingest(table(trigger(**WEAK), trigger(10, **WEAK)), release="a")
    with pytest.raises(RefusedError, match=r"(?s)a@2 has no scores.*gwcatdb score a@2"):
        with_mock.report("a", out="new")
    assert not Path("new").exists()
    with_mock.score()
    assert with_mock.report(["a@1", "a"], out="new").down_ranked["data"].tolist() == [
        "O3b (a@1)",
        "O3b (a@2)",
        "O3b (a@2)",
    ]


@pytest.mark.parametrize("models", [(), ("lr",)])
def test_mixed_training_mocks_are_refused_with_the_commands_that_mend_it(with_mock, table, small_mock, cli, db, models):
    with_mock.ingest(small_mock.triggers, injections=small_mock.injections, release="other mock")
    with_mock.curate(table(trigger(**WEAK)), release="a", out="out", on="mock")
    with_mock.curate(table(trigger(10, "mbta", **WEAK)), release="b", out="out", on="other mock")
    with pytest.raises(RefusedError, match="trained on other mock@1") as refusal:
        with_mock.report(["a", "b"], out="both", models=models)
    for line in str(refusal.value).splitlines()[1:]:
        assert cli("--db", db, *shlex.split(line)[1:]).status == 0
    mended = with_mock.report(["a", "b"], out="both", models=models)
    assert mended.down_ranked["trained_on"].tolist() == ["other mock@1 (simulated mock)"] * 2


def test_models_with_different_pipelines_show_the_p_astro_that_was_disputed(with_mock, table):
    file = table(
        trigger(0, far_hz=1e-30, snr=20.0, p_astro=0.2), trigger(0, "pycbc", far_hz=1e-12, snr=20.0, p_astro=0.99)
    )
    with_mock.ingest(file, release="a")
    with_mock.train("both", on="mock", classifier="lr", for_release="a")
    with_mock.train("one", on="mock", classifier="lr", for_release="a", pipelines="gstlal")
    with_mock.train("knn", on="mock", classifier="knn", for_release="a")
    with_mock.score()
    up = with_mock.report("a", out="out", models=["both", "one"]).up_ranked
    assert up[["pipeline", "p_astro", "outside_search"]].to_numpy().tolist() == [["GstLAL", 0.2, "PyCBC 0.99"]]
    with pytest.raises(RefusedError, match="no confidence"):
        with_mock.report("a", out="out", models="knn")
    with pytest.raises(RefusedError, match="choose from both, knn and one"):
        with_mock.report("a", out="out")
