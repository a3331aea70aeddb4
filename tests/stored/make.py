"""Make the files of this folder from simulated data, with the code of the released commit f14e6a5.

    git worktree add ../released f14e6a5
    PYTHONPATH=../released python tests/stored/make.py

They stand for what users have stored, so never make them again to get a test to pass: change the code. For a later
release, add a folder beside `f14e6a5`. The script uses that commit's internals, and need not run on any other.
"""

import contextlib
import dataclasses
import getpass
import io
import json
import lzma
import os
import re
import shlex
import shutil
import socket
import sqlite3
import sys
import tempfile
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

import gwcatdb
from gwcatdb.cli.main import main
from gwcatdb.domain.settings import HYPERPARAMETERS
from gwcatdb.jobs.simulate import write_simulation
from gwcatdb.simulation import PRESETS, simulate

FOLDER = Path(__file__).resolve().parent / "f14e6a5"
#: 2020-01-01 00:00:00 UTC.
T0 = 1261872018.0
UP, DOWN, LOWER_BOUNDS, TIE, UPPER_BOUNDS, DROPPED = (f"GW200101_0{hour}0000" for hour in (0, 1, 2, 3, 4, 8))
CLASSIFIERS = ("lr", "mlp", "xgboost", "knn")
MODELS = [name + suffix for name in CLASSIFIERS for suffix in ("", "-paper")]

STEPS = [
    "ingest mock/triggers.csv --injections mock/injections.csv --release mock",
    "ingest simulated-0.csv --release early",
    "ingest simulated-1.csv --release sky --far-cut 2/day --supersedes early",
    "curate --release sky --on mock --out report --no-site",
    "curate --release sky --recipe paper --out report --no-site",
    "train knn --on mock --for sky --classifier knn",
    "train knn-paper --on mock --for sky --classifier knn --recipe paper",
    "score",
    f"review {UP} --status follow-up --note 'Ask for a spectrogram'",
    "ingest simulated-2.csv --release sky --far-cut 2/day",
    "score sky",
    "retract sky@2 --reason 'The SNRs were in error'",
    "ingest simulated-3.csv --release sky --far-cut 2/day",
    "score sky",
    "train lr --on mock --for sky --classifier lr --seed 4",
    "train xgboost --on mock --for sky --classifier xgboost --seed 4",
    "score sky",
    "retract xgboost@2 --reason 'The wrong seed'",
    "ingest names.csv --release names",
    f"""review {UP} --status accepted --note '=1+1, "quoted", 50% ünïcode'""",
    f"review {DOWN} --status rejected",
    "evaluate mock --recipe paper --splits 1 --workers 1 --out study",
    f"followup add {UP} result.json",
    f"followup spectrogram {UP} --strain strain.hdf5",
]
FREEZES = [
    "freeze submitted sky --recipe paper --as-of 13 --style revtex --out submitted.zip",
    "freeze published sky --fdr 0.1 --livetime-days 30 --out published.zip",
]


def sky(revision):
    """Simulated triggers, with a candidate on each hour. Later revisions alter a few, and drop one.

    At 5 h one is flagged, at 6 h unscored, at 7 h without one p_astro, and at 9 h beyond the FAR cut.
    They have no `simulated` column, which would make a mock of them, and they stand for a real release.
    """
    loud, weak = (1e-6, 14.0 + revision / 2), (300, 7.2)
    rows = [
        *((0, pipeline, *loud, 0.2) for pipeline in ("gstlal", "mbta", "pycbc")),
        (1, "gstlal", *weak, 0.9),
        (2, "gstlal", ">0.1", 9.5, 0.1),
        (2, "pycbc", ">0.1", 9.5, 0.1),
        (3, "gstlal", 250, 7.0, 0.9),
        (3, "pycbc", 320, 7.0, ">0.9"),
        (4, "gstlal", "<1e-5", 16.0, ">0.99"),
        (4, "mbta", 2e-4, 15.5, "<0.001"),
        (5, "gstlal", 1e-8, 300.0, 0.001),
        (6, "pycbc_bbh", 0.5, 9.0, 0.8),
        (7, "gstlal", 2.0, 9.0, 0.3),
        (7, "mbta", 1.0, 9.2, None),
        *([(8, "mbta", *weak, 0.01)] if revision < 3 else []),
        (9, "pycbc", 2000, 7.5, 0.001),
        (10, "gstlal", 30 / 10**revision, 9.8, 0.4),
        (10, "gstlal", 200, 7.1, 0.01),
        *((11 + n, "pycbc", 50.0 * (n + 1), 8 + n / 9, 0.02) for n in range(4)),
    ]
    frame = pd.DataFrame(rows, columns=["hour", "pipeline", "far_per_year", "snr", "p_astro"])
    hours = frame.pop("hour")
    alias = hours.map({0: "S200101a"})
    return frame.assign(gps_time=T0 + 3600 * hours + 0.5, chirp_mass=25.0, alias=alias)


def write_inputs():
    write_simulation(simulate(dataclasses.replace(PRESETS["mdc"], days=1.5, noise_scale=4), 11), Path("mock"))
    sky(0).head(8).to_csv("simulated-0.csv", index=False)
    for revision in (1, 2, 3):
        sky(revision).to_csv(f"simulated-{revision}.csv", index=False)
    listed = {"name": UP, "shortName": f"{UP}-v2", "gps": T0 + 0.5, "version": 2, "catalog": "simulated"}
    pd.DataFrame([listed]).to_csv("names.csv", index=False)

    rng = np.random.default_rng(0)
    ranges = {"chirp_mass": (24, 26), "mass_ratio": (0.4, 1), "luminosity_distance": (900, 1500)}
    ranges |= {"geocent_time": (T0 + 0.49, T0 + 0.51), "log_likelihood": (90, 100)}
    content = {name: rng.uniform(*limits, 100).tolist() for name, limits in ranges.items()}
    Path("result.json").write_text(json.dumps({"posterior": {"__dataframe__": True, "content": content}}))
    with h5py.File("strain.hdf5", "w") as file:
        file["meta/Detector"] = "H1"
        file["strain/Strain"] = rng.normal(0, 1e-21, 32 * 2048)
        file["strain/Strain"].attrs.update(Xstart=T0 - 16, Xspacing=1 / 2048)


def questions():
    """Commands that print a table. Those of `what-if` compute scores anew, from the stored versions."""
    yield "sql 'select * from score_history order by score_run_id, candidate_id'"
    yield "sql 'select event, release, revision, model, version from current_scores order by 1, 2, 4'"
    yield "sql 'select * from event_triggers where not is_mock order by candidate_id, pipeline, snr'"
    for change in (7, 15, 16, 21, 28):
        yield from (f"{command} --as-of {change}" for command in ("releases", "models"))
    for event, changes in ((UP, (3, 13, 16, 28)), (LOWER_BOUNDS, (7, 28)), (TIE, (7, 28)), (DROPPED, (17,))):
        yield from (f"history {event} --as-of {change}" for change in changes)
    yield from ("log --as-of 30", "freezes", "studies 1", f"followup show {UP}", "diff sky@1 sky@2 --as-of 15")
    versions = " ".join(f"--model {name}@1" for name in MODELS)
    for event in (LOWER_BOUNDS, TIE, UPPER_BOUNDS):
        yield f"what-if {event} --release sky@3 {versions} --set gstlal.snr=9.6"


def run(line):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        try:
            main(shlex.split(line))
        except SystemExit as stop:
            assert not stop.code, line
    return out.getvalue()


def require_anonymous(private_words, dump, *files):
    """Search the database's text, and each run of text in the files and in a freeze's compressed members."""
    contents = [file.read_bytes() for file in files]
    for file in (file for file in files if file.suffix == ".zip"):
        with zipfile.ZipFile(file) as archive:
            contents += map(archive.read, archive.namelist())
    text = dump + b"\n".join(run for each in contents for run in re.findall(rb"[ -~]{16,}", each)).decode()
    for word in private_words:
        found = re.search(rf"(?<![A-Za-z0-9]){re.escape(word)}(?![A-Za-z0-9])", text)
        assert not found, repr(text[found.start() - 40 : found.end() + 40])


def make():
    code = Path(gwcatdb.__file__).resolve().parent.parent
    assert code != FOLDER.parents[2], "put the released code on PYTHONPATH"
    private = [getpass.getuser(), socket.gethostname(), str(Path.cwd()), str(code), str(FOLDER.parent), sys.prefix]
    os.environ.update(LOGNAME="curator", GWCATDB_DB="catalogue.sqlite")
    # Small members keep the files small. Each version stores its own settings.
    for recipe in HYPERPARAMETERS.values():
        recipe["mlp"] = recipe["mlp"] | {"hidden_units": 6, "steps": 200, "batch": 64, "learning_rate": 0.02}
        recipe["xgboost"] = recipe["xgboost"] | {"trees": 8, "depth": 3, "learning_rate": 0.4}

    write_inputs()
    for line in (*STEPS, *FREEZES):
        run(line)
    lines = [f"{line} --format csv" for line in questions()]
    Path("answers.txt").write_text("".join(f"$ {line}\n{run(line)}" for line in lines), "utf-8")
    Path("freezes.txt").write_text("".join(f"{line}\n" for line in FREEZES))

    database = Path("catalogue.sqlite")
    with contextlib.closing(sqlite3.connect(database)) as connection:
        for (table,) in connection.execute("select name from sqlite_master where type = 'table'").fetchall():
            assert connection.execute(f"select count(*) from {table}").fetchone()[0], f"{table} is empty"
        dump = "\n".join(connection.iterdump())
    files = [Path("answers.txt"), Path("freezes.txt"), *Path().glob("*.zip")]
    require_anonymous(private, dump, database, *files)
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / "catalogue.sqlite.xz").write_bytes(lzma.compress(database.read_bytes(), preset=9))
    for file in files:
        shutil.copy(file, FOLDER)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        make()
