"""Sharing independent tasks among the machine's cores, where they take long enough to be worth it."""

import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from multiprocessing import resource_tracker
from threading import Thread
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from gwcatdb.progress import advance

Given = TypeVar("Given")
Found = TypeVar("Found")

_MODULES = ("gwcatdb.stats.classifiers", "sklearn.preprocessing", "xgboost")
#: A new process needs about this long to import those.
_WORTH_A_WORKER_S = 0.8
_LOOK_FOR_PARENT_S = 0.5
_workers: ContextVar["_Workers | None"] = ContextVar("workers", default=None)


@contextmanager
def every_core() -> Iterator[None]:
    """Lets `spread` use worker processes, which end with the outermost such block."""
    if _workers.get():
        yield
        return
    token = _workers.set(workers := _Workers())
    try:
        yield
    finally:
        _workers.reset(token)
        workers.stop()


def expect_tasks(n_tasks: int, further_modules: Sequence[str]) -> None:
    """Slow tasks are sure to come, so start their workers now, to load while this process is busy."""
    if workers := _workers.get():
        workers.start(n_tasks, further_modules)


def spread(function: Callable[[Given], Found], tasks: Sequence[Given]) -> list[Found]:
    """The function's result for each task, in order. Each runs on one thread, so no result depends on the cores.

    This process works from the front of the queue and the workers from its back, so it never waits for one to start.
    """
    waiting, found, lent = deque(range(len(tasks))), dict[int, Found](), dict[int, Future[Found]]()
    workers, start = _workers.get(), time.monotonic()
    try:
        while (number := _take(waiting.popleft)) is not None:
            if workers and found and (time.monotonic() - start) / len(found) * len(waiting) > _WORTH_A_WORKER_S:
                workers.start(len(waiting))
            if workers and workers.are_started:
                workers.help_with(function, tasks, waiting, lent)
                workers = None
            found[number] = _on_one_thread(function, tasks[number])
            advance(len(tasks) - len(waiting), len(tasks))
    finally:
        waiting.clear()
    for number in [each for each in range(len(tasks)) if each not in found]:
        try:
            found[number] = lent[number].result()
        except Exception:
            # Whatever went wrong in a worker is met again here, if it was the task's fault.
            found[number] = _on_one_thread(function, tasks[number])
    return [found[number] for number in range(len(tasks))]


class _Workers:
    """A process for each other core. They are loky's, since Python's own would run a user's script again."""

    def __init__(self) -> None:
        self._pool: Any = None
        self._loaded: list[Future[None]] = []

    @property
    def are_started(self) -> bool:
        return bool(self._loaded)

    def start(self, n_tasks: int, further_modules: Sequence[str] = ()) -> None:
        if self._pool or not n_tasks:
            return
        import loky

        if n_workers := min(loky.cpu_count() - 1, n_tasks):
            # Where no process may be started, this one does it all.
            with suppress(OSError, NotImplementedError, AssertionError):
                arguments = os.getpid(), (*_MODULES, *further_modules)
                self._pool = loky.ProcessPoolExecutor(n_workers, initializer=_load, initargs=arguments)
                with _holding_ctrl_c():
                    self._loaded = [self._pool.submit(time.sleep, 0) for _ in range(n_workers)]

    def help_with(
        self, function: Callable[[Any], Any], tasks: Sequence[Any], waiting: deque[int], lent: dict[int, Future[Any]]
    ) -> None:
        def feed(loaded: Future[None]) -> None:
            with suppress(Exception):
                loaded.result()
                while (number := _take(waiting.pop)) is not None:
                    lent[number] = self._pool.submit(_on_one_thread, function, tasks[number])
                    lent[number].result()

        for loaded in self._loaded:
            Thread(target=feed, args=(loaded,), daemon=True).start()

    def stop(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)


def _take(pop: Callable[[], int]) -> int | None:
    try:
        return pop()
    except IndexError:
        return None


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """Ctrl-C reaches every process of a terminal, and is for the parent to answer. One started here never gets it."""
    if sys.platform == "win32":
        yield
        return
    # loky would start this later, which lifts the block.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _load(parent_id: int, modules: Sequence[str]) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent_id:
            time.sleep(_LOOK_FOR_PARENT_S)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A parent that is killed cannot stop its workers. On Windows a launcher stands between the two.
    if sys.platform != "win32":
        Thread(target=end_with_parent, daemon=True).start()
    for name in modules:
        import_module(name)


def _on_one_thread(function: Callable[[Given], Found], task: Given) -> Found:
    with threadpool_limits(limits=1):
        return function(task)
