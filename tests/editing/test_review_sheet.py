import getpass
import random
import shlex
import unicodedata
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from astropy.table import Table as AstropyTable

from gwcatdb import GwcatdbError
from gwcatdb.candidates.published import published_reviews
from gwcatdb.db.registry import snapshot
from gwcatdb.files import write_files
from gwcatdb.output.single_file import file_writer
from gwcatdb.output.table import Field, Table
from tests.agreement.awkward import records
from tests.fixtures.beside import DOWN, PRIVATE_NOTE, QUIET, UNSCORED, UP
from tests.support import T0, column, row_counts, trigger


@pytest.fixture
def catalogue(furnished, clone):
    return clone(furnished)


@pytest.fixture
def sheet(catalogue):
    return catalogue.export("sky", public=False).rows.set_index("event")


def latest(catalogue, event):
    """Its status, note, whether that is public, and who decided."""
    rows = catalogue.sql(
        "SELECT status, note, is_public, decided_by FROM reviews JOIN events e ON e.id = event_id "
        "WHERE name = :event ORDER BY reviews.change_id DESC",
        {"event": event},
    )
    return tuple(None if pd.isna(cell) else cell for cell in rows.iloc[0])


@pytest.mark.sqlite_only
@pytest.mark.parametrize("suffix", ["csv", "ecsv", "parquet", "fits", "vot", "xlsx"])
@pytest.mark.parametrize("public", [False, True])
def test_an_untouched_export_changes_nothing(furnished, suffix, public):
    result = furnished.review_from(furnished.export(["sky", "4-OGC"], out=f"sky.{suffix}", public=public).file)
    assert (len(result.rows), result.n_unchanged) == (0, 2)


def test_a_filled_in_workbook(catalogue, cli):
    catalogue.export("sky", out="sky.xlsx", public=False)
    workbook = openpyxl.load_workbook("sky.xlsx")
    header, *rows = workbook["catalogue"].rows
    cells = {row[0].value: {name.value: cell for name, cell in zip(header, row, strict=True)} for row in rows}
    cells[UP]["review"].value = "Accepted"
    cells[QUIET]["review"].value, cells[QUIET]["review_note"].value = "follow up", "A glitch?"
    cells[UNSCORED]["review"].value, cells[UNSCORED]["review_by"].value = "rejected", "Data quality"
    workbook.save("sky.xlsx")

    n_changes, line = len(catalogue.log()), ("--db", catalogue.database, "review", "--from", "sky.xlsx")
    printed = cli(*line, "--by", "Editors", "--public").out
    assert "Recorded 3 decisions. Unchanged: 1." in printed
    assert f"{UP}: accepted (was follow-up)" in printed
    assert catalogue.log()["verb"][n_changes:].tolist() == ["review"] * 3
    assert latest(catalogue, UP) == ("accepted", PRIVATE_NOTE, False, "Editors")
    assert latest(catalogue, QUIET) == ("follow-up", "A glitch?", True, "Editors")
    assert latest(catalogue, UNSCORED) == ("rejected", None, False, "Data quality")
    assert "Recorded 0 decisions. Unchanged: 4." in cli(*line).out


def test_many_decisions_are_counted_and_each_is_a_change_of_its_own(catalogue, sheet, caplog):
    filled = sheet.assign(review=["accepted"] * 3 + ["rejected"] * 10, review_note="Scanned", review_is_public=True)
    result = catalogue.review_from(filled, public=True)
    assert [line.split(". ")[0] for line in str(result).splitlines()] == [
        "Recorded 13 decisions",
        "  3 accepted",
        "  10 rejected",
        "Reports and freezes will show 13 of the notes",
    ]
    assert f"{QUIET}: Scanned" in result.account()
    logged = catalogue.log().set_index("change").loc[result.rows["change"]]
    assert logged["summary"].tolist() == (filled.index + ": " + filled["review"]).tolist()
    assert (logged["recorded_at"].diff()[1:] > pd.Timedelta(0)).all()
    stale = catalogue.export("sky").rows
    assert stale["review"].tolist() == filled["review"].tolist()

    catalogue.review_from(stale.assign(review="follow-up"))
    caplog.clear()
    catalogue.review_from(stale)
    [remark] = [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]
    assert remark.endswith(f"follow-up. The same goes for {', '.join(sheet.index[1:6])} and 7 more.")


@pytest.mark.sqlite_only
def test_a_note_is_public_only_if_it_is_said_to_be(catalogue, sheet):
    edited = sheet.copy()
    edited.loc[DOWN, "review_note"] = "Between ourselves"
    catalogue.review_from(edited)
    assert latest(catalogue, DOWN) == ("accepted", "Between ourselves", False, None)

    catalogue.review(DOWN, status="accepted", note="Seen in Virgo")
    sheet.loc[DOWN, "review"] = "rejected"
    catalogue.review_from(sheet)
    assert latest(catalogue, DOWN) == ("rejected", "Seen in Virgo", False, None)


def test_a_stale_copy_never_undoes_a_colleagues_decision(catalogue, sheet, caplog):
    for event in (DOWN, QUIET):
        catalogue.review(event, status="rejected", by="Data quality", overrule=True)
    assert catalogue.review_from(sheet).rows.empty
    assert "which stands: rejected" in caplog.text

    before = row_counts(catalogue)
    sheet.loc[[UP, QUIET], "review"] = "accepted"
    with pytest.raises(GwcatdbError, match=f"since the export Data quality has decided on {QUIET}"):
        catalogue.review_from(sheet)
    assert row_counts(catalogue) == before
    assert catalogue.review_from(sheet, by="Data quality").rows["event"].tolist() == [UP, QUIET]


@pytest.mark.sqlite_only
def test_anothers_decision_is_replaced_only_with_overrule(catalogue, sheet, cli):
    line, before = ("--db", catalogue.database), row_counts(catalogue)
    refused = cli(*line, "review", UP, "--status", "rejected", "--note", "It's a glitch", "--by", "Ann", "--public")
    assert f"Hush board has decided on {UP}: follow-up" in refused.err
    Path("own.csv").write_text(f"event,status\n{UP},accepted\n")
    assert "but Hush board has decided" in cli(*line, "review", "--from", "own.csv").err
    assert not catalogue.review(UP, status="follow-up").is_new
    assert catalogue.review_from(pd.DataFrame({"event": [UP], "status": "follow-up", "by": "Ann"})).rows.empty
    assert row_counts(catalogue) == before

    assert "out of the catalogue" in cli(*line, *shlex.split(refused.err.splitlines()[-1])[1:]).out
    assert latest(catalogue, UP) == ("rejected", "It's a glitch", True, "Ann")
    assert "in the catalogue whatever" in cli(*line, "review", "--from", "own.csv", "--overrule").out
    assert latest(catalogue, UP)[::3] == ("accepted", None)
    catalogue.review(QUIET, status="accepted")
    sheet.loc[QUIET, "review"] = "rejected"
    assert catalogue.review_from(sheet, by="Bob", overrule=True).rows["by"].tolist() == ["Bob"]


@pytest.mark.sqlite_only
def test_a_note_is_added_to_a_decision_that_stays_its_makers(catalogue, sheet, cli):
    def published():
        with snapshot(catalogue.database) as (connection, registry):
            reviews = published_reviews(connection, registry, column(catalogue, "select event_id from reviews"))
        return [review["note"] for review in reviews if review["note"]]

    catalogue.review(UP, note="Mine", by="Ann", public=True)
    catalogue.review(UP, status="follow-up", note="Agreed")
    catalogue.review_from(pd.DataFrame({"event": [UP], "status": "follow-up", "note": "Third"}), public=True)
    assert latest(catalogue, UP) == ("follow-up", f"{PRIVATE_NOTE} | Mine | Agreed | Third", False, "Hush board")
    assert not catalogue.review(UP, note="Third").is_new
    # Notes are no decisions, so a sheet from before them is not stale.
    sheet.loc[UP, "review"] = "rejected"
    assert catalogue.review_from(sheet).rows["note"][0].endswith("Third")

    catalogue.review(DOWN, note="And in KAGRA", by="Ann", public=True)
    assert published() == ["Seen in Virgo", "And in KAGRA"]
    catalogue.review(DOWN, note="Seen in Virgo", by="Ann")
    assert (set(published()), latest(catalogue, DOWN)) == ({"And in KAGRA"}, ("accepted", "And in KAGRA", True, None))

    refused = cli("--db", catalogue.database, "review", QUIET, "--note", "Odd")
    assert f"gwcatdb review {QUIET} --status follow-up --note Odd" in refused.err
    assert "Give a --status" in cli("--db", catalogue.database, "review", UP).err


@pytest.mark.sqlite_only
def test_an_event_in_two_releases_needs_one_row_filled_in(catalogue):
    rows = catalogue.export(["sky", "4-OGC"]).rows
    first, second = rows.index[rows["event"] == UP]
    rows.loc[[first, second], "review"] = ["accepted", "rejected"]
    with pytest.raises(GwcatdbError, match=f"differ on {UP}"):
        catalogue.review_from(rows)
    rows.loc[first, "review"] = "follow-up"
    assert catalogue.review_from(rows).rows["status"].tolist() == ["rejected"]


@pytest.mark.sqlite_only
def test_a_table_of_ones_own(catalogue):
    Path("own.csv").write_text(f"Board meeting\n\nEvent;Status;Note\n{QUIET};REJECTED;loud, but a glitch\n;;\n")
    catalogue.review_from("own.csv")
    assert latest(catalogue, QUIET) == ("rejected", "loud, but a glitch", False, None)
    with pytest.raises(GwcatdbError, match="in step"):
        catalogue.review_from(AstropyTable({"event": [QUIET], "gps_time": [T0], "review": ["accepted"]}))
    result = catalogue.review_from(AstropyTable({"gps_time": [T0 + 200.3], "review": ["accepted"]}))
    assert result.rows[["event", "was", "by"]].values.tolist() == [[QUIET, "rejected", getpass.getuser()]]
    with pytest.raises(GwcatdbError, match="may be stale"):
        catalogue.review_from("own.csv")
    catalogue.review_from(AstropyTable({"event": [UP], "status": ["rejected"], "by": ["Hush board"]}), by="Editors")
    assert latest(catalogue, UP) == ("rejected", PRIVATE_NOTE, False, "Hush board")
    # The public reason for accepting it is none for rejecting it.
    catalogue.review_from(AstropyTable({"event": [DOWN], "status": ["rejected"]}))
    assert latest(catalogue, DOWN) == ("rejected", None, False, None)


@pytest.mark.sqlite_only
def test_a_private_note_that_a_file_has_mangled_is_neither_new_nor_published(catalogue):
    catalogue.review(QUIET, status="follow-up", note="\N{GREEK SMALL LETTER CHI} is bad, caf\xe9")
    text = catalogue.export("sky", out="sky.csv", public=False).file.read_text("utf-8")
    for saved in (text.encode("cp1252", "replace"), unicodedata.normalize("NFD", text).encode()):
        Path("saved.csv").write_bytes(saved)
        assert catalogue.review_from("saved.csv", public=True).rows.empty
    Path("saved.csv").write_text(text.replace("is bad", "is very bad"), "utf-8")
    assert catalogue.review_from("saved.csv", public=True).rows["is_public"].tolist() == [False]


@pytest.mark.sqlite_only
def test_the_column_that_says_whether_a_note_is_public(catalogue, sheet):
    sheet.loc[[UP, DOWN], "review_is_public"] = [True, False]
    sheet.loc[QUIET, ["review", "review_note", "review_is_public"]] = ["rejected", "Ours", False]
    result = catalogue.review_from(sheet, public=True)
    assert result.rows[["event", "is_public"]].values.tolist() == [[UP, True], [DOWN, False], [QUIET, False]]
    assert "hush" in str(result)
    assert catalogue.review_from(sheet, public=True).rows.empty


@pytest.mark.sqlite_only
def test_a_table_that_is_given_again_or_by_another_login_overrules_nothing(catalogue, monkeypatch):
    ours = catalogue.export("sky").rows.set_index("event")
    ours.loc[QUIET, "review"] = "accepted"
    catalogue.review_from(ours, by="Board")
    for event in (QUIET, DOWN):
        catalogue.review(event, status="follow-up", by="Board", overrule=True)
    assert catalogue.review_from(ours, by="Board").rows.empty
    monkeypatch.setattr(getpass, "getuser", lambda: "colleague")
    ours.loc[QUIET, "review"] = "rejected"
    with pytest.raises(GwcatdbError, match="since the export Board has decided"):
        catalogue.review_from(ours, by="Board")


@pytest.mark.sqlite_only
def test_a_public_sheet_keeps_the_private_note_that_it_did_not_show(catalogue, caplog):
    sheet = catalogue.export("sky").rows.set_index("event")
    sheet.loc[[UP, DOWN], ["review", "review_note"]] = ["rejected", None]
    # Columns of one's own do not make it a private export.
    catalogue.review_from(sheet.assign(public=True, by="Board"), public=True)
    assert latest(catalogue, UP) == ("rejected", PRIVATE_NOTE, False, "Board")
    assert latest(catalogue, DOWN) == ("rejected", None, False, "Board")

    sheet = catalogue.export("sky").rows.set_index("event")
    sheet.loc[UP, "review_note"] = "A glitch"
    for status, by in (("rejected", "Board"), ("accepted", None)):
        sheet.loc[UP, "review"] = status
        catalogue.review_from(sheet, public=True)
        assert latest(catalogue, UP) == (status, f"{PRIVATE_NOTE} | A glitch", False, by)
    assert f"{UP} has a private note that the table did not show" in caplog.text

    sheet = catalogue.export("sky", public=False).rows.set_index("event")
    sheet.loc[UP, ["review_note", "review_is_public"]] = ["A glitch", True]
    catalogue.review_from(sheet)
    assert latest(catalogue, UP) == ("accepted", "A glitch", True, None)


@pytest.mark.sqlite_only
def test_a_note_that_changed_after_the_export(catalogue, sheet):
    catalogue.review(DOWN, status="accepted", note="Seen in Virgo")
    catalogue.review(UP, status="follow-up", note="Newer")
    sheet.loc[DOWN, "review_note"] = "Was seen in Virgo"
    catalogue.review_from(sheet, public=True)
    assert latest(catalogue, DOWN) == ("accepted", "Was seen in Virgo", False, None)
    sheet.loc[UP, "review_is_public"] = True
    with pytest.raises(GwcatdbError, match="has had another note since the export"):
        catalogue.review_from(sheet)


def standing(catalogue):
    rows = records(catalogue.export("many", public=False).rows)
    return {row["event"]: (row["review"], row["review_note"], row["review_is_public"]) for row in rows}


def saved(rows, file):
    kinds = {"review_number": int, "review_is_public": bool, "is_private_export": bool}
    fields = [Field(name, "A column", kinds.get(name, str)) for name in rows]
    return write_files(Path(), {file: file_writer(Path(file))(Table("catalogue", "Title", "", fields, rows))})[0]


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("suffix", "is_public_export", "removed"),
    [
        ("csv", True, []),
        ("fits", True, []),
        ("xlsx", False, []),
        ("vot", False, ["review_is_public", "review_by"]),
        ("ecsv", True, ["review_note"]),
        ("parquet", False, ["review_note"]),
    ],
)
def test_no_sheet_erases_or_publishes_a_note_that_it_did_not_show(catalogue, table, suffix, is_public_export, removed):
    """Each event has a past, an edit, and perhaps a decision between the export and the sheet's return."""
    rng = random.Random(suffix)
    catalogue.ingest(table(*(trigger(5000 + 10 * n) for n in range(30))), release="many")
    events = catalogue.export("many").rows["event"].tolist()
    for event in events:
        note = rng.choice([None, *[f"old {event}."] * 4])
        catalogue.review(event, status="follow-up", note=note, public=rng.random() < 0.4)
    exported = catalogue.export("many", public=is_public_export).rows.filter(regex="^event|^review|^is_private")
    sheet = exported.drop(columns=removed)
    shown = dict(zip(events, sheet.get("review_note", [None] * len(events)), strict=True))
    typed, at_export = {}, standing(catalogue)
    for n, event in enumerate(events):
        if rng.random() < 0.5:
            note = rng.choice([at_export[event][1], f"later {event}."])
            catalogue.review(event, status="follow-up", note=note, public=rng.random() < 0.4)
        sheet.loc[n, "review"] = rng.choice(["follow-up", "accepted", "accepted"])
        if "review_note" in sheet:
            sheet.loc[n, "review_note"] = cell = rng.choice([shown[event], None, f"typed {event}."])
            if str(cell).startswith("typed"):
                typed[event] = cell
        elif "review_is_public" in sheet:
            sheet.loc[n, "review_is_public"] = True

    before, file = standing(catalogue), saved(sheet, f"sheet.{suffix}")
    catalogue.review_from(file, public=True)
    after, published = standing(catalogue), " ".join(catalogue.export("many").rows["review_note"].dropna())
    for event, status in zip(events, sheet["review"], strict=True):
        (_, old, was_public), (stored, note, _) = before[event], after[event]
        assert stored == status
        assert typed.get(event, "") in (note or "")
        if old and not was_public:
            assert old not in published
        # A typed note or a new status replaces a public note, which the reports go on showing.
        if old and old != str(shown[event]) and not (was_public and (event in typed or status != "follow-up")):
            assert old in note
    for public in (True, False):
        assert catalogue.review_from(file, public=public).rows.empty


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"event,review\n{QUIET},accepted\n{UP},fine", "row 3: .*fine"),
        (f"event,review\n{QUIET},accepted\nGW190101_000000,accepted", "row 3: There is no event"),
        (f"event,review,note\n{QUIET},accepted,\n{UP},,why", "row 3: There is a note, but no decision"),
        (f"event,review\n{QUIET},accepted\n,rejected", "row 3: there is neither"),
        (f"event,review,status\n{QUIET},accepted,rejected", "mean the same"),
        (f"event,verdict\n{QUIET},accepted", "one named review"),
    ],
)
def test_a_bad_row_records_nothing(furnished, text, message):
    Path("bad.csv").write_text(text)
    with pytest.raises(GwcatdbError, match=message):
        furnished.review_from("bad.csv")


@pytest.mark.sqlite_only
def test_one_decision_names_who_made_it(catalogue, cli):
    line = ("--db", catalogue.database, "review", QUIET, "--status", "accepted", "--by", "Editors")
    assert "decided by Editors and recorded by" in cli(*line).out
    assert "already recorded" in cli(*line).out
    assert "Give either" in cli(*line, "--from", "sky.csv").err


def test_columns_that_an_editor_adds_do_not_make_a_sheet_a_private_one(catalogue, table):
    catalogue.ingest(table(trigger()), release="a")
    catalogue.review(T0, status="follow-up", note="Hidden", overrule=True)
    sheet = catalogue.export("a").rows.assign(review_note="Typed", review_by="Board", review_is_public=True)
    [recorded] = catalogue.review_from(sheet).rows.to_dict("records")
    assert (recorded["note"], recorded["is_public"]) == ("Hidden | Typed", False)
