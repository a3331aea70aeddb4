import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.publish.options import ReportOptions
from tests.sky import FLAGGED
from tests.support import scored, trigger

BOTH = ["winter", "spring"]
#: A trigger at the cut of one a day, with a p_astro that it does not deserve.
WEAK = {"far_hz": 1.1e-5, "snr": 7.5, "p_astro": 0.9}


@pytest.fixture
def catalogue_with_mock(mock_catalogue, undrawn):
    return mock_catalogue()


def tables(catalogue, releases, out="out", **options):
    return catalogue.report(releases, out=out, site=False, **options)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.sqlite_only
def test_the_lists_hold_each_disagreement_of_the_classifiers_by_combined_p_astro(sky):
    assert tables(sky, BOTH, models=["lr", "xgboost", "mlp"]).flagged["candidate"].tolist() == [FLAGGED]
    scores = sky.sql(f"select * from current_scores where event <> '{FLAGGED}' order by gps_time")
    combined, scores = (scores[scores["model"].eq("combined") == each] for each in (True, False))
    p_astro = combined.set_index("event")["combined_p_astro"]
    is_secure = scores["verdict"].eq("down") & scores["event"].map(p_astro).ge(0.9)
    for name, direction in (("up-ranked", "up"), ("down-ranked", "down")):
        written = pd.read_csv(f"out/{name}.csv")
        listed = scores.loc[scores["verdict"].eq(direction) & ~is_secure, "event"].unique()
        listed = p_astro[listed].sort_values(ascending=False).index
        assert len(listed) > 1
        assert written["candidate"].tolist() == listed.tolist()
        assert written["combined_p_astro"].tolist() == pytest.approx(p_astro[listed].tolist())
        for model, rows in scores.set_index("event").groupby("model"):
            assert written[f"confidence_{model}"].tolist() == rows.loc[listed, "confidence"].tolist()
            assert written["p_astro"].tolist() == rows.loc[listed, "max_p_astro"].tolist()
            assert written["data"].tolist() == rows.loc[listed, "observing_run"].tolist()
            is_unsteady = (rows["confidence_low"] < 0.5) & (rows["confidence_high"] >= 0.5)
            assert (
                written["unsteady"].astype("str").fillna("").str.contains(model).tolist()
                == is_unsteady[listed].tolist()
            )


def test_thresholds_and_models_change_the_content(followed):
    report = tables(followed, BOTH, models="mlp", threshold=0.35, p_astro_threshold=0.9, split=True)
    scores = followed.sql("select * from current_scores where model = 'mlp' and release <> 'O1' order by gps_time")
    expected = scores.query("confidence >= 0.35 and max_p_astro < 0.9")
    assert expected["release"].nunique() == 2
    assert sorted([*report.up_ranked["candidate"], *report.flagged["candidate"]]) == sorted(expected["event"])
    for release, rows in report.up_ranked.groupby("release"):
        assert pd.read_csv(f"out/up-ranked-{release}.csv")["candidate"].tolist() == rows["candidate"].tolist()
    assert "is below 0.9, but the confidence (bold) is at least 0.35" in Path("out/up-ranked-winter.tex").read_text()
    assert not Path("out/up-ranked.tex").exists()


def test_a_bound_that_straddles_the_threshold_gives_no_verdict(followed, undrawn):
    report = tables(followed, "O1", p_astro_threshold=0.995, threshold=0.5)
    assert report.up_ranked.empty
    assert "without a verdict: 1" in report.summary


def test_a_history_judges_bounds_as_the_lists_do(catalogue_with_mock, table):
    for release, p_astro in (("a", ">0.9"), ("b", 0.2)):
        scored(catalogue_with_mock, table(trigger(0, p_astro=p_astro), trigger(10, snr=8.5, p_astro=0.01)), release)
    tables(catalogue_with_mock, "b", models="lr", threshold=0.28, p_astro_threshold=0.95, history_from="a")
    history = pd.read_csv("out/score-history.csv").query("candidate == 'GW200101_000000' and model == 'lr'")
    assert history["verdict"].fillna("none").tolist() == ["none", "up"]


@pytest.mark.parametrize(
    ("p_astro", "bound", "printed"),
    [(0.9999, ">", ">0.9999"), (1e-4, "<", "<0.0001"), (0.5 - 1e-16, "<", "<0.500"), (0.4996, None, "0.499")],
)
def test_a_bound_is_never_rounded(p_astro, bound, printed):
    assert ReportOptions().show_p_astro(p_astro, bound) == printed


def test_the_same_data_give_the_same_bytes_in_any_database(with_mock, mock_catalogue, table):
    file = table(*(trigger(100 * n, **WEAK) for n in range(3)))
    other = mock_catalogue()
    other.ingest(table(trigger(5000)), release="shifts every id")
    for name, catalogue in (("first", with_mock), ("second", other)):
        scored(catalogue, file, "a")
        tables(catalogue, "a", name, fdr=0.5)
    assert contents("first") == contents("second")
    for name in ("first", "second"):
        with_mock.report("a", out=name)
    assert contents("first") == contents("second")


def test_a_selection_that_could_not_be_made_has_no_count_to_cite(catalogue_with_mock, table):
    scored(catalogue_with_mock, table(trigger(0)), "a")
    tables(catalogue_with_mock, "a", "refused", fdr=0.1)
    tables(catalogue_with_mock, "a", "made", fdr=0.1, livetime_days=10)
    cited = {out: any(b"a/selected" in text for text in contents(out).values()) for out in ("refused", "made")}
    assert cited == {"refused": False, "made": True}


def test_a_row_shows_the_highest_p_astro_and_marks_an_outside_search(catalogue_with_mock, table):
    file = table(
        trigger(0, **WEAK, chirp_mass=30.0),
        trigger(0, "pycbc", **WEAK | {"far_hz": 1e-5}, chirp_mass=40.0),
        trigger(0, "pycbc_bbh", p_astro=0.99, chirp_mass=50.0),
        trigger(10, "cwb", **WEAK | {"p_astro": ">0.99"}, chirp_mass=60.0),
        trigger(10, "pycbc_bbh", p_astro=0.49, chirp_mass=50.0),
    )
    scored(catalogue_with_mock, file, "a")
    down = tables(catalogue_with_mock, "a", threshold=0.9, models="lr").down_ranked
    assert down["pipeline"].tolist() == ["PyCBC", "cWB"]
    assert down["chirp_mass"].fillna(0).tolist() == [40, 0]
    assert down["outside_search"].fillna("").tolist() == ["PyCBC-BBH 0.99", ""]
    latex = Path("out/down-ranked.tex").read_text()
    rows = [
        re.sub(r"\\makebox\[[^]]*\]|[{}$]", "", line).split(" & ")[:7] for line in latex.split("\n") if "O3b" in line
    ]
    assert rows == [
        [r"GW200101\_000000^\dagger", "O3b", r"GP\underlineB", "32", "PyCBC", "40.0", "0.900"],
        [r"GW200101\_000010", "O3b", r"C\underlineB", "32", "cWB", "--", r"\textgreater0.990"],
    ]
    assert down[["pipelines", "best_far_per_year"]].iloc[1].tolist() == ["cWB + PyCBC-BBH", pytest.approx(31.5576)]
    assert "No candidate of a is up-ranked" in Path("out/up-ranked.tex").read_text()


def test_a_flagged_up_ranking_moves_under_stable_and_is_marked_under_paper(catalogue_with_mock, table):
    file = table(trigger(0, snr=300.0, p_astro=0.001), trigger(10, snr=8.5, p_astro=0.001))
    for recipe in ("stable", "paper"):
        scored(catalogue_with_mock, file, "a", recipe=recipe)
    stable = tables(catalogue_with_mock, "a", threshold=0.28)
    assert stable.up_ranked["candidate"].tolist() == ["GW200101_000010"]
    assert pd.read_csv("out/flagged.csv")["flag"].tolist() == ["GstLAL SNR 300 at this FAR"]
    paper = tables(catalogue_with_mock, "a", threshold=0.05, recipe="paper")
    assert (len(paper.up_ranked), len(paper.flagged)) == (2, 0)
    latex = Path("out/up-ranked.tex").read_text()
    for words in (r"GW200101\_000000$^{\ddagger}$", "Confidence, paper recipe"):
        assert words in latex
    assert "the paper recipe" in Path("out/provenance.tex").read_text()


@pytest.mark.sqlite_only
def test_an_unscored_revision_is_refused_and_an_older_one_is_shown_only_when_asked(with_mock, table, undrawn):
    scored(with_mock, table(trigger(**WEAK)), "a")
    change = int(with_mock.log()["change"].max())
    tables(with_mock, "a", "then")
    with_mock.ingest(table(trigger(**WEAK), trigger(10, **WEAK)), release="a")
    with pytest.raises(RefusedError, match=r"(?s)a@2 has no scores.*gwcatdb score a@2"):
        tables(with_mock, "a")
    assert not Path("out").exists()
    with_mock.score()
    with_mock.review("GW200101_000000", status="follow-up", note="later")
    both = tables(with_mock, ["a@1", "a"]).down_ranked
    assert both["data"].tolist() == ["O3b (a@1)", "O3b (a@2)"]
    assert both[["review", "also_in"]].fillna("").to_numpy().tolist() == [["follow-up", "a@2"], ["", ""]]
    assert r"\gwcatdbDownRanked}{2}" in Path("out/macros.tex").read_text()
    tables(with_mock, "a", as_of=change)
    assert contents("out") == contents("then")


def test_a_superseded_release_is_not_counted_beside_its_successor(catalogue_with_mock, table, caplog):
    scored(catalogue_with_mock, table(trigger(**WEAK)), "old")
    scored(catalogue_with_mock, table(trigger(0.1, **WEAK)), "new", supersedes="old")
    assert tables(catalogue_with_mock, ["old", "new"]).down_ranked["release"].tolist() == ["new"]
    assert "old@1 is left out, because new replaces it" in caplog.text


@pytest.mark.parametrize("models", [(), ("lr",)])
def test_mixed_mocks_are_refused_with_the_commands_that_mend_it(catalogue_with_mock, table, small_mock, cli, models):
    catalogue = catalogue_with_mock
    catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="other mock")
    scored(catalogue, table(trigger(**WEAK)), "a")
    scored(catalogue, table(trigger(10, "mbta", **WEAK)), "b", on="other mock")
    with pytest.raises(RefusedError, match="trained on other mock@1") as refusal:
        tables(catalogue, ["a", "b"], models=models)
    for line in str(refusal.value).splitlines()[1:]:
        assert cli("--db", catalogue.database, *shlex.split(line)[1:]).status == 0
    mended = tables(catalogue, ["a", "b"], models=models)
    assert mended.down_ranked["trained_on"].str.partition(";")[0].tolist() == ["other mock@1 (simulated mock)"] * 2


def test_mixed_recipes_are_refused(catalogue_with_mock, table):
    for release, pipeline, recipe in (("a", "gstlal", "paper"), ("b", "mbta", "stable")):
        catalogue_with_mock.ingest(table(trigger(0, pipeline)), release=release)
        catalogue_with_mock.train("m", on="mock", classifier="lr", for_release=release, recipe=recipe)
    catalogue_with_mock.score()
    with pytest.raises(RefusedError, match=r"(?s)paper recipe.*stable recipe.*gwcatdb train m --on mock@1 --for a@1"):
        tables(catalogue_with_mock, ["a", "b"], models="m")


def test_models_with_different_pipelines_show_the_p_astro_that_was_disputed(catalogue_with_mock, table):
    catalogue, loud = catalogue_with_mock, {"far_hz": 1e-12, "snr": 15.0}
    catalogue.ingest(table(trigger(0, **loud, p_astro=0.2), trigger(0, "pycbc", **loud, p_astro=0.99)), release="a")
    catalogue.train("both", on="mock", classifier="lr", for_release="a")
    catalogue.train("one", on="mock", classifier="lr", for_release="a", pipelines="gstlal", recipe="paper")
    catalogue.train("knn", on="mock", classifier="knn", for_release="a")
    catalogue.score()
    up = tables(catalogue, "a", models=["both", "one"]).up_ranked
    assert up[["pipeline", "p_astro", "outside_search"]].to_numpy().tolist() == [["GstLAL", 0.2, "PyCBC 0.99"]]
    with pytest.raises(RefusedError, match="no confidence"):
        tables(catalogue, "a", models="knn")
    with pytest.raises(RefusedError, match="choose from both and one"):
        tables(catalogue, "a")


def test_a_report_on_the_training_mock_says_what_was_trained_on(catalogue_with_mock):
    version = catalogue_with_mock.train("m", on="mock", classifier="lr", recipe="paper").version
    catalogue_with_mock.score("mock")
    tables(catalogue_with_mock, "mock", models="m")
    assert f"trained on {version.n_training:,} candidates of mock, which" in Path("out/down-ranked.tex").read_text()


def test_a_report_removes_only_what_the_last_one_wrote_and_nobody_edited(followed, caplog, undrawn):
    tables(followed, "O1", fdr=0.1)
    Path("out/selection.csv").write_text("edited")
    Path("out/paper.tex").write_text("mine")
    tables(followed, "O1")
    assert sorted(path.name for path in Path("out").glob("[sp][ea][lp]*")) == ["paper.tex", "selection.csv"]
    assert "does not write them: selection.ecsv, selection.mrt, selection.tex and selection.vot." in caplog.text
    followed.report("O1", out="out")
    tables(followed, "O1")
    assert re.search(r"Removed from out, .* files in events/, .*index.html", caplog.messages[-2])


def test_any_template_can_be_overridden(followed, cli, undrawn):
    Path("mine/latex").mkdir(parents=True)
    Path("mine/latex/empty.tex").write_text("None in << table.name >>.")
    Path("mine/style.css").write_text("body { color: teal }")
    command = ["--db", followed.database, "report", "O1", "--templates", "mine", "--out", "out"]
    assert cli(*command).status == 0
    assert Path("out/flagged.tex").read_text() == "None in flagged."
    assert "teal" in Path("out/assets/site.css").read_text()
    before = contents("out")
    Path("mine/latex/macros.tex").write_text("<< nothing.at.all >>")
    command[5] = Path("mine").rename("broken")
    assert "A template in broken fails while writing latex/macros.tex" in cli(*command).err
    assert contents("out") == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 50}, "--threshold is 50"),
        ({"fdr": 0}, "--fdr is 0"),
        ({"style": "mnras"}, "plain, revtex, aastex"),
        ({"templates": "absent"}, "not a folder"),
        ({"livetime_days": 100}, "Give --fdr"),
        ({"tables": "selection"}, "Give --fdr"),
        ({"tables": "up"}, "up-ranked"),
        ({"groups": "O3=O1,winter"}, "names winter, but the report has O1@1"),
        ({"groups": "O3="}, "names no release"),
        ({"groups": ["a=O1", "b=O1@1"]}, "into two groups"),
    ],
)
def test_options_that_cannot_be_right(followed, options, message):
    with pytest.raises(InputError, match=message):
        tables(followed, "O1", **options)
