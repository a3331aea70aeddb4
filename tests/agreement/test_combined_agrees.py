"""Every command gives the same combined figures and the same lists, in an awkward catalogue with two revisions."""

import html

import numpy as np
import pandas as pd
import pytest

import gwcatdb
from gwcatdb import Catalogue, GwcatdbError
from tests.agreement.awkward import LOUD, Author, candidate, records, report_of
from tests.agreement.pages import bound_and_value, page_table, site_candidates
from tests.databases import tamper
from tests.support import members_of, with_new_checksums, write_table, zipped

pytestmark = pytest.mark.usefixtures("undrawn")

FIGURES = ["combined_far_per_year", "combined_p_astro", "combined_far_bound", "combined_p_astro_bound"]
BEST = [
    "best_far_per_year",
    "best_p_astro",
    "best_far_bound",
    "best_p_astro_bound",
    "chirp_mass",
    "listed_as",
    "review",
]
MODELS = ["lr", "xgboost", "mlp"]


@pytest.fixture(scope="module")
def awkward(new_db, small_mock, tmp_path_factory):
    """At change 5, A@1 has scores but none from `combined`. A@2 has another rate of signals."""
    catalogue, folder = Catalogue(new_db()), tmp_path_factory.mktemp("awkward")
    catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="mock")
    author = Author(catalogue, folder, 3)
    # A last candidate, 23 days on, gives the release a span over which its rate can be fitted.
    author.candidates[2000] = [report_of("pycbc_bbh", 0.7, 8.5, "0.4")]
    author.fixed.add(2000)
    author.keep([report_of("gstlal", 0.008, 9.5, "0.99")], [report_of("mbta", 5000, 7.0, "0.6")])
    author.keep(*([report_of("gstlal", far, 9.0, "0.9")] for far in np.geomspace(0.2, 40, 20).tolist()))
    author.ingest("A")
    for model in ("lr", "xgboost"):
        catalogue.train(model, on="mock", classifier="lr", for_release="A", seed=len(model))
    catalogue.score("A")
    catalogue.train("mlp", on="mock", classifier="lr", for_release="A", recipe="stable", seed=9)
    catalogue.train("combined", on="simulated-sky", classifier="combined", for_release="A")
    catalogue.score("A")
    author.keep(*[candidate({"gstlal": "0.9", "pycbc": "0.9"}, LOUD)] * 12)
    author.publish("A", models=[*MODELS, "combined"])
    catalogue.review(view(catalogue).query("listed_as == 'secure'").index[0], status="accepted")
    return catalogue


def view(catalogue):
    return catalogue.sql("SELECT * FROM catalogue WHERE release = 'A' ORDER BY gps_time").set_index("event")


def assert_same(found, expected, columns=FIGURES):
    """Of the events that were found, of which there must be some."""
    assert len(found)
    for row, other in zip(records(found[columns]), records(expected.loc[found.index, columns]), strict=True):
        assert row == {
            name: pytest.approx(each, rel=1e-9, abs=0) if isinstance(each, float) else each
            for name, each in other.items()
        }


def test_the_view_has_every_candidate_and_every_kind_of_case(awkward):
    rows = view(awkward)
    assert (len(rows), set(rows["revision"])) == (
        awkward.releases().query("release == 'A'")["candidates"].iloc[-1],
        {2},
    )
    assert rows["combined_far_per_year"].notna().all()
    assert set(rows["listed_as"].dropna()) == {"up", "down", "flagged", "secure"}
    assert set(rows["combined_far_bound"].dropna()) == set(rows["combined_p_astro_bound"].dropna()) == {"<", ">"}
    assert rows["combined_p_astro"].isna().sum() == 1
    assert {"pycbc_bbh", "cwb,gstlal,pycbc"} <= set(rows["pipelines"])
    unscored = awkward.sql(
        "SELECT count(*), count(combined_p_astro), count(listed_as) FROM catalogue WHERE release = 'mock'"
    )
    assert unscored.iloc[0].tolist() == [awkward.releases()["candidates"][0], 0, 0]


def test_the_commands_give_the_views_figures(awkward):
    rows = view(awkward)
    scores = awkward.sql("SELECT * FROM current_scores")
    own = scores[scores["model"] == "combined"].set_index("event")
    assert_same(own, rows)
    assert own[["confidence", "verdict"]].isna().all(axis=None)
    assert scores.loc[scores["model"] != "combined", FIGURES].isna().all(axis=None)
    assert_same(awkward.select("A", fdr=0.5, livetime_days=20).rows.set_index("event"), rows)
    for event in rows.drop_duplicates(FIGURES[2:]).index:
        assert_same(awkward.history(event).query("model == 'combined'").tail(1).set_index("event"), rows)
        assert_same(awkward.what_if(event, models="combined").set_index("event"), rows)
    exported = awkward.export("A").rows.set_index("event")
    assert exported.index.tolist() == rows.index.tolist()
    assert_same(exported, rows, [*FIGURES, *BEST, "pipelines", "total_mass"])
    matched = awkward.crossmatch("A@2", "A@1").rows.query("`status_A@2` == 'listed'").set_index("event")
    assert_same(matched.rename(columns=lambda name: name.removesuffix("_A@2")), rows, BEST[:5])
    explained = awkward.explain(release="A", models="combined").contributions.groupby("event")
    sums = (explained["baseline"].first() + explained["contribution"].sum()).rename("log_odds").to_frame()
    assert_same(sums, own, ["log_odds"])


@pytest.mark.sqlite_only
def test_a_report_and_its_site_give_the_views_figures_and_lists(awkward, tmp_path):
    rows, report = view(awkward), awkward.report("A", out=tmp_path)
    for name in ("up_ranked", "down_ranked", "flagged", "secure"):
        table = getattr(report, name).set_index("candidate")
        own = rows[rows["listed_as"] == name.removesuffix("_ranked")]
        assert (
            table.index.tolist() == own.sort_values("combined_p_astro", ascending=False, kind="stable").index.tolist()
        )
        assert_same(table, rows)
    assert report.secure["combined_p_astro"].min() >= 0.9 > report.down_ranked["combined_p_astro"].max()
    by_best = (rows["best_p_astro"] >= 0.5) & (rows["best_p_astro_bound"] != "<")
    assert report.catalogue["candidate"].tolist() == rows.index[by_best | (rows["combined_p_astro"] >= 0.5)].tolist()
    assert_same(pd.read_csv(tmp_path / "catalogue.csv", index_col="candidate"), rows, FIGURES + BEST)
    assert_same(pd.read_csv(tmp_path / "all-candidates.csv", index_col="event"), rows, FIGURES + BEST)
    assert f"{report.secure['candidate'][0]}/confidence/lr" in (tmp_path / "macros.tex").read_text()

    for row in site_candidates(tmp_path):
        stored = rows.loc[row["candidate"]]
        assert row["combined_far_per_year"][0] == stored["combined_far_per_year"]
        assert (row["verdict"] == "secure") == (stored["listed_as"] == "secure")
    assert "found by another search" in {row["verdict"] for row in site_candidates(tmp_path)}
    for row in page_table(tmp_path / "index.html", "Catalogue"):
        [stored] = records(rows.loc[[row["Candidate"].rstrip("\N{DOUBLE DAGGER}")]])
        expected = stored["combined_p_astro_bound"], stored["combined_p_astro"]
        assert bound_and_value(row["Combined pastro"]) == pytest.approx(expected, abs=1e-3)

    by_lr = set(awkward.sql("SELECT event FROM current_scores WHERE model = 'lr' AND verdict <> 'agree'")["event"])
    links = {row["candidate"]: row["link"] for row in site_candidates(tmp_path)}
    for listed_as, opening in (
        ("down", "Down-ranked: "),
        ("secure", "Down-ranked, but secure: "),
        ("up", "Up-ranked: "),
    ):
        [event, *_] = sorted(by_lr & set(rows.index[rows["listed_as"] == listed_as]))
        sentences, page = awkward.explain(event).sentences, html.unescape((tmp_path / links[event]).read_text())
        assert [sentence in page for sentence in sentences.values()] == [True] * 4
        assert any(each.startswith(opening) and "; noise this strong comes " in each for each in sentences.values())


def test_a_score_is_explained_as_a_fall_exactly_where_it_is_below_the_threshold(awkward):
    rows = awkward.explain(release="A", models="lr").contributions.dropna(subset="log_odds")
    rows = rows[(rows["confidence"] - 0.5).abs() > 0.02]
    assert set(rows["confidence"] < 0.5) == {True, False}
    assert ((rows["log_odds"] < rows["baseline"]) == (rows["confidence"] < 0.5)).all()


@pytest.mark.sqlite_only
def test_a_report_from_before_combined_has_empty_columns(awkward):
    arguments = {"models": ["lr", "xgboost"], "as_of": 5, "fdr": 0.5, "livetime_days": 20}
    report = awkward.report("A", out="before", site=False, **arguments)
    assert (len(report.secure), len(report.catalogue) > 0, "has not scored it" in report.summary) == (0, True, True)
    assert pd.concat([report.catalogue, report.down_ranked])[FIGURES].isna().all(axis=None)
    after = awkward.report("A@1", out="after", site=False, models=arguments["models"])
    assert len(report.down_ranked) > len(after.down_ranked)


def test_a_new_classifier_does_not_hide_that_combined_made_a_candidate_secure(awkward, clone):
    catalogue = clone(awkward)
    catalogue.train("lr", on="mock", classifier="lr", for_release="A", seed=5)
    catalogue.score("A@2", models="lr")
    changes = catalogue.diff("A@1", "A@2", model="lr").to_frame()
    secured = changes.query("list_before == 'down-ranked' and list_after == 'secure'")
    assert set(secured["cause"]) == {"new version: seed; combined p_astro changed"}


def test_a_new_rate_is_a_cause_and_belongs_to_the_data(awkward, cli):
    rates = awkward.sql("SELECT * FROM signal_rates ORDER BY score_run_id")
    assert rates["shipped_for"].isna().all()
    assert rates["low"][0] < rates["per_year"][0] < rates["per_year"][1] < rates["high"][1]
    changes = awkward.diff("A@1", "A@2").to_frame()
    own = changes[changes["model_after"] == "combined@1"].set_index("event")
    assert_same(
        own[own["difference"] != "dropped"].rename(columns=lambda name: name.removesuffix("_after")), view(awkward)
    )
    by_rate = own[own["cause"] == "rate of signals changed"].dropna(subset="from_data")
    assert by_rate["combined_far_per_year_before"].equals(by_rate["combined_far_per_year_after"])
    assert by_rate["from_data"].equals(by_rate["combined_p_astro_change"])
    assert (by_rate["from_data"].max() > 0.02, by_rate["from_model"].eq(0).all()) == (True, True)
    assert awkward.history(by_rate.index[0]).query("model == 'combined'")["cause"].tolist() == [
        "first score",
        "rate of signals changed",
    ]

    secured = changes.query("list_before == 'down-ranked' and list_after == 'secure'")
    assert (set(secured["cause"]), set(secured["is_flipped"])) == ({"combined p_astro changed"}, {True})
    screen = cli("--db", awkward.database, "diff", "A@1", "A@2", "--model", "combined", "--verbose").out
    assert "The rate of signals changed" in screen
    assert by_rate["combined_p_astro_after"].idxmax() not in screen
    with pytest.raises(GwcatdbError, match="two of a kind"):
        awkward.diff("lr", "combined", release="A")


def test_a_file_is_scored_at_the_stored_rate_whatever_else_it_holds(awkward, tmp_path, caplog):
    rows = view(awkward)
    event = rows.index[rows["pipelines"] == "pycbc_bbh"][0]
    trigger = {"gps_time": rows["gps_time"][event], **report_of("pycbc_bbh", 0.7, 8.5, "0.4")}
    file = write_table(tmp_path / "one.csv", [trigger])
    assert_same(awkward.what_if(file, release="A", models="combined").set_index("event"), rows)

    # Only `combined` reads this search, so a file without its mass still gets the other models' answers.
    write_table(file, [trigger | {"chirp_mass": None}, trigger | {"pipeline": "gstlal"}])
    assert awkward.what_if(file, release="A")["model"].tolist() == MODELS
    assert "combined@1 is left out, since it needs the chirp mass of PyCBC-BBH" in caplog.text
    with pytest.raises(GwcatdbError, match="combined@1 needs it"):
        awkward.what_if(file, release="A", models="combined")


@pytest.fixture
def own_copy(awkward, clone):
    return clone(awkward)


@pytest.mark.sqlite_only
def test_verify_and_check_compute_it_again_from_the_stored_rate(own_copy, tmp_path):
    file = own_copy.freeze("paper", "A", out="paper.zip").file
    assert (gwcatdb.verify(file).withheld, own_copy.check().n_freezes) == ((), 1)
    members, rate = members_of(file), own_copy.sql("SELECT max(per_year) FROM signal_rates").iloc[0, 0]
    p_astro = view(own_copy).query("pipelines == 'pycbc_bbh'")["combined_p_astro"].iloc[0]
    for member, old, new, fault in (
        ("manifest.json", f'"per_year": {rate}', f'"per_year": {rate + 1}', "scoring again gives"),
        ("scores.csv", ",>,<,", ",,<,", "combined_far_bound is 0"),
        ("tables/catalogue.csv", repr(float(p_astro)), "0.99", "has combined_p_astro 0.99, which is not its score"),
    ):
        (tmp_path / "false.zip").write_bytes(
            zipped(with_new_checksums(members | {member: members[member].replace(old.encode(), new.encode())}))
        )
        with pytest.raises(GwcatdbError, match=fault):
            gwcatdb.verify(tmp_path / "false.zip")
    tamper(own_copy, "UPDATE signal_rates SET per_year = 2 * per_year")
    with pytest.raises(GwcatdbError, match="under combined@1: probability is"):
        own_copy.check()
