"""A kind of model is one module, one line and a migration. They are added here to a copy of the source."""

import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from gwcatdb import Catalogue
from gwcatdb.db.schema import HEAD
from tests.databases import tamper
from tests.sky import LOUD, N_SCORED, UP, WEAK
from tests.support import ROOT, members_of, with_new_checksums, zipped

LINE = """
    "excess": Kind(
        "noise-excess",
        "gwcatdb.models.excess:Excess",
        (Column("sigmas", "Deviations above the noise", float), Column("surest_search", "Lowest FAR's search")),
    ),"""
NEXT = f"gwcatdb_{int(HEAD[-4:]) + 1:04}"
MIGRATION = f"""
import sqlalchemy as sa
from alembic import op

revision, down_revision = "{NEXT}", "{HEAD}"


def upgrade():
    op.add_column("scores", sa.Column("sigmas", sa.Double()))
    op.add_column("scores", sa.Column("surest_search", sa.Text()))
"""


def replace_once(file, old, new):
    text = file.read_text()
    assert text.count(old) == 1
    file.write_text(text.replace(old, new))


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """Runs a command of the gwcatdb that has the new kind, and requires this exit status."""
    source = tmp_path_factory.mktemp("source")
    for folder in ("gwcatdb", "migrations", "reports"):
        shutil.copytree(ROOT / folder, source / folder)
    shutil.copy(Path(__file__).with_name("added_kind.py"), source / "gwcatdb/models/excess.py")
    replace_once(source / "gwcatdb/domain/methods.py", "\nKINDS = {", "\nKINDS = {" + LINE)
    (source / f"migrations/versions/{NEXT}_excess.py").write_text(MIGRATION)
    replace_once(source / "gwcatdb/db/schema.py", HEAD, NEXT)

    def run(*arguments, status=0):
        command = [sys.executable, "-P", "-m", "gwcatdb", *map(str, arguments)]
        done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(source)}, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr if status else done.stdout

    return run


@pytest.fixture(scope="module")
def scored(extended, new_db, small_mock, sky_files, tmp_path_factory):
    """Two revisions under `lr` and `far`, a model of the new kind. In the second, UP alone has other FARs."""
    folder, db = tmp_path_factory.mktemp("scored"), new_db()
    revised = pd.read_csv(sky_files["winter"])
    revised.loc[(revised["pipeline"] == "mbta") & (revised["snr"] == 14.5), "far_hz"] /= 100
    catalogue = Catalogue(db)
    catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="mock")
    catalogue.ingest(sky_files["winter"], release="winter")
    catalogue.ingest(revised, release="winter")
    catalogue.train("lr", on="mock", classifier="lr", for_release="winter")

    def run(*arguments, status=0):
        return extended("--db", db, *arguments, status=status)

    def table(*arguments):
        return pd.read_csv(io.StringIO(run(*arguments, "--format", "csv")))

    run("upgrade")
    said = run("train", "far", "--on", "mock", "--classifier", "excess", "--for", "winter")
    run("score", "winter@1", "winter@2")
    run("freeze", "listed", "winter", "--model", "lr", "--out", folder / "listed.zip")
    query = (
        "select event, revision, sigmas, surest_search from scores"
        " join score_history using (score_run_id, candidate_id) where model = 'far'"
    )
    stored = table("sql", query).set_index(["revision", "event"]).sort_index()
    return SimpleNamespace(db=db, run=run, table=table, said=said, stored=stored, freeze=folder / "listed.zip")


def frozen_scores(members):
    return pd.read_csv(io.BytesIO(members["scores.csv"]))


def test_it_trains_and_scores(scored):
    assert "far@1: trained on mock@1 (simulated mock), with 6 inputs from GstLAL, MBTA and PyCBC." in scored.said
    assert len(scored.stored) == 2 * N_SCORED["winter"]
    first, second = scored.stored.loc[1], scored.stored.loc[2]
    assert first["sigmas"][LOUD] > first["sigmas"][UP] > first["sigmas"][WEAK]
    assert first["surest_search"][[LOUD, WEAK]].tolist() == ["gstlal", "mbta"]
    assert list(first.index[first["sigmas"] != second["sigmas"]]) == [UP]


@pytest.mark.sqlite_only
def test_what_it_cannot_do_is_refused(scored):
    refusal = scored.run("train", "far", "--on", "mock", "--classifier", "excess", "--seed", "1", status=1)
    assert "Leave out --recipe, --seed and --tune." in refusal
    assert "cannot explain its scores" in scored.run("explain", UP, "--model", "far", status=1)
    assert "that needs a classifier" in scored.run("drift", "winter", "--model", "far")


@pytest.mark.sqlite_only
def test_a_report_is_written_beside_it(scored):
    scored.run("report", "winter", "--model", "lr", "--no-site", "--out", "report")
    [table] = Path("report").rglob("up-ranked.csv")
    assert UP in table.read_text()


@pytest.mark.parametrize("options", [[], ["--model", "far"]], ids=["unnamed", "named"])
@pytest.mark.sqlite_only
def test_the_site_has_a_page_for_it(scored, options):
    scored.run("report", "winter", "--model", "lr", *options, "--out", "report")
    assert any("Noise-excess" in page.read_text() for page in Path("report").rglob("*.html"))


@pytest.mark.sqlite_only
def test_its_scores_in_a_history_are_frozen_and_verified(scored, extended):
    scores = frozen_scores(members_of(scored.freeze))
    own = scores[(scores["model"] == "far@1") & (scores["revision"] == "winter@2")].set_index("event")
    assert own["sigmas"][UP] == scored.stored["sigmas"][2, UP]
    assert f"{len(scores)} scores were computed again" in extended("verify", scored.freeze)


@pytest.mark.sqlite_only
def test_a_freeze_that_names_it_holds_all_its_scores(scored, extended):
    scored.run("freeze", "named", "winter", "--model", "lr", "--model", "far", "--out", "named.zip")
    scores = frozen_scores(members_of(Path("named.zip")))
    own = scores[(scores["model"] == "far@1") & (scores["revision"] == "winter@2")].set_index("event")
    assert own["sigmas"].to_dict() == pytest.approx(scored.stored["sigmas"][2].to_dict())
    assert f"{len(scores)} scores were computed again" in extended("verify", "named.zip")


@pytest.mark.sqlite_only
def test_a_forged_output_fails_verify(scored, extended):
    members = members_of(scored.freeze)

    def refusal(scores, changes):
        forged = members | {"scores.csv": scores.to_csv(index=False).encode()} | changes
        Path("forged.zip").write_bytes(zipped(with_new_checksums(forged)))
        return extended("verify", "forged.zip", status=1)

    scores = frozen_scores(members)
    is_up = scores["event"] == UP
    scores.loc[is_up & (scores["revision"] == "winter@1"), "sigmas"] += 1e-6
    scores.loc[is_up & (scores["revision"] == "winter@2"), "surest_search"] = "pycbc"
    said = refusal(scores, {})
    assert f"{UP} in winter@1 under far@1: sigmas is" in said
    assert f"{UP} in winter@2 under far@1: surest_search is 'pycbc', but scoring again gives 'gstlal'." in said
    assert f"{UP} in winter@2 under lr@1: surest_search is 'pycbc', but scoring again gives empty." in said

    manifest = json.loads(members["manifest.json"])
    next(model for model in manifest["models"] if model["name"] == "far@1")["classifier"] = "knn"
    disguise = {"manifest.json": json.dumps(manifest).encode()}
    assert "scores.csv has sigmas under far@1, which gives none." in refusal(scores, disguise)


def test_a_copy_passes_check_until_its_output_is_changed(scored, extended, new_db):
    copy = new_db()
    scored.run("copy", copy)
    n_scores = 4 * N_SCORED["winter"]
    assert f"{n_scores} of {n_scores} scores were computed again" in extended("--db", copy, "check")
    tamper(Catalogue(copy), "UPDATE scores SET sigmas = sigmas + 1e-6")
    assert "under far@1: sigmas is" in extended("--db", copy, "check", status=1)


@pytest.mark.sqlite_only
def test_export_has_its_output(scored):
    scored.run("export", "winter", "--out", "winter.csv")
    exported = pd.read_csv("winter.csv", comment="#").set_index("event")["sigmas_far"].dropna()
    assert exported.to_dict() == pytest.approx(scored.stored["sigmas"][2].to_dict())


@pytest.mark.sqlite_only
def test_diff_has_its_output(scored):
    row = scored.table("diff", "winter@1", "winter@2", "--model", "far").set_index("event").loc[UP]
    before, after = scored.stored["sigmas"][1, UP], scored.stored["sigmas"][2, UP]
    found = row[["sigmas_before", "sigmas_after", "sigmas_change", "from_data", "from_model"]].tolist()
    assert found == pytest.approx([before, after, after - before, after - before, 0])
