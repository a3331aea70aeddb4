"""Four real processes, all held at the writer lock and then let go at once."""

import multiprocessing
import re

import pytest
import sqlalchemy as sa

from gwcatdb import Catalogue
from tests.processes import PATIENCE_S, workers
from tests.sky import sky_rows
from tests.support import ROOT, column, row_counts, trigger


def race(catalogue, *jobs):
    go = multiprocessing.get_context("fork").Event()
    before = row_counts(catalogue)
    # Forked first, so that none inherits the connection that holds the lock.
    with workers(*(lambda _, job=job: go.wait(PATIENCE_S) and [job()] for job in jobs)) as started:
        with catalogue.database.writing() as connection:
            connection.exec_driver_sql("CREATE TABLE scratch (a INTEGER)")
            connection.exec_driver_sql("DROP TABLE scratch")
            go.set()
            for worker in started:
                worker.wait_for_note("Waiting for another writer")
            assert row_counts(catalogue) == before
            assert len(catalogue.history("GW200101_000000"))
        outcomes = [worker.outcome() for worker in started]
    assert [kind for kind, _ in outcomes] == ["done"] * len(jobs), outcomes
    return {name: count - before[name] for name, count in row_counts(catalogue).items() if count != before[name]}


@pytest.mark.parametrize(("releases", "n_revisions"), [("aaaa", 1), ("abcd", 4)])
def test_the_same_new_events(filled, table, releases, n_revisions):
    file = table(*sky_rows(start_s=10_000))
    added = race(filled, *(lambda name=name: filled.ingest(file, release=name) for name in releases))
    assert (added["events"], added["releases"], added["revisions"]) == (12, n_revisions, n_revisions)
    filled.check()


def test_additions_to_one_release_all_survive(filled, table):
    files = [table(trigger(10_000 + 100 * n, p_astro=0.1, chirp_mass=9.0)) for n in range(4)]
    race(filled, *(lambda file=file: filled.ingest(file, release="sky", add=True) for file in files))
    assert column(filled, "select n_candidates from revisions where id > 3 order by number") == [13, 14, 15, 16]


def test_one_version_one_run_and_one_freeze(filled, plain_tables):
    def train():
        return filled.train("new", on="mock", classifier="lr", for_release="sky", recipe="paper")

    assert race(filled, *[train] * 4)["model_versions"] == 1
    added = race(filled, *[lambda: filled.score("sky", models="new")] * 4)
    assert added == {"changes": 1, "score_runs": 1, "scores": 12}
    freezes = (lambda n=n: filled.freeze("joint", "sky", out=f"{n % 2}.zip", models="lr") for n in range(4))
    assert race(filled, *freezes)["freezes"] == 1


def test_four_writers_found_one_database(catalogue, table):
    file = table(*sky_rows())
    with workers(*[lambda _: catalogue.ingest(file, release="sky")] * 4) as started:
        assert [worker.outcome()[0] for worker in started] == ["done"] * 4
    assert (catalogue.check().n_revisions, row_counts(catalogue)["events"]) == (1, 12)


def test_a_reader_sees_one_state_and_a_writer_that_waits_for_it_says_so(filled, backend):
    go = multiprocessing.get_context("fork").Event()
    with workers(lambda _: go.wait(PATIENCE_S) and filled.review("GW200101_000140", status="rejected")) as [writer]:
        with filled.database.reading() as connection:
            go.set()
            if backend == "sqlite":
                writer.wait_for_note("Waiting for a reader")
            else:
                writer.process.join(PATIENCE_S)
            assert connection.exec_driver_sql("SELECT count(*) FROM reviews").scalar() == 1
        assert writer.outcome()[0] == "done"
    assert row_counts(filled)["reviews"] == 2


def test_the_manuals_roles_let_one_editor_write_to_what_another_made(postgresql, table):
    name = sa.make_url(postgresql.new_database()).database
    lines = re.search(r"```psql\n(.*?)```", (ROOT / "docs/database.md").read_text(), re.DOTALL)[1].splitlines()
    for line in [*lines, *(line.replace(" editor ", " colleague ") for line in lines[-2:])]:
        postgresql.execute(line.replace("DATABASE gwcatdb", f"DATABASE {name}"))
    for user in ("editor", "colleague"):
        catalogue = Catalogue(postgresql.url(name, user=user))
        catalogue.ingest(table(trigger()), release=user)
    assert catalogue.check().n_revisions == 2
