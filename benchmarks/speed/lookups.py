"""Looking one event up: as a whole process, and in the query plan."""

import re
import subprocess
import sys
import time

from benchmarks.speed.stores import connect

VIEWS = ("event_triggers", "score_history", "current_scores")
#: In PostgreSQL's words, any scan of a large table that has no condition on an index; and in SQLite's.
_WHOLE_TABLE = re.compile(
    r"Scan .*on (events|candidates|triggers|scores) .*$(?!\n *(Index|Recheck) Cond)|SCAN [ects]\b", re.M
)


def some_event(db):
    with connect(db) as connection:
        return connection.execute("SELECT name FROM events ORDER BY id DESC LIMIT 1").fetchone()[0]


def process_seconds(*arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def history_and_reference(db):
    history = process_seconds("-m", "gwcatdb", "--db", db, "history", some_event(db))
    return history, process_seconds("-c", "import sqlalchemy.orm")


def views_that_scan(db):
    """The views in which finding one event reads a whole large table."""
    explain, event = "EXPLAIN" if ":/" in db else "EXPLAIN QUERY PLAN", some_event(db)
    with connect(db) as connection:
        plans = {
            view: connection.execute(f"{explain} SELECT * FROM {view} WHERE event = '{event}'").fetchall()
            for view in VIEWS
        }
    return [view for view, plan in plans.items() if _WHOLE_TABLE.search("\n".join(row[-1] for row in plan))]
