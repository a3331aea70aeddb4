"""How wide a text prints in LaTeX, as an estimate in ems that errs a little wide."""

import re

from gwcatdb.output.latex import Latex

#: An upper and a lower offset, one above the other.
STACKED = re.compile(r"[_^]\{([^{}]*)\}[_^]\{([^{}]*)\}")
_SLOT = re.compile(r"\\makebox\[[^]]*\]\{(?:\\underline\{[^{}]*\}|[^{}]*)\}")
_SILENT = re.compile(
    r"\\rlap\{\$[^$]*\$\}|\\font\w+\{\w+\}\\selectfont |\\(?:text(?:bf|tt|it)|math\w+|ensuremath)|[{}$^]|(?<!\\)_"
)
#: A name that is no wider is kept on one line. A wider word may break anywhere.
WIDEST_NAME_EM = 11.0
#: About how much of its estimate a text really takes.
TRUE_SHARE = 0.94


def width_em(text: str) -> float:
    return sum(map(_character_em, _visible(text)))


def least_em(text: str) -> float:
    """The narrowest paragraph that holds the text. Markup breaks only at spaces, hyphens and underscores."""
    if isinstance(text, Latex):
        return max(map(width_em, re.split(r"(?<=[-_])| ", _visible(text))))
    return min(max(map(width_em, text.split(" "))), WIDEST_NAME_EM)


def _visible(text: str) -> str:
    """Characters that are about as wide as the markup."""
    if not isinstance(text, Latex):
        return text
    text = _SLOT.sub("M", text)
    text = STACKED.sub(lambda match: "i" + "x" * (max(len(match[1]), len(match[2])) - 1), text)
    return re.sub(r"\\[a-zA-Z]+|\\.", "X", _SILENT.sub("", text).replace(r"\_", "_"))


def _character_em(character: str) -> float:
    if character in " .,:;()[]'!|ijlft-":
        return 0.36
    if character in "MWmw%@#&<>":
        return 0.95
    if ord(character) > 0x17F:
        return 4.5 if ord(character) > 0x3FF and character.isalpha() else 1.0
    return 0.76 if character.isupper() or character in "=+_" else 0.54
