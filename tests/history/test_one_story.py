"""One simulated release is revised, retracted and reviewed. `history`, `diff` and the appendix tell the same story."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from gwcatdb import Catalogue
from gwcatdb.domain.rows import grouped
from gwcatdb.publish.options import ReportOptions
from gwcatdb.publish.paper import render
from gwcatdb.publish.paper.history import history_table
from gwcatdb.publish.report import load_report
from tests.sky import sky_rows
from tests.support import trigger, write_table

#: Listed in the first revision. The last is up-ranked while GraceDB has it retracted, which the third takes back.
UP, DOWN, WITHDRAWN = "GW200101_000000", "GW200101_000140", "GW200101_011320"
#: One that a second search makes likely; one that only the later revisions have; one that `lr` would up-rank but for
#: a search that it does not read; and noise.
MARGINAL, NEW, ELSEWHERE, NOISE = "GW200101_003320", "GW200101_005000", "GW200101_012320", "GW200101_000500"
RENAMED, THEIRS = "50% & #1", "GW200101_023000"
LOUD = {"far_hz": 1e-13, "snr": 15.0, "p_astro": 0.2, "chirp_mass": 25.0}


def revision(number):
    rows, marginal = sky_rows(), {"far_hz": 2e-7, "snr": 8.5, "p_astro": 0.3, "chirp_mass": 30.0}
    rows.append(trigger(2000.5, **marginal))
    rows += [trigger(4400.5, name, **LOUD, labels="ADVNO" if number < 3 else "") for name in ("gstlal", "mbta")]
    rows += [trigger(5000.5, name, **LOUD) for name in ("gstlal", "mbta")]
    rows.append(trigger(5000.5, "pycbc_bbh", **LOUD | {"p_astro": 0.8 if number < 4 else 0.4}))
    if number > 1:
        rows[2]["far_hz"] = 1e-11
        rows.append(trigger(3000.5, **LOUD | {"p_astro": 0.99}))
    if number == 2:
        rows[3]["p_astro"] = 0.1
    if number > 3:
        rows.append(trigger(2000.5, "pycbc_bbh", **LOUD | {"p_astro": 0.99}))
    return rows


@pytest.fixture(scope="module")
def story(short_mock, tmp_path_factory):
    """The catalogue, with the last change of each step in `after`. `theirs` is a list that no model scores."""
    folder = tmp_path_factory.mktemp("story")
    catalogue = Catalogue(folder / "catalogue.sqlite")
    catalogue.after = {}

    def done(step):
        catalogue.after[step] = len(catalogue.log())

    def revise(number):
        catalogue.ingest(write_table(folder / "simulated.csv", revision(number)), release="a")

    def freeze(name):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(render, "render_tables", lambda report: {"none.txt": ""})
            catalogue.freeze(name, ["a", "theirs"], out=folder / f"{name}.zip", models=["lr", "combined"])

    catalogue.ingest(short_mock.triggers, injections=short_mock.injections, release="mock")
    revise(1)
    for model in ("lr", "combined"):
        catalogue.train(model, on="mock", classifier=model, for_release="a")
    catalogue.score("a")
    theirs = [trigger(9000.5, "ogc", p_astro=0.4), trigger(9100.5, "ogc", p_astro=0.9)]
    catalogue.ingest(write_table(folder / "theirs.csv", theirs), release="theirs")
    freeze("first")
    revise(2)
    catalogue.score("a")
    catalogue.retract("a@2", reason="hush")
    done("retracted")
    for number in (3, 4):
        revise(number)
        catalogue.score("a")
        done(f"a@{number}")
    catalogue.train("lr", on="mock", classifier="lr", for_release="a", pipelines="gstlal,mbta,pycbc", recipe="paper")
    catalogue.score("a")
    done("lr@2")
    catalogue.retract("lr@2", reason="hush")
    done("lr@2 retracted")
    catalogue.rename(DOWN, RENAMED)
    catalogue.review(UP, status="rejected", note="hush", by="hush")
    freeze("second")
    done("second")
    for event, status in ((UP, "follow-up"), (NOISE, "accepted"), (RENAMED, "rejected")):
        catalogue.review(event, status=status, by="hush")
    catalogue.rename(RENAMED, "last")
    theirs[0]["p_astro"] = 0.6
    catalogue.ingest(write_table(folder / "theirs.csv", theirs), release="theirs")
    return catalogue


def in_history(story, event, step):
    """Its scores by `lr`: each one's revision, version and cause."""
    scores = story.history(event, as_of=story.after[step]).query("kind == 'score' and model == 'lr'")
    return [(row.revision, row.version, row.cause) for row in scores.itertuples()]


def in_appendix(story, step):
    """By event, the printed rows; and the notes."""
    options = ReportOptions(models=("lr", "combined"), as_of=story.after[step])
    table = history_table(load_report(story.database, ["a"], options))
    return grouped(table.shown_records, "candidate"), " ".join(table.notes)


def picked(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def in_diff(result, event, model="lr"):
    [row] = (row for row in result.table.records() if row["event"] == event and model in str(row["model_after"]))
    return row


def own_rows(result):
    return {row["event"]: row for row in result.table.records() if row["model_after"] is None}


def test_a_retraction_moves_events_back(story):
    events, notes = in_appendix(story, "retracted")
    cause = "GstLAL p_astro changed"
    assert picked(events[DOWN], "revision", "verdict", "cause", "is_retracted") == [
        (1, "down", "first score", False),
        (2, "noise by both", cause, True),
    ]
    assert "Retracted: a@2. That took each candidate back" in notes
    assert in_history(story, DOWN, "retracted") == [(1, 1, "first score"), (2, 1, cause)]
    back = story.diff("a@2", "a", flips=True, as_of=story.after["retracted"])
    assert picked([in_diff(back, DOWN)], "list_after", "in_catalogue_after", "cause") == [("down-ranked", True, cause)]
    assert (set(back.flipped), back.dropped) == ({DOWN, NEW}, (NEW,))
    assert story.diff("first", as_of=story.after["retracted"]).table.values == []


def test_causes_are_measured_from_the_last_revision_that_stands(story):
    events, _ = in_appendix(story, "a@4")
    result = story.diff("a@1", "a@3", as_of=story.after["a@4"])
    said = in_history(story, UP, "a@4")[2][2], events[UP][2]["cause"], in_diff(result, UP)["cause"]
    assert said == ("PyCBC FAR changed",) * 3
    assert in_history(story, DOWN, "a@4")[2] == (3, 1, "same inputs")
    assert DOWN not in result.changed
    assert in_history(story, NEW, "a@4") == [(2, 1, "first score"), (3, 1, "first score"), (4, 1, "same inputs")]
    assert result.added == (NEW,)

    step = story.diff("a@3", "a@4", as_of=story.after["a@4"])
    assert events[ELSEWHERE][-1]["cause"] == in_diff(step, ELSEWHERE, "combined")["cause"]
    row = in_diff(step, ELSEWHERE)
    assert (row["confidence_change"], step.shown_steps(row)["best_p_astro"]) == (0, ["0.800", "0.400"])
    assert picked(events[ELSEWHERE], "best_p_astro", "verdict") == [(0.8, "found by another search"), (0.4, "up")]


def test_a_new_version_and_its_retraction(story, cli):
    result = story.diff("lr@1", "lr@2", release="a", as_of=story.after["lr@2"])
    row, (events, _) = in_diff(result, NEW), in_appendix(story, "lr@2")
    assert picked([row], "list_before", "list_after", "is_flipped") == [("secure", "down-ranked", True)]
    assert [each["verdict"] for each in events[NEW][-2:]] == ["secure", "down"]
    assert in_history(story, NEW, "lr@2")[-1] == (4, 2, row["cause"])
    assert events[NEW][-1]["cause"] == f"LR: {row['cause']}"

    events, notes = in_appendix(story, "lr@2 retracted")
    assert picked(events[NEW], "revision", "is_retracted") == [(2, True), (3, False), (4, True)]
    assert "Retracted: a@2 and lr@2." in notes
    shown = cli("history", NEW, "--verbose", "--db", story.database).out.partition("Scores")[2]
    remarks = re.findall(r" (\d)  lr +(\d) .* (\w+) retracted", shown)
    assert remarks == [("2", "1", "revision"), ("4", "2", "version")]


def test_what_is_left_out_is_not_shown_as_listed(story, cli):
    events, notes = in_appendix(story, "second")
    assert UP not in events
    assert picked(events[RENAMED], "revision")[:2] == [(1,), (2,)]
    assert (picked(events[WITHDRAWN][:2], "verdict"), "GraceDB" in notes) == ([("left out",), ("up",)], True)
    scores = story.history(WITHDRAWN).query("model == 'combined'")
    assert scores["left_out"].fillna("").tolist() == ["retracted", "retracted", "", ""]
    assert scores["note"].str.endswith("but left out").tolist() == [True, True, False, False]
    arguments = "history", UP, "--as-of", story.after["second"], "--db", story.database
    assert "Rejected, and so in no catalogue or list." in cli(*arguments).out
    shown = cli(*arguments, "--verbose").out
    assert set(re.findall(r" up(?:, but left out)? ", shown)) == {" up, but left out "}
    [row] = (row for row in story.diff("a@1", "a@3").table.records() if row["event"] == WITHDRAWN)
    assert picked([row], "list_before", "list_after", "cause") == [
        (None, "up-ranked", "no longer retracted in GraceDB")
    ]


@pytest.mark.parametrize(("model", "shown_by"), [(None, "combined@1"), ("lr", None)])
def test_crossing_in_the_combined_p_astro_is_a_flip(story, model, shown_by):
    rows = story.diff("a@3", "a@4", model=model, flips=True, as_of=story.after["a@4"]).table.records()
    [row] = (row for row in rows if row["event"] == MARGINAL)
    assert row["combined_p_astro_before"] < 0.5 < row["combined_p_astro_after"]
    assert picked([row], "model_after", "list_before", "list_after") == [(shown_by, None, None)]
    assert picked([row], "in_catalogue_after", "cause") == [(True, "PyCBC-BBH trigger added")]


def test_each_side_has_the_reviews_and_names_of_its_time(story):
    result = story.diff("second", flips=True)
    rows = own_rows(result)
    assert {event: row["cause"] for event, row in rows.items()} == {
        UP: "review: rejected to follow-up",
        NOISE: "review: accepted",
        "last": f"review: rejected; renamed from {RENAMED}",
        THEIRS: "ogc p_astro changed",
    }
    assert len(result.table.values) == len(result.changed) == len(result.flipped) == 4
    assert picked(map(rows.get, (UP, NOISE, "last")), "list_before", "list_after", "in_catalogue_after") == [
        (None, "up-ranked", True),
        (None, None, True),
        ("down-ranked", None, False),
    ]
    assert "2 entered the catalogue, 1 left the catalogue, 3 changed review and 1 changed name" in result.account()
    assert picked([rows[THEIRS]], "release_after", "in_catalogue_after") == [("theirs@2", True)]
    assert own_rows(story.diff("second", model="lr")).keys() == rows.keys()

    between = story.diff("first", "second", flips=True)
    assert between.table == story.diff("first", as_of=story.after["second"], flips=True).table
    assert picked([own_rows(between)[RENAMED]], "event_before", "review_after") == [(DOWN, None)]
    assert [row["cause"] for row in between.table.records() if row["event"] == UP] == ["review: rejected"]


def test_the_table_for_a_paper_shows_what_moved_and_nothing_private(story):
    result = story.diff("first", "second", flips=True, out="out")
    written = pd.read_csv("out/changes.csv")
    assert list(written.columns) == list(result.to_frame().columns)
    assert set(written["event"]) == set(result.flipped)
    printed = Path("out/changes.tex").read_text()
    for text in (r"0.800$\to$0.400", r"up$\to$left out & leaves", r"50\% \& \#1", "review: rejected"):
        assert text in printed
    assert [file.name for file in Path("out").iterdir() if b"hush" in file.read_bytes()] == []


def test_a_classifier_beside_which_combined_lists_nothing_is_a_cause(story):
    result = story.diff("first", flips=True, as_of=story.after["lr@2"])
    row = in_diff(result, DOWN, "combined")
    assert picked([row], "list_before", "list_after") == [("down-ranked", None)]
    assert row["cause"].endswith("combined no longer lists beside these classifiers")


def test_another_release_is_no_baseline_and_a_lost_one_counts_against_the_catalogue(story, table):
    catalogue = Catalogue(shutil.copy(story.database.location.path, "copy.sqlite"))
    for release, rows in (
        ("other", sky_rows(louder_by=2)),
        ("a", [*revision(4), trigger(7000.5, p_astro=0.01, chirp_mass=3.0)]),
    ):
        catalogue.ingest(table(*rows), release=release)
        catalogue.score(release, models="lr@1")
    scores = catalogue.history("last").query("model == 'lr'")
    assert scores["cause"].tolist()[-2:] == ["GstLAL SNR changed", "same inputs"]
    changes = catalogue.sql("select * from score_changes where event = 'last' and revision_after = 5")
    assert changes[["release_before", "triggers_changed"]].to_numpy().tolist() == [["a", False]]

    # `combined` has not scored the newest revision, and its scores are computed for the catalogue too.
    result = catalogue.diff("second", flips=True)
    assert MARGINAL in result.catalogues[1].values()
    assert MARGINAL not in result.flipped
    catalogue.report("a@4", history_from="theirs@2", models="lr", tables="score-history", site=False, out="out")

    for number in (2, 1):
        catalogue.retract(f"theirs@{number}", reason="hush")
    before, after = (set(each.values()) for each in catalogue.diff("second").catalogues)
    assert "GW200101_023140" in before - after
