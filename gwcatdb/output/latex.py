"""Text that stays text in LaTeX."""

import unicodedata
from functools import cache

_SIGNS = {"≥": "geq", "≤": "leq", "≈": "approx", "\u223c": "sim", "∞": "infty", "☉": "odot", "⊙": "odot"}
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
    **{sign: rf"\ensuremath{{\{name}}}" for sign, name in _SIGNS.items()},
    "\u2212": r"\ensuremath{-}",
}
#: pdflatex reads these as they are, in any font encoding.
_NATIVE = frozenset("–—‘’“”†‡•…€→←‰")  # noqa: RUF001
#: These exist in the T1 encoding alone, and the next in none.
_T1_ONLY = frozenset("«»ÐðÞþĄąĐđĘęĮįŊŋŲų„‚‹›")  # noqa: RUF001
_UNSET = frozenset("ĦħĸĿŀŉŦŧſ")
_GREEK_CAPITALS = frozenset("ΓΔΘΛΞΠΣΦΨΩ")
_LAST_LATIN = 0x17F


class Latex(str):
    """Markup, which `escape` leaves as it is."""

    def fill(self, *values: object) -> "Latex":
        """Put values, escaped, in the place of each %s."""
        return Latex(self % tuple(map(escape, values)))


def escape(value: object) -> Latex:
    """Make a value print as it reads. A character that pdflatex has no glyph for prints as its code point."""
    if isinstance(value, Latex):
        return value
    text = "".join(map(_character, unicodedata.normalize("NFC", str(value))))
    # Twice, since a run of three overlaps itself.
    for ligature in ("--", ",,") * 2:
        text = text.replace(ligature, f"{ligature[0]}{{}}{ligature[1]}")
    return Latex(text)


def join(*parts: object, separator: str = " ") -> Latex:
    """Join text and markup, leaving out what is empty."""
    return Latex(separator.join(escape(part) for part in parts if part))


@cache
def _character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character.isspace():
        return " "
    if character in _T1_ONLY:
        return rf"{{\fontencoding{{T1}}\selectfont {character}}}"
    if character in _NATIVE or (character.isprintable() and ord(character) <= _LAST_LATIN and character not in _UNSET):
        return character
    letter = unicodedata.name(character, "").removeprefix("GREEK ").split(" LETTER ")[-1].replace("LAMDA", "LAMBDA")
    if character in _GREEK_CAPITALS:
        return rf"\ensuremath{{\{letter.capitalize()}}}"
    if "\u03b1" <= character <= "\u03c9" and letter not in ("OMICRON", "FINAL SIGMA"):
        return rf"\ensuremath{{\{letter.lower()}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"
