"""`sql` prints as it reads, and what becomes of output that nobody takes."""

import json
import shutil
import signal
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from gwcatdb import Catalogue
from gwcatdb.db import read_ahead, user_sql
from gwcatdb.domain.errors import InputError, OutputError
from tests.databases import ENDLESS_ROWS
from tests.processes import PATIENCE_S, command, workers
from tests.support import row_counts

SCORES = "select event, model, confidence, '=χ' as event from score_history order by 1, 2, 3"
#: The absolute value of the lowest integer overflows on both databases.
FAILING_AT_ROW_9 = f"select abs(-9223372036854775799 - i) from ({ENDLESS_ROWS}) as endless"


@pytest.fixture
def small_batches(monkeypatch):
    return lambda size=3: monkeypatch.setattr(user_sql, "BATCH_ROWS", size)


@pytest.fixture
def file(original):
    return Catalogue(shutil.copy(original.database.location.path, "own.sqlite"))


def wait_until_no_reader_is_left():
    with closing(sqlite3.connect("own.sqlite", timeout=PATIENCE_S)) as writer:
        writer.execute("BEGIN EXCLUSIVE")


@pytest.mark.parametrize("n_rows", [0, 6, 7])
def test_batches_do_not_show_in_the_output(cli, pristine, small_batches, n_rows):
    def outputs():
        arguments = ("--db", pristine.database, "sql", f"{SCORES} limit {n_rows}", "--format")
        return [cli(*arguments, name).out for name in ("csv", "json", "table")]

    whole = outputs()
    small_batches()
    as_csv, as_json, as_table = outputs()
    assert [as_csv, as_json] == whole[:2]
    assert as_json == json.dumps(json.loads(as_json), indent=2, ensure_ascii=False) + "\n"
    assert as_table.replace("-", "").split() == whole[2].replace("-", "").split()


def test_the_note_on_simulated_data_comes_once_and_with_the_first_batch(pristine, small_batches, caplog):
    small_batches()
    batches = pristine.sql_batches(SCORES)
    first = next(batches)
    assert caplog.text.count("simulated training data") == 1
    joined = pd.concat([first, *batches], ignore_index=True)
    assert caplog.text.count("simulated training data") == 1
    assert joined.equals(pristine.sql(SCORES))


def test_an_error_in_mid_stream_fails_the_command(cli, pristine, small_batches):
    small_batches()
    result = cli("--db", pristine.database, "sql", FAILING_AT_ROW_9, "--format", "json")
    assert (result.status, result.err.startswith("Error: The query failed")) == (1, True)
    assert (result.out.count("{"), "]" in result.out) == (6, False)


def test_endless_rows_start_at_once_and_end_quietly_with_their_reader(pristine):
    with command("--db", pristine.database, "sql", ENDLESS_ROWS, "--format", "csv") as process:
        assert [process.stdout.readline() for _ in range(2)] == ["i\n", "1\n"]
        process.stdout.close()
        assert (process.wait(PATIENCE_S), process.stderr.read()) == (141, "")


def test_ctrl_c_while_nobody_reads_the_output(original):
    with command("--db", original.database, "sql", ENDLESS_ROWS, "--format", "json") as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(PATIENCE_S), len(process.stderr.readlines())) == (130, 1)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_under_standard_output_does_not_undo_the_command(file):
    arguments = ("--db", file.database, "review", "GW200101_000140", "--status", "rejected")
    with Path("/dev/full").open("w") as full, command(*arguments, stdout=full) as process:
        [line] = process.communicate(timeout=PATIENCE_S)[1].splitlines()
    assert (process.returncode, "No space left" in line, "is kept" in line) == (1, True, True)
    assert row_counts(file)["reviews"] == 2


class TestAConsumerWhoPauses:
    @pytest.fixture(autouse=True)
    def at_once(self, monkeypatch, small_batches):
        monkeypatch.setattr(read_ahead, "_PAUSE_S", 0)
        small_batches()

    def test_holds_up_no_writer_and_gets_the_state_that_it_began_with(self, file):
        query = "select id, summary, x'00ff', 0.1 + id, null from changes"
        before, batches = file.sql(query), file.sql_batches(query)
        first = next(batches)
        file.review("GW200101_000140", status="rejected")
        assert pd.concat([first, *batches], ignore_index=True).equals(before)

    def test_gets_an_error_in_its_place(self, file):
        batches = file.sql_batches(FAILING_AT_ROW_9)
        next(batches)
        wait_until_no_reader_is_left()
        assert len(next(batches)) == 3
        with pytest.raises(InputError, match="overflow"):
            next(batches)

    def test_can_leave_a_query_that_would_never_give_another_row(self, file):
        batches = file.sql_batches(f"{ENDLESS_ROWS} where i < 5")
        next(batches)
        time.sleep(0.05)
        batches.close()
        wait_until_no_reader_is_left()

    def test_can_press_ctrl_c_while_waiting_for_such_a_row(self, file):
        def work(worker):
            batches = file.sql_batches(f"{ENDLESS_ROWS} where i < 5")
            next(batches)
            time.sleep(0.05)
            worker.send("now")
            next(batches)

        with workers(work) as [worker]:
            worker.next_event()
            time.sleep(0.05)
            worker.press_ctrl_c()
            assert worker.outcome()[0] == "KeyboardInterrupt"

    def test_is_told_if_the_rows_cannot_be_kept(self, file, monkeypatch):
        monkeypatch.setattr(tempfile, "tempdir", "absent")
        batches = file.sql_batches(ENDLESS_ROWS)
        next(batches)
        wait_until_no_reader_is_left()
        with pytest.raises(OutputError, match="TMPDIR"):
            next(batches)
