"""Sharing independent tasks among the machine's cores, through joblib's worker processes.

joblib is imported where it is used, since scoring needs none of it.
"""

import atexit
import gc
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from importlib import import_module
from multiprocessing import resource_tracker
from threading import Thread
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from gwcatdb.domain.errors import GwcatdbError
from gwcatdb.progress import advance

Given = TypeVar("Given")
Found = TypeVar("Found")

#: Only a library that is already loaded can be held to one thread.
_THREADED_LIBRARIES = ("sklearn.preprocessing", "xgboost")
_LOOK_FOR_PARENT_S = 0.5
_HAND_OVER_S = 0.02
#: Each worker loads its own libraries, and a report has no work for more.
_MOST_ASIDE = 8


def one_thread() -> AbstractContextManager[object]:
    """Holds the numerical libraries to one thread, so that a result is the same on any number of cores."""
    limiter: AbstractContextManager[object] = _thread_pools(len(sys.modules)).limit(limits=1)
    return limiter


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Finding them takes longer than a small task, and only an import can bring another."""
    return ThreadpoolController()


def every_core(n_workers: int | None = None) -> AbstractContextManager[object]:
    """Lets `spread` use a process on each core, or this many. Outside such a block, and inside a task, it uses none."""
    import joblib

    return joblib.parallel_config(n_jobs=n_workers or joblib.cpu_count())


def spread(function: Callable[[Given], Found], tasks: Sequence[Given]) -> Iterator[Found]:
    """The function's result for each task, in order. Each runs on one thread, so no result depends on the cores.

    A worker sees none of this process's state, so a task must hold all that it needs, and log nothing.
    """
    with _under_way(function, tasks, len(tasks)) as results:
        yield from _counted(results, len(tasks))


@contextmanager
def starting_workers(n_tasks: int, modules: Sequence[str] = ()) -> Iterator[None]:
    """This many tasks are sure to follow the block, so their workers load their libraries and `modules` while it runs.

    They leave the block a core of its own, since all else waits for it.
    """
    with every_core(), _under_way(_load, [modules] * n_tasks, n_tasks, spares_a_core=True) as results:
        yield
        list(results)


@contextmanager
def aside(function: Callable[[Given], Found], tasks: Sequence[Given]) -> Iterator[Callable[[], list[Found]]]:
    """Gives what fetches the tasks' results. Where `spread` would use workers, they work while the block runs."""
    # Blocks within each other share the workers only if they ask for as many. Otherwise one waits for the other.
    with _under_way(function, tasks, _MOST_ASIDE) as results:
        yield lambda: list(_counted(results, len(tasks)))


def n_workers_aside() -> int:
    """How many tasks `aside` would run at once."""
    import joblib

    return min(int(joblib.effective_n_jobs(None)), _MOST_ASIDE)


def _counted(results: Iterator[Found], n_tasks: int) -> Iterator[Found]:
    for n_done, result in enumerate(results, start=1):
        advance(n_done, n_tasks)
        yield result


@contextmanager
def _under_way(
    function: Callable[[Given], Found], tasks: Sequence[Given], most_workers: int, *, spares_a_core: bool = False
) -> Iterator[Iterator[Found]]:
    import joblib

    n_workers = min(joblib.effective_n_jobs(None), most_workers)
    if n_workers <= 1:
        yield (_on_one_thread(function, task) for task in tasks)
        return
    # By default large arrays would pass through files, which a kill leaves behind.
    options = {"return_as": "generator", "max_nbytes": None, "initializer": _start_worker, "initargs": (os.getpid(),)}
    # The worker that has been idle for longest gets the next task, so each still has its turn.
    pace = {"pre_dispatch": n_workers - 1, "batch_size": 1} if spares_a_core else {}
    with joblib.Parallel(n_workers, **options, **pace) as parallel:
        results = None
        try:
            with _holding_ctrl_c():
                results = parallel(joblib.delayed(_in_worker)(function, task) for task in tasks)
                # Stopped before it has passed on its first tasks, joblib prints a traceback.
                time.sleep(_HAND_OVER_S)
            yield results
        except BrokenExecutor as error:
            raise GwcatdbError(
                "A worker process died, perhaps for lack of memory. To work in one process, set LOKY_MAX_CPU_COUNT=1."
            ) from error
        except BaseException as error:
            # Told of the cause, joblib ends its workers. Otherwise it would also warn of results that were not used.
            if results:
                results.throw(error)
            raise


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """Ctrl-C reaches every process of a terminal, and is for the parent to answer. One started here never gets it."""
    if sys.platform == "win32":
        yield
        return
    # joblib would start this later, which lifts the block.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(parent_id: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent_id:
            time.sleep(_LOOK_FOR_PARENT_S)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # As in `__main__`: there are next to no cycles to find, and the parent waits for a worker's last search for them.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # A parent that is killed cannot stop its workers. On Windows a launcher stands between the two.
    if sys.platform != "win32":
        Thread(target=end_with_parent, daemon=True).start()


def _in_worker(function: Callable[[Given], Found], task: Given) -> Found:
    _load(_THREADED_LIBRARIES)
    return _on_one_thread(function, task)


def _load(modules: Sequence[str]) -> None:
    for name in modules:
        import_module(name)


def _on_one_thread(function: Callable[[Given], Found], task: Given) -> Found:
    with one_thread():
        return function(task)
