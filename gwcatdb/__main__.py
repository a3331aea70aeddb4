"""Where the process starts, as `gwcatdb` or as `python -m gwcatdb`."""

import atexit
import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_INTERRUPTED_STATUS = 130
_REPEAT_AFTER_S = 0.005


def run() -> None:
    """Run the command line as a process of its own."""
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
    """End the process with a message and status 130 on Ctrl-C.

    The signal itself is noted, since Typer and loading libraries turn KeyboardInterrupt into other things.
    """
    is_interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal is_interrupted
        is_interrupted = True
        raise KeyboardInterrupt

    def repeat_if_dropped(dropped: "sys.UnraisableHookArgs") -> None:
        """Python drops what is raised in a finalizer, and the job would go on to store its result."""
        if dropped.exc_type is KeyboardInterrupt:
            threading.Timer(_REPEAT_AFTER_S, os.kill, (os.getpid(), signal.SIGINT)).start()
        else:
            sys.__unraisablehook__(dropped)

    # A shell has its background jobs ignore Ctrl-C.
    is_heeded = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if is_heeded:
        signal.signal(signal.SIGINT, interrupt)
        sys.unraisablehook = repeat_if_dropped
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
