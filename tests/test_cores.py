"""Work that is shared among the cores gives what one core gives, and no worker outlasts its command."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from gwcatdb import GwcatdbError
from gwcatdb.cores import aside, every_core, spread, starting_workers
from gwcatdb.models import recipes
from gwcatdb.models.recipes import model_settings
from gwcatdb.publish.options import ReportOptions
from gwcatdb.publish.paper.render import render_tables
from gwcatdb.publish.report import load_report
from gwcatdb.publish.site.pages import render_site
from tests.processes import PATIENCE_S

#: Says when its workers have been started, and then gives them tasks that never end.
ENDLESS = """
import time
from gwcatdb.__main__ import _ending_on_ctrl_c
from gwcatdb.cores import _under_way, every_core
with _ending_on_ctrl_c(), every_core(2), _under_way(time.sleep, [0, 1e6, 1e6], 2) as results:
    print("starting", flush=True)
    for _ in results:
        print("working", flush=True)
"""


def test_results_keep_their_order_and_only_a_block_of_every_core_has_workers():
    def whose(number):
        return number, os.getpid(), set(spread(lambda _: os.getpid(), range(3)))

    with every_core(2):
        found = list(spread(whose, range(6)))
    assert [number for number, *_ in found] == list(range(6))
    assert all(worker != os.getpid() and within == {worker} for _, worker, within in found)
    assert {worker for _, worker, _ in spread(whose, range(6))} == {os.getpid()}


def test_the_tables_are_the_same_bytes_from_a_worker(original):
    content = load_report(original.database, ["sky"], ReportOptions(models=("lr",)))
    with every_core(2), aside(lambda each: (os.getpid(), render_tables(each)), [content]) as results:
        [(worker, tables)] = results()
    assert (worker != os.getpid(), tables) == (True, render_tables(content))


def test_the_site_is_the_same_bytes_from_workers(original):
    content = load_report(original.database, ["sky"], ReportOptions(models=("lr",)))
    with every_core(2):
        shared = render_site(original.database, content)
    assert sum(path.startswith("events/") for path in shared) > 5
    assert shared == render_site(original.database, content)


@pytest.mark.parametrize("classifier", ["lr", "xgboost", "mlp"])
def test_a_model_is_the_same_bytes_on_any_number_of_cores(toy_mock, classifier):
    def parts(n_workers):
        with every_core(n_workers):
            return recipes.fit(model_settings(classifier), toy_mock()).predictor.to_parts()

    assert parts(1) == parts(2)


def test_a_fault_comes_through_as_itself_and_a_killed_worker_as_a_message(monkeypatch):
    monkeypatch.setattr("joblib.effective_n_jobs", lambda _: 2)
    with pytest.raises(ValueError, match="invalid literal"):
        list(spread(int, ["1", "two"]))
    with pytest.raises(LookupError, match="of the block"), starting_workers(2):
        time.sleep(0.2)
        raise LookupError("of the block")
    with pytest.raises(ModuleNotFoundError, match="no_such_module"), starting_workers(2, ["no_such_module"]):
        pass
    with pytest.raises(GwcatdbError, match="LOKY_MAX_CPU_COUNT=1"):
        list(spread(os._exit, [1, 1]))


@pytest.mark.parametrize(("moment", "how"), [("starting", "ctrl-c"), ("working", "ctrl-c"), ("working", "kill")])
def test_every_process_ends_even_with_no_pgrep(moment, how):
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS],
        env=os.environ | {"PATH": ""},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A suite that runs in the background inherits a shell's deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while (line := process.stdout.readline().strip()) != moment:
            assert line, process.stderr.read()
        children = psutil.Process(process.pid).children(recursive=True)
        assert len(children) >= 2
        try:
            if how == "kill":
                process.kill()
            else:
                # Long enough for a starting worker to have reached Python's handler, and not its own.
                time.sleep(0.1)
                os.killpg(process.pid, signal.SIGINT)
            # Every process of the family holds these pipes, so they close only when all have ended.
            _, err = process.communicate(timeout=PATIENCE_S)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    if how == "ctrl-c":
        assert (process.returncode, err) == (130, "Interrupted. A step that had not finished stored nothing.\n")
