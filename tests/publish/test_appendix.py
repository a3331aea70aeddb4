"""What the appendix says, and what an author can choose."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gwcatdb import Catalogue, verify
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.rounding import q_value_text
from gwcatdb.publish.scatter import LOOKS
from tests.support import scored, trigger

BOTH = ["spring", "winter"]
WEAK = {"far_hz": 1.1e-5, "snr": 7.5, "p_astro": 0.9}
pytestmark = pytest.mark.usefixtures("undrawn")


def tex(name):
    return Path(f"out/{name}.tex").read_text()


def cells(name):
    """Each row of candidates, without its markup."""
    rows = (line for line in tex(name).split("\n") if line.startswith("GW"))
    markup = r"\\parbox\[t\]\{[^}]*\}|\\fontseries\{b\}|\\[a-z]+ ?|[{}$\\*]"
    return [[cell.strip() for cell in re.sub(markup, "", row).split("&")] for row in rows]


def test_captions_are_short_and_the_text_states_each_caveat_once(followed):
    followed.report([*BOTH, "O1"], out="out", site=False, fdr=0.1)
    captions = [found for file in Path("out").glob("*.tex") for found in re.findall(r"caption\[.+", file.read_text())]
    words = [len(each.partition("]{")[2].split()) for each in captions]
    assert len(words) > 12 and max(words) <= 72
    for caveat in ("simulated training data", "not a probability"):
        assert (tex("appendix").count(caveat), tex("up-ranked").count(caveat)) == (1, 1)
    assert r"\mathcal{M}" not in tex("up-ranked")


def test_groups_share_tables_and_only_the_chosen_are_written(followed, cli):
    options = ["--group", "O3=winter, spring", "--table", "Down-ranked", "--table", "catalogue", "--no-site"]
    assert cli("--db", followed.database, "report", "O1", *BOTH, *options, "--out", "out").status == 0
    names = ["down-ranked-O1", "down-ranked-O3", "catalogue-O1", "catalogue-O3", "provenance"]
    assert sorted(file.stem for file in Path("out").glob("*.vot")) == sorted(names)
    assert re.findall(r"input\{(.+)\.tex", tex("appendix")) == names[1:]
    assert set(pd.read_csv("out/down-ranked-O3.csv")["release"]) == set(BOTH)
    followed.report(BOTH, out="out", site=False, groups="spring,winter", tables="secure")
    assert Path("out/secure-spring-winter.csv").exists()


@pytest.mark.sqlite_only
def test_a_unanimous_list_holds_what_every_model_lists_and_a_freeze_keeps_that(sky, clone):
    catalogue = clone(sky)
    # The models fall on both sides of this for the down-ranked candidate that they like best.
    confidences = catalogue.report(BOTH, out="any", site=False).down_ranked.filter(like="confidence_")
    threshold = float(confidences.mean(axis=1).max())
    options = {"threshold": threshold}
    anyone = catalogue.report(BOTH, out="any", site=False, **options)
    everyone = catalogue.report(BOTH, out="out", site=False, unanimous=True, **options)
    n_left_out = 0
    for name, is_up in (("up_ranked", True), ("down_ranked", False)):
        rows = getattr(anyone, name)
        is_unanimous = (rows.filter(like="confidence_").ge(threshold) == is_up).all(axis=1)
        is_unanimous &= rows["combined_p_astro"].ge(0.5) == is_up
        assert getattr(everyone, name)["candidate"].tolist() == rows["candidate"][is_unanimous].tolist()
        n_left_out += (~is_unanimous).sum()
    assert n_left_out and f"every confidence (bold) is below {threshold} and the combined" in tex("down-ranked")
    choices = {"unanimous": True, "groups": {"O3": BOTH}, "tables": ["down-ranked"]}
    for _ in range(2):
        catalogue.freeze("f", BOTH, out="f.zip", **choices)
    verify("f.zip")
    with pytest.raises(RefusedError, match="already frozen"):
        catalogue.freeze("f", BOTH, out="g.zip", **choices | {"unanimous": False})


def test_the_history_has_a_row_for_each_state_of_what_changed(mock_catalogue, table):
    catalogue, still = mock_catalogue(), trigger(10, **WEAK)
    scored(catalogue, table(trigger(0, **WEAK | {"p_astro": 0.1}), still), "a")
    catalogue.report("a", out="out", site=False)
    assert "No listed candidate has changed" in tex("appendix") and "longtable" not in tex("score-history")
    for changed in ({"snr": 30.0, "far_hz": 1e-12}, {}):
        scored(catalogue, table(trigger(0, **WEAK | changed), still), "a")
    catalogue.retract("a@2", reason="private")
    report = catalogue.report("a", out="out", site=False)
    rows = cells("score-history")
    assert [(row[0], row[2], *row[-2:]) for row in rows] == [
        ("GW200101_000000", "1", "noise by both", "first score"),
        ("GW200101_000000", "2", "signal by both", "(1) (retracted)"),
        ("GW200101_000000", "3", "down", "(2)"),
    ]
    notes = re.findall(r"\(\d\) (GstLAL .*) changed", re.sub(r"\\mathrm|[{}$]", "", tex("score-history")))
    assert notes == ["GstLAL FAR, SNR and p_astro", "GstLAL p_astro"]
    assert rows[-1][5:8] == [f"{each:.3f}" for each in report.down_ranked.filter(like="confidence_").iloc[0]]
    assert "unchanged: 1 listed candidate" in tex("score-history")
    assert len(pd.read_csv("out/score-history.csv")) == 2 * 3 * 4


def test_the_history_ends_on_the_reported_scores_and_invents_no_change(mock_catalogue, table):
    catalogue = mock_catalogue()

    def history(**options):
        down = catalogue.report("a", out="out", site=False, threshold=0.9, **options).down_ranked
        return cells("score-history"), [f"{each:.3f}" for each in down.filter(like="confidence_").iloc[0]]

    scored(catalogue, table(trigger(0, **WEAK)), "a")
    scored(catalogue, table(trigger(0, **WEAK), trigger(10)), "a", recipe="paper")
    assert history(recipe="paper")[0] == []
    catalogue.score()
    for name in ("xgboost", "lr"):
        catalogue.train(name, on="mock", classifier=name, for_release="a", seed=5)
        catalogue.score("a")
    assert history(models="xgboost@1")[0] == []
    assert "& XGBoost" in tex("down-ranked")
    catalogue.retract("xgboost@2", reason="private")
    rows, reported = history()
    assert [row[-1] for row in rows] == ["first score", "(1) (retracted)", "(2)"]
    assert (rows[1][5], rows[1][7], rows[2][5:8]) == ("--", "--", reported)
    assert re.findall(r"\(\d\) (\w+): new version: seed", tex("score-history")) == ["XGBoost", "LR"]
    with pytest.raises(InputError, match="needs a classifier"):
        catalogue.report("a", out="out", models="combined", tables="secure")


def test_the_total_mass_stands_in_where_there_is_no_chirp_mass(mock_catalogue, table):
    catalogue = mock_catalogue()
    scored(catalogue, table(trigger(0, **WEAK, total_mass=71.5)), "total")
    scored(catalogue, table(trigger(10, **WEAK, total_mass=60.0, chirp_mass=25.5)), "both")
    for releases, masses in (
        ("total", [["71.5"]]),
        ("both", [["25.5"]]),
        (["total", "both"], [["--", "71.5"], ["25.5", "60.0"]]),
    ):
        catalogue.report(releases, out="out", site=False, threshold=0.9)
        assert [row[5:-5] for row in cells("down-ranked")] == masses


def test_a_rejected_event_awaits_no_follow_up_and_is_marked_in_the_selection(followed):
    catalogue = Catalogue(shutil.copy(followed.database.location.path, "copy.sqlite"))
    up = catalogue.report("winter", out="out", site=False).up_ranked["candidate"].tolist()
    chosen = catalogue.select("winter", fdr=0.1).rows["event"][0]
    for event in (up[0], chosen):
        catalogue.review(event, status="rejected")
    catalogue.report(["winter", "O1"], out="out", site=False, fdr=0.1)
    assert [event in tex("posteriors").replace("\\", "") for event in up[:2]] == [False, True]
    assert {row[0]: row[-1] for row in cells("selection")}[chosen] == "rejected"


def test_the_figure_names_the_listed_events_and_rings_only_the_significant(followed):
    report = followed.report(BOTH, out="out", site=False)
    figure = report.figures["confidence"]
    key = dict(line.split() for text in figure.texts for line in text.get_text().split("\n") if "GW" in line)
    *models, combined = figure.axes
    assert combined.get_ylabel().startswith("Combined")
    lists = pd.concat([report.up_ranked, report.flagged, report.down_ranked, report.secure]).set_index("candidate")
    assert sorted(key.values()) == sorted(lists.index)
    leaders = [line.get_xydata()[0] for line in models[0].lines if line.get_transform() is models[0].transAxes]
    labels = [text.get_text() for text in models[0].texts if text.get_text().isdigit()]
    expected = lists.loc[[key[each] for each in labels], ["p_astro", "confidence_lr"]].to_numpy(float)
    assert len(labels) > 2 and np.allclose(models[0].transLimits.inverted().transform(leaders), expected)
    ringed = sum(len(line.get_xdata()) for line in models[0].lines if line.get_markeredgecolor() == "black")
    significant = "model = 'lr' and release <> 'O1' and min_far_per_year < 1"
    assert ringed == len(followed.sql(f"select * from current_scores where {significant}"))
    assert len({look.colour for look in LOOKS}) == len(LOOKS) >= 15


@pytest.mark.parametrize(
    ("q_value", "printed"), [(0.0, "<0.001"), (3e-9, "<0.001"), (0.0996, "0.100"), (0.1004, "0.100")]
)
def test_a_q_value_is_never_printed_as_zero(q_value, printed):
    assert q_value_text(q_value, 0.1005) == printed
