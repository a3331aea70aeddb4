"""The main job as a user runs it: from a built wheel, outside the checkout, with the default mock."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from gwcatdb import Catalogue
from tests.sky import DOWN, FLAGGED, LONE, MARGINAL, N_CANDIDATES, N_SCORED, SPRING_UP, UNSCORED, UP
from tests.support import ROOT, row_counts

UP_RANKED = "select event, model, confidence from current_scores where verdict = 'up'"
#: Confidences of the full-size default models. A change that moves one moves users' numbers, and belongs in the
#: changelog.
PINNED = {
    SPRING_UP: {"lr": 0.8408, "xgboost": 0.8409, "mlp": 0.8409},
    MARGINAL: {"lr": 0.5408, "xgboost": 0.4947, "mlp": 0.4854},
    LONE: {"lr": 0.5426, "xgboost": 0.5254, "mlp": 0.5636},
    UP: {"lr": 0.8885, "xgboost": 0.8881, "mlp": 0.8893},
    DOWN: {"lr": 0.2519, "xgboost": 0.2519, "mlp": 0.2519},
}
#: The combined FAR a year, and p_astro.
PINNED_COMBINED = {MARGINAL: (8.324, 0.6592), UNSCORED: (3.669, 0.8124), DOWN: (1558, 0.004285)}
#: LR has one optimum. In the others, another processor's rounding may move a split or the path of the descent.
TOLERANCES = {"lr": 0.001, "xgboost": 0.01, "mlp": 0.01}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder that holds the wheel's contents. The wheel is built from the source distribution."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT], check=True)
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", folder / "site"]
    subprocess.run([*install, *folder.glob("*.whl")], check=True)
    return folder / "site"


def test_two_releases_from_triggers_to_tables(installed, sky_files):
    db = "catalogue.sqlite"
    environment = os.environ | {"PYTHONPATH": str(installed), "GWCATDB_DB": db}
    # On every core, and with no other program to be found, as in a slim container.
    del environment["LOKY_MAX_CPU_COUNT"]
    environment["PATH"] = ""

    def run(*command):
        return subprocess.check_output(command, env=environment, text=True, timeout=600)

    def main_job(*site):
        gwcatdb = installed / "bin" / "gwcatdb"
        return [
            run(gwcatdb, "curate", sky_files["spring"], "--release", "spring", "--out", "first", "--no-site"),
            run(gwcatdb, "curate", sky_files["winter"], "--release", "winter", "--out", "second", "--verbose", *site),
            run(gwcatdb, "report", "spring", "winter", "--out", "both", "--no-site"),
            run(gwcatdb, "history", MARGINAL, "--verbose"),
            run(gwcatdb, "sql", UP_RANKED, "--format", "csv"),
        ]

    where = run(sys.executable, "-c", "from gwcatdb.resources import *; print(resource_folder('reports'))")
    assert where.startswith(str(installed))
    first, second, _, history, up_ranked = main_job()
    for release, printed, n_triggers in (("spring", first, 136), ("winter", second, 174)):
        assert f"{n_triggers} triggers in {N_CANDIDATES[release]} events" in printed
    assert f"{N_SCORED['winter']} of {N_CANDIDATES['winter']} candidates scored" in second
    assert len(list(Path("second/events").iterdir())) == N_CANDIDATES["winter"]
    assert history.count("simulated-mdc-long@1") == 3
    listed, flagged = (set(pd.read_csv(f"both/{name}.csv")["candidate"]) for name in ("up-ranked", "flagged"))
    assert (listed, flagged) == ({SPRING_UP, UP, MARGINAL}, {FLAGGED})
    assert set(pd.read_csv(io.StringIO(up_ranked))["event"]) == listed | flagged

    scores = Catalogue(db).sql("select * from current_scores").set_index(["event", "model"])
    for event, figures in PINNED_COMBINED.items():
        found = scores.loc[event].loc["combined", ["combined_far_per_year", "combined_p_astro"]]
        assert found.tolist() == pytest.approx(figures, rel=0.01), event
    for event, confidences in PINNED.items():
        for model, confidence in confidences.items():
            found = scores["confidence"][event, model]
            assert found == pytest.approx(confidence, abs=TOLERANCES[model]), (event, model)

    before, appendix = row_counts(Catalogue(db)), Path("both/appendix.tex").read_bytes()
    main_job("--no-site")
    assert (row_counts(Catalogue(db)), Path("both/appendix.tex").read_bytes()) == (before, appendix)
