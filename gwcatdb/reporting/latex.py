"""Text that stays text in LaTeX."""

import re

_ESCAPES = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    # At the start of a row, these would be read as part of the \\ before them.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_TRANSLATION = str.maketrans(_ESCAPES)
_LIGATURE_START = re.compile(r"(-(?=-)|,(?=,))")


class Latex(str):
    """Markup, which `escape` leaves as it is."""


def escape(value: object) -> Latex:
    """Make a value print as it reads."""
    if isinstance(value, Latex):
        return value
    return Latex(_LIGATURE_START.sub(r"\1{}", str(value).translate(_TRANSLATION)))
