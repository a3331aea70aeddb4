"""A campaign of full size: a built O4 file of 1.5 million rows, every one of which a search found.

python -m benchmarks.speed.campaigns [--rows N] [--backends sqlite postgresql]
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import h5py
import numpy as np
import pandas as pd

from benchmarks.campaign_files import O4_SEARCHES, SPINS, o4_layout, write_layout
from benchmarks.campaign_world import world
from benchmarks.speed.__main__ import in_new_process
from benchmarks.speed.jobs import stopwatch
from benchmarks.speed.stores import connect, store
from gwcatdb import Catalogue
from gwcatdb.db.bulk import CHUNK_ROWS, sqlite_statements
from gwcatdb.db.registry import snapshot
from gwcatdb.domain.campaign_content import draw_term_field
from gwcatdb.domain.campaigns import DRAW_TERMS, TRUTH
from gwcatdb.models.campaigns.triggers import as_triggers, columns_of
from gwcatdb.models.features import Triggers
from gwcatdb.models.scoring import load_scorer
from gwcatdb.simulation import simulate
from gwcatdb.simulation.campaign import simulate_campaign

_FIGURES = ("far", "p_astro", "rec_snr_net", "mass1_detector", "mass2_detector")
_TRUTH = ("time_geocenter", "mass1_source", "mass2_source", "z", "luminosity_distance", *SPINS, "weights")
_LOOKUPS = (("log",), ("history", "{event}"), ("select", "sky"), ("export", "sky", "--out", "{folder}/sky.csv"))


def write_files(folder, n_rows):
    """A tenth of the rows are simulated, and each of those comes ten times, at other times and FARs."""
    preset, rng = world("O4a"), np.random.default_rng(1)
    content = simulate_campaign(preset, 1, 1_800_000)
    rows = content.rows.sample(n_rows, replace=True, random_state=1, ignore_index=True)
    rows["gps_time"] = np.sort(preset.gps_start + rng.uniform(0, preset.seconds, n_rows))
    rows[rows.filter(like="far_per_year").columns] *= rng.uniform(0.95, 1, (n_rows, 1))
    n_generated = content.total_generated * n_rows // len(content.rows)
    write_layout(folder / "o4.hdf", *o4_layout(replace(content, rows=rows, total_generated=n_generated)))
    simulate(preset, 2).triggers.assign(simulated=1).to_csv(folder / "sky.csv", index=False)


def ingest(db, file):
    catalogue = Catalogue(db)
    with stopwatch() as timing:
        catalogue.ingest(file, release="campaign")
    return timing


def ingest_floor(db, file):
    """Read the needed fields, and insert them as they are into a table with no constraint."""
    with h5py.File(file) as opened, connect(db) as connection:
        wanted = [*_TRUTH, *map(draw_term_field, DRAW_TERMS), *(f"{a}_{b}" for a in O4_SEARCHES for b in _FIGURES)]
        names = [name for name in wanted if name in opened["events"].dtype.names]
        connection.execute(f"CREATE TABLE bare ({', '.join(f'c{number} float8' for number in range(len(names)))})")
        with stopwatch() as timing:
            starts = range(0, len(opened["events"]), CHUNK_ROWS)
            chunks = (opened["events"][start : start + CHUNK_ROWS] for start in starts)
            matrices = (np.column_stack([rows[name] for name in names]) for rows in chunks)
            if isinstance(connection, sqlite3.Connection):
                for matrix in matrices:
                    for statement in sqlite_statements("bare", len(names), matrix.ravel().tolist()):
                        connection.executemany(*statement)
            else:
                with connection.cursor().copy("COPY bare FROM STDIN (FORMAT BINARY)") as copy:
                    copy.set_types(["float8"] * len(names))
                    for row in (row for matrix in matrices for row in matrix.tolist()):
                        copy.write_row(row)
            connection.commit()
    return timing


def sensitivity(db, out):
    catalogue = Catalogue(db)
    with stopwatch() as timing:
        catalogue.sensitivity("sky", on="campaign", out=out)
    return timing


def sensitivity_floor(db):
    """Read the rows back by the bare driver, and run the model on them."""
    with snapshot(Catalogue(db).database) as (connection, registry):
        run = registry.combined_run(registry.revision("sky"))
        scorer = load_scorer(connection, run.revision, run.version, run)
    names = [*TRUTH, *columns_of(run.version.inputs)]
    with connect(db) as connection, stopwatch() as timing:
        cursor = connection.execute(f"SELECT {', '.join(names)} FROM found_injections")
        while chunk := cursor.fetchmany(100_000):
            rows = pd.DataFrame(np.array(chunk, np.float64), columns=names)
            scorer.scores(Triggers(as_triggers(rows, run.version.inputs)), rows)
    return timing


def command_s(db, *words):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "gwcatdb", "--db", db, *map(str, words)], check=True, capture_output=True)
    return time.perf_counter() - start


def measure(databases, folder):
    """Yields each job, our seconds, the reference's, and our peak of memory."""
    plain, stored, bare = (databases.new() for _ in range(3))
    ours, floor = (
        in_new_process(ingest, stored, folder / "o4.hdf"),
        in_new_process(ingest_floor, bare, folder / "o4.hdf"),
    )
    databases.drop(bare)
    yield "`ingest`", ours.seconds, floor.seconds, ours.peak_gb
    curate = ("curate", folder / "sky.csv", "--release", "sky", "--out")
    default_s = command_s(plain, *curate, folder / f"{databases.name}-default")
    yield "`curate --on`", command_s(stored, *curate, folder / databases.name, "--on", "campaign"), default_s, None
    floor = in_new_process(sensitivity_floor, stored)
    for job, out in (("`sensitivity`", None), ("`sensitivity --out FILE.hdf`", folder / "found.hdf")):
        ours = in_new_process(sensitivity, stored, out)
        yield job, ours.seconds, floor.seconds, ours.peak_gb
    with_campaign = databases.new(like=plain)
    in_new_process(ingest, with_campaign, folder / "o4.hdf")
    event = Catalogue(plain).export("sky").rows["event"][0]
    for words in _LOOKUPS:
        words = [word.format(event=event, folder=folder / "exported") for word in words]
        pairs = [(command_s(with_campaign, *words), command_s(plain, *words)) for _ in range(7)]
        yield f"`{words[0]}`, with and without it", *map(median, zip(*pairs, strict=True)), None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_500_000)
    parser.add_argument("--backends", nargs="+", default=["sqlite", "postgresql"], choices=["sqlite", "postgresql"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="gwcatdb-bench-") as name:
        folder, os.environ["GWCATDB_CACHE"] = Path(name), name
        in_new_process(write_files, folder, arguments.rows)
        print(f"The file has {(folder / 'o4.hdf').stat().st_size / 1e9:.2f} GB.\n")
        print("| Job | Database | Ours (s) | Reference (s) | Ratio | Peak (GB) |\n|---|---|--:|--:|--:|--:|")
        for backend in arguments.backends:
            with store(backend, folder) as databases:
                for job, ours_s, other_s, peak_gb in measure(databases, folder):
                    figures = (
                        f"{ours_s:.3g} | {other_s:.3g} | {ours_s / other_s:.2f} | {f'{peak_gb:.2f}' if peak_gb else ''}"
                    )
                    print(f"| {job} | {databases.name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
