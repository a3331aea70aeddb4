"""Where the process starts, as `gwcatdb` or as `python -m gwcatdb`."""

import atexit
import gc
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_INTERRUPTED_STATUS = 130


def run() -> None:
    # Imports and rows make many objects and next to no cycles. At Python's default pace, and once more at exit,
    # looking for cycles takes a quarter of a look-up's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)

    with _ending_on_ctrl_c():
        from gwcatdb.cli.main import main
        from gwcatdb.cli.streams import hide_passwords

        hide_passwords(sys.argv[1:])
        main()


@contextmanager
def _ending_on_ctrl_c() -> Iterator[None]:
    """The signal itself is noted, since Typer and loading libraries turn KeyboardInterrupt into other things."""
    is_interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal is_interrupted
        is_interrupted = True
        raise KeyboardInterrupt

    # A shell has its background jobs ignore Ctrl-C.
    is_heeded = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if is_heeded:
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except BaseException as error:
        if is_heeded:
            # Nothing is left to undo, or to catch an exception.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        if not is_interrupted or (isinstance(error, SystemExit) and not error.code):
            raise
        print("Interrupted. A step that had not finished stored nothing.", file=sys.stderr)
        sys.exit(_INTERRUPTED_STATUS)


if __name__ == "__main__":
    run()
