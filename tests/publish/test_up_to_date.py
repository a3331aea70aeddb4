"""A report that a folder already holds is not drawn again, and any other is."""

import logging
import shutil
from pathlib import Path

import pytest

from gwcatdb import Catalogue
from gwcatdb.publish.site import content as site
from gwcatdb.publish.site import long_histories as abridged
from tests.agreement.pages import page_table
from tests.publish.names import EARLY
from tests.support import trigger

pytestmark = pytest.mark.usefixtures("no_figures", "tex_and_csv_only")


def test_a_report_is_written_again_after_any_change(followed, caplog, monkeypatch):
    catalogue = Catalogue(shutil.copy(followed.database.location.path, "copy.sqlite"))
    Path("mine/latex").mkdir(parents=True)
    caplog.set_level(logging.INFO, "gwcatdb")

    def is_written(**options):
        caplog.clear()
        written = catalogue.report("O1", out="out", templates="mine", **{"site": False, "tables": "flagged"} | options)
        assert len(written.catalogue) == 1
        return "out is up to date" not in caplog.text

    assert [is_written(), is_written()] == [True, False]
    for change in (
        lambda: catalogue.review(EARLY, status="accepted"),
        lambda: Path("mine/latex/empty.tex").write_text("None."),
        lambda: Path("out/flagged.csv").write_text("edited"),
        lambda: Path("out/macros.tex").unlink(),
        lambda: followed.report("O1", out="out", site=False, tables="flagged"),
    ):
        change()
        assert [is_written(), is_written()] == [True, False]
    assert Path("out/flagged.tex").read_text() == "None."
    assert [is_written(threshold=0.6), is_written(threshold=0.6, site=True)] == [True, True]
    monkeypatch.setenv("GWCATDB_CACHE", "copy.sqlite")
    assert [is_written(), is_written()] == [True, True]


def test_a_long_history_keeps_its_first_its_newest_changes_and_the_reported(mock_catalogue, table, monkeypatch):
    catalogue = mock_catalogue()
    for number in range(1, 9):
        rows = [trigger(0, snr=9.0 + number), trigger(10, snr=9.0 + (number >= 4)), trigger(20, snr=9.0)]
        catalogue.ingest(table(*rows), release="a")
    catalogue.train("lr", on="mock", classifier="lr", for_release="a")
    for number in range(1, 9):
        catalogue.score(f"a@{number}")
    monkeypatch.setattr(abridged, "_MOST_SHOWN", 4)
    monkeypatch.setattr(site, "MOST_EXPLAINED", 1)
    catalogue.report("a@2", out="out", models="lr", tables="flagged")
    pages = sorted(Path("out/events").iterdir())
    shown = [[(row["Release"][2:], row["Cause"]) for row in page_table(page, "Score history")] for page in pages]
    first, same, changed = "first score", "same inputs", "GstLAL SNR changed"
    assert shown == [
        [("1", first), ("2", changed), ("6", changed), ("7", changed), ("8", changed)],
        [("1", first), ("2", same), ("4", changed), ("8", same)],
        [("1", first), ("2", same), ("8", same)],
    ]
    texts = [page.read_text() for page in pages]
    for text, words in zip(texts, ("3 older changes", "4 revisions with the same", "5 revisions with"), strict=True):
        assert f"leaves out {words}" in text
    assert all("in the other revisions shown" in text for text in texts)
    assert [("What decided" in text, "gwcatdb explain" in text) for text in texts] == [
        (True, False),
        *[(False, True)] * 2,
    ]
    catalogue.train("late", on="mock", classifier="lr", for_release="a")
    for number in range(2, 9):
        catalogue.score(f"a@{number}", models="late")
    catalogue.report("a", out="out", models="lr", tables="flagged")
    late = [row["Cause"] for row in page_table(pages[0], "Score history") if row["Model"] == "late@1"]
    assert late == ["first score shown", changed, changed]
