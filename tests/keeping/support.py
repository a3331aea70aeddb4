"""A small sky, ways to damage things, and real processes."""

import hashlib
import io
import logging
import multiprocessing
import warnings
import zipfile
from contextlib import contextmanager

import sqlalchemy as sa

from gwcatdb.db import schema
from gwcatdb.db.guards import make_append_only
from gwcatdb.db.tables import metadata
from tests.support import T0, trigger, write_table

PATIENCE_S = 120


def sky_rows(louder_by=0.0, start_s=0):
    """Made-up candidates. The first is up-ranked, the second down-ranked, and the third has two GstLAL triggers."""
    loud = {"far_hz": 1e-13, "snr": 15 + louder_by, "p_astro": 0.2, "chirp_mass": 25.0}
    quiet = {"far_hz": 1e-5, "snr": 7 + louder_by, "chirp_mass": 3.0}
    return [
        *(trigger(start_s + 0.5, pipeline, **loud) for pipeline in ("gstlal", "mbta", "pycbc")),
        trigger(start_s + 100.5, **quiet, p_astro=0.9),
        trigger(start_s + 200.4, **quiet | {"snr": 6}, p_astro=0.01),
        *(trigger(start_s + 100 * n + 0.5, **quiet | {"snr": 7 + n / 9}, p_astro=0.01) for n in range(2, 12)),
    ]


def write_name_list(path, offsets_s):
    """As GWOSC's event portal exports it, with each name's time after T0."""
    rows = [
        {"name": name, "shortName": f"{name}-v2", "gps": T0 + offset_s, "version": 2, "catalog": "GWTC-3-confident"}
        for name, offset_s in offsets_s.items()
    ]
    return write_table(path, rows)


def stored_rows(catalogue, names=None):
    """Every row of every table that exists, whatever the schema's version."""
    with catalogue.database.locked() as connection:
        found = sa.MetaData()
        found.reflect(connection, only=names or (lambda name, _: name != "alembic_version"))
        return {
            name: [row._asdict() for row in connection.execute(table.select().order_by(*table.primary_key))]
            for name, table in found.tables.items()
        }


def tamper(catalogue, *statements):
    """Run statements as another program might: round the guards and the foreign keys, leaving both in place."""
    with catalogue.database.locked() as connection:
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("SET LOCAL session_replication_role = replica")
            for statement in statements:
                connection.exec_driver_sql(statement)
            return
        connection.exec_driver_sql("COMMIT")
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("BEGIN")
        for name in metadata.tables:
            for verb in ("update", "delete"):
                connection.exec_driver_sql(f"DROP TRIGGER {name}_refuse_{verb}")
        for statement in statements:
            connection.exec_driver_sql(statement)
        make_append_only(connection, metadata.tables)


def zipped(members, method=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def with_new_checksums(members):
    listed = {name: data for name, data in members.items() if name != "SHA256SUMS"}
    lines = (f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in listed.items())
    return listed | {"SHA256SUMS": "".join(lines).encode()}


class Worker:
    """Runs `work(worker)` in a process forked from this one, which has already paid for its imports.

    It sends ("note", text) for each warning, and at the end ("done", text) or (the error's class, its message).
    """

    def __init__(self, work):
        context = multiprocessing.get_context("fork")
        self._inbox, self._outbox = context.Pipe(duplex=False)
        self.process = context.Process(target=self._run, args=(work,), daemon=True)
        with warnings.catch_warnings():
            # Newer Pythons warn of the idle threads of numerical libraries.
            warnings.simplefilter("ignore", DeprecationWarning)
            self.process.start()
        self._outbox.close()

    def _run(self, work):
        handler = logging.Handler(logging.WARNING)
        handler.emit = lambda record: self.send("note", record.getMessage())
        logging.getLogger("gwcatdb").handlers = [handler]
        logging.getLogger("gwcatdb").propagate = False
        try:
            self.send("done", str(work(self)))
        except Exception as error:
            self.send(type(error).__name__, str(error))

    def send(self, kind, text=""):
        self._outbox.send((kind, text))

    def receive(self):
        """The next message, or ("died", "") if there will be none."""
        assert self._inbox.poll(PATIENCE_S), "the process hangs"
        try:
            return self._inbox.recv()
        except EOFError:
            return "died", ""

    def wait_for_note(self, words):
        while True:
            kind, text = self.receive()
            assert kind == "note", f"it ended, with {kind} {text}, and never said '{words}'"
            if words in text:
                return

    def next_event(self):
        while (message := self.receive())[0] == "note":
            pass
        return message

    def outcome(self):
        message = self.next_event()
        self.process.join(PATIENCE_S)
        return message


@contextmanager
def workers(*works):
    started = [Worker(work) for work in works]
    try:
        yield started
    finally:
        for worker in started:
            worker.process.kill()
            worker.process.join()


def outcome_of(work):
    with workers(work) as [worker]:
        return worker.outcome()


def at_migration(catalogue, version, source):
    """Build the catalogue as it would have been at an older migration, with all of the source that it could hold."""
    rows = stored_rows(source)
    with catalogue.database.locked() as connection:
        schema.migrate(connection, version)
        old = sa.MetaData()
        old.reflect(connection, only=lambda name, _: name != "alembic_version")
        last_change = max(row.get("change_id", 0) for name in old.tables for row in rows[name])
        rows["changes"] = rows["changes"][:last_change]
        for table in old.sorted_tables:
            if rows[table.name]:
                connection.execute(table.insert(), rows[table.name])
    return catalogue
