import hashlib
import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gwcatdb import Catalogue, verify
from gwcatdb.domain.errors import DatabaseError, InputError, NotFoundError, RefusedError
from gwcatdb.models.score_faults import FaultsError
from tests.databases import tamper
from tests.manual import run_examples
from tests.sky import sky_rows
from tests.support import members_of, row_counts, trigger


def sheet(file, name):
    return pd.read_csv(io.BytesIO(members_of(file)[name]))


@pytest.fixture
def own(original, plain_tables):
    """A SQLite copy of the original, for what does not depend on the backend."""
    Path("own.sqlite").write_bytes(original.database.location.path.read_bytes())
    return Catalogue("own.sqlite")


def test_the_tables_come_back_byte_for_byte_whatever_has_happened_since(filled, table, frozen_file, first_report):
    filled.ingest(table(*sky_rows(louder_by=2)), release="sky")
    filled.train("lr", on="mock", classifier="lr", for_release="sky", seed=5)
    filled.score()
    filled.retract("sky@2", reason="Superseded")
    filled.review("GW200101_000000", status="rejected")

    written = filled.frozen_report("paper", out="frozen").files
    assert {"up-ranked.tex", "down-ranked.csv"} <= {path.name for path in written}
    for path in written:
        assert path.read_bytes() == (first_report / path.relative_to("frozen")).read_bytes()
    assert filled.frozen_file("paper", out="again.zip").file.read_bytes() == frozen_file.read_bytes()


def test_the_same_content_again_only_writes_the_file(filled, frozen_file):
    before = row_counts(filled)
    again = filled.freeze("paper", "sky@2", out="again.zip", models="lr")
    assert (again.is_new, again.sha256) == (False, hashlib.sha256(frozen_file.read_bytes()).hexdigest())
    assert Path("again.zip").read_bytes() == frozen_file.read_bytes()
    assert row_counts(filled) == before


def test_other_content_under_a_name_is_refused(filled, plain_tables):
    before = row_counts(filled)
    assert filled.freeze("erratum", "sky", out="erratum.zip", models="lr").is_new
    for release, options in (("sky@1", {}), ("sky", {"style": "revtex"})):
        with pytest.raises(RefusedError, match="a freeze never changes"):
            filled.freeze("erratum", release, out="other.zip", models="lr", **options)
    filled.review("GW200101_000140", status="rejected")
    with pytest.raises(RefusedError, match="a freeze never changes"):
        filled.freeze("erratum", "sky", out="other.zip", models="lr")
    assert not Path("other.zip").exists()
    assert filled.freezes()[["freeze", "revisions", "models"]].to_numpy().tolist() == [
        ["paper", "sky@2", "lr@1"],
        ["erratum", "sky@2", "lr@1"],
    ]
    assert filled.freezes(as_of=before["changes"])["freeze"].tolist() == ["paper"]


def test_a_freeze_of_an_earlier_state_holds_nothing_later(own):
    scored = own.sql("select min(id) from changes where verb = 'score'").iloc[0, 0]
    own.freeze("then", "sky", out="then.zip", models="lr", as_of=int(scored))
    assert set(sheet("then.zip", "scores.csv")["revision"]) == {"sky@1"}
    assert sheet("then.zip", "reviews.csv").empty


def test_no_other_file_is_overwritten(own, frozen_file):
    Path("notes.txt").write_text("mine")
    Path("paper.zip").write_bytes(frozen_file.read_bytes())
    before, database = row_counts(own), Path("own.sqlite").read_bytes()
    for out in ("notes.txt", "paper.zip", "own.sqlite"):
        with pytest.raises(RefusedError, match="left alone"):
            own.freeze("new", "sky", out=out, models="lr")
    for out in (".", "notes.txt/inside.zip", "x" * 300):
        with pytest.raises(InputError, match="--out"):
            own.freeze("new", "sky", out=out, models="lr")
    assert (Path("notes.txt").read_text(), Path("own.sqlite").read_bytes()) == ("mine", database)
    assert Path("paper.zip").read_bytes() == frozen_file.read_bytes()
    assert row_counts(own) == before
    assert own.frozen_file("paper", out="paper.zip").file.read_bytes() == frozen_file.read_bytes()


def test_it_holds_every_score_of_the_history_tables_exactly(original, frozen_file):
    columns = ["event", "revision", "model", "probability"]
    expected = original.sql(
        "select event, release || '@' || revision as revision, model || '@' || version as model, probability "
        "from score_history where revision = 2 or event in ('GW200101_000000', 'GW200101_000140')"
    )
    held = sheet(frozen_file, "scores.csv")[columns]
    assert sorted(held.to_numpy().tolist()) == sorted(expected.to_numpy().tolist())
    assert sheet(frozen_file, "candidates.csv")["revision"].value_counts().to_dict() == {"sky@2": 12, "sky@1": 2}
    assert sheet(frozen_file, "reviews.csv")["note"].tolist() == ['\'=1+1, "quoted"\nand ünïcode']


def test_it_holds_no_row_of_the_training_mock(original, frozen_file):
    members = members_of(frozen_file)
    models = {model["name"]: model for model in json.loads(members["manifest.json"])["models"]}
    assert models["knn@1"]["files"] == []
    assert models["lr@1"]["training_mock"].keys() == {"name", "kind", "content_sha256", "source_sha256"}
    arrays = {key for name in members if name.endswith(".npz") for key in np.load(io.BytesIO(members[name]))}
    of_model = {"mean", "scale", "weights_0", "biases_0", "far_column", "lowest_log_ifar", "caps"}
    assert arrays == {"signals", "noise", "repeats", "spread_factor", "intercepts", "slopes", *of_model}
    for secret in (b"embargoed", b"_mock,", str(frozen_file.parent).encode()):
        assert [name for name, data in members.items() if secret in data] == []


def test_the_tables_give_no_figure_of_the_mock_from_the_test_for_drift(original, table):
    catalogue = Catalogue(shutil.copy(original.database.location.path, "own.sqlite"))
    rows = (trigger(100 * n, far_hz=1e-9, snr=7 + n / 100, p_astro=0.9, chirp_mass=90.0) for n in range(60))
    catalogue.ingest(table(*rows), release="odd")
    catalogue.train("odd", on="mock", classifier="lr", for_release="odd")
    catalogue.score("odd", models="odd")
    found = catalogue.drift("odd", model="odd")
    held = b"".join(members_of(catalogue.freeze("odd", "odd", out="odd.zip", models="odd").file).values())
    assert b"It differs in: " in held
    figures = re.findall(r"against (.*) in the mock", found.account())
    assert figures
    assert [each for each in figures if each.encode() in held] == []


def test_a_training_mock_is_not_frozen(own):
    own.train("own", on="mock", classifier="lr")
    own.score("mock", models="own")
    with pytest.raises(RefusedError, match="never holds the triggers of a training mock"):
        own.freeze("leak", "mock", out="leak.zip", models="own")
    assert not Path("leak.zip").exists()


def test_another_mock_is_frozen_with_its_injections(own, table):
    injections = table({"gps_time": trigger(0.5)["gps_time"], "distance_mpc": 400})
    own.ingest(table(*sky_rows()), injections=injections, release="replay")
    own.score("replay", models="lr")
    own.freeze("replay", "replay", out="replay.zip", models="lr")
    assert sheet("replay.zip", "injections.csv")["distance_mpc"].tolist() == [400]
    assert verify("replay.zip").n_scores == 12


def test_history_is_verified_without_the_rest_of_its_revision(own, table):
    """In the earlier revision the listed event lacks MBTA's p_astro, which MBTA gives only elsewhere."""
    rows = [*sky_rows(), trigger(5000, "mbta", p_astro=0.1, chirp_mass=9.0)]
    rows[1]["p_astro"] = None
    for each in (rows, sky_rows()):
        own.ingest(table(*each), release="=gaps")
        own.score("=gaps", models="lr")
    own.freeze("=gaps", "=gaps", out="gaps.zip", models="lr")
    scores = sheet("gaps.zip", "scores.csv").set_index(["event", "revision", "model"])
    assert np.isnan(scores.loc[("GW200101_000000", "'=gaps@1", "lr@1"), "max_p_astro"])
    assert verify("gaps.zip").name == "=gaps"


def test_damage_is_neither_frozen_nor_handed_back(own, caplog):
    tamper(own, "UPDATE scores SET confidence = confidence / 2", "UPDATE freeze_files SET content = x'00'")
    with pytest.raises(FaultsError, match="was not frozen"):
        own.freeze("new", "sky", out="new.zip", models="lr")
    with pytest.raises(DatabaseError, match="does not match its checksum"):
        own.frozen_report("paper", out="frozen")
    assert own.freezes()[["freeze", "revisions", "models"]].to_numpy().tolist() == [["paper", "", "lr@1"]]
    assert "The freeze paper is damaged" in caplog.text
    assert [path.name for path in Path().iterdir()] == ["own.sqlite"]


def test_a_folder_of_templates_is_not_named(own, tmp_path):
    own.freeze("styled", "sky", out="styled.zip", models="lr", templates=tmp_path)
    assert json.loads(members_of("styled.zip")["manifest.json"])["report_options"]["templates"] is True


def test_an_unknown_name(original):
    with pytest.raises(NotFoundError, match="Did you mean paper"):
        original.frozen_report("papre", out="frozen")


def test_the_commands(original, frozen_file, cli):
    db = ("--db", original.database)
    [listed] = json.loads(cli(*db, "freezes", "--format", "json").out)
    assert (listed["freeze"], listed["trained_on"]) == ("paper", "mock@1 (simulated mock)")
    assert cli(*db, "freezes", "paper").status == 1
    assert listed["sha256"] in cli(*db, "freezes", "paper", "--out", "again.zip").out
    verified = cli("verify", "again.zip")
    assert (verified.status, listed["sha256"] in verified.out, verified.err) == (0, True, "")
    assert "Not computed again: 2 scores of knn@1" in verified.out
    assert "is sound" in cli(*db, "check", "--sample", "3").out
    assert "Copied" in cli(*db, "copy", "copy.sqlite").out
    assert cli("verify", "copy.sqlite").status == 1


def test_the_manual(cli, monkeypatch, plain_tables):
    monkeypatch.setattr("gwcatdb.domain.settings.DEFAULT_CLASSIFIERS", ("lr",))
    run_examples("docs/reports.md#freezes", cli)
    assert Path("another-copy.zip").read_bytes() == Path("submitted.zip").read_bytes()
    assert Path("submitted-tables/summary.txt").read_bytes() == Path("report/summary.txt").read_bytes()


@pytest.mark.usefixtures("plain_tables")
def test_a_name_that_only_a_retracted_revision_gave_is_in_no_member(mock_catalogue, table):
    catalogue, rows = mock_catalogue(), sky_rows()
    catalogue.ingest(table(rows[0] | {"name": "SLIP"}, *rows[1:]), release="sky")
    catalogue.train("lr", on="mock", classifier="lr", for_release="sky")
    catalogue.score("sky")
    catalogue.retract("sky@1", reason="The wrong name")
    catalogue.ingest(table(*rows), release="sky")
    catalogue.score("sky")
    members = members_of(catalogue.freeze("paper", "sky", models="lr", out="paper.zip").file)
    assert b"sky@1" in members["triggers.csv"]
    assert [name for name, content in members.items() if b"SLIP" in content] == []
