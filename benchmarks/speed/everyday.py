"""What a user waits for: `curate` and `report`, each as a whole process on SQLite, beside a floor from the same run."""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from types import SimpleNamespace

import numpy as np
import pandas as pd

from benchmarks.mock_arrays import O3_FOLDER
from gwcatdb import Catalogue
from gwcatdb.simulation import PRESETS, simulate

O3B = O3_FOLDER / "gwtc-3-triggers.csv"
_FLOOR = "import pandas, sqlalchemy, xgboost, sklearn.neural_network, matplotlib.pyplot, astropy.table, jinja2"
_MANY_TRIGGERS, _MANY_DAYS = 50_000, 540
_FEW_REVISIONS, _MANY_REVISIONS = 20, 200
#: The share of the triggers whose FAR each revision changes.
_CHURNS = {"2% of the triggers": 0.02, "every trigger": 1.0}


def timed(*arguments):
    """The seconds on the clock, and the processor's seconds and peak memory with those of its workers."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    said = process.stderr.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(said)
    seconds = time.perf_counter() - start
    return SimpleNamespace(seconds=seconds, cpu_s=usage.ru_utime + usage.ru_stime, peak_mb=usage.ru_maxrss / 1024)


def command(db, *arguments):
    return timed("-m", "gwcatdb", "--db", db, *arguments, "--out", db.with_suffix(""))


def report_anew(db, release):
    shutil.rmtree(db.with_suffix(""), ignore_errors=True)
    return command(db, "report", release)


def n_scores_shown(out):
    """The rows of history on the events' pages, and in the table `score-history`."""
    histories = (page.read_text().partition("<h2>Score history")[2] for page in out.glob("events/*.html"))
    return sum(each.count('href="../models/') for each in histories) + len(pd.read_csv(out / "score-history.csv"))


def fresh(folder, name, like=None):
    db = folder / f"{name}.sqlite"
    for each in (db, *folder.glob(f"{db.name}-*")):
        each.unlink(missing_ok=True)
    shutil.rmtree(db.with_suffix(""), ignore_errors=True)
    return Path(shutil.copy(like, db)) if like else db


def row(job, against, pairs, measure, most):
    ours, theirs = ([getattr(each, measure) for each in side] for side in zip(*pairs, strict=True))
    ratio, unit = median(np.divide(ours, theirs)), "s" if measure == "seconds" else "CPU-s"
    peak_mb = max(pair[0].peak_mb for pair in pairs)
    figures = f"{median(ours):.1f} {unit} | {against} | {median(theirs):.1f} {unit} | {ratio:.2f} | {most:.3g}"
    return f"| {job} | {figures} | {peak_mb:.0f} |"


def curating(folder, file, runs):
    first, again = [], []
    for _ in range(runs):
        db = fresh(folder, "o3b")
        for pairs in (first, again):
            pairs.append((command(db, "curate", file, "--release", "O3b"), timed("-c", _FLOOR)))
    yield row("`curate` on O3b, from an empty database", "the floor", first, "seconds", 7)
    yield row("The same line again", "the floor", again, "seconds", 2)


def many_triggers(folder, runs):
    """A catalogue, which is mostly noise. One that is mostly signals has long tables, which would flatter the ratio."""
    preset = replace(PRESETS["catalogue"], days=_MANY_DAYS, far_cut_hz=PRESETS["mdc"].far_cut_hz)
    triggers = simulate(preset, seed=1).triggers.sort_values("gps_time").head(_MANY_TRIGGERS)
    columns = ["gps_time", "pipeline", "far_hz", "snr", "p_astro", "chirp_mass"]
    triggers[columns].assign(simulated=1).to_csv(file := folder / "many.csv", index=False)
    trained, pairs = fresh(folder, "trained", like=folder / "o3b.sqlite"), []
    Catalogue(trained).curate(
        triggers[columns].head(3000).assign(simulated=1), release="few", out=folder / "few", site=False
    )
    for _ in range(runs):
        db = fresh(folder, "many", like=trained)
        curated = command(db, "curate", file, "--release", "many", "--no-site")
        pairs.append((report_anew(db, "many"), curated))
    yield row(f"`report` with its site, on {len(triggers):,} triggers", "`curate --no-site`", pairs, "cpu_s", 2.5)


def many_revisions(folder, file, runs):
    """Each revision also drops one trigger, and takes back the last one that was dropped."""
    for words, churn in _CHURNS.items():
        db, rng, triggers = (
            fresh(folder, "revised", like=folder / "o3b.sqlite"),
            np.random.default_rng(0),
            pd.read_csv(file),
        )
        catalogue, found = Catalogue(db), {}
        for number in range(2, _MANY_REVISIONS + 1):
            triggers.loc[rng.random(len(triggers)) < churn, "far_hz"] *= 0.999
            catalogue.ingest(triggers.drop(index=rng.integers(len(triggers))), release="O3b")
            catalogue.score("O3b")
            if number in (_FEW_REVISIONS, _MANY_REVISIONS):
                found[number] = [report_anew(db, "O3b") for _ in range(runs)], n_scores_shown(db.with_suffix(""))
        (few, n_few), (many, n_many) = found.values()
        job = f"`report` with its site, after {_MANY_REVISIONS} revisions that each change {words}"
        yield row(job, f"after {_FEW_REVISIONS}", list(zip(many, few, strict=True)), "cpu_s", n_many / n_few)


def print_everyday(folder, runs, file=O3B):
    if not file.exists():
        print(f"`curate` and `report` were not measured: give --o3b the O3b trigger table, which is not at {file}.\n")
        return
    print("| Job | Ours | Against | Theirs | Ratio | Target | Peak (MB) |\n|---|--:|---|--:|--:|--:|--:|")
    for rows in (curating(folder, file, runs), many_triggers(folder, runs), many_revisions(folder, file, runs)):
        for each in rows:
            print(each, flush=True)
    print()
