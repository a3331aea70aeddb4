"""Results on standard output; notes and progress on standard error.

A job logs a step as information, a note to act on as a warning, and a detail for --verbose at the level of debugging.
"""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gwcatdb import progress
from gwcatdb.cli.streams import checked_output
from gwcatdb.domain.result import Result

if TYPE_CHECKING:
    from rich.progress import Progress


class _Handler(logging.Handler):
    """Keeps each note, once, until the answer has been printed. Under --verbose, everything is printed as it comes.

    On a terminal, the step is one line with a clock and a bar. The bar fills where the step says how far it has come,
    and pulses otherwise.
    """

    def __init__(self) -> None:
        super().__init__()
        self._notes: set[str] = set()
        self._kept_notes: list[str] = []
        self._progress: Progress | None = None

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if record.name == progress.log.name:
            if self._progress:
                self._progress.update(self._progress.task_ids[0], total=1, completed=vars(record)["share_done"])
        elif record.levelno == logging.INFO:
            if is_verbose():
                print(f"{text}...", file=sys.stderr)
            if sys.stderr.isatty():
                self._show_step(text)
        elif text not in self._notes:
            self._notes.add(text)
            if is_verbose() or progress.AT_ONCE.keys() <= vars(record).keys():
                print(f"Note: {text}", file=sys.stderr)
            else:
                self._kept_notes.append(text)

    def print_notes(self) -> None:
        for text in self._kept_notes:
            print(f"Note: {text}", file=sys.stderr)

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
    progress.log.setLevel(logging.DEBUG if sys.stderr.isatty() else logging.INFO)
    try:
        with checked_output():
            yield
    finally:
        handler.stop_progress()
        handler.print_notes()
        _LOG.removeHandler(handler)
        _LOG.setLevel(level)
        progress.log.setLevel(logging.NOTSET)


def be_verbose() -> None:
    _LOG.setLevel(logging.DEBUG)


def is_verbose() -> bool:
    return _LOG.level == logging.DEBUG


def print_result(result: object, *, end: str = "\n") -> None:
    """Print to standard output, once the bar is out of the way. --verbose gets a result's full account."""
    for handler in _LOG.handlers:
        if isinstance(handler, _Handler):
            handler.stop_progress()
    print(_text(result), end=end)


def print_aside(result: Result) -> None:
    """Print a result to standard error, where its rows have standard output to themselves."""
    print(_text(result), file=sys.stderr)


def _text(result: object) -> str:
    return result.account() if isinstance(result, Result) and is_verbose() else str(result)
