"""How long `gwcatdb history` takes in a large SQLite catalogue, against the import of SQLAlchemy's ORM.

    python benchmarks/history_speed.py FOLDER [CANDIDATES]

The triggers are random numbers. The catalogue is kept in FOLDER, so a second run only measures.
"""

import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from gwcatdb import Catalogue
from gwcatdb.db.registry import load_registry
from gwcatdb.domain.names import name_from_time
from gwcatdb.jobs.history import score_records

FIRST_GPS, SPACING_S = 1256700000.5, 12
REPEATS = 7
REPORTED_EVENTS = 5000


def write_triggers(path: Path, count: int, seed: int, *, labelled: bool = False) -> Path:
    rng = np.random.default_rng(seed)
    is_signal = rng.random(count) < 0.5
    columns = {
        "gps_time": FIRST_GPS + SPACING_S * np.arange(count),
        "pipeline": "gstlal",
        "far_hz": 10 ** rng.uniform(-9, -5, count),
        "snr": rng.uniform(6, 10 + 4 * is_signal),
    }
    pd.DataFrame(columns | ({"label": is_signal.astype(int)} if labelled else {})).to_csv(path, index=False)
    return path


def build(catalogue: Catalogue, folder: Path, count: int) -> None:
    """The large release, and a second one that gives the first events a change to explain."""
    catalogue.ingest(write_triggers(folder / "mock.csv", 2000, 0, labelled=True), release="mock")
    catalogue.ingest(write_triggers(folder / "large.csv", count, 1), release="large")
    catalogue.ingest(write_triggers(folder / "rerun.csv", REPORTED_EVENTS, 2), release="rerun")
    catalogue.train("lr", on="mock", classifier="lr", recipe="paper")
    catalogue.score()


def cpu_seconds(*arguments: str, status: int = 0) -> float:
    """User and system time of one Python process."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    if result.returncode != status:
        sys.exit(result.stderr)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main(folder: Path, count: int) -> None:
    path = folder / "history.sqlite"
    catalogue = Catalogue(path)
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        build(catalogue, folder, count)
    gps_time = FIRST_GPS + SPACING_S * 4000
    name, history = name_from_time(gps_time, None), ("-m", "gwcatdb", "--db", str(path), "history")
    commands = {
        "import sqlalchemy.orm": (("-c", "import sqlalchemy.orm"), 0),
        "history NAME": ((*history, name), 0),
        "history GPS": ((*history, str(gps_time)), 0),
        "history DATE (suggestions)": ((*history, name[:8]), 1),
    }
    rounds = [[cpu_seconds(*words, status=status) for words, status in commands.values()] for _ in range(REPEATS)]
    medians = np.median(rounds, axis=0)
    for label, seconds in zip(commands, medians, strict=True):
        print(f"{label:28} {seconds:.2f} s of CPU, {seconds / medians[0]:.2f} times the import")
    event_ids = catalogue.sql("select event_id from event_triggers where release = 'rerun'")["event_id"].tolist()
    with catalogue.database.reading() as connection:
        start = time.process_time()
        records = score_records(connection, load_registry(connection), event_ids)
    print(
        f"{len(records):,} scores of {len(event_ids):,} events, with causes: {time.process_time() - start:.2f} s of CPU"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000)
