"""Nothing of another release, and no editor's private word, leaves in a report or a freeze."""

import getpass
import json
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from gwcatdb import Catalogue, GwcatdbError, verify
from gwcatdb.candidates.find import find_event
from gwcatdb.db.changes import log_change
from gwcatdb.db.followups import add_spectrogram
from tests.publish.test_latex import pdflatex
from tests.support import T0, members_of, program, trigger, write_table

#: What must stay in has this in it, in any case. So that a figure shows too, the embargoed triggers have this SNR.
MARK, MARKED_SNR = "hush", 77.125
NAMES = ["GW200101_000000", "S200101b", "GW200101_000200", "GW200101_000300"]


def rows(*columns, **shared):
    """Four faint events a minute apart, which a model down-ranks."""
    shared = {"far_hz": 9e-6, "snr": 6.2, "p_astro": 0.9, "chirp_mass": 20.0} | shared
    return [trigger(60 * n, **shared | own) for n, own in enumerate(columns or [{}] * 4)]


def draw(catalogue, offset_s, track, shows_template=False):
    with catalogue.database.writing() as connection:
        event, change_id = find_event(connection, T0 + offset_s), log_change(connection, "followup", "spectrogram")
        picture = {"detector": "H1", "strain_source": "strain.hdf5", "png": b"", "change_id": change_id}
        add_spectrogram(
            connection, event, caption=f"Around {event.name}, with {track}.", shows_template=shows_template, **picture
        )


@pytest.fixture(scope="module")
def embargoed(new_db, tiny_mock, tmp_path_factory):
    """`public` replaces `older`, which replaces `oldest`. Other releases share their events, and named them first."""
    catalogue, folder = Catalogue(new_db()), tmp_path_factory.mktemp("embargoed")

    def ingest(release, rows, **options):
        catalogue.ingest(write_table(folder / f"{release}.csv", rows), release=release, **options)
        catalogue.score(release, models="lr")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(getpass, "getuser", lambda: "hush-login")
        (mock := folder / "hush-mock-file.csv").write_bytes(tiny_mock.read_bytes())
        catalogue.ingest(mock, release="mock")
        secret = rows({"name": "hush-name"}, {}, {"alias": "hush-alias"}, {}, snr=MARKED_SNR, chirp_mass=33.0)
        catalogue.ingest(write_table(folder / "first.csv", secret), release="hush-embargoed")
        for model in ("lr", "hush-model"):
            catalogue.train(model, on="mock", classifier="lr", for_release="hush-embargoed", recipe="paper")
        catalogue.score()
        draw(catalogue, 0, "no track")
        draw(catalogue, 120, "the search template, of a hush mass", shows_template=None)
        ingest("hush-withdrawn", rows(snr=MARKED_SNR, dq_status="hush-flag"))
        catalogue.retract("hush-withdrawn@1", reason="hush-reason")
        ingest("oldest", rows({}, {"name": "S200101b"}, {}, {}, snr=6.0))
        ingest("older", rows({}, {"name": "S200101b"}, {}, {}, snr=6.1), supersedes="oldest")
        ingest("public", rows({}, {"name": "S200101b"}, {"alias": "S200101x"}, {}, snr=6.3), supersedes="older")
        catalogue.retract("public@1", reason="It mixed in hush-embargoed")
        ingest("public", rows({}, {"name": "S200101b"}, {"alias": "S200101c"}, {}))
        draw(catalogue, 180, "the search template", shows_template=True)
        listing = {"name": NAMES[3], "gps": T0 + 180, "version": 1, "catalog": "hush-list", "aliases": ["hush-listed"]}
        (listed := folder / "list.json").write_text(json.dumps({"results": [listing]}))
        later = write_table(folder / "hush-later.csv", rows(snr=MARKED_SNR))
        catalogue.ingest([later, listed], release="hush-later", supersedes="public")
        catalogue.review(T0, status="rejected", note="hush-note")
        catalogue.review(T0, status="accepted", note="A chirp", public=True)
        for is_public in (True, False):
            catalogue.review(T0 + 60, status="follow-up", note="hush-note", public=is_public)
    return catalogue


def written(folder):
    """Every byte, by path. The scripts that the site copies from libraries hold nothing of ours."""
    files = {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
    for name in [name for name in files if name.endswith(".zip")]:
        files |= {f"{name}/{member}": data for member, data in members_of(name).items()}
    return {name: data for name, data in files.items() if "/assets/" not in name and not name.endswith(".zip")}


def leaks(files):
    marks = MARK.encode(), f"{MARKED_SNR:.2f}".encode()
    return sorted(
        name
        for name, data in files.items()
        if MARK in name or any(mark in data.lower() for mark in marks[: 1 + ("triggers" in name or "events" in name)])
    )


def test_only_the_release_and_those_that_it_replaces_leave(embargoed, clone, cli):
    catalogue = clone(embargoed)
    line = ["--db", catalogue.database, "report", "public", "--model", "lr", "--fdr", "0.9", "--out", "out/report"]
    assert "Spectrograms of GW200101_000000 and GW200101_000200 are left out" in cli(*line).err
    printed = cli(*line[:2], "freeze", "paper", *line[3:-1], "out/paper.zip", "--verbose").out
    files = written("out")
    assert leaks(files) == []
    assert verify("out/paper.zip").n_scores == 4 * 4

    history = pd.read_csv("out/report/score-history.csv")
    assert history["candidate"].unique().tolist() == NAMES
    assert history["release"].tolist()[:4] == ["oldest", "older", "public", "public"]
    assert history["cause"][0] == "first score"
    assert [name for name in files if "spectrogram" in name] == [f"out/report/events/{NAMES[3]}-spectrogram-1.png"]
    reviews = pd.read_csv("out/report/reviews.csv").fillna("")
    assert reviews[["status", "note"]].to_numpy().tolist() == [
        ["rejected", ""],
        ["accepted", "A chirp"],
        ["follow-up", ""],
    ]
    assert b"A chirp" in files["out/paper.zip/reviews.csv"]
    assert b"A chirp" in files[f"out/report/events/{NAMES[0]}.html"]
    for each in (
        "Revisions: public@2 (4 candidates, 4 triggers)",
        "history: oldest@1 (4 candidates, 4 triggers), older@1 (4 candidates, 4 triggers) and public@1 (retracted;",
        "Reviews: 3 decisions on 2 events",
        f"notes: 1, on {NAMES[0]}",
        "Login names: none",
    ):
        assert each in printed

    own = catalogue.history(T0)
    assert {"hush-note", "hush-embargoed", "hush-login", "hush-name"} <= set(own.to_numpy().ravel())


def test_history_from_adds_the_releases_named_and_no_others(embargoed, clone, plain_tables):
    catalogue = clone(embargoed)
    added = ["hush-embargoed", "hush-withdrawn@1"]
    frozen = catalogue.freeze("paper", "public", models="lr", history_from=added, out="paper.zip")
    assert frozen.contents["Models in the history"] == "hush-model@1"
    everything = b"".join(members_of("paper.zip").values())
    marks = ["name", "alias", "flag", "later", "reason", "note", "login", "mock-file"]
    assert [mark for mark in marks if f"hush-{mark}".encode() in everything] == marks[:3]
    with pytest.raises(GwcatdbError, match="already frozen"):
        catalogue.freeze("paper", "public", models="lr", out="paper.zip")
    with pytest.raises(GwcatdbError, match="no release named 'hush-embargo'"):
        catalogue.report("public", models="lr", history_from="hush-embargo", out="report")


def test_a_rename_changes_no_freeze(embargoed, clone, plain_tables):
    catalogue = clone(embargoed)
    frozen = catalogue.freeze("paper", "public", models="lr", out="paper.zip")
    catalogue.rename(T0, "first")
    assert catalogue.freeze("paper", "public", models="lr", out="paper.zip").sha256 == frozen.sha256


def test_a_rename_shows_everywhere_and_breaks_no_paper(embargoed, clone):
    catalogue = clone(embargoed)
    before = len(catalogue.log())
    catalogue.rename(T0, "first")
    catalogue.rename(T0, "50% & #1")
    catalogue.rename("S200101b", "second")

    def changed(**options):
        return set(catalogue.diff("older", "public", model="lr", **options).changed)

    assert changed() == {"50% & #1", "second", *NAMES[2:]}
    assert changed(as_of=before) == {"hush-name", "GW200101_000100", *NAMES[2:]}
    assert catalogue.what_if("first", release="public", models="lr")["event"].tolist() == ["50% & #1"]
    assert set(catalogue.followup_list("first")["event"]) == {"50% & #1"}
    assert set(catalogue.followup_list(str(T0), as_of=before)["event"]) == {"hush-name"}
    catalogue.report("public", models="lr", site=False, out="out")
    assert leaks(written("out")) == []

    def typeset(*keys):
        cited = "".join(rf"\gwcatdb{{{key}/name}};" for key in keys)
        text = (
            rf"\documentclass{{article}}\input{{macros}}\begin{{document}}\pagestyle{{empty}} {cited}\end{{document}}"
        )
        Path("out/paper.tex").write_text(text)
        if pdflatex("out", "paper").returncode:
            return None
        return subprocess.check_output([program("pdftotext", "poppler-utils"), "out/paper.pdf", "-"], text=True)

    cited = typeset(NAMES[0], "first", "S200101b", "GW200101_000100", "second", "S200101c")
    assert "".join(cited.split()).replace("_", "") == "50%&#1;" * 2 + "second;" * 3 + "GW200101000200;"
    # Only a retracted revision gave this one.
    assert typeset("S200101x") is None


def test_other_files_for_a_paper_name_the_events_as_the_report_does(embargoed):
    embargoed.diff("oldest", "public", model="lr", out="out/diff")
    embargoed.compare("public", ["lr", "hush-model"], out="out/compare")
    embargoed.explain(str(T0), release="public", models="lr", out="out/explain")
    files = written("out")
    assert [name for name, data in files.items() if b"hush-name" in data or "hush" in name] == []
    assert {name.split("/")[1] for name, data in files.items() if NAMES[0].encode() in data} == {
        "diff", "compare", "explain",
    }  # fmt: skip


def test_a_supersession_can_be_taken_back_and_recorded_again(embargoed, clone, plain_tables):
    catalogue = clone(embargoed)

    def reached(**options):
        return catalogue.report("public", models="lr", out="out", site=False, **options).summary.splitlines()[0]

    catalogue.ingest(release="public", supersedes="hush-embargoed")
    slip = len(catalogue.log())
    assert reached() == "The history also shows hush-embargoed, oldest and older."
    catalogue.retract("public", supersedes="hush-embargoed", reason="A slip")
    assert reached() == "The history also shows oldest and older."
    assert leaks(written("out")) == []
    with pytest.raises(GwcatdbError, match="does not supersede"):
        catalogue.retract("public", supersedes="hush-embargoed", reason="A slip")
    catalogue.ingest(release="public", supersedes="hush-embargoed")
    successors = [catalogue.releases(as_of=n).set_index("release")["superseded_by"] for n in range(slip, slip + 3)]
    assert [each.fillna("")["hush-embargoed"] for each in successors] == ["public", "", "public"]
    catalogue.check()


@pytest.mark.sqlite_only
def test_a_table_of_changes_renames_from_the_name_that_the_freeze_published(embargoed, clone, plain_tables):
    catalogue = clone(embargoed)
    catalogue.freeze("paper", "public", models="lr", out="paper.zip")
    assert catalogue.diff("paper", out="out").changed == ()
    catalogue.rename(T0, "first")
    assert catalogue.diff("paper").to_frame()["cause"].tolist() == ["renamed from hush-name"]
    assert catalogue.diff("paper", out="out").to_frame()["cause"].tolist() == [f"renamed from {NAMES[0]}"]
    assert [name for name, data in written("out").items() if b"hush" in data] == []
