"""The process's own streams. They are wrapped whole, because Typer and Python print to them too."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Any, TextIO, cast

from gwcatdb.domain.errors import OutputError
from gwcatdb.text import may_hold_a_password

#: What a shell reports of any program whose reader has left.
_CLOSED_PIPE_STATUS = 141


class _Wrapper:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _Checked(_Wrapper):
    """A stream that keeps nothing back, so that a failure shows while there is still a command to report it."""

    def write(self, text: str) -> int:
        # Typer tries the stream out with an empty text, and would swallow the error.
        if text == "":
            return 0
        try:
            length = self._stream.write(text)
            self._stream.flush()
        except BrokenPipeError:
            self._discard()
            sys.exit(_CLOSED_PIPE_STATUS)
        except OSError as error:
            self._discard()
            raise OutputError(
                f"Cannot write to standard output: {error.strerror}. Make room, or send it elsewhere. Anything that "
                "the command stored is kept; `gwcatdb log` lists it."
            ) from None
        except KeyboardInterrupt:
            self._discard()
            raise
        return length

    def _discard(self) -> None:
        """Python would try the unwritten text again as it exits, and fail or wait again."""
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), self._stream.fileno())


def checked_output() -> AbstractContextManager[object]:
    """Watch standard output for failures.

    Output that cannot be written ends the command with an error, or quietly if its reader has left, like `head`.
    """
    return redirect_stdout(cast(TextIO, _Checked(sys.stdout))) if sys.stdout else nullcontext()


class _Censored(_Wrapper):
    def __init__(self, stream: TextIO, hidden: Iterable[str]) -> None:
        super().__init__(stream)
        self._hidden = re.compile("|".join(map(re.escape, sorted(hidden, key=len, reverse=True))))

    def write(self, text: str) -> int:
        return self._stream.write(self._hidden.sub("***", text))


def hide_passwords(arguments: Iterable[str]) -> None:
    """Keep any argument that may hold a password out of standard error.

    An error quotes a misplaced argument, and that may be an address, as in `gwcatdb copy SOURCE TARGET`.
    """
    values = (each.partition("=")[2] if each.startswith("--") else each for each in arguments)
    spellings = {
        spelling
        for value in filter(may_hold_a_password, values)
        for spelling in (value, repr(value)[1:-1], os.path.normpath(value))
    }
    if spellings and sys.stderr:
        sys.stderr = cast(TextIO, _Censored(sys.stderr, spellings))
