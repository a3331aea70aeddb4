"""Real processes get SIGKILL. GWCATDB_KILLS is how many, over four jobs and two databases."""

import itertools
import os
import random
import signal
import time
from collections import Counter

import pytest
import sqlalchemy as sa

from gwcatdb import Catalogue
from gwcatdb.db import schema
from gwcatdb.db.tables import metadata
from tests.databases import at_migration
from tests.processes import workers

KILLS_PER_JOB = -(-int(os.environ.get("GWCATDB_KILLS", "16")) // 8)


@pytest.fixture(params=["ingest", "train", "score", "upgrade"])
def job(request, short_mock):
    files = {"release": "again", "injections": short_mock.injections}
    return request.param, {
        "ingest": lambda catalogue: catalogue.ingest(short_mock.triggers, **files),
        "train": lambda catalogue: catalogue.train("new", on="mock", classifier="lr"),
        "score": lambda catalogue: catalogue.score("mock", models="lr@1"),
        "upgrade": lambda catalogue: catalogue.upgrade(),
    }[request.param]


def state(catalogue):
    """The schema's version, and the size of each table."""
    with catalogue.database.locked() as connection:
        names = metadata.tables.keys() & set(sa.inspect(connection).get_table_names())
        sizes = {name: connection.scalar(sa.text(f"SELECT count(*) FROM {name}")) for name in names}
        return schema.stored_version(connection, ""), sizes


def on_each_write(action):
    """Call `action(is_commit)` before each statement from a job's first write on, and before and after its commit."""
    is_writing = False

    def before_statement(connection, cursor, statement, *_):
        nonlocal is_writing
        if not is_writing and statement.lstrip().startswith(("INSERT", "CREATE", "DROP", "ALTER")):
            is_writing = True
            if connection.dialect.name == "sqlite":
                # As a large job does, write pages into the file itself long before the commit.
                cursor.execute("PRAGMA cache_size = 2")
        if is_writing:
            action(statement == "COMMIT")

    sa.event.listen(sa.Engine, "before_cursor_execute", before_statement)
    sa.event.listen(sa.Engine, "commit", lambda _: is_writing and action(True))
    sa.event.listen(sa.Pool, "checkin", lambda *_: is_writing and action(False))


def rehearse(run, catalogue):
    """How many steps the job's write takes, and the seconds that it and the whole job take."""

    def work(worker):
        started, steps = time.monotonic(), []
        on_each_write(lambda is_commit: steps.append((time.monotonic(), is_commit)))
        run(catalogue)
        n_steps = [is_commit for _, is_commit in steps].index(True)
        worker.send("measured", (n_steps, steps[n_steps][0] - steps[0][0], time.monotonic() - started))

    with workers(work) as [worker]:
        kind, measured = worker.outcome()
    assert kind == "measured", measured
    return measured


def kill(run, catalogue, *, step=None, delay_s=0.0):
    """Kill the job just before a step of its write, or a while after that step or its start. True if it died."""

    def work(worker):
        steps = itertools.count()

        def at_step(_):
            if next(steps) == step:
                worker.send("now") if delay_s else os.kill(os.getpid(), signal.SIGKILL)

        on_each_write(at_step)
        if step is None:
            worker.send("now")
        run(catalogue)

    with workers(work) as [worker]:
        if worker.next_event()[0] == "now":
            time.sleep(delay_s)
            worker.process.kill()
        kind, text = worker.outcome()
    assert kind in ("died", "done"), text
    return kind == "died" and worker.process.exitcode == -signal.SIGKILL


def test_a_killed_job_is_wholly_there_or_wholly_absent(job, backend, pristine, original, new_db, clone):
    name, run = job
    start = at_migration(Catalogue(new_db()), "gwcatdb_0001", original) if name == "upgrade" else pristine
    finished = clone(start)
    n_steps, writing_s, whole_s = rehearse(run, finished)
    before, after = state(start), state(finished)
    assert before != after

    rng = random.Random(f"{name} {backend}")
    aims = {
        "between statements": lambda: {"step": rng.randint(1, n_steps)},
        "after the commit": lambda: {"step": n_steps + 1},
        "as it commits": lambda: {"step": n_steps, "delay_s": rng.uniform(1e-6, 0.002)},
        "while writing": lambda: {"step": 0, "delay_s": rng.uniform(1e-6, writing_s)},
        "at any time": lambda: {"delay_s": rng.uniform(0, whole_s)},
    }
    outcomes = Counter()
    for aim in itertools.cycle(aims):
        catalogue = clone(start)
        if not kill(run, catalogue, **aims[aim]()):
            continue
        # The first to open the database is a reader, which must cope with what the writer left.
        if name != "upgrade":
            catalogue.check(sample=20)
        found = state(catalogue)
        assert found in {"between statements": [before], "after the commit": [after]}.get(aim, [before, after])
        outcomes["absent" if found == before else "there"] += 1
        run(catalogue)
        assert state(catalogue) == after
        if name == "upgrade" or outcomes.total() == KILLS_PER_JOB:
            catalogue.check(sample=20)
        if outcomes.total() == KILLS_PER_JOB:
            break
    print(f"{name} on {backend}: {dict(outcomes)}")
