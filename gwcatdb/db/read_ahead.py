"""Finishing a SQLite query for a consumer who has paused, such as a pager. An open query holds up every writer."""

import marshal
import os
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from typing import IO

from gwcatdb.domain.errors import OutputError
from gwcatdb.domain.rows import Rows

#: A consumer who keeps a batch for longer than this has paused.
_PAUSE_S = 1.0


def read_ahead(source: Generator[Rows, None, None], cancel: Callable[[], None]) -> Iterator[Rows]:
    """The source's batches. During a pause, a thread moves those still to come into a temporary file.

    `cancel` makes the source fail soon, from any thread.
    """
    with closing(_Backlog(source)) as backlog:
        while batch := backlog.take():
            with backlog.filling(cancel):
                yield batch


class _Backlog:
    """Batches that the consumer has yet to take. Only one thread at a time touches them, or the source."""

    def __init__(self, source: Generator[Rows, None, None]) -> None:
        self._source = source
        self._file: IO[bytes] | None = None
        #: Each batch's offset and size in the file.
        self._places: deque[tuple[int, int]] = deque()
        self._failure: Exception | None = None
        # Not `Thread.join`, which after Ctrl-C takes a running thread for a finished one.
        self._busy = threading.Lock()

    def take(self) -> Rows | None:
        if self._file and self._places:
            offset, size = self._places.popleft()
            self._file.seek(offset)
            return Rows(*marshal.loads(self._file.read(size)))
        if self._failure:
            raise self._failure
        return next(self._source, None)

    @contextmanager
    def filling(self, cancel: Callable[[], None]) -> Iterator[None]:
        is_back = threading.Event()
        try:
            threading.Thread(target=self._fill, args=(is_back,), daemon=True).start()
            yield
            is_back.set()
            with self._busy:
                pass
        except BaseException:
            is_back.set()
            cancel()
            raise

    def _fill(self, is_back: threading.Event) -> None:
        is_back.wait(_PAUSE_S)
        with self._busy:
            try:
                while not is_back.is_set() and (batch := next(self._source, None)):
                    self._put(batch)
            except Exception as error:
                self._failure = error
                self._source.close()

    def _put(self, batch: Rows) -> None:
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 - `close` closes it
            offset = self._file.seek(0, os.SEEK_END)
            size = self._file.write(marshal.dumps((batch.columns, list(batch.values), batch.caveat)))
            self._file.flush()
        except OSError as error:
            raise OutputError(
                f"Cannot keep the query's unread rows in a temporary file: {error.strerror}. Set TMPDIR to a folder "
                "with more room, or ask for fewer rows."
            ) from None
        self._places.append((offset, size))

    def close(self) -> None:
        # Once Python is exiting, the other thread will never run again.
        if sys.is_finalizing():
            return
        with self._busy:
            self._source.close()
            if self._file:
                # After a full disk, closing tries the failed write again.
                with suppress(OSError):
                    self._file.close()
