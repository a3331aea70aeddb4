"""A real PostgreSQL server that lasts for one test session."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
from sqlalchemy import make_url

from tests.support import missing_part


class Server:
    def __init__(self, folder):
        self.folder = folder
        self._numbers = itertools.count()

    def url(self, database, user="postgres"):
        return f"postgresql://{user}@/{database}?host={self.folder}"

    def execute(self, statement, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self, like=None, encoding=None):
        """An empty database, or a clone of the one at the URL `like`."""
        name = f"test_{next(self._numbers)}"
        template = f" TEMPLATE {make_url(like).database}" if like else ""
        if encoding:
            template = f" TEMPLATE template0 ENCODING {encoding}"
        self.execute(f"CREATE DATABASE {name}{template}")
        return self.url(name)


def _programs():
    # Debian keeps the server's programs off the PATH.
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
    return Path(found[0] or missing_part("PostgreSQL's initdb is not installed (Debian: postgresql)")).parent


@contextmanager
def running_server(durable=False):
    """The server listens on a socket in its own folder alone, and on no port."""
    programs = _programs()
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="gwcatdb-pg-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(name, *arguments):
            command = [programs / name, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, capture_output=True)

        run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        upkeep = " ".join(f"-c {name}={int(durable)}" for name in ("fsync", "full_page_writes", "synchronous_commit"))
        run("pg_ctl", "-w", "-l", "log", "-o", f"-k {folder} -c listen_addresses='' {upkeep}", "start")
        try:
            yield Server(folder)
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
