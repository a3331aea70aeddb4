"""The main job as a user runs it: from a built wheel, outside the checkout, with the default mock."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from gwcatdb import Catalogue
from tests.support import ROOT, row_counts

UP_RANKED = "select event, model, confidence from current_scores where verdict = 'up'"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder that holds the wheel's contents. The wheel is built from the source distribution."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT], check=True)
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", folder / "site"]
    subprocess.run([*install, *folder.glob("*.whl")], check=True)
    return folder / "site"


def test_both_o3_releases_from_triggers_to_tables(installed, db, o3_files):
    environment = os.environ | {"PYTHONPATH": str(installed), "GWCATDB_DB": db}

    def run(*command):
        return subprocess.check_output(command, env=environment, text=True)

    def main_job(*site):
        gwcatdb = installed / "bin" / "gwcatdb"
        return [
            run(gwcatdb, "curate", o3_files["GWTC-2.1"], "--release", "GWTC-2.1", "--out", "o3a", "--no-site"),
            run(gwcatdb, "curate", o3_files["GWTC-3.0"], "--release", "GWTC-3.0", "--out", "o3b", *site),
            run(gwcatdb, "report", "GWTC-2.1", "GWTC-3.0", "--out", "o3", "--no-site"),
            run(gwcatdb, "history", "GW200311_103121"),
            run(gwcatdb, "sql", UP_RANKED, "--format", "csv"),
        ]

    where = run(sys.executable, "-c", "from gwcatdb.resources import *; print(resource_folder('reports'))")
    assert where.startswith(str(installed))
    o3a, o3b, _, history, up_ranked = main_job()
    assert "589 triggers in 505 events" in o3a
    assert "368 of 505 candidates scored" in o3a
    assert "654 triggers in 550 events" in o3b
    assert "416 of 550 candidates scored" in o3b
    assert len(list(Path("o3b/events").iterdir())) == 550
    assert history.count("simulated-mdc-long@1") == 3
    assert set(pd.read_csv(io.StringIO(up_ranked))["event"]) == set(pd.read_csv("o3/up-ranked.csv")["candidate"])

    before, appendix = row_counts(Catalogue(db)), Path("o3/appendix.tex").read_bytes()
    main_job("--no-site")
    assert (row_counts(Catalogue(db)), Path("o3/appendix.tex").read_bytes()) == (before, appendix)
