"""Work that is shared among the cores gives what one core gives."""

import os
import time
from pathlib import Path

import loky
import pytest

from gwcatdb.stats import cores, recipes
from gwcatdb.stats.cores import every_core, expect_tasks, spread
from gwcatdb.stats.recipes import model_settings

PARENT = os.getpid()


def whose(task):
    """The first task waits until a worker has taken the last, so that both sides have some."""
    number, parent, mark = task
    while number == 0 and not Path(mark).exists():
        time.sleep(0.01)
    if os.getpid() != parent:
        Path(mark).touch()
        if number == 4:
            raise MemoryError
    return number, os.getpid()


def fails_last(number):
    if number == 3:
        raise ValueError("the task's own fault")
    return number


@pytest.fixture(scope="module")
def with_a_worker():
    with pytest.MonkeyPatch.context() as patch, every_core():
        patch.setattr(loky, "cpu_count", lambda: 2)
        expect_tasks(5, ())
        yield


def test_results_keep_their_order_and_a_workers_failure_is_made_good(with_a_worker, tmp_path):
    found = spread(whose, [(number, PARENT, tmp_path / "mark") for number in range(6)])
    assert [number for number, _ in found] == list(range(6))
    assert [found[number][1] == PARENT for number in (0, 4, 5)] == [True, True, False]
    with pytest.raises(ValueError, match="own fault"):
        spread(fails_last, range(4))


@pytest.mark.parametrize("classifier", ["lr", "xgboost", "mlp"])
def test_a_model_is_the_same_bytes_whoever_fits_its_members(with_a_worker, toy_mock, classifier, monkeypatch):
    def parts():
        return recipes.fit(model_settings(classifier), toy_mock()).predictor.to_parts()

    def in_the_worker(function, tasks):
        return [pool.submit(cores._on_one_thread, function, task).result() for task in tasks]

    pool, shared = cores._workers.get()._pool, parts()
    monkeypatch.setattr("gwcatdb.stats.derived.spread", lambda function, tasks: list(map(function, tasks)))
    alone = parts()
    monkeypatch.setattr("gwcatdb.stats.derived.spread", in_the_worker)
    assert parts() == alone == shared
