import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gwcatdb import GwcatdbError, verify
from gwcatdb.candidates.searched_time import searched_time
from gwcatdb.domain.runs import OBSERVING_RUNS
from tests.agreement.pages import page_table
from tests.fixtures.beside import DOWN, QUIET, UNSCORED, UP
from tests.publish.test_latex import compiled, squeezed
from tests.sky import DAY_S, SPRING_S
from tests.support import T0, members_of, trigger

START, END = OBSERVING_RUNS["O3b"]


def candidates(times, observing=None, triggered=None):
    rows = pd.DataFrame({"gps_time": times, "observing": observing, "triggered": triggered})
    return rows.astype({"observing": "str", "triggered": "str"})


@pytest.mark.parametrize("n_candidates", [1, 3, 30, 1000])
def test_a_list_of_a_whole_run_covers_the_run_however_short_it_is(n_candidates):
    rng = np.random.default_rng(n_candidates)
    found = [str(searched_time(candidates(rng.uniform(START, END, n_candidates)))) for _ in range(200)]
    assert found.count("O3b") >= 198


def test_two_weeks_of_a_run_cover_neither_the_rest_nor_the_time_between():
    weeks = T0 + DAY_S * np.concatenate([np.linspace(0, 7, 40), np.linspace(50, 57, 40)])
    searched = searched_time(candidates(weeks))
    assert str(searched) == "2020-01-01 to 2020-01-08 and 2020-02-20 to 2020-02-27"
    asked = candidates(T0 + DAY_S * np.array([-5, 3, 30, 53, 60]))
    assert searched.covers(asked).tolist() == [False, True, False, True, False]


def test_a_search_of_coincidences_did_not_search_while_a_ligo_detector_was_off():
    times, asked = np.linspace(START, END - 1, 60), candidates([T0] * 4, ["H1L1", "L1V1", "V1", None])
    for coincidences in (candidates(times, "H1L1V1"), candidates(times, None, "H1L1")):
        assert searched_time(coincidences).covers(asked).tolist() == [True, False, False, True]
    for observing in (["H1L1"] * 59 + ["L1"], None, ["H1L1"] * 10 + [None] * 50):
        assert searched_time(candidates(times, observing)).covers(asked).all()


def test_rows_and_counts_keep_to_the_time_that_both_searched(furnished):
    match = furnished.crossmatch("sky", "4-OGC")
    rows = match.rows.set_index("event")
    assert rows.index.tolist() == furnished.export("sky").rows["event"].tolist()
    assert rows.loc[UP, ["best_p_astro_sky", "best_p_astro_4-OGC"]].tolist() == [0.2, 0.875]
    assert rows.loc[UP, "gps_time_4-OGC"] - rows.loc[UP, "gps_time_sky"] == pytest.approx(0.3)
    assert rows["status_4-OGC"][[UP, DOWN, UNSCORED]].tolist() == ["listed", "not listed", "listed"]
    spreads = match.p_astro_spreads.set_axis(rows.index)
    assert spreads[[UP, DOWN]].tolist() == pytest.approx([0.675, 0.9])
    counts = {"both": 2, "only_a": 11, "only_b": 0, "both_likely": 0, "only_a_likely": 1, "only_b_likely": 0}
    counts |= {"both_unknown": 1, "only_a_unknown": 0, "only_b_unknown": 0}
    assert match.counts.to_dict("records") == [{"a": "sky", "b": "4-OGC"} | counts]
    assert "4-OGC@1 searched O3a and O3b. Of its 4 events, 2 lie in a time that sky searched" in match.summary
    assert "no proof" in match.summary


def test_not_listed_differs_from_not_searched(furnished, clone, table, cli):
    catalogue = clone(furnished)
    catalogue.ingest(table(trigger(SPRING_S), trigger(SPRING_S + 50 * DAY_S)), release="spring")
    match = catalogue.crossmatch("4-OGC", ["sky", "spring"])
    assert match.counts[["a", "b", "both", "only_a", "only_b"]].to_numpy().tolist() == [
        ["4-OGC", "sky", 2, 0, 11],
        ["4-OGC", "spring", 1, 0, 1],
        ["sky", "spring", 0, 0, 0],
    ]
    rows = match.rows.filter(like="status")
    assert set(rows.itertuples(index=False, name=None)) == {
        ("listed", "listed", "not searched"),
        ("not listed", "listed", "not searched"),
        ("listed", "not searched", "listed"),
        ("not listed", "not searched", "listed"),
    }
    printed = cli("--db", catalogue.database, "crossmatch", "4-OGC", "sky", "spring")
    assert "not searched" in printed.out
    assert printed.out.startswith("In both 4-OGC and sky: ")
    assert "3 lie in a time that sky or spring searched, and 3 of those match" in match.account()
    apart = catalogue.crossmatch("sky", "spring", out="apart.fits")
    assert apart.rows.empty
    assert "no event in a time that both searched" in apart.summary


@pytest.mark.sqlite_only
@pytest.mark.parametrize(("other", "message"), [("sky@1", "two different"), ("mock", "its own"), ("4OGC", "4-OGC")])
def test_refusals(furnished, other, message):
    with pytest.raises(GwcatdbError, match=message):
        furnished.crossmatch("sky", other)


@pytest.mark.sqlite_only
def test_a_report_shows_the_other_release_and_the_detectors(furnished):
    report = furnished.report("sky", models="lr", beside="4-OGC", out="out")
    assert report.up_ranked["best_p_astro_4-OGC"].tolist() == [0.875]
    assert report.down_ranked[["observing", "status_4-OGC"]].values.tolist() == [["H1V1", "not listed"]]
    assert report.catalogue["status_4-OGC"].tolist() == ["not listed", "listed"]
    assert pd.read_csv("out/all-candidates.csv", index_col="event")["status_4-OGC"][QUIET] == "not listed"

    overview = Path("out/index.html")
    shown = {row["Candidate"]: row["4-OGC pastro"] for row in page_table(overview, "Catalogue")}
    assert shown == {f"{DOWN}\N{SECTION SIGN}": "not listed", UNSCORED: "listed"}
    assert page_table(overview, "Down-ranked candidates")[0]["Candidate"].endswith("\N{SECTION SIGN}")
    [page] = Path("out").glob(f"*/{UP}.html")
    assert [row["pastro"] for row in page_table(page, "In other catalogues")] == ["0.875"]
    text = "".join(compiled("out"))
    for words in (
        f"{DOWN}\N{SECTION SIGN}",
        "One LIGO detector was not observing",
        "not listed",
        "agreement is no proof",
    ):
        assert squeezed(words) in text


@pytest.mark.sqlite_only
def test_a_freeze_pins_what_stands_beside(furnished, clone, table, undrawn):
    catalogue, arguments = clone(furnished), {"models": "lr", "out": "paper.zip"}
    frozen = catalogue.freeze("paper", "sky", beside="4-OGC", **arguments)
    assert frozen.contents["Beside, for these events alone"] == "4-OGC@1"
    members = members_of("paper.zip")
    assert [each["name"] for each in json.loads(members["manifest.json"])["beside"]] == ["4-OGC@1"]
    assert b"0.875" in members["tables/up-ranked.csv"]
    assert [name for name, data in members.items() if b"GW200102_000000" in data] == []
    assert verify("paper.zip").n_scores
    assert not catalogue.freeze("paper", "sky", beside="4-OGC", **arguments).is_new

    catalogue.ingest(table(trigger(100.5, "ogc", far_hz=1e-8, p_astro=0.5)), release="4-OGC", add=True)
    with pytest.raises(GwcatdbError, match="already frozen"):
        catalogue.freeze("paper", "sky", beside="4-OGC", **arguments)
    assert "4-OGC@1 stood beside paper" in catalogue.diff("paper").remarks[0]
    catalogue.frozen_report("paper", out="then")
    assert pd.read_csv("then/down-ranked.csv")["status_4-OGC"].tolist() == ["not listed"]


@pytest.mark.sqlite_only
def test_a_release_may_be_named_as_a_search_is(furnished, clone, table):
    catalogue = clone(furnished)
    catalogue.ingest(table(trigger(0.5, snr=11)), release="gstlal")
    assert catalogue.export("sky", beside="gstlal").rows.loc[0, ["snr_gstlal", "snr_gstlal@1"]].tolist() == [15, 11]


def test_a_detector_that_triggered_was_observing_whatever_the_segments_say(catalogue, table):
    rows = [trigger(10, ifos="H1L1"), trigger(20, ifos="L1"), trigger(500, ifos="H1"), trigger(600, ifos="V", obs="L")]
    catalogue.ingest(table(*rows), release="sky")
    spans = {"H1": [(0, 5), (90, 100)], "L1": [(0, 100)], "V1": [(0, 5), (90, 100)]}
    for detector, segments in spans.items():
        Path(f"{detector}.txt").write_text("".join(f"{T0 + start:.0f} {T0 + end:.0f}\n" for start, end in segments))
    catalogue.segments([f"{detector}.txt" for detector in spans])
    exported, view = catalogue.export("sky").rows, catalogue.sql("SELECT observing FROM catalogue ORDER BY gps_time")
    history = pd.concat(catalogue.history(event) for event in exported["event"])
    for found in (exported, view, history):
        assert found["observing"].fillna("?").tolist() == ["H1L1", "L1", "?", "L1V1"]
