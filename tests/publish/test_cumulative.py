"""One catalogue from several releases and another group's list, in which the editors' decisions count."""

import re
from types import SimpleNamespace

import pandas as pd
import pytest
from matplotlib.figure import Figure

from gwcatdb import GwcatdbError, verify
from gwcatdb.candidates.cumulative import ADDED_TRIALS
from tests.agreement.pages import csv_rows, page_table, site_candidates
from tests.sky import sky_rows
from tests.support import T0, scored, trigger, write_table

pytestmark = pytest.mark.usefixtures("undrawn")

RELEASES = ["first", "second", "theirs"]
#: `first` up-ranks the one and down-ranks the other. `second` has both too.
UP, DOWN = "GW200101_000000", "GW200101_000140"
#: All three are weak in `first`. `second` makes the one likely, `theirs` the next, and nobody the last.
SECOND_LIKES, THEY_LIKE, WEAK = "GW200101_000320", "GW200101_000500", "GW200101_000640"
#: Only in `theirs`, which gives the second no p_astro.
ONLY_THEIRS, NO_P_ASTRO = "GW200101_010000", "GW200101_020000"


@pytest.fixture(scope="module")
def written(mock_catalogue, tmp_path_factory):
    """Reports from `before` and `after` the decisions, and a freeze from before."""
    catalogue, folder = mock_catalogue(), tmp_path_factory.mktemp("cumulative")
    second = [row | {"p_astro": 0.8} if int(row["gps_time"] - T0) == 200 else row for row in sky_rows(0.5)]
    theirs = [(0.5, 0.99), (300.5, 0.7), (400.5, 0.2), (3600.5, 0.9), (7200.5, None)]
    scored(catalogue, write_table(folder / "first.csv", sky_rows()), "first")
    scored(catalogue, write_table(folder / "second.csv", second), "second")
    rows = [trigger(offset_s, "ogc", far_hz=1e-8, p_astro=p_astro) for offset_s, p_astro in theirs]
    catalogue.ingest(write_table(folder / "theirs.csv", rows), release="theirs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Figure, "savefig", lambda *_, **__: None)
        before = catalogue.report(RELEASES, out=folder / "before", site=False)
        frozen = catalogue.freeze("submitted", RELEASES, out=folder / "submitted.zip")
        frozen_change = int(catalogue.log()["change"].max())
        catalogue.review(UP, status="rejected", note="A glitch", public=True)
        catalogue.review(UP, note="Hush", by="Data quality")
        catalogue.review(ONLY_THEIRS, status="rejected", note="Hush")
        for event in (WEAK, SECOND_LIKES, NO_P_ASTRO):
            catalogue.review(event, status="accepted")
        after = catalogue.report(RELEASES, out=folder / "after")
    return SimpleNamespace(
        catalogue=catalogue, folder=folder, before=before, after=after, frozen=frozen, frozen_change=frozen_change
    )


def sources(rows):
    return {row["candidate"]: (row["release"], row["also_in"]) for row in rows}


def macros(folder):
    text = (folder / "macros.tex").read_text()
    pairs = re.findall(r"\\gwcatdb(\w+)\}\{(\d+)\}", text) + re.findall(r"\{(\S+/\S+)\}\\endcsname\{(\d+)\}", text)
    return {name: int(count) for name, count in pairs}


def test_each_event_has_one_row_from_the_first_release_with_it_in_its_catalogue(written):
    folder = written.folder / "before"
    rows = csv_rows(folder / "catalogue.csv")
    assert len(rows) == 5
    assert sources(rows) == {
        UP: ("first", "second, theirs"),
        DOWN: ("first", "second"),
        SECOND_LIKES: ("second", "first"),
        THEY_LIKE: ("theirs", "first, second"),
        ONLY_THEIRS: ("theirs", None),
    }
    assert [row["best_p_astro"] for row in rows] == [0.2, 0.9, 0.8, 0.7, 0.9]
    assert written.before.up_ranked["candidate"].tolist() == [UP]
    assert sources(csv_rows(folder / "down-ranked.csv")) == {
        DOWN: ("first", "second"),
        SECOND_LIKES: ("second", "first"),
    }
    counts = macros(folder)
    assert [counts[name] for name in ("Candidates", "Catalogue", "UpRanked", "DownRanked")] == [14, 5, 1, 2]
    assert [counts[f"{release}/catalogue"] for release in RELEASES] == [2, 1, 2]
    assert len(csv_rows(folder / "all-candidates.csv")) == len(written.catalogue.export(RELEASES).rows) == 12 + 12 + 5

    text = " ".join((folder / "appendix.tex").read_text().split())
    assert "Of the 14 candidates, 5 are in the catalogue" in text
    assert text.count(ADDED_TRIALS) == " ".join(str(written.before).split()).count(ADDED_TRIALS) == 1
    assert f"the catalogue lacks {NO_P_ASTRO}" in str(written.before)


def test_the_order_of_the_names_chooses_the_row_and_split_tables_repeat_none(written, tmp_path):
    written.catalogue.report(RELEASES[::-1], as_of=written.frozen_change, split=True, out=tmp_path, site=False)
    by_release = {name: pd.read_csv(tmp_path / f"catalogue-{name}.csv")["candidate"].tolist() for name in RELEASES}
    assert by_release == {"theirs": [UP, THEY_LIKE, ONLY_THEIRS], "second": [DOWN, SECOND_LIKES], "first": []}
    places = {"catalogue-second": "In another table", "up-ranked-first": "Not up-ranked", "appendix": "Not up-ranked"}
    for table, place in places.items():
        text = " ".join((tmp_path / f"{table}.tex").read_text().replace("\\_", "_").split())
        assert f"{place}, since another release gives their figures: {UP}." in text
    assert macros(tmp_path)["UpRanked"] == 0


def test_decisions_count_in_every_table_and_page(written):
    folder, after = written.folder / "after", written.after
    kept = [DOWN, SECOND_LIKES, THEY_LIKE, WEAK, NO_P_ASTRO]
    assert after.catalogue["candidate"].tolist() == kept
    # Acceptance leaves a likely event with the release that found it so.
    assert after.catalogue["release"].tolist() == ["first", "second", "theirs", "first", "theirs"]
    assert after.catalogue["review"].fillna("").tolist() == ["", "accepted", "", "accepted", "accepted"]
    assert after.up_ranked.empty
    assert "but for rejected ones" in (folder / "up-ranked.tex").read_text()
    assert after.rejected[["candidate", "would_be", "reason"]].to_numpy().tolist() == [
        [UP, "catalogue, up-ranked", "rejected"],
        [ONLY_THEIRS, "catalogue", "rejected"],
    ]
    assert after.rejected["note"].fillna("").tolist() == ["A glitch", ""]
    assert [row["status"] for row in csv_rows(folder / "reviews.csv") if row["candidate"] == UP] == ["rejected"]
    assert len(page_table(folder / f"events/{UP}.html", "Reviews")) == 1
    assert not [file for file in folder.rglob("*.*") if file.name != "plotly.js" and b"Hush" in file.read_bytes()]
    assert [macros(folder)[name] for name in ("Catalogue", "UpRanked", "Rejected")] == [5, 0, 2]
    assert "and 2 more that the editors have accepted" in " ".join((folder / "appendix.tex").read_text().split())

    assert [row["Candidate"] for row in page_table(folder / "index.html", "Catalogue")] == kept
    left_out = page_table(folder / "index.html", "Rejected or retracted candidates")
    assert [row["Candidate"] for row in left_out] == [f"{UP} rejected", f"{ONLY_THEIRS} rejected"]
    overview = (folder / "index.html").read_text()
    assert re.search(r"Up-ranked</a>.*Not counted here: 1 rejected\.", overview)
    assert re.search(r"In the catalogue</a>.*Not counted here: \d rejected\.", overview)
    listed = site_candidates(folder)
    assert len(listed) == len({row["candidate"] for row in listed}) == 14
    assert [row["candidate"] for row in listed if row["verdict"] == "rejected"] == [UP, ONLY_THEIRS]
    assert all((folder / row["link"]).is_file() for row in listed)

    exported = written.catalogue.export(RELEASES).rows
    assert set(exported["event"][exported["in_catalogue"]]) == set(kept)
    assert exported["listed_as"][exported["event"] == UP].isna().all()
    stored = written.catalogue.sql(f"select verdict from current_scores where event = '{UP}' and model = 'lr'")
    assert stored["verdict"].tolist() == ["up", "up"]


def test_a_freeze_holds_the_unscored_list_and_its_order_and_outlives_the_decisions(written, tmp_path):
    catalogue = written.catalogue
    assert verify(written.frozen.file).n_scores
    assert "theirs@1 (5 candidates" in written.frozen.contents["Revisions"]
    assert catalogue.freezes()["revisions"].tolist() == ["first@1; second@1; theirs@1"]
    catalogue.frozen_report("submitted", out=tmp_path / "again")
    assert (tmp_path / "again/catalogue.tex").read_text() == (written.folder / "before/catalogue.tex").read_text()
    # The rejections count once, though three releases have one of them.
    assert catalogue.diff("submitted").cumulative_sentence == (
        f"The catalogue of all the releases had 5 events, and has 5. Entered: {WEAK} and {NO_P_ASTRO}. "
        f"Left: {UP} and {ONLY_THEIRS}."
    )
    asked = {"out": tmp_path / "copy.zip", "as_of": written.frozen_change}
    assert catalogue.freeze("submitted", RELEASES, **asked).sha256 == written.frozen.sha256
    with pytest.raises(GwcatdbError, match="already frozen"):
        catalogue.freeze("submitted", RELEASES[::-1], **asked)


def test_a_release_that_the_models_could_score_is_never_taken_as_published(mock_catalogue, table, tmp_path):
    catalogue = mock_catalogue()
    catalogue.ingest(table(*sky_rows()), release="forgotten")
    catalogue.ingest(table(trigger(0.5, "ogc", p_astro=0.9)), release="theirs")
    for releases, refused in ((["theirs", "forgotten"], "forgotten"), (["theirs"], "theirs")):
        with pytest.raises(GwcatdbError, match=f"{refused}@1 has no scores"):
            catalogue.report(releases, out=tmp_path / "report")
