"""What the appendix says, and what an author can choose."""

import hashlib
import re
import shutil
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gwcatdb import Catalogue, verify
from gwcatdb.domain.campaigns import CampaignSettings
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.rounding import catalogue_far_text, q_value_text
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.models.combined.model import LARGEST_GAIN, RESERVED_SHARE
from gwcatdb.output.table_files import latex_table
from gwcatdb.publish.limitations import pairs_sentence
from gwcatdb.publish.options import ReportOptions
from gwcatdb.publish.paper import macros
from gwcatdb.publish.paper.figure import confidence_figure, figure_caption
from gwcatdb.publish.paper.method import combined_method
from gwcatdb.publish.paper.provenance import provenance_table
from gwcatdb.publish.paper.render import paper_tables
from gwcatdb.publish.report import load_report
from gwcatdb.publish.scatter import LOOKS
from tests.sky import DAY_S, LOUD
from tests.support import scored, trigger, write_table

BOTH = ["spring", "winter"]
WEAK = {"far_hz": 1.1e-5, "snr": 7.5, "p_astro": 0.9}
pytestmark = pytest.mark.usefixtures("no_figures", "tex_and_csv_only")


@pytest.fixture(scope="module")
def crowded(followed, tmp_path_factory):
    """`followed`, with three simulated releases more.

    `crowd` has 60 weak candidates that one search likes, and three loud ones on one day that none does. No model has
    scored `list`, which came in 12 files, or `early`, which came as a frame and searched only O3a.
    """
    folder, rng = tmp_path_factory.mktemp("private-folder"), np.random.default_rng(0)
    catalogue = Catalogue(shutil.copy(followed.database.location.path, folder))
    start_s, loud = 45 * DAY_S, {"far_hz": 1e-13, "snr": 15.0}
    rows = [trigger(start_s + n * DAY_S / 2, **WEAK | {"p_astro": rng.uniform(0.5, 1)}) for n in range(60)]
    rows += [trigger(start_s + 1000 * n, **loud, p_astro=0.1 * n) for n in (1, 2, 3)]
    rows = [row | {"far_hz": row["far_hz"] * 10 ** -rng.uniform(0, 2.5)} for row in rows]
    scored(catalogue, write_table(folder / "crowd.csv", rows), "crowd")
    files = [write_table(folder / f"part {n}.csv", [trigger(n * DAY_S + 77, "ogc", p_astro=0.9)]) for n in range(12)]
    catalogue.ingest(files, release="list")
    catalogue.ingest(pd.DataFrame([trigger(-200 * DAY_S, "ias", p_astro=0.9)]), release="early")
    return catalogue


def content(catalogue, *releases, **options):
    return load_report(catalogue.database, releases, ReportOptions(**options))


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
    assert {file.stem for file in Path("out").glob("*.csv")} == {*names, "all-candidates"}
    assert re.findall(r"input\{(.+)\.tex", tex("appendix")) == names[1:]
    assert set(pd.read_csv("out/down-ranked-O3.csv")["release"]) == set(BOTH)
    followed.report(BOTH, out="out", site=False, groups="spring,winter", tables="secure")
    assert Path("out/secure-spring-winter.csv").exists()


def test_a_unanimous_list_holds_what_every_model_lists_and_a_freeze_keeps_that(followed):
    catalogue = Catalogue(shutil.copy(followed.database.location.path, "copy.sqlite"))
    # The models fall on both sides of this for the down-ranked candidate that they like best.
    confidences = catalogue.report(BOTH, out="any", site=False, tables="flagged").down_ranked.filter(like="confidence_")
    threshold = float(confidences.mean(axis=1).max())
    options = {"threshold": threshold, "tables": "down-ranked"}
    anyone = catalogue.report(BOTH, out="any", site=False, **options)
    everyone = catalogue.report(BOTH, out="out", site=False, unanimous=True, **options)
    n_left_out = 0
    for name, is_up in (("up_ranked", True), ("down_ranked", False)):
        rows = getattr(anyone, name)
        is_unanimous = (rows.filter(like="confidence_").ge(threshold) == is_up).all(axis=1)
        is_unanimous &= rows["combined_p_astro"].ge(0.5) == is_up
        assert getattr(everyone, name)["candidate"].tolist() == rows["candidate"][is_unanimous].tolist()
        n_left_out += (~is_unanimous).sum()
    assert n_left_out and f"its confidence (bold) is below {threshold}; and the best" in tex("down-ranked")
    assert "that every classifier reads" in tex("down-ranked")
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
    catalogue, tables = mock_catalogue(), ["down-ranked", "score-history"]

    def history(**options):
        down = catalogue.report("a", out="out", site=False, threshold=0.9, tables=tables, **options).down_ranked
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
        catalogue.report(releases, out="out", site=False, threshold=0.9, tables="down-ranked")
        assert [row[5:-5] for row in cells("down-ranked")] == masses


def test_a_rejected_event_awaits_no_follow_up_and_is_not_selected(followed):
    catalogue = Catalogue(shutil.copy(followed.database.location.path, "copy.sqlite"))
    up = catalogue.report("winter", out="out", site=False, tables="flagged").up_ranked["candidate"].tolist()
    chosen = catalogue.select("winter", fdr=0.1).rows["event"][0]
    for event in (up[0], chosen):
        catalogue.review(event, status="rejected")
    catalogue.report(["winter", "O1"], out="out", site=False, fdr=0.1, tables=["posteriors", "selection"])
    assert [event in tex("posteriors").replace("\\", "") for event in up[:2]] == [False, True]
    assert cells("selection") and chosen not in [row[0] for row in cells("selection")]


def key_of(figure):
    return dict(line.split() for text in figure.texts for line in text.get_text().split("\n") if "GW" in line)


def labels_of(axes):
    """Each number, and the line that leads to it."""
    lines = [line for line in axes.lines if line.get_transform() is axes.transAxes]
    return list(zip((text for text in axes.texts if text.get_text().isdigit()), lines, strict=True))


def test_the_figure_names_listed_events_at_their_points_and_rings_only_the_significant(followed):
    report = followed.report(BOTH, out="out", site=False, tables="flagged")
    figure = confidence_figure(content(followed, *BOTH))
    first, *_, combined = figure.axes
    assert combined.get_ylabel().startswith("Combined")
    lists = pd.concat([report.up_ranked, report.flagged, report.down_ranked, report.secure]).set_index("candidate")
    key, labels = key_of(figure), labels_of(first)
    expected = lists.loc[[key[text.get_text()] for text, _ in labels], ["p_astro", "confidence_lr"]].to_numpy(float)
    starts = first.transLimits.inverted().transform([line.get_xydata()[0] for _, line in labels])
    assert len(labels) > 2 and np.allclose(starts, expected)
    ringed = sum(len(line.get_xdata()) for line in first.lines if line.get_markeredgecolor() == "black")
    significant = "model = 'lr' and release <> 'O1' and min_far_per_year < 1"
    assert ringed == len(followed.sql(f"select * from current_scores where {significant}"))
    assert len({look.colour for look in LOOKS}) == len(LOOKS) >= 15


def test_a_crowded_figure_names_only_what_can_be_read(crowded):
    report = content(crowded, "crowd", "list", threshold=0.8)
    figure = confidence_figure(report)
    key, panels = key_of(figure), list(map(labels_of, figure.axes))
    assert 10 < len(key) <= 30 < len(report.listed_events) and "up to 30" in figure_caption(report)
    assert set(key) == {text.get_text() for labels in panels for text, _ in labels}
    for labels in panels:
        drawn = [
            (text.get_window_extent(), line.get_transform().transform_path(line.get_path())) for text, line in labels
        ]
        for (box, line), (other_box, other_line) in combinations(drawn, 2):
            assert not (box.overlaps(other_box) or line.intersects_path(other_line, filled=False))
            assert not (line.intersects_bbox(other_box, filled=False) or other_line.intersects_bbox(box, filled=False))


def test_the_provenance_gives_each_file_its_own_checksum_and_keeps_a_mocks_private(crowded):
    provenance = provenance_table(content(crowded, "crowd", "O1", "list", beside=("early",)))
    rows, printed = provenance.frame, latex_table(provenance)
    folder = Path(crowded.database.location.path).parent
    files = {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in folder.glob("*.csv")}
    named = rows.query("item == 'Source' and subject in ('crowd', 'list')")
    assert len(files) == 13 and dict(zip(named["value"], named["sha256"], strict=True)) == files
    assert sum(sha256 in printed for sha256 in files.values()) == 11 and "More sources & 2," in printed
    assert rows.query("subject == 'early' and item == 'Source'")["value"].item() == "a pandas frame"
    assert rows.query("item == 'Content checksum'")["subject"].tolist() == ["Training"]
    assert "triggers.csv" not in printed and "private-folder" not in printed
    of_list = rows.query("subject == 'list'").set_index("item")["value"]
    assert "taken as published" in of_list["Not scored"] and "Combined" not in of_list
    assert "Both scored" in set(rows["subject"])


def test_a_report_on_its_own_training_mock_names_no_file_of_it(mock_catalogue):
    catalogue = mock_catalogue()
    catalogue.train("lr", on="mock", classifier="lr", for_release="mock")
    catalogue.score("mock")
    items = provenance_table(content(catalogue, "mock", models=("lr",))).frame["item"].tolist()
    assert ("Source" in items, items.count("Content checksum")) == (False, 2)


def test_a_tiny_far_prints_as_a_bound_and_a_column_beside_only_where_it_searched(crowded):
    report = content(crowded, *BOTH, beside=("early",), split=True, tables=("catalogue",))
    spring, winter, _ = paper_tables(report)
    bound = r"${<}1.0\times10^{-5}$"
    assert ("& early" in latex_table(spring), "& early" in latex_table(winter)) == (True, False)
    assert set(winter.frame["status_early"]) == {"not searched"}
    [row] = [line for line in latex_table(winter).split("\n") if line.startswith(LOUD.replace("_", r"\_"))]
    assert row.count(bound) == 2 and not re.search(r"10\^\{-([6-9]|\d\d)\}", latex_table(winter))
    assert winter.frame.set_index("candidate")["best_far_per_year"][LOUD] == pytest.approx(1e-20 * SECONDS_PER_YEAR)
    assert macros.figures(content(crowded, "crowd"))["GW200215_001640/combined_far_per_year"] == bound


@pytest.mark.parametrize(
    ("far_per_year", "bound", "printed"),
    [
        (0.0, None, "<1.0e-05"),
        (9.9e-6, None, "<1.0e-05"),
        (1e-5, None, "<1.0e-05"),
        (1.04e-5, None, "1.0e-05"),
        (1e-300, "<", "<1.0e-05"),
        (1.1e-5, "<", "<1.1e-05"),
        (1.14e-5, "<", "<1.2e-05"),
        (0.0991, "<", "<0.10"),
        (1.001, "<", "<1.01"),
        (2.09e-7, ">", ">2.0e-07"),
        (0.999, ">", ">0.99"),
        (365.9, ">", ">365"),
    ],
)
def test_a_printed_far_stays_true(far_per_year, bound, printed):
    assert catalogue_far_text(far_per_year / SECONDS_PER_YEAR * SECONDS_PER_YEAR, bound) == printed


def test_pairs_on_one_day_are_told_only_where_chance_makes_them_unlikely(crowded):
    told = pairs_sentence(content(crowded, "crowd", "winter", "list"))
    assert "The 3 up-ranked candidates of crowd make 3 pairs within one UTC day (2020-02-15)" in told
    assert "winter" not in told and "poor data quality" in told
    nearly_all = content(crowded, "crowd", threshold=0.3, p_astro_threshold=0.99)
    assert len(nearly_all.rows("up-ranked")) > 40 and not pairs_sentence(nearly_all)


def test_the_method_is_that_of_the_reports_own_versions(crowded):
    report = content(crowded, "crowd", "list")
    scored_table, unscored = report.candidate_tables
    run = scored_table.combined_run

    def method(rates=run.rates, **changes):
        other = replace(run, rates=rates, version=replace(run.version, **changes))
        return combined_method(replace(report, candidate_tables=[replace(scored_table, runs=[other]), unscored]))

    campaign = CampaignSettings(None, ("O3b",), "gwtc-3", "noise@1", (), {}, {})
    differing = {
        "an injection campaign": method(settings=replace(run.version.settings, campaign=campaign)),
        "binary black holes": method(inputs=(run.version.inputs[0]._replace(quantity="chirp_mass"),)),
        "counted in each observing run": method(rates=[replace(run.rates[0], shipped_for=None)]),
    }
    usual = method()
    assert all(words in text and words not in usual for words, text in differing.items())
    for words, without in {
        f"at least 1/{LARGEST_GAIN} of it": method(settings=replace(run.version.settings, rules=())),
        "allow only a part": method(remark=""),
    }.items():
        assert words in method(remark="Some.") and words not in without
    assert f"${1 / RESERVED_SHARE:g}K$" in usual and "published catalogue" in usual
    assert combined_method(replace(report, candidate_tables=[unscored])) == ""


@pytest.mark.parametrize(
    ("q_value", "printed"), [(0.0, "<0.001"), (3e-9, "<0.001"), (0.0996, "0.100"), (0.1004, "0.100")]
)
def test_a_q_value_is_never_printed_as_zero(q_value, printed):
    assert q_value_text(q_value, 0.1005) == printed
