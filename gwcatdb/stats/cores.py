"""Sharing independent tasks among the machine's cores, where they take long enough to be worth it."""

import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from threading import Thread
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from gwcatdb.progress import advance

Given = TypeVar("Given")
Found = TypeVar("Found")

#: A new process needs about this long to import the libraries.
_WORTH_A_WORKER_S = 0.8
#: A worker whose parent was killed ends after this long.
_IDLE_S = 60
_workers: ContextVar["_Workers | None"] = ContextVar("workers", default=None)


@contextmanager
def every_core(libraries: Sequence[str]) -> Iterator[None]:
    """Lets `spread` use worker processes, which import these modules as they start, and end with the block."""
    token = _workers.set(workers := _Workers(libraries))
    try:
        yield
    finally:
        _workers.reset(token)
        workers.stop()


def spread(function: Callable[[Given], Found], tasks: Sequence[Given]) -> list[Found]:
    """The function's result for each task, in order. Each runs on one thread, so no result depends on the cores.

    This process works from the front of the queue and the workers from its back, so it never waits for one to start.
    """
    waiting, found, lent = deque(range(len(tasks))), dict[int, Found](), dict[int, Future[Found]]()
    workers, start = _workers.get(), time.monotonic()
    try:
        while (number := _take(waiting.popleft)) is not None:
            found[number] = _on_one_thread(function, tasks[number])
            advance(len(tasks) - len(waiting), len(tasks))
            if workers and (time.monotonic() - start) / len(found) * len(waiting) > _WORTH_A_WORKER_S:
                workers.help_with(function, tasks, waiting, lent)
                workers = None
    finally:
        waiting.clear()
    for number in (each for each in range(len(tasks)) if each not in found):
        # Whatever went wrong in a worker is met again here, if it was the task's fault.
        with suppress(Exception):
            found[number] = lent[number].result()
        if number not in found:
            found[number] = _on_one_thread(function, tasks[number])
    return [found[number] for number in range(len(tasks))]


class _Workers:
    """A process for each other core, started when first needed. Python's own pool would run a user's script again."""

    def __init__(self, libraries: Sequence[str]) -> None:
        self._libraries, self._pool, self._started = libraries, None, list[Future[None]]()

    def help_with(
        self, function: Callable[[Any], Any], tasks: Sequence[Any], waiting: deque[int], lent: dict[int, Future[Any]]
    ) -> None:
        import loky

        if self._pool is None and (n_workers := min(loky.cpu_count() - 1, len(waiting))) > 0:
            # Without workers, as where no process may be started, this one does it all.
            with suppress(OSError, NotImplementedError):
                self._pool = pool = loky.ProcessPoolExecutor(
                    n_workers, timeout=_IDLE_S, initializer=_start, initargs=(self._libraries,)
                )
                self._started = [pool.submit(time.sleep, 0) for _ in range(n_workers)]

        def feed(pool: Any, started: Future[None]) -> None:
            with suppress(Exception):
                started.result()
                while (number := _take(waiting.pop)) is not None:
                    lent[number] = pool.submit(_on_one_thread, function, tasks[number])
                    lent[number].result()

        for started in self._started:
            Thread(target=feed, args=(self._pool, started), daemon=True).start()

    def stop(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)


def _take(pop: Callable[[], int]) -> int | None:
    try:
        return pop()
    except IndexError:
        return None


def _start(libraries: Sequence[str]) -> None:
    # Ctrl-C reaches every process of a terminal, and it is for the parent to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for name in libraries:
        import_module(name)


def _on_one_thread(function: Callable[[Given], Found], task: Given) -> Found:
    with threadpool_limits(limits=1):
        return function(task)
