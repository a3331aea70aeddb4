"""Results on standard output; notes and progress on standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gwcatdb import progress
from gwcatdb.cli.streams import checked_output

if TYPE_CHECKING:
    from rich.progress import Progress


class _Handler(logging.Handler):
    """Prints each warning once. On a terminal, progress is one line with a bar and a clock.

    The bar fills where a step says how far it has come, and pulses otherwise.
    """

    def __init__(self) -> None:
        super().__init__()
        self._notes: set[str] = set()
        self._progress: Progress | None = None

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if record.levelno >= logging.WARNING:
            if text not in self._notes:
                self._notes.add(text)
                print(f"Note: {text}", file=sys.stderr)
        elif record.name == progress.log.name:
            if self._progress:
                self._progress.update(self._progress.task_ids[0], total=1, completed=vars(record)["share_done"])
        elif sys.stderr.isatty():
            self._show_step(text)
        else:
            print(f"{text}...", file=sys.stderr)

    def _show_step(self, text: str) -> None:
        if self._progress is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

            columns = TextColumn("{task.description}", markup=False), BarColumn(20), TimeElapsedColumn()
            self._progress = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._progress.start()
        for earlier in self._progress.task_ids:
            self._progress.remove_task(earlier)
        self._progress.add_task(text, total=None)

    def stop_progress(self) -> None:
        if self._progress:
            self._progress.stop()
            self._progress = None


_LOG = logging.getLogger("gwcatdb")


@contextmanager
def showing_messages() -> Iterator[None]:
    handler, level = _Handler(), _LOG.level
    _LOG.addHandler(handler)
    _LOG.setLevel(logging.INFO)
    progress.log.setLevel(logging.DEBUG if sys.stderr.isatty() else logging.NOTSET)
    try:
        with checked_output():
            yield
    finally:
        handler.stop_progress()
        _LOG.removeHandler(handler)
        _LOG.setLevel(level)
        progress.log.setLevel(logging.NOTSET)


def print_result(result: object, *, end: str = "\n") -> None:
    """Print to standard output, once the bar is out of the way."""
    for handler in _LOG.handlers:
        if isinstance(handler, _Handler):
            handler.stop_progress()
    print(result, end=end)
