"""What the results of commands share."""

import textwrap
from typing import Any

_LONGEST_REPR = 300


class Result:
    """The base of what a command returns.

    It prints as its command does: the answer, in a few lines. Its `repr` is the start of that. A dataclass of it needs
    `repr=False`.
    """

    def __str__(self) -> str:
        raise NotImplementedError

    def account(self) -> str:
        """The full account, which its command prints under --verbose."""
        return str(self)

    def _repr_pretty_(self, printer: Any, _is_in_a_cycle: bool) -> None:
        """A notebook shows the answer whole."""
        printer.text(str(self))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {textwrap.shorten(str(self), _LONGEST_REPR, placeholder=' ...')}>"
